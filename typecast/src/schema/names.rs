//! Finding a field or variant by its name, however the name is spelt.

use crate::memo::FastMap;
use crate::spelling::{are_different_units, fold, only_lacks_accents, without_accents};
use crate::tree::sole;

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    exact: FastMap<String, usize>,
    aliases: FastMap<String, usize>,
    /// Names and aliases, by their folded form without accents.
    spellings: FastMap<String, Vec<Spelling>>,
}

#[derive(Clone, Debug)]
struct Spelling {
    index: usize,
    text: String,
    folded: String,
}

impl Names {
    pub(crate) fn new<'a>(names: impl Iterator<Item = (usize, &'a str, &'a [String])>) -> Self {
        let mut this = Self::default();
        for (index, name, aliases) in names {
            this.exact.entry(name.to_owned()).or_insert(index);
            this.aliases.extend(aliases.iter().map(|alias| (alias.clone(), index)));
            for text in aliases.iter().map(String::as_str).chain([name]) {
                let folded = fold(text);
                let alike = this.spellings.entry(without_accents(&folded)).or_default();
                alike.push(Spelling { index, text: text.to_owned(), folded });
            }
        }
        this
    }

    pub(crate) fn exact(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied()
    }

    /// The one name that `name` can stand for.
    pub(crate) fn similar(&self, name: &str) -> Option<usize> {
        if let Some(index) = self.exact(name).or_else(|| self.aliases.get(name).copied()) {
            return Some(index);
        }
        let folded = fold(name);
        let alike = self.spellings.get(&without_accents(&folded))?;
        // Accents may be missing, but are never added: `año` is not `ano`.
        let has_own_match = alike.iter().any(|spelling| spelling.folded == folded);
        let mut fitting: Vec<_> = alike
            .iter()
            .filter(|spelling| {
                spelling.folded == folded
                    || !has_own_match && only_lacks_accents(&folded, &spelling.folded)
            })
            .collect();
        // A name and its aliases are neighbours.
        fitting.dedup_by_key(|spelling| spelling.index);
        let spelling = sole(fitting)?;
        if are_different_units(name, &spelling.text) { None } else { Some(spelling.index) }
    }
}
