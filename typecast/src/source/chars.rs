//! What single characters are, and what they stand for.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Stands for all the spaces that typesetters put inside a number.
pub(super) const NO_BREAK_SPACE: char = '\u{a0}';

/// The character that stands for all the styles of `c`, where Unicode's own forms do not say.
pub(super) fn plain_style(c: char) -> Option<char> {
    Some(match c {
        '‘' | '’' | '‚' | 'ʼ' | '´' | '′' | '׳' => '\'',
        '“' | '”' | '„' | '«' | '»' | '″' | '״' => '"',
        // The em dash is never a sign, and the minus sign is never a bullet, so both stay.
        '\u{2010}'..='\u{2013}' | '־' => '-',
        '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}' => NO_BREAK_SPACE,
        '٫' => '.',
        '،' => ',',
        '٬' => '\'',
        '٪' => '%',
        '⁄' => '/',
        // The lower case of `İ` is two characters.
        'İ' => 'I',
        // As letters, these would join the name before them.
        '™' | '℠' => ' ',
        // This comma parts items or groups digits, as a space does. It is never a decimal one.
        '，' => ' ',
        _ => return ascii_digit(c),
    })
}

fn ascii_digit(c: char) -> Option<char> {
    // The zeros of the Arabic, Persian, N'Ko, Indic, Thai, Lao, Tibetan, Myanmar, Khmer and
    // Mongolian digits.
    const ZEROS: [u32; 19] = [
        0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xde6,
        0xe50, 0xed0, 0xf20, 0x1040, 0x17e0, 0x1810,
    ];
    let code = u32::from(c);
    let zero = ZEROS.iter().take_while(|zero| **zero <= code).last()?;
    char::from_digit(code - zero, 10)
}

/// Characters that show nothing, and the vowel points that Arabic and Hebrew may leave out.
pub(super) fn is_ignorable(c: char) -> bool {
    matches!(
        u32::from(c),
        0x591..=0x5bd | 0x5bf | 0x5c1 | 0x5c2 | 0x61c | 0x640 | 0x64b..=0x652 | 0x670
            | 0x200b..=0x200f | 0x202a..=0x202e | 0x2060 | 0x2066..=0x2069 | 0xfe00..=0xfe0f | 0xfeff
    )
}

pub(super) fn is_superscript(c: char) -> bool {
    matches!(c, '⁰' | '¹' | '²' | '³' | '⁴'..='⁹' | '⁻' | 'ᵃ' | 'ᵇ' | 'ᶜ' | 'ᵈ' | 'ᵉ')
}

/// What only separates words. Every other mark is a symbol, and must match.
pub(super) fn is_punctuation(c: char) -> bool {
    match c {
        '$' | '%' | '&' | '+' | '<' | '=' | '>' | '@' | '^' | '‰' => false,
        '¡' | '¿' | '·' | '©' | '®' | '−' | '؛' | '؟' | '۔' | '।' | '॥' | '・' => {
            true
        }
        // General punctuation, box drawing, bullets, and CJK punctuation.
        '\u{2000}'..='\u{206f}' | '\u{2500}'..='\u{25ff}' | '\u{3000}'..='\u{301f}' => true,
        _ => c.is_ascii_punctuation() || c.is_whitespace() || c.is_control(),
    }
}

/// Thai, Lao, Myanmar, Khmer, Japanese and Chinese show no word boundaries, and Korean joins
/// particles to its words.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(
        u32::from(c),
        0xe00..=0xeff | 0x1000..=0x11ff | 0x1780..=0x17ff | 0x3005..=0x3007 | 0x3040..=0x9fff
            | 0xac00..=0xd7af | 0xf900..=0xfaff | 0x20000..=0x3ffff
    )
}

/// The common Chinese characters. They have no case and no other form, so no table is asked.
pub(super) fn is_han(c: char) -> bool {
    matches!(c, '\u{4e00}'..='\u{9fff}')
}

/// A letter of a script that puts spaces between its words.
pub(super) fn is_letter(c: char) -> bool {
    !is_unspaced(c) && c.is_alphabetic()
}

/// An accent, or the rest of a decomposed Korean syllable.
pub(super) fn extends_letter(c: char) -> bool {
    !c.is_ascii() && !is_han(c) && (is_combining_mark(c) || matches!(c, '\u{1160}'..='\u{11ff}'))
}

/// Appends `word` in the one form that all its cases and compositions share.
pub(super) fn fold(word: &str, folded: &mut String) {
    if word.chars().all(|c| c.is_ascii() || is_han(c)) {
        let start = folded.len();
        folded.push_str(word);
        folded[start..].make_ascii_lowercase();
    } else {
        // Through upper case, so that `ß` meets `SS` and `ς` meets `Σ`.
        folded.extend(word.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase));
    }
}

/// How many bytes at the start of `text` are characters that `accepts` takes.
pub(super) fn run_length(text: &str, accepts: impl Fn(char) -> bool) -> usize {
    text.find(|c| !accepts(c)).unwrap_or(text.len())
}

pub(super) fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}
