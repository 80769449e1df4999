//! Finding a field or variant by its name, however the name is cased and separated.

use crate::memo::FastMap;

#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    exact: FastMap<String, usize>,
    aliases: FastMap<String, usize>,
    /// `None` where two names fold to the same text.
    folded: FastMap<String, Option<usize>>,
}

impl Names {
    pub(super) fn new<'a>(names: impl Iterator<Item = (usize, &'a str, &'a [String])>) -> Self {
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

    pub(super) fn exact(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied()
    }

    pub(super) fn similar(&self, name: &str) -> Option<usize> {
        let known = self.exact(name).or_else(|| self.aliases.get(name).copied());
        known.or_else(|| *self.folded.get(&fold(name))?)
    }
}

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
