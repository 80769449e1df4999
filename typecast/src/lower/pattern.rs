//! Regular expressions in the forms that providers take.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{
    AssertionKind, Ast, ClassPerl, ClassPerlKind, ClassSet, ClassSetItem, GroupKind, Repetition,
    RepetitionKind, RepetitionRange,
};
use typecast_providers::Patterns;

use crate::schema::Pattern;

/// Grammar engines unroll a count, and a large one crashes some.
const LARGEST_COUNT: u32 = 100;

/// `pattern` as a provider that takes these patterns is sent it, if it can be.
pub(super) fn lower_pattern(pattern: &Pattern, taken: Patterns) -> Option<Pattern> {
    match taken {
        Patterns::None => None,
        Patterns::Plain => plain(pattern.as_str()).map(Pattern::new),
        Patterns::Any => is_portable(pattern.as_str()).then(|| pattern.clone()),
    }
}

/// Whether other engines read the expression as ours does.
fn is_portable(source: &str) -> bool {
    const RUST_ONLY: [&str; 6] = ["[[:", r"\p", r"\P", r"\A", r"\z", r"\x{"];
    let has_flags = source.split("(?").skip(1).any(|group| !group.starts_with(':'));
    !has_flags && !RUST_ONLY.iter().any(|syntax| source.contains(syntax))
}

/// The expression for the simplest grammar engines. They paste it between two quotes, so it must
/// be anchored at both ends and never match a quote or a backslash.
fn plain(source: &str) -> Option<String> {
    let ast = Parser::new().parse(source).ok()?;
    let Ast::Concat(concat) = &ast else { return None };
    let [Ast::Assertion(start), body @ .., Ast::Assertion(end)] = concat.asts.as_slice() else {
        return None;
    };
    let is_anchored = start.kind == AssertionKind::StartLine && end.kind == AssertionKind::EndLine;
    if !is_anchored || body.is_empty() {
        return None;
    }
    Some(format!("^{}$", join(body, "")?))
}

fn join(parts: &[Ast], separator: &str) -> Option<String> {
    let parts: Option<Vec<_>> = parts.iter().map(write).collect();
    Some(parts?.join(separator))
}

fn write(ast: &Ast) -> Option<String> {
    match ast {
        Ast::Empty(_) => Some(String::new()),
        // Not every engine reads `\.`, and all read `[.]`.
        Ast::Literal(literal) if ".+*?()|$".contains(literal.c) => Some(format!("[{}]", literal.c)),
        Ast::Literal(literal) if is_plain(literal.c) => Some(literal.c.into()),
        Ast::ClassPerl(class) => Some(format!("[{}]", spelt_out(class)?)),
        Ast::ClassBracketed(class) if !class.negated => match &class.kind {
            ClassSet::Item(item) => Some(format!("[{}]", class_item(item)?)),
            ClassSet::BinaryOp(_) => None,
        },
        Ast::Group(group) => match &group.kind {
            GroupKind::NonCapturing(flags) if !flags.items.is_empty() => None,
            _ => Some(format!("({})", write(&group.ast)?)),
        },
        Ast::Repetition(repetition) => Some(write(&repetition.ast)? + &count(repetition)?),
        Ast::Alternation(alternation) => join(&alternation.asts, "|"),
        Ast::Concat(concat) => join(&concat.asts, ""),
        _ => None,
    }
}

fn count(repetition: &Repetition) -> Option<String> {
    use RepetitionRange::{AtLeast, Bounded, Exactly};
    if !repetition.greedy || matches!(*repetition.ast, Ast::Repetition(_)) {
        return None;
    }
    Some(match repetition.op.kind {
        RepetitionKind::ZeroOrOne => "?".into(),
        RepetitionKind::ZeroOrMore => "*".into(),
        RepetitionKind::OneOrMore => "+".into(),
        RepetitionKind::Range(Exactly(n @ ..=LARGEST_COUNT)) => format!("{{{n}}}"),
        RepetitionKind::Range(AtLeast(n @ ..=LARGEST_COUNT)) => format!("{{{n},}}"),
        RepetitionKind::Range(Bounded(m, n @ ..=LARGEST_COUNT)) => format!("{{{m},{n}}}"),
        RepetitionKind::Range(_) => return None,
    })
}

fn class_item(item: &ClassSetItem) -> Option<String> {
    match item {
        ClassSetItem::Literal(literal) if is_plain(literal.c) => Some(literal.c.into()),
        ClassSetItem::Range(range) if (range.start.c..=range.end.c).all(is_plain) => {
            Some(format!("{}-{}", range.start.c, range.end.c))
        }
        ClassSetItem::Perl(class) => spelt_out(class).map(str::to_owned),
        ClassSetItem::Union(union) => {
            let mut items: Vec<_> = union.items.iter().map(class_item).collect::<Option<_>>()?;
            // Only at the end of a class is an unescaped dash no range.
            items.sort_by_key(|item| item == "-");
            Some(items.concat())
        }
        _ => None,
    }
}

/// `\d` and `\w` crash some local servers.
fn spelt_out(class: &ClassPerl) -> Option<&'static str> {
    match (&class.kind, class.negated) {
        (ClassPerlKind::Digit, false) => Some("0-9"),
        (ClassPerlKind::Word, false) => Some("A-Za-z0-9_"),
        _ => None,
    }
}

/// Whether `c` needs no escape, in a JSON string or in a class.
fn is_plain(c: char) -> bool {
    matches!(c, ' '..='~') && !r#""\^[]{}&~"#.contains(c)
}
