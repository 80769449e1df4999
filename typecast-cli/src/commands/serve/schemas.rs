//! The schema of a request: the server's own, or the caller's, which is compiled once and cached.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lru::LruCache;
use serde_json::value::RawValue;
use typecast::{Schema, SchemaError};

use super::response::{Code, Failure};

const MAX_SCHEMA_BYTES: usize = 1 << 20;
const MAX_CACHED_SCHEMAS: usize = 128;
/// Of the schemas' JSON, which stands in for the size of what is compiled from it.
const MAX_CACHED_BYTES: usize = 4 << 20;

pub(super) enum Schemas {
    /// The operator's schema serves every request, so that no caller can avoid its checks.
    Fixed(Schema),
    PerRequest(Mutex<Cache>),
}

impl Schemas {
    pub(super) fn new(fixed: Option<Schema>) -> Self {
        match fixed {
            Some(schema) => Self::Fixed(schema),
            None => {
                Self::PerRequest(Mutex::new(Cache { entries: LruCache::unbounded(), bytes: 0 }))
            }
        }
    }

    pub(super) fn fixed(&self) -> Option<&Schema> {
        match self {
            Self::Fixed(schema) => Some(schema),
            Self::PerRequest(_) => None,
        }
    }

    pub(super) fn cached(&self) -> usize {
        match self {
            Self::Fixed(_) => 0,
            Self::PerRequest(cache) => lock(cache).entries.len(),
        }
    }

    pub(super) fn get(&self, requested: Option<&RawValue>) -> Result<Schema, Failure> {
        match (self, requested.map(RawValue::get)) {
            (Self::Fixed(schema), None) => Ok(schema.clone()),
            (Self::Fixed(_), Some(_)) => {
                Err(Failure::invalid("this server has its own schema; remove `schema`"))
            }
            (Self::PerRequest(_), None) => Err(Failure::invalid("give a JSON Schema in `schema`")),
            (Self::PerRequest(_), Some(json)) if json.len() > MAX_SCHEMA_BYTES => {
                Err(Failure::new(Code::TooLarge, "the schema is larger than the limit of 1 MiB"))
            }
            (Self::PerRequest(cache), Some(json)) => {
                // The lock is released first: only requests for this schema wait for it to compile.
                let entry = lock(cache).entry(json);
                entry.get_or_init(|| Schema::from_json(json)).clone().map_err(Failure::invalid)
            }
        }
    }
}

type Entry = Arc<OnceLock<Result<Schema, SchemaError>>>;

pub(super) struct Cache {
    entries: LruCache<Box<str>, Entry>,
    bytes: usize,
}

impl Cache {
    /// A new entry is empty, and may evict those that were used least recently.
    fn entry(&mut self, json: &str) -> Entry {
        if let Some(entry) = self.entries.get(json) {
            return Arc::clone(entry);
        }
        let entry = Entry::default();
        self.entries.put(json.into(), Arc::clone(&entry));
        self.bytes += json.len();
        while (self.entries.len() > MAX_CACHED_SCHEMAS || self.bytes > MAX_CACHED_BYTES)
            && let Some((evicted, _)) = self.entries.pop_lru()
        {
            self.bytes -= evicted.len();
        }
        entry
    }
}

fn lock(cache: &Mutex<Cache>) -> MutexGuard<'_, Cache> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}
