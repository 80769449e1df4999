//! Skills, under one name each.

use serde::{Deserialize, Serialize};
use typecast::{Extractable, Tidy};

#[derive(Debug, Serialize, Deserialize, Extractable)]
#[serde(deny_unknown_fields)]
pub(crate) struct Skill {
    /// One skill, by its short name.
    #[extract(trim, length(min = 1, max = 40))]
    name: String,
    /// False if optional, preferred or only an example.
    required: bool,
}

/// Gives each skill its usual name, and merges those that then have the same.
pub(crate) fn use_usual_names(skills: &mut Vec<Skill>, _: &mut Tidy<'_>) {
    for Skill { name, required } in std::mem::take(skills) {
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut spellings = include_str!("skills.txt").lines().map(|line| line.split(", "));
        let usual =
            spellings.find(|names| names.clone().any(|known| known.eq_ignore_ascii_case(&name)));
        let name = usual.and_then(|mut names| names.next()).map_or(name, str::to_owned);
        match skills.iter_mut().find(|kept| kept.name.to_lowercase() == name.to_lowercase()) {
            Some(kept) => kept.required |= required,
            None => skills.push(Skill { name, required }),
        }
    }
}
