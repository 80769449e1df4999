//! The ways in which one name can be written.

/// Removes letter case, and separators between words. A separator that carries meaning stays:
/// `A-` is not `A`, and `1-2` is not `12`.
pub(crate) fn fold(name: &str) -> String {
    let mut folded = String::with_capacity(name.len());
    let mut separators = String::new();
    // Some models escape underscores, as in Markdown.
    for c in name.trim().replace("\\_", "_").chars() {
        if matches!(c, '_' | '-') || c.is_whitespace() {
            separators.push(c);
            continue;
        }
        match folded.chars().next_back() {
            _ if separators.is_empty() => {}
            Some(last) if last.is_numeric() && c.is_numeric() => folded.push('_'),
            Some(last) if last.is_alphanumeric() && c.is_alphanumeric() => {}
            _ => folded.push_str(&separators),
        }
        separators.clear();
        folded.extend(c.to_lowercase());
    }
    folded + &separators
}

/// The lowercase words of a name in any style.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lowercase = false;
    for c in name.chars() {
        if c.is_uppercase() && after_lowercase {
            spaced.push(' ');
        }
        after_lowercase = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}
