//! Paths to fields, which the compiler checks.

use std::marker::PhantomData;

use smallvec::SmallVec;

use crate::path::Step;

/// A typed path from a value of type `R` to a field of type `T`. Create one with
/// [`field!`](crate::field).
#[derive(Debug)]
pub struct FieldPath<R, T> {
    pub(crate) steps: SmallVec<[Step<&'static str>; 2]>,
    /// False if a step has no place in the JSON, as in a type that serde converts from another.
    pub(crate) is_exact: bool,
    types: PhantomData<fn(R) -> T>,
}

impl<R> FieldPath<R, R> {
    /// The empty path, which names the whole value.
    pub fn root() -> Self {
        Self { steps: SmallVec::new(), is_exact: true, types: PhantomData }
    }
}

impl<R, T> FieldPath<R, T> {
    /// Extends the path to the item at `index`. The accessor only fixes the type, and is never
    /// called.
    #[doc(hidden)]
    pub fn item<U>(self, index: usize, _: fn(&T) -> &U) -> FieldPath<R, U> {
        self.then(Some(Step::Index(index)), true)
    }

    /// The JSON names of the fields on the way, or `None` if one has no place in the JSON.
    pub(crate) fn keys(&self) -> Option<Vec<&'static str>> {
        let keys = self.steps.iter().filter_map(|step| match step {
            Step::Field(key) => Some(*key),
            _ => None,
        });
        self.is_exact.then(|| keys.collect())
    }

    /// One step further. `is_known` is false for a field that has no place in the JSON.
    pub(crate) fn then<U>(
        mut self,
        step: Option<Step<&'static str>>,
        is_known: bool,
    ) -> FieldPath<R, U> {
        let is_exact = self.is_exact && is_known;
        if let Some(step) = step.filter(|_| is_exact) {
            self.steps.push(step);
        }
        FieldPath { steps: self.steps, is_exact, types: PhantomData }
    }
}

impl<R, T> Clone for FieldPath<R, T> {
    fn clone(&self) -> Self {
        Self { steps: self.steps.clone(), ..*self }
    }
}

/// Names a field for a [`Finding`](crate::Finding), a [`Partial`](crate::stream::Partial) or its
/// [evidence](crate::Extraction::evidence), by its Rust name, which the compiler checks:
/// `field!(Invoice.total)` or `field!(Invoice.lines[index].amount)`. The path starts at the type
/// that is being checked. Write a generic type as `field!(<Page<T>>.items)`.
#[macro_export]
macro_rules! field {
    (@ $path:expr;) => { $path };
    (@ $path:expr; . $name:ident $($rest:tt)*) => {
        $crate::field!(@ $path.field(::core::stringify!($name), |value| &value.$name); $($rest)*)
    };
    (@ $path:expr; [$index:expr] $($rest:tt)*) => {
        $crate::field!(@ $path.item($index, |value| &value[0]); $($rest)*)
    };
    (<$root:ty> $($rest:tt)+) => {
        $crate::field!(@ $crate::schema::FieldPath::<$root, $root>::root(); $($rest)+)
    };
    ($root:ident $($rest:tt)+) => { $crate::field!(<$root> $($rest)+) };
}
