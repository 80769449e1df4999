//! What the compiler knows of a type, so that a misplaced attribute fails to compile.

use super::Unit;

/// The kind of JSON that a type deserializes from, known at compile time. `Option<T>` has the kind
/// of `T`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// A string.
    Text,
    /// A number.
    Number,
    /// A list of this kind.
    List(&'static Kind),
    /// A map with values of this kind.
    Map(&'static Kind),
    /// A struct. Each field has its Rust name and, unless it is flattened, its JSON name.
    Struct(&'static [(&'static str, Option<&'static str>)]),
    /// Anything else.
    Other,
}

impl Kind {
    /// The kind of a list's items or a map's values.
    #[doc(hidden)]
    pub const fn inner(self) -> Self {
        match self {
            Self::List(inner) | Self::Map(inner) => *inner,
            _ => Self::Other,
        }
    }

    /// What the length of such a value counts.
    #[doc(hidden)]
    pub const fn unit(self) -> Unit {
        match self {
            Self::List(_) => Unit::Items,
            Self::Map(_) => Unit::Entries,
            _ => Unit::Characters,
        }
    }

    /// The JSON name of a struct's field.
    #[doc(hidden)]
    pub const fn key(self, rust_name: &str) -> Option<&'static str> {
        let Self::Struct(mut fields) = self else { return None };
        while let [(name, key), rest @ ..] = fields {
            if is_same(name.as_bytes(), rust_name.as_bytes()) {
                return *key;
            }
            fields = rest;
        }
        None
    }
}

/// `==`, which cannot be called in a constant.
pub(super) const fn is_same(mut a: &[u8], mut b: &[u8]) -> bool {
    while let ([x, rest_a @ ..], [y, rest_b @ ..]) = (a, b) {
        if *x != *y {
            return false;
        }
        a = rest_a;
        b = rest_b;
    }
    a.is_empty() && b.is_empty()
}
