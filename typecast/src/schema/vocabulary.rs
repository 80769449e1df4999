//! The names and the kinds of value that a schema has anywhere, by which recovery tells whether
//! text that it would discard may carry data.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Shape, TypeGraph};
use crate::spelling::{is_caseless, words};
use crate::tree::Kind;

/// A longer name is known by this many of its first words.
const LONGEST_NAME: usize = 4;

#[derive(Default)]
pub(crate) struct Vocabulary {
    pub(crate) keys: Terms,
    pub(crate) variants: Terms,
    pub(crate) has_lists: bool,
    pub(crate) has_booleans: bool,
}

/// Names, to be found among other words in any letter case and style.
#[derive(Default)]
pub(crate) struct Terms {
    stems: HashSet<String>,
    /// Names in scripts that put no spaces between words.
    unspaced: Vec<String>,
}

#[derive(PartialEq)]
struct MemoKey;

impl TypeGraph {
    pub(crate) fn vocabulary(&self) -> Arc<Vocabulary> {
        self.memo.get(MemoKey, || Arc::new(Vocabulary::of(self)))
    }
}

impl Vocabulary {
    fn of(types: &TypeGraph) -> Self {
        let mut vocabulary = Self::default();
        let used = types.definitions.iter().zip(types.uses()).filter(|(_, uses)| *uses > 0);
        let mut pending: Vec<_> = used.map(|(definition, _)| &definition.body).collect();
        pending.push(&types.root);
        while let Some(ty) = pending.pop() {
            pending.extend(ty.children());
            vocabulary.has_lists |= ty.shape.takes(Kind::List);
            vocabulary.has_booleans |= ty.shape.takes(Kind::Boolean);
            match &ty.shape {
                Shape::Object(object) => object.asked().for_each(|f| vocabulary.keys.add(&f.name)),
                Shape::Choice(choice) => {
                    choice.variants.iter().for_each(|v| vocabulary.variants.add(&v.text));
                }
                _ => {}
            }
        }
        vocabulary
    }
}

impl Terms {
    fn add(&mut self, name: &str) {
        let words = words(name);
        self.stems.insert(stem(&words[..words.len().min(LONGEST_NAME)]));
        if name.contains(is_caseless) {
            self.unspaced.push(name.to_owned());
        }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.stems.contains(&stem(&words(name)))
    }

    /// The names that occur in `text`, in a form that can be compared.
    pub(crate) fn found_in(&self, text: &str) -> HashSet<String> {
        let words = words(text);
        let phrases = (1..=LONGEST_NAME).flat_map(|length| words.windows(length)).map(stem);
        let mut found: HashSet<_> = phrases.filter(|stem| self.stems.contains(stem)).collect();
        found.extend(self.unspaced.iter().filter(|name| text.contains(*name)).cloned());
        found
    }
}

/// One form for `row`, `rows` and `row2`.
fn stem(words: &[String]) -> String {
    let joined = words.concat();
    let singular = joined.trim_end_matches(char::is_numeric).trim_end_matches('s');
    if singular.len() > 1 { singular.to_owned() } else { joined }
}
