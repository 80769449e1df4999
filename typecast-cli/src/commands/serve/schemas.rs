//! The schema of a request: the server's own, or the caller's, which is compiled once and cached.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use cpu_time::ThreadTime;
use lru::LruCache;
use serde_json::value::RawValue;
use typecast::{Schema, SchemaError};

use super::response::{Code, Failure};

const MAX_SCHEMA_BYTES: usize = 1 << 20;
const MAX_CACHED_SCHEMAS: usize = 128;
const MAX_CACHED_BYTES: usize = 4 << 20;

/// For all cached schemas together. A short pattern can compile to megabytes, so the size of the
/// JSON does not bound memory. CPU time does, because filling memory takes time.
const MAX_COMPILE_TIME: Duration = Duration::from_secs(1);

pub(super) enum Schemas {
    /// The operator's schema serves every request, so that no caller can avoid its checks.
    Fixed(Schema),
    PerRequest(Mutex<Cache>),
}

impl Schemas {
    pub(super) fn new(fixed: Option<Schema>) -> Self {
        match fixed {
            Some(schema) => Self::Fixed(schema),
            None => Self::PerRequest(Mutex::new(Cache(LruCache::unbounded()))),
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
            Self::PerRequest(cache) => lock(cache).0.len(),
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
            (Self::PerRequest(cache), Some(json)) => compile(cache, json).map_err(Failure::invalid),
        }
    }
}

fn compile(cache: &Mutex<Cache>, json: &str) -> Result<Schema, SchemaError> {
    // The lock is released at once: only requests for this schema wait for it to compile.
    let compiled = lock(cache).get_or_add(json);
    let schema = compiled.get_or_init(|| {
        let started = ThreadTime::now();
        let schema = Schema::from_json(json);
        lock(cache).set_compile_time(json, started.elapsed());
        schema
    });
    schema.clone()
}

type Compiled = Arc<OnceLock<Result<Schema, SchemaError>>>;

#[derive(Default)]
struct Entry {
    compiled: Compiled,
    compile_time: Duration,
}

pub(super) struct Cache(LruCache<String, Entry>);

impl Cache {
    fn get_or_add(&mut self, json: &str) -> Compiled {
        Arc::clone(&self.0.get_or_insert_ref(json, Entry::default).compiled)
    }

    /// Completes an entry, and evicts the least recently used until the cache is within its bounds.
    fn set_compile_time(&mut self, json: &str, time: Duration) {
        if time > MAX_COMPILE_TIME {
            self.0.pop(json);
        } else if let Some(entry) = self.0.peek_mut(json) {
            entry.compile_time = time;
        }
        while self.is_too_large() {
            self.0.pop_lru();
        }
    }

    fn is_too_large(&self) -> bool {
        let bytes: usize = self.0.iter().map(|(json, _)| json.len()).sum();
        let time: Duration = self.0.iter().map(|(_, entry)| entry.compile_time).sum();
        self.0.len() > MAX_CACHED_SCHEMAS || bytes > MAX_CACHED_BYTES || time > MAX_COMPILE_TIME
    }
}

fn lock(cache: &Mutex<Cache>) -> MutexGuard<'_, Cache> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}
