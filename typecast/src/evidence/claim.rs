//! A value that is not in the source, with all that it takes to ask about it.

use super::outline::Outline;
use super::survey::Survey;
use crate::path::Step;
use crate::schema::Shape;
use crate::tree::clip;

/// How far into a list item its other values are looked for, and how many are shown.
const MOST_PARTS: usize = 12;
const MOST_SIBLINGS: usize = 3;

/// It has no index, so it stays the same when its list loses items, and equal ones are asked once.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Claim {
    /// The names on the way to the value, such as `lines.amount`.
    pub(crate) field: String,
    /// The last name that the schema declares, and so no text of the user's.
    pub(super) name: String,
    /// As JSON.
    pub(crate) value: String,
    /// Some values of the same list item that are found, which say what item is meant.
    pub(crate) siblings: Vec<String>,
}

impl Claim {
    pub(super) fn new(survey: &Survey<'_>, leaf: usize) -> Self {
        let outline = &survey.outline;
        let declared = outline.steps(leaf).find_map(|step| match step {
            Step::Field(name) => Some(name),
            Step::Key(_) | Step::Index(_) => None,
        });
        Self {
            field: field(outline, leaf),
            name: declared.unwrap_or("value").to_owned(),
            value: outline.parts[leaf].value.compact(),
            siblings: siblings(survey, leaf),
        }
    }
}

fn field(outline: &Outline<'_>, leaf: usize) -> String {
    let mut names = Vec::new();
    for position in outline.outwards(leaf) {
        match &outline.parts[position].parent {
            Some((_, Step::Field(name) | Step::Key(name))) => names.push(clip(name)),
            // In a tuple, the position is all the name that a value has.
            Some((list, Step::Index(index)))
                if matches!(outline.parts[*list].shape, Some(Shape::Tuple { .. })) =>
            {
                names.push(index.to_string());
            }
            _ => {}
        }
    }
    names.reverse();
    if names.is_empty() { "value".to_owned() } else { names.join(".") }
}

fn siblings(survey: &Survey<'_>, leaf: usize) -> Vec<String> {
    let outline = &survey.outline;
    let is_item = |at: &usize| matches!(outline.parts[*at].step(), Some(Step::Index(_)));
    let Some(item) = outline.outwards(leaf).skip(1).find(is_item) else { return Vec::new() };
    let found = outline.inside(item).take(MOST_PARTS).filter(|at| !survey.places[*at].is_empty());
    let shown =
        |at: usize| format!("{} = {}", field(outline, at), outline.parts[at].value.excerpt());
    found.take(MOST_SIBLINGS).map(shown).collect()
}
