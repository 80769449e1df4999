//! All that a client is set up with.

use std::any::TypeId;
use std::cell::LazyCell;
use std::sync::Arc;

use serde::Serialize;
use typecast_providers::Transport;

use super::refusals::Refusals;
use crate::conversation::{Example, Settings};
use crate::{Event, Schema};

type Observer = dyn Fn(&Event<'_>) + Send + Sync;

#[derive(Clone)]
pub(super) struct Config {
    pub(super) settings: Settings,
    pub(super) examples: Vec<(Owner, Example)>,
    pub(super) observer: Option<Arc<Observer>>,
    /// Shared by all clones of a client.
    pub(super) refusals: Arc<Refusals>,
}

/// The extractions that an example belongs to.
#[derive(Clone)]
pub(super) enum Owner {
    /// Those of a type, and of its `Option`.
    Types([TypeId; 2]),
    /// Those under the schema that has this JSON.
    Schema(Arc<str>),
}

impl Owner {
    pub(super) fn of<E: 'static>() -> Self {
        Self::Types([TypeId::of::<E>(), TypeId::of::<Option<E>>()])
    }
}

impl Config {
    pub(super) fn new(transport: Arc<dyn Transport>, model: String) -> Self {
        let settings = Settings::new(transport, model);
        Self { settings, examples: Vec::new(), observer: None, refusals: Arc::default() }
    }

    pub(super) fn add_example(&mut self, owner: Owner, text: String, value: &impl Serialize) {
        let json = serde_json::to_string(value).map(Arc::from).map_err(|error| error.to_string());
        self.examples.push((owner, Example { text: text.into(), json }));
    }

    /// The examples for a `T` that is extracted under `schema`.
    pub(super) fn examples_of<T: 'static>(&self, schema: &Schema) -> Vec<Example> {
        let json = LazyCell::new(|| schema.to_json());
        let own = self.examples.iter().filter(|(owner, _)| match owner {
            Owner::Types(types) => types.contains(&TypeId::of::<T>()),
            Owner::Schema(own) => **own == **json,
        });
        own.map(|(_, example)| example.clone()).collect()
    }

    /// The setup for a runtime schema. One type such as `Json` serves any number of those, so the
    /// examples of a type say nothing about it.
    pub(super) fn for_runtime_schema(self: &Arc<Self>) -> Arc<Self> {
        let is_of_type = |(owner, _): &(Owner, _)| matches!(owner, Owner::Types(_));
        let mut config = Arc::clone(self);
        if self.examples.iter().any(is_of_type) {
            Arc::make_mut(&mut config).examples.retain(|example| !is_of_type(example));
        }
        config
    }

    pub(super) fn emit(&self, event: Event<'_>) {
        if let Some(observer) = &self.observer {
            observer(&event);
        }
    }
}
