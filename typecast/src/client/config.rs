//! All that a client is set up with.

use std::any::TypeId;
use std::sync::Arc;

use typecast_providers::Transport;

use super::refusals::Refusals;
use crate::Event;
use crate::conversation::{Example, Settings};

type Observer = dyn Fn(&Event<'_>) + Send + Sync;

#[derive(Clone)]
pub(super) struct Config {
    pub(super) settings: Settings,
    /// Each example, with the types whose extraction it belongs to.
    pub(super) examples: Vec<([TypeId; 2], Example)>,
    pub(super) observer: Option<Arc<Observer>>,
    /// Shared by all clones of a client.
    pub(super) refusals: Arc<Refusals>,
}

impl Config {
    pub(super) fn new(transport: Arc<dyn Transport>, model: String) -> Self {
        let settings = Settings::new(transport, model);
        Self { settings, examples: Vec::new(), observer: None, refusals: Arc::default() }
    }

    pub(super) fn add_example<E: serde::Serialize + 'static>(&mut self, text: String, value: &E) {
        let json = serde_json::to_string(value).map(Arc::from).map_err(|error| error.to_string());
        let types = [TypeId::of::<E>(), TypeId::of::<Option<E>>()];
        self.examples.push((types, Example { text: text.into(), json }));
    }

    pub(super) fn examples_of<T: 'static>(&self) -> Vec<Example> {
        let own = self.examples.iter().filter(|(types, _)| types.contains(&TypeId::of::<T>()));
        own.map(|(_, example)| example.clone()).collect()
    }

    pub(super) fn emit(&self, event: Event<'_>) {
        if let Some(observer) = &self.observer {
            observer(&event);
        }
    }
}
