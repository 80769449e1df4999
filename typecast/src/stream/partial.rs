//! The typed view of a value that is still being written.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use super::live::{Live, Place};
use crate::path::Step;
use crate::rules::decoder;
use crate::schema::FieldPath;

/// A borrowed view of a `T` that may be incomplete or not started yet.
///
/// Maps, tuples and enums cannot be viewed in part. Each appears when all of it is valid.
///
/// ```
/// use typecast::stream::Partial;
///
/// fn first_line(lines: &Partial<'_, Vec<String>>) -> String {
///     lines.item(0).unfinished_text().unwrap_or_default().into_owned()
/// }
/// ```
pub struct Partial<'a, T> {
    pub(super) place: Option<Place<'a>>,
    target: PhantomData<fn() -> T>,
}

impl<'a, T> Partial<'a, T> {
    pub(super) fn root(live: Option<&'a Live>) -> Self {
        Self::of(live.and_then(Live::root))
    }

    fn of(place: Option<Place<'a>>) -> Self {
        Self { place, target: PhantomData }
    }

    /// The part that [`field!`](crate::field) names.
    #[inline]
    pub fn at<U>(&self, field: FieldPath<T, U>) -> Partial<'a, U> {
        let start = self.place.filter(|_| field.is_exact);
        let place =
            start.and_then(|start| field.steps.iter().copied().try_fold(start, Place::step));
        Partial::of(place.filter(|place| !place.has_own_decoder()))
    }

    /// Returns the value once it is complete, meets its constraints and deserializes without
    /// coercion.
    ///
    /// It is validated once, and decoded at each call.
    pub fn value(&self) -> Option<T>
    where
        T: DeserializeOwned,
    {
        T::deserialize(&mut decoder(&self.place.as_ref()?.json()?)).ok()
    }

    /// Returns a string's text so far, which may be incomplete and has not been validated.
    pub fn unfinished_text(&self) -> Option<Cow<'a, str>> {
        self.place.as_ref()?.text()
    }
}

impl<'a, T> Partial<'a, Option<T>> {
    /// The view of what is inside the option.
    pub fn some(&self) -> Partial<'a, T> {
        Partial::of(self.place)
    }
}

impl<'a, T> Partial<'a, Box<T>> {
    /// The view of what is inside the box.
    pub fn unboxed(&self) -> Partial<'a, T> {
        Partial::of(self.place)
    }
}

impl<'a, L: IntoIterator> Partial<'a, L> {
    /// How many items of a list have begun.
    pub fn item_count(&self) -> usize {
        self.place.as_ref().map_or(0, Place::item_count)
    }

    /// The view of one item of a list.
    pub fn item(&self, index: usize) -> Partial<'a, L::Item> {
        Partial::of(self.place.and_then(|place| place.step(Step::Index(index))))
    }
}

impl<T> fmt::Debug for Partial<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Partial").field("has_begun", &self.place.is_some()).finish()
    }
}
