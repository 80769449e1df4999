//! The schemas of other crates' types, and of [`Cited`].

#[cfg(feature = "chrono")]
mod chrono;
mod cited;
mod collections;
#[cfg(feature = "jiff")]
mod jiff;
mod primitives;
#[cfg(feature = "rust_decimal")]
mod rust_decimal;
#[cfg(feature = "schemars")]
mod schemars;

pub use self::cited::Cited;
#[cfg(feature = "schemars")]
pub use self::schemars::Schemars;
use crate::schema::{Extractable, Rule, Type};

/// Implements the trait for a type that serde parses from a string. The type's own parser has
/// the last word, and its failure is an error with a path.
macro_rules! parsed_from_text {
    ($($target:ty => $text:expr;)*) => {$(
        impl $crate::Extractable for $target {
            const KIND: $crate::schema::Kind = $crate::schema::Kind::Text;

            fn describe(_: &mut $crate::schema::Builder) -> $crate::schema::Type {
                $crate::extractable::parsed::<Self>($text)
            }
        }
    )*};
}
use parsed_from_text;

fn parsed<T: Extractable>(text: Type) -> Type {
    text.rule(Rule::decodes(|json| T::deserialize(json)))
}

fn formatted(format: crate::schema::Format) -> Type {
    Type::string().with(crate::schema::Constraint::Format(format))
}

#[cfg(feature = "url")]
parsed_from_text!(url::Url => Type::string().describe("An absolute URL."););

#[cfg(feature = "uuid")]
parsed_from_text!(uuid::Uuid => formatted(crate::schema::Format::Uuid););

/// Dates and times with no offset, for which JSON Schema has no format.
#[cfg(any(feature = "chrono", feature = "jiff"))]
mod local {
    use crate::schema::{Constraint, Pattern, Type};

    const TIME: &str = r"\d{2}:\d{2}:\d{2}(\.\d+)?";

    pub(super) fn time() -> Type {
        Type::string().with(Constraint::Pattern(Pattern::new(format!("^{TIME}$"))))
    }

    pub(super) fn date_time() -> Type {
        let pattern = Pattern::new(format!(r"^\d{{4}}-\d{{2}}-\d{{2}}T{TIME}$"));
        Type::string().with(Constraint::Pattern(pattern)).describe("YYYY-MM-DDThh:mm:ss")
    }
}
