//! The file that `--env-file` names.

use std::path::Path;

use crate::exit::{Result, Stop};
use crate::input;

/// Sets the variables that are not set already.
pub(crate) fn load(path: &Path) -> Result {
    let text = input::read_text(path)?;
    // No message quotes a line, which may hold a key.
    let name = input::name(path);
    if let Some(number) = find_line(&text, has_bare_dollar) {
        return Err(Stop::error(format_args!(
            "{name}, line {number}: a $ would be read as a variable; put the value in single quotes, or write ${{NAME}}"
        )));
    }
    let Err(error) = dotenvy::from_read(text.as_bytes()) else { return Ok(()) };
    // dotenvy gives the text that it could not parse, but not its place.
    if let dotenvy::Error::LineParse(unparsed, _) = error
        && let Some(start) = unparsed.lines().next()
        && let Some(number) = find_line(&text, |line| line.contains(start.trim()))
    {
        return Err(Stop::error(format_args!("{name}, line {number}: this is not NAME=value")));
    }
    Err(Stop::error(format_args!("{name} has a line that is not NAME=value")))
}

/// The number of the first such line that is no comment.
fn find_line(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
    let is_comment = |line: &str| line.trim_start().starts_with('#');
    let index = text.lines().position(|line| !is_comment(line) && is_wanted(line))?;
    Some(index + 1)
}

/// dotenvy reads `ab$cd` as `ab` and the variable `cd`, which would cut a key short in silence.
fn has_bare_dollar(line: &str) -> bool {
    let Some((_, value)) = line.split_once('=') else { return false };
    let mut quote = None;
    let mut chars = value.chars().peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            // Nothing is special between single quotes.
            (Some('\''), _) => {}
            (None, '\'' | '"') => quote = Some(c),
            (None, ' ' | '\t') if chars.peek() == Some(&'#') => return false,
            (_, '\\') => _ = chars.next(),
            (_, '$') if chars.peek() != Some(&'{') => return true,
            _ => {}
        }
    }
    false
}
