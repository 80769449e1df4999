//! Lets a schema keep what later stages derive from it, without knowing those stages.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// A map whose keys are our own, so that no reply can make them collide.
pub(crate) type FastMap<K, V> = HashMap<K, V, foldhash::fast::FixedState>;

#[derive(Default)]
pub(crate) struct Memo(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Memo {
    /// The value for `key`, made on first use. Keys are few, so they are searched in turn.
    pub(crate) fn get<K, V>(&self, key: K, make: impl FnOnce() -> V) -> V
    where
        K: PartialEq + Send + Sync + 'static,
        V: Clone + Send + Sync + 'static,
    {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = entries().iter().find_map(|entry| {
            entry.downcast_ref::<(K, V)>().filter(|entry| entry.0 == key).map(|(_, v)| v.clone())
        });
        known.unwrap_or_else(|| {
            let value = make();
            entries().push(Arc::new((key, value.clone())));
            value
        })
    }
}
