use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Extractable;
use crate::rules::Author;
use crate::schema::{Builder, Constraint, Field, Kind, Presence, Rule, Tidy, Type};

/// A value with the words of the source that support it.
///
/// The quotation must occur in the source. That proves that it is there, and not that it means
/// what the value says.
///
/// ```
/// use typecast::{Cited, Parser};
///
/// let source = "The lease runs for three years from May.";
/// let reply = r#"{"quote": "runs for three years", "value": 36}"#;
/// let months: Cited<u32> = Parser::new().with_source(source).parse(reply)?;
/// assert_eq!(months.span.map(|span| &source[span]), Some("runs for three years"));
/// # Ok::<(), typecast::ExtractionError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cited<T> {
    /// The quotation, as the model wrote it.
    pub quote: String,
    /// The value.
    pub value: T,
    /// The bytes of the source where the quotation first occurs, found by typecast and never
    /// taken from the model. `None` if there was no source text.
    #[serde(default)]
    pub span: Option<Range<usize>>,
}

impl<T: Extractable> Extractable for Cited<T> {
    const KIND: Kind =
        Kind::Struct(&[("quote", Some("quote")), ("value", Some("value")), ("span", Some("span"))]);

    fn describe(builder: &mut Builder) -> Type {
        let quote =
            Type::string().with(Constraint::Verbatim).describe("The words that support the value.");
        let span = Field { presence: Presence::Computed, ..Field::new("span", Type::any()) };
        let mut locate = Rule::tidy("", |cited: &mut Cited<Box<RawValue>>, tidy: &mut Tidy<'_>| {
            cited.span = tidy.source.and_then(|source| source.find(&cited.quote));
        });
        locate.author = Author::Library;
        Type::object([Field::new("quote", quote), Field::new("value", builder.of::<T>()), span])
            .rule(locate)
    }
}
