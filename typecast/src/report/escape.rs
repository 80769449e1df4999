//! Makes text from a document or a model safe to show.

/// Escapes characters that would start a new line, control a terminal or change the text direction.
///
/// The escapes are JSON's, so a line of JSON means the same afterwards.
///
/// ```
/// let text = typecast::report::escape_controls("Åsa\n\u{1b}[2J");
/// assert_eq!(text, r"Åsa\n\u001b[2J");
/// ```
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => escaped.extend(c.escape_default()),
            _ if c.is_control() || is_separator_or_direction(c) => {
                escaped += &format!("\\u{:04x}", u32::from(c));
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Unicode's line and paragraph separators, and its bidirectional overrides and isolates.
fn is_separator_or_direction(c: char) -> bool {
    matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
