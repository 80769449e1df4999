//! Finding a field or variant by its name, however the name is cased and separated.

use crate::memo::FastMap;
use crate::spelling::fold;

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    exact: FastMap<String, usize>,
    aliases: FastMap<String, usize>,
    /// `None` where two names fold to the same text.
    folded: FastMap<String, Option<usize>>,
}

impl Names {
    pub(crate) fn new<'a>(names: impl Iterator<Item = (usize, &'a str, &'a [String])>) -> Self {
        let mut this = Self::default();
        for (index, name, aliases) in names {
            this.exact.entry(name.to_owned()).or_insert(index);
            this.aliases.extend(aliases.iter().map(|alias| (alias.clone(), index)));
            for spelling in aliases.iter().map(String::as_str).chain([name]) {
                let owner = this.folded.entry(fold(spelling)).or_insert(Some(index));
                *owner = owner.filter(|owner| *owner == index);
            }
        }
        this
    }

    pub(crate) fn exact(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied()
    }

    pub(crate) fn similar(&self, name: &str) -> Option<usize> {
        let known = self.exact(name).or_else(|| self.aliases.get(name).copied());
        known.or_else(|| *self.folded.get(&fold(name))?)
    }
}
