//! Carries the evidence for the model's values over to what the tidies made of them.

use std::collections::HashMap;

use super::Basis;
use super::outline::{Nature, Outline, Part};
use super::rank::MOST_SPANS;
use crate::report::Support;
use crate::source::Source;
use crate::tree::Value;

/// The basis of each leaf of `tidied`. `bases` are those of the leaves of `said`.
pub(super) fn carry_over(
    source: Option<&Source<'_>>,
    said: &Outline<'_>,
    bases: &[Basis],
    tidied: &Outline<'_>,
) -> Vec<Basis> {
    // A value keeps its origin through a tidy. Those decoded from one string share theirs.
    let origin = |value: Value<'_>| value.origin().map(|span| (span.reply, span.bytes().start));
    let mut unchanged = HashMap::new();
    let mut changed = HashMap::new();
    for ((_, part), basis) in said.leaves().zip(bases) {
        unchanged.insert((origin(part.value), part.value.text()), basis);
        changed.extend(origin(part.value).map(|origin| (origin, basis)));
    }
    let basis = |part: &Part<'_>| {
        if let Some(&basis) = unchanged.get(&(origin(part.value), part.value.text())) {
            return basis.clone();
        }
        match part.nature {
            Nature::Inferred => return Basis::of(Support::Inferred),
            Nature::Composed => return Basis::of(Support::Composed),
            Nature::Text | Nature::Number => {}
        }
        let places = source.map(|source| part.places(source)).unwrap_or_default();
        if !places.is_empty() {
            let spans = places.iter().take(MOST_SPANS).cloned().collect();
            return Basis { spans, ..Basis::of(Support::Found) };
        }
        let earlier = origin(part.value).and_then(|origin| changed.get(&origin));
        earlier.map_or(Basis::of(Support::Inferred), |&basis| basis.clone())
    };
    tidied.leaves().map(|(_, part)| basis(part)).collect()
}
