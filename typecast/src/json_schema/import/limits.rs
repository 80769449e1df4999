//! The limits on what a small schema may grow to when it is read.

use std::collections::HashMap;

use crate::schema::{Pattern, SchemaError, Shape, Type};

/// About 200 MB of automata.
const MOST_STATES: usize = 2_000_000;
/// About 100 MB of types.
const MOST_COPIES: usize = 200_000;

/// The patterns of one schema, each compiled once.
#[derive(Default)]
pub(super) struct Patterns {
    compiled: HashMap<String, Pattern>,
    states: usize,
}

impl Patterns {
    pub(super) fn compile(&mut self, source: &str) -> Result<Pattern, SchemaError> {
        let pattern = self.compiled.entry(source.to_owned()).or_insert_with(|| {
            let pattern = Pattern::new(source);
            self.states = self.states.saturating_add(pattern.states());
            pattern
        });
        check_states(self.states)?;
        Ok(pattern.clone())
    }

    /// The external validator compiles every pattern again, and in full.
    pub(super) fn check_as_written(&self) -> Result<(), SchemaError> {
        let states = self.compiled.values().map(Pattern::states_as_written);
        check_states(states.fold(0, usize::saturating_add))
    }
}

fn check_states(states: usize) -> Result<(), SchemaError> {
    if states > MOST_STATES {
        return Err(SchemaError(format!(
            "the schema's patterns need more than the limit of {MOST_STATES} states; in place of \
             a count such as {{1,1000}}, write + and use `maxLength`"
        )));
    }
    Ok(())
}

/// How many types have been copied. A copy of a copy doubles with each level.
#[derive(Default)]
pub(super) struct Copies(usize);

impl Copies {
    pub(super) fn are_used_up(&self) -> bool {
        self.0 > MOST_COPIES
    }

    pub(super) fn add(&mut self, ty: &Type, times: usize) {
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            pending.extend(ty.children());
            self.0 = self.0.saturating_add(weight(ty).saturating_mul(times));
        }
    }
}

/// The size of a type without its children, in plain types.
fn weight(ty: &Type) -> usize {
    let texts = ty.description.iter().chain(&ty.unmodelled).chain(&ty.examples);
    let mut bytes: usize = texts.map(String::len).sum();
    match &ty.shape {
        Shape::Choice(choice) => {
            bytes += choice.variants.iter().map(|v| size_of_val(v) + v.text.len()).sum::<usize>();
        }
        Shape::Object(object) => bytes += object.asked().map(|f| f.name.len()).sum::<usize>(),
        _ => {}
    }
    1 + ty.restrictions.len() + bytes / size_of::<Type>()
}
