//! Makes a regular expression with large Unicode classes small.
//!
//! An automaton reads bytes, so `\p{L}` takes about 50 KB, and `\p{L}{1,100}` a hundred times that.
//! Yet the expression tells only two kinds of character apart: letters, and all others. So one
//! character stands in for each kind, both in the expression and in the text that it searches.

use std::borrow::Cow;

use regex_syntax::hir::{
    Capture, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition,
};

/// Telling the kinds apart takes time for each pair of classes.
const MOST_CLASSES: usize = 64;

/// The stand-in for each character beyond ASCII. ASCII stands for itself.
#[derive(Debug)]
pub(super) struct Alphabet {
    /// The first character of each range, and the range's stand-in, in order.
    ranges: Vec<(char, char)>,
}

impl Alphabet {
    /// `None` if `hir` tells too many characters apart.
    pub(super) fn of(hir: &Hir) -> Option<Self> {
        if hir.properties().look_set().contains_word_unicode() {
            return None;
        }
        let mut kinds = vec![class('\u{80}', char::MAX)];
        for class in classes(hir)? {
            kinds = kinds.iter().flat_map(|kind| split(kind, &class)).collect();
            kinds.retain(|kind| !kind.ranges().is_empty());
        }
        let mut ranges = Vec::new();
        for kind in &kinds {
            let stand_in = kind.ranges()[0].start();
            ranges.extend(kind.iter().map(|range| (range.start(), stand_in)));
        }
        ranges.sort_unstable();
        Some(Self { ranges })
    }

    pub(super) fn translate<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if text.is_ascii() {
            return text.into();
        }
        let stand_in = |c: char| {
            let ranges_so_far = self.ranges.partition_point(|(start, _)| *start <= c);
            self.ranges[..ranges_so_far].last().map_or(c, |(_, stand_in)| *stand_in)
        };
        text.chars().map(stand_in).collect::<String>().into()
    }

    /// `hir`, with only the characters that a translated text can have.
    pub(super) fn reduce(&self, hir: &Hir) -> Hir {
        let stand_ins = self.ranges.iter().map(|(_, c)| ClassUnicodeRange::new(*c, *c));
        let mut kept = ClassUnicode::new(stand_ins);
        kept.union(&class('\0', '\u{7f}'));
        restrict(hir, &kept)
    }
}

fn class(first: char, last: char) -> ClassUnicode {
    ClassUnicode::new([ClassUnicodeRange::new(first, last)])
}

/// The characters of `kind` inside `class`, and those outside it.
fn split(kind: &ClassUnicode, class: &ClassUnicode) -> [ClassUnicode; 2] {
    let mut inside = kind.clone();
    inside.intersect(class);
    let mut outside = kind.clone();
    outside.difference(class);
    [inside, outside]
}

/// The different classes of `hir` that go beyond ASCII. A literal character is a class of one.
fn classes(hir: &Hir) -> Option<Vec<ClassUnicode>> {
    let mut classes = Vec::new();
    let mut pending = vec![hir];
    while let Some(hir) = pending.pop() {
        pending.extend(hir.kind().subs());
        let own = match hir.kind() {
            HirKind::Class(Class::Unicode(class)) => vec![class.clone()],
            HirKind::Literal(literal) => {
                str::from_utf8(&literal.0).ok()?.chars().map(|c| class(c, c)).collect()
            }
            _ => continue,
        };
        for class in own {
            if !class.is_ascii() && !classes.contains(&class) {
                classes.push(class);
            }
            if classes.len() > MOST_CLASSES {
                return None;
            }
        }
    }
    Some(classes)
}

fn restrict(hir: &Hir, kept: &ClassUnicode) -> Hir {
    let all = |subs: &[Hir]| subs.iter().map(|sub| restrict(sub, kept)).collect();
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut class = class.clone();
            class.intersect(kept);
            Hir::class(Class::Unicode(class))
        }
        HirKind::Repetition(repetition) => {
            let mut sub = restrict(&repetition.sub, kept);
            // Without a group, `(?:a+)?` would be printed as `a+?`.
            if matches!(sub.kind(), HirKind::Repetition(_)) {
                sub = Hir::capture(Capture { index: 1, name: None, sub: sub.into() });
            }
            Hir::repetition(Repetition { sub: sub.into(), ..*repetition })
        }
        HirKind::Capture(capture) => restrict(&capture.sub, kept),
        HirKind::Concat(subs) => Hir::concat(all(subs)),
        HirKind::Alternation(subs) => Hir::alternation(all(subs)),
        _ => hir.clone(),
    }
}
