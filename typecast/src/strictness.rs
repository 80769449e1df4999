/// How far a reply may differ from its schema and still be read.
///
/// ```
/// use typecast::{Alignment, Parser};
///
/// let read = |alignment| Parser::new().with_alignment(alignment).parse::<bool>(r#""yes""#).ok();
/// assert_eq!([Alignment::Lenient, Alignment::Strict].map(read), [Some(true), None]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Alignment {
    /// Whatever is unambiguous is recovered, and recorded.
    #[default]
    Lenient,
    /// The reply is judged as it stands. Only the fixes that a field's attributes ask for apply.
    Strict,
}
