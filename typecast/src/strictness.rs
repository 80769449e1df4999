/// Whether a reply may be repaired and coerced to fit its schema.
///
/// ```
/// use typecast::{Alignment, Parser};
///
/// let read = |alignment| Parser::new().with_alignment(alignment).parse::<bool>(r#""yes""#).ok();
/// assert_eq!([Alignment::Lenient, Alignment::Strict].map(read), [Some(true), None]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Alignment {
    /// Syntax is repaired and types are coerced where that is unambiguous. The report lists each
    /// change.
    #[default]
    Lenient,
    /// The reply is validated as it is. Only the fixes that a field's attributes ask for are
    /// applied.
    Strict,
}
