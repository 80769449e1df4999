//! Streaming: reading a typed value while the model writes it.
//!
//! Each chunk is scanned once, and a partial value is validated when it is first read. The final
//! result is parsed and validated exactly as a reply that was not streamed.

mod chunks;
mod items;
mod live;
mod partial;
mod tap;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

pub use items::Item;
pub use partial::Partial;
pub(crate) use tap::Tap;
use typecast_providers::BoxFuture;

use self::live::Live;
use self::tap::{Inbox, Signal};
use crate::outcome::Done;
use crate::source::Source;
use crate::{Extraction, ExtractionError, Json, Limits, Schema};

/// How the partial value has changed, as returned by [`ExtractionStream::next`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// More of the value may have arrived. The earlier parts are unchanged.
    Grew,
    /// A retry, a repair or a failure changed or removed an earlier part. Read the partial value
    /// again from the start.
    Revised,
}

/// An extraction in progress, and a `Stream` of its [`Update`]s. Dropping it cancels the request.
///
/// ```
/// use serde::Deserialize;
/// use typecast::{Extractable, TypeCast, field, providers::Scripted};
///
/// #[derive(Deserialize, Extractable)]
/// struct Recipe {
///     serves: u8,
///     method: String,
/// }
///
/// # futures_executor::block_on(async {
/// # let tc = TypeCast::new(Scripted::new([r#"{"serves": 12, "method": "Mix and fry."}"#]), "test");
/// let mut stream = tc.stream::<Recipe>("Pancakes for twelve: mix and fry.");
/// while stream.next().await.is_some() {
///     let recipe = stream.partial();
///     let serves: Option<u8> = recipe.at(field!(Recipe.serves)).value();
///     let method = recipe.at(field!(Recipe.method)).unfinished_text();
///     println!("{serves:?} {method:?}");
/// }
/// assert_eq!(stream.finish().await?.value.serves, 12);
/// # Ok::<(), typecast::ExtractionError>(()) }).unwrap();
/// ```
#[must_use = "a stream does nothing until it is polled"]
pub struct ExtractionStream<'a, T> {
    /// `None` if there is not even a schema.
    live: Option<Live>,
    inbox: Inbox,
    state: State<'a, T>,
}

enum State<'a, T> {
    Running(BoxFuture<'a, Done<T>>),
    /// The result is there, and chunks that came before it are still to be told.
    Draining(Done<T>),
    Finished(Result<Extraction<T>, ExtractionError>),
    Taken,
}

impl<T> Unpin for ExtractionStream<'_, T> {}

impl<'a, T> ExtractionStream<'a, T> {
    pub(crate) fn new(
        schema: Schema,
        source: Option<Arc<Source<'static>>>,
        limits: Limits,
        run: impl FnOnce(Tap) -> BoxFuture<'a, Done<T>>,
    ) -> Self {
        let inbox = Inbox::default();
        Self {
            live: Some(Live::new(schema, source, limits)),
            state: State::Running(run(inbox.tap.clone())),
            inbox,
        }
    }

    pub(crate) fn failed(error: ExtractionError) -> Self {
        Self { live: None, inbox: Inbox::default(), state: State::Finished(Err(error)) }
    }

    /// Waits for the next chunk, and returns `None` at the end. After the last update, the partial
    /// value is the final one.
    pub async fn next(&mut self) -> Option<Update> {
        std::future::poll_fn(|context| self.poll_update(context)).await
    }

    /// Returns a view of the value so far, without copying it.
    pub fn partial(&self) -> Partial<'_, T> {
        Partial::root(self.live.as_ref())
    }

    /// Returns the top-level fields and list items that have become complete and valid since the
    /// last call, with their JSONPaths. It starts over after [`Update::Revised`].
    pub fn newly_closed(&mut self) -> Vec<(String, Json)> {
        self.live.as_mut().map(Live::newly_closed).unwrap_or_default()
    }

    /// Runs the extraction to its end, and returns the same result as
    /// [`extract_with_report`](crate::TypeCast::extract_with_report).
    ///
    /// # Errors
    ///
    /// Fails if no attempt gave a valid value.
    pub async fn finish(mut self) -> Result<Extraction<T>, ExtractionError> {
        loop {
            match std::mem::replace(&mut self.state, State::Taken) {
                State::Finished(result) => return result,
                state => self.state = state,
            }
            self.next().await;
        }
    }

    fn poll_update(&mut self, context: &mut Context<'_>) -> Poll<Option<Update>> {
        let Some(live) = &mut self.live else { return Poll::Ready(None) };
        let mut has_polled = false;
        loop {
            let is_revised = match (self.inbox.next(), &mut self.state) {
                (Some(Signal::Start(reshapings)), _) if !live.restart(reshapings) => continue,
                (Some(Signal::Start(_)), _) => true,
                (Some(Signal::Text(text)), _) => live.push(text),
                (_, State::Running(_)) if has_polled => return Poll::Pending,
                (_, State::Running(work)) => {
                    has_polled = true;
                    if let Poll::Ready(done) = work.as_mut().poll(context) {
                        self.state = State::Draining(done);
                    }
                    continue;
                }
                (_, State::Finished(_) | State::Taken) => return Poll::Ready(None),
                (_, state @ State::Draining(_)) => {
                    let State::Draining(done) = std::mem::replace(state, State::Taken) else {
                        continue;
                    };
                    let tree = done.as_ref().ok().map(|out| out.tree.clone());
                    *state = State::Finished(done);
                    live.conclude(tree)
                }
            };
            return Poll::Ready(Some(if is_revised { Update::Revised } else { Update::Grew }));
        }
    }
}

impl<T> futures_util::Stream for ExtractionStream<'_, T> {
    type Item = Update;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Update>> {
        self.get_mut().poll_update(context)
    }
}

impl<T> fmt::Debug for ExtractionStream<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExtractionStream").finish_non_exhaustive()
    }
}
