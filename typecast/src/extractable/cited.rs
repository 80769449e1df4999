use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Extractable;
use crate::rules::Author;
use crate::schema::{Builder, Constraint, Field, Kind, Presence, Rule, Tidy, Type};

/// A value together with a quotation from the source text that supports it.
///
/// When there is a source text, typecast verifies two things:
///
/// - The quotation occurs in the source, as a `verbatim` string does.
/// - It gives each number and string in the value. A number is stated there, or is a quantity
///   stated there in another unit. A string has only words of the quotation, or is a date, a time
///   or a duration whose parts are there.
///
/// Enums and booleans are not compared. typecast does not verify that the quotation is about this
/// field, or that a converted number is in the unit that the field expects.
///
/// ```
/// use typecast::{Cited, Parser};
///
/// let source = "The lease runs for three years from May.";
/// let reply = r#"{"quote": "runs for three years", "value": 36}"#;
/// let months: Cited<u32> = Parser::new().with_source(source).parse(reply)?;
/// assert_eq!(months.span.map(|span| &source[span]), Some("runs for three years"));
///
/// let reply = r#"{"quote": "runs for three years", "value": 48}"#;
/// assert!(Parser::new().with_source(source).parse::<Cited<u32>>(reply).is_err());
/// # Ok::<(), typecast::ExtractionError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cited<T> {
    /// The quotation, as the model wrote it.
    pub quote: String,
    /// The value.
    pub value: T,
    /// The byte range of the quotation in the source, which typecast finds itself. If the quotation
    /// occurs more than once, this is the occurrence beside a sibling field's value, or else the
    /// first after the previous list item, or else the first. `None` if there was no source text.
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
            cited.span = tidy.span.take();
        });
        locate.author = Author::Library;
        Type::object([Field::new("quote", quote), Field::new("value", builder.of::<T>()), span])
            .rule(Rule::citation())
            .rule(locate)
    }
}
