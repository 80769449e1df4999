//! A list's items, one by one as they close.

use std::task::{Poll, ready};

use futures_util::Stream;
use serde::de::DeserializeOwned;

use super::{ExtractionStream, Update};
use crate::schema::FieldPath;

/// What [`ExtractionStream::items`] yields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item<T> {
    /// The next item, validated.
    Next(T),
    /// A retry, a repair or a failure changed earlier items. Discard them all: those that are still
    /// valid are yielded again, from the first.
    Restart,
}

impl<'a, T> ExtractionStream<'a, T> {
    /// Streams the items of the list at `list`, in order. An item that needs coercion or a retry
    /// delays those after it until the value is final. Call [`finish`](Self::finish) afterwards to
    /// learn whether the whole value is valid.
    ///
    /// If `T` is itself the list, name it with [`FieldPath::root`].
    ///
    /// ```
    /// use futures_util::StreamExt;
    /// use typecast::{TypeCast, providers::Scripted, schema::FieldPath, stream::Item};
    ///
    /// # futures_executor::block_on(async {
    /// let tc = TypeCast::new(Scripted::new(["[2, 3]"]), "test");
    /// let mut stream = tc.stream::<Vec<u8>>("Two cats and three dogs.");
    /// let items: Vec<_> = stream.items(FieldPath::root()).collect().await;
    /// assert_eq!(items, [Item::Next(2), Item::Next(3)]);
    /// # });
    /// ```
    pub fn items<L>(
        &mut self,
        list: FieldPath<T, L>,
    ) -> impl Stream<Item = Item<L::Item>> + Unpin + use<'_, 'a, T, L>
    where
        L: IntoIterator<Item: DeserializeOwned>,
    {
        let mut count = 0;
        futures_util::stream::poll_fn(move |context| {
            loop {
                if let Some(item) = self.partial().at(list.clone()).item(count).value() {
                    count += 1;
                    return Poll::Ready(Some(Item::Next(item)));
                }
                match ready!(self.poll_update(context)) {
                    Some(Update::Revised) if std::mem::take(&mut count) > 0 => {
                        return Poll::Ready(Some(Item::Restart));
                    }
                    Some(_) => {}
                    None => return Poll::Ready(None),
                }
            }
        })
    }
}
