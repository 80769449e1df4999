//! The right value of one document.

use std::collections::HashMap;

use super::fields::Field;
use crate::tree::{Kind, Tree, Value};

pub(super) struct Label {
    value: Tree,
    /// The other right values of a field, by its name.
    alternatives: HashMap<String, Vec<Tree>>,
}

impl Label {
    pub(super) fn new(value: Tree) -> Self {
        Self { value, alternatives: HashMap::new() }
    }

    pub(super) fn accept(&mut self, field: &Field, alternative: Tree) {
        self.alternatives.entry(field.name()).or_default().push(alternative);
    }

    /// Each right value of the field, the label's own first. Null is `None`.
    fn accepted(&self, field: &Field) -> impl Iterator<Item = Option<Value<'_>>> {
        let alternatives = self.alternatives.get(&field.name()).into_iter().flatten();
        let alternatives =
            alternatives.map(|tree| Some(tree.root()).filter(|value| value.kind() != Kind::Null));
        std::iter::once(field.value(self.value.root())).chain(alternatives)
    }

    /// The right value of the field that the prediction comes closest to.
    pub(super) fn closest(
        &self,
        field: &Field,
        prediction: Option<Value<'_>>,
    ) -> Option<Value<'_>> {
        self.accepted(field).min_by_key(|wanted| field.tally(prediction, *wanted).errors())?
    }

    /// Whether the document gives nothing for the field, so that any value there is invented.
    pub(super) fn is_blank(&self, field: &Field) -> bool {
        self.accepted(field).all(|wanted| field.count(wanted) == 0)
    }
}
