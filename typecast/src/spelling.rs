//! The ways in which one name can be written.

use unicode_normalization::UnicodeNormalization;

/// Removes letter case, Unicode form, the style of quotes and dashes, and separators between
/// words. A separator that carries meaning stays: `A-` is not `A`, and `1-2` is not `12`.
pub(crate) fn fold(name: &str) -> String {
    let plain = if name.is_ascii() { name } else { &plain_form(name) };
    let mut folded = String::with_capacity(name.len());
    let mut separators = String::new();
    // Some models escape underscores, as in Markdown.
    for c in plain.trim().replace("\\_", "_").chars() {
        if matches!(c, '_' | '-') || c.is_whitespace() {
            separators.push(c);
            continue;
        }
        match folded.chars().next_back() {
            _ if separators.is_empty() => {}
            Some(last) if last.is_numeric() && c.is_numeric() => folded.push('_'),
            Some(last) if last.is_alphanumeric() && c.is_alphanumeric() => {}
            _ => folded.extend(separators.split_whitespace()),
        }
        separators.clear();
        folded.extend(c.to_lowercase());
    }
    folded.extend(separators.split_whitespace());
    folded
}

fn plain_form(name: &str) -> String {
    let mut plain = String::new();
    for c in name.chars() {
        match c {
            '‘' | '’' | '‚' | '‛' | 'ʼ' | '´' | '′' | '‹' | '›' => plain.push('\''),
            '“' | '”' | '„' | '‟' | '″' | '«' | '»' => plain.push('"'),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => plain.push('-'),
            // `10²` is not `102`. Full-width digits are plain ones.
            _ if c.is_numeric() && !('０'..='９').contains(&c) => plain.push(c),
            _ => plain.extend([c].into_iter().nfkd()),
        }
    }
    plain.nfc().collect()
}

/// The name with no accent on any letter. Other marks stay: `≠` is not `=`, nor `ガ` `カ`.
pub(crate) fn without_accents(name: &str) -> String {
    let mut bare = String::new();
    for c in name.nfd() {
        let is_accent = ('\u{300}'..='\u{36f}').contains(&c) && bare.ends_with(char::is_alphabetic);
        if !is_accent {
            bare.push(c);
        }
    }
    bare
}

/// Whether two spellings with the same letters differ only in accents that `written` lacks.
pub(crate) fn only_lacks_accents(written: &str, name: &str) -> bool {
    let mut rest = name.nfd();
    written.nfd().all(|c| rest.any(|other| other == c))
}

/// Whether two spellings that differ in case are the symbols of different units: `mW` and `MW`,
/// or `Gb` and `GB`.
pub(crate) fn are_different_units(a: &str, b: &str) -> bool {
    match (a.trim().as_bytes(), b.trim().as_bytes()) {
        ([b'm', unit @ ..], [b'M', other @ ..]) | ([b'M', unit @ ..], [b'm', other @ ..]) => {
            unit == other && unit.len() <= 3 && unit.first().is_some_and(u8::is_ascii_uppercase)
        }
        ([prefix, b'b'], [other, b'B']) | ([prefix, b'B'], [other, b'b']) => {
            prefix == other && b"kKMGT".contains(prefix)
        }
        _ => false,
    }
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

/// Whether `c` is a letter of a script with no capitals, most of which also have no spaces.
pub(crate) fn is_caseless(c: char) -> bool {
    c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase()
}

/// Whether `text` is a usual way to write null in words.
pub(crate) fn is_null_word(text: &str) -> bool {
    ["null", "none", "nil", "n/a"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
}
