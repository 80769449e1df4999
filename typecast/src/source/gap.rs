//! What lies between two tokens, and whether they belong together.

use super::chars::is_letter;
use super::symbols::is_currency;
use super::tokens::{Kind, Tokens};
use super::{numeral, spelled};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap {
    /// Inside a word or a number: a match neither starts nor ends here.
    Bound,
    /// Nothing, as in `5mg` and `$5`.
    Touching,
    /// One mark that links its neighbours, as in `e-mail`, `P.O.` and `3 - 5`.
    Link(u8),
    /// White space or any other punctuation.
    Space,
}

impl Gap {
    /// The gap before the token at `next`, which is not the first. Those before it are known.
    pub(super) fn before(tokens: &Tokens, next: usize) -> Self {
        if is_one_number(tokens, next) || is_one_word(tokens, next) {
            return Self::Bound;
        }
        let between = tokens.between(next);
        let joins_numerals = tokens.is(next - 1, Kind::Numeral) && tokens.is(next, Kind::Numeral);
        let is_initial = |position| matches!(tokens.written(position).as_bytes(), [b'A'..=b'Z']);
        let mark = if joins_numerals { between.trim() } else { between };
        match mark {
            _ if between.is_empty() => Self::Touching,
            "—" | "−" | "--" | "~" | "〜" if joins_numerals => Self::Link(b'-'),
            "-" | "." | "'" | "_" | "/" | ":" => Self::Link(mark.as_bytes()[0]),
            ". " if is_initial(next - 1) && is_initial(next) => Self::Link(b'.'),
            _ if is_line_end_hyphen(between) => Self::Link(b'-'),
            _ => Self::Space,
        }
    }
}

fn is_one_number(tokens: &Tokens, next: usize) -> bool {
    let last = next - 1;
    let between = tokens.between(next);
    let is_close = matches!(between, "" | " " | "-" | "\u{a0}");
    let is_operator = |position| between.is_empty() && matches!(tokens.folded(position), "/" | "^");
    match (tokens.list[last].kind, tokens.list[next].kind) {
        (Kind::Sign, _) => true,
        (Kind::Numeral, Kind::Symbol) => is_operator(next),
        (Kind::Symbol, Kind::Numeral | Kind::Sign) if is_operator(last) => true,
        // The whole part of `1 1/2`.
        (Kind::Numeral, Kind::Numeral) => {
            let has_bar = tokens.folded(next + 1) == "/";
            is_close && has_bar && numeral::is_term(tokens.written(last))
        }
        // `5m` and `4K` may be no amounts, but `$5m` and `5 bn` are.
        (Kind::Numeral, Kind::Word) if spelled::abbreviation(tokens, next).is_some() => {
            let is_money = between.is_empty() && last > 0 && is_currency(tokens.written(last - 1));
            is_money || !matches!(tokens.folded(next), "k" | "m" | "mm" | "b")
        }
        // The currency of `-$5` stands between the sign and its digits.
        (_, Kind::Numeral) if last > 0 && tokens.is(last - 1, Kind::Sign) => true,
        _ => is_close && spelled::continues(tokens.folded(last), tokens.folded(next)),
    }
}

fn is_one_word(tokens: &Tokens, next: usize) -> bool {
    let last = next - 1;
    let between = tokens.between(next);
    if between == " " {
        return false;
    }
    let left = tokens.written(last);
    let right = tokens.written(next);
    let after = &tokens.plain.text[tokens.list[next].span.end..];
    match (tokens.list[last].kind, between, tokens.list[next].kind) {
        // `B12` is a name, while `RM12.50` and `USD500` are prices and `T10:00` follows a date.
        (Kind::Word, "", Kind::Numeral) => {
            let has_cents = left.len() > 1 && right.contains(['.', ',']);
            let is_time = left == "T" && after.starts_with(':');
            !(has_cents || is_time || is_currency(left))
        }
        // `5mg` has a unit, and `A1B` has none.
        (Kind::Numeral, "", Kind::Word) => {
            tokens.gap(last) == Gap::Bound && tokens.is(last - 1, Kind::Word)
        }
        // `C++`, `C#` and `A-`, but not `Ctrl+C` or `Tel+49301234567`.
        (Kind::Word, "", Kind::Symbol) if matches!(right, "+" | "#" | "-") => {
            let digits = after.chars().take(10).filter(char::is_ascii_digit);
            !after.starts_with(is_letter) && digits.count() < 7
        }
        (Kind::Symbol, "", Kind::Symbol) => {
            matches!((left, right), ("+", "+") | ("<" | ">" | "!", "="))
        }
        // `can't` and `O'Neil`, but not `Ada's` or `l'Italie`.
        (Kind::Word, "'", Kind::Word) => right == "t" || left == "O",
        // A capital shows that the hyphen at a line's end is a real one.
        (Kind::Word, _, Kind::Word) if is_line_end_hyphen(between) => {
            !(left.ends_with(char::is_lowercase) && right.starts_with(char::is_uppercase))
        }
        _ => false,
    }
}

fn is_line_end_hyphen(between: &str) -> bool {
    let Some(space) = between.strip_prefix('-') else { return false };
    space.contains(['\n', '\r', '\u{c}']) && space.trim().is_empty()
}
