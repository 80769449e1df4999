//! HTML's tags and entities. Documents hold fragments of both, so no parser would do.

use std::ops::Range;

use super::chars::run_length;

/// Elements that may stand inside a word or a number.
const INLINE: &[&str] = &[
    "a", "abbr", "b", "big", "cite", "code", "em", "font", "i", "kbd", "mark", "small", "span",
    "strong", "sub", "u", "wbr",
];

/// The other common elements. An unknown name may be text, as in `Vec<String>`.
const SEPARATING: &[&str] = &[
    "blockquote",
    "br",
    "dd",
    "del",
    "div",
    "dl",
    "dt",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
    "img",
    "ins",
    "li",
    "ol",
    "p",
    "pre",
    "s",
    "strike",
    "sup",
    "table",
    "tbody",
    "td",
    "th",
    "thead",
    "tr",
    "ul",
];

pub(super) struct Tag {
    pub(super) length: usize,
    pub(super) is_inline: bool,
    /// What a value may be taken from: the attributes, and the name if it is unknown.
    pub(super) content: Range<usize>,
}

/// The tag that `text` starts with.
pub(super) fn tag(text: &str) -> Option<Tag> {
    let rest = text.strip_prefix('<')?;
    // Stopping at the next `<` keeps a text of unclosed brackets linear.
    let (inside, after) = rest.split_at(rest.find(['<', '>'])?);
    let after = after.strip_prefix('>')?;
    let element = inside.trim_matches('/');
    let (name, attributes) = element
        .split_at(run_length(element, |c| c.is_ascii_alphanumeric() || c == '-' || c == ':'));
    let is_among = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    // `<td nowrap>` is a tag, and `a<b and c>d` and `<sara@example.org>` are none.
    let has_attributes = attributes.starts_with(char::is_whitespace)
        && (attributes.contains('=') || (name.len() > 1 && is_among(SEPARATING)));
    if !name.starts_with(char::is_alphabetic) || !(has_attributes || attributes.trim().is_empty()) {
        return None;
    }
    // Two elements side by side are laid out apart more often than they share a word.
    let meets_next = inside.starts_with('/') && after.starts_with('<') && !after.starts_with("</");
    let content = if is_among(INLINE) || is_among(SEPARATING) { attributes } else { element };
    let end = "<".len() + inside.trim_end_matches('/').len();
    Some(Tag {
        length: inside.len() + "<>".len(),
        is_inline: is_among(INLINE) && !meets_next,
        content: end - content.len()..end,
    })
}

/// The length of the `<sup>2</sup>` that `text` starts with, and its digits.
pub(super) fn raised_number(text: &str) -> Option<(usize, &str)> {
    let rest = text.strip_prefix("<sup>")?;
    let (digits, after) = rest.split_at(run_length(rest, |c| matches!(c, '0'..='9' | '-' | '−')));
    let after = after.strip_prefix("</sup>")?;
    Some((text.len() - after.len(), digits))
}

/// The length of the entity that `text` starts with, and what it stands for.
pub(super) fn entity(text: &str) -> Option<(usize, String)> {
    let rest = text.strip_prefix('&')?;
    let name = run_length(rest, |c| c.is_ascii_alphanumeric() || c == '#');
    let after = rest[name..].strip_prefix(';')?;
    let entity = &text[..text.len() - after.len()];
    let decoded = html_escape::decode_html_entities(entity);
    (decoded != entity).then(|| (entity.len(), decoded.into_owned()))
}
