//! All that a client is set up with.

use std::any::TypeId;
use std::cell::LazyCell;
use std::sync::Arc;
use std::time::Duration;

use typecast_providers::{Cache, Transport};

use super::outages::{DEFAULT_COOLDOWN, Outages};
use super::refusals::Refusals;
use crate::conversation::Settings;
use crate::examples::{Example, Pool};
use crate::outcome::Cause;
use crate::{Event, ExamplePolicy, Schema};

type Observer = dyn Fn(&Event<'_>) + Send + Sync;

#[derive(Clone)]
pub(super) struct Config {
    pub(super) settings: Settings,
    examples: Vec<(Owner, Arc<Pool>)>,
    pub(super) example_policy: ExamplePolicy,
    /// Set in an eval, where a document's own label would give the answer away.
    pub(super) hides_own_example: bool,
    pub(super) observer: Option<Arc<Observer>>,
    /// Shared by all clones of a client.
    pub(super) refusals: Arc<Refusals>,
    /// Likewise.
    pub(super) outages: Arc<Outages>,
    pub(super) cooldown: Duration,
    pub(super) cache: Option<Cache>,
}

/// The extractions that an example belongs to.
#[derive(Clone, PartialEq)]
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
        Self {
            settings,
            examples: Vec::new(),
            example_policy: ExamplePolicy::default(),
            hides_own_example: false,
            observer: None,
            refusals: Arc::default(),
            outages: Arc::default(),
            cooldown: DEFAULT_COOLDOWN,
            cache: None,
        }
    }

    pub(super) fn add_examples(&mut self, owner: Owner, pool: Pool) {
        match self.examples.iter_mut().find(|(known, _)| *known == owner) {
            Some((_, earlier)) => Arc::make_mut(earlier).append(&pool),
            None => self.examples.push((owner, pool.into())),
        }
    }

    /// The examples to show when a `T` is extracted from `text` under `schema`.
    pub(super) fn examples_of<T: 'static>(
        &self,
        schema: &Schema,
        text: &str,
    ) -> Result<Vec<Example>, Cause> {
        let json = LazyCell::new(|| schema.to_json());
        let mut chosen = Vec::new();
        for (owner, pool) in &self.examples {
            let is_own = match owner {
                Owner::Types(types) => types.contains(&TypeId::of::<T>()),
                Owner::Schema(own) => **own == **json,
            };
            if is_own {
                let room = self.settings.transport.part_tokens(&self.settings.model);
                chosen.extend(pool.choose(
                    text,
                    self.example_policy,
                    self.hides_own_example,
                    room,
                )?);
            }
        }
        Ok(chosen)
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
