//! One conversation's use of the cache.
//!
//! A reply cannot be judged alone: an invalid one is a fine start if a retry mends it. So the
//! replies are stored together once they have led to a valid value, and otherwise not at all.

use std::io;
use std::time::{Duration, Instant};

use futures_timer::Delay;
use typecast_providers::{Cache, CacheEntry, CacheLock, Reply};

use crate::conversation::Outgoing;
use crate::outcome::Cause;

/// How often a conversation looks whether another, with the same request, has ended.
const LOOK_AGAIN: Duration = Duration::from_millis(25);

/// After this, the other one is taken to be stuck, as in a suspended process.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(super) struct Session<'a> {
    cache: Option<&'a Cache>,
    /// The entry of the request that is on its way.
    missed: Option<CacheEntry>,
    hits: Vec<CacheEntry>,
    fresh: Vec<(CacheEntry, Reply)>,
    /// Only the first miss is locked. Whoever waits then holds no lock, so none waits in a circle.
    lock: Option<CacheLock>,
}

impl<'a> Session<'a> {
    pub(super) fn new(cache: Option<&'a Cache>) -> Self {
        Self { cache, ..Self::default() }
    }

    /// Takes over the replies of a part, so that they are removed if the merged value fails.
    pub(super) fn adopt(&mut self, other: Self) {
        self.hits.extend(other.hits);
        self.hits.extend(other.fresh.into_iter().map(|(entry, _)| entry));
    }

    /// Lets the conversations go on that wait for this one's replies.
    pub(super) fn unlock(&mut self) {
        self.lock = None;
    }

    pub(super) fn holds(&self, outgoing: &Outgoing<'_>) -> bool {
        self.entry(outgoing).is_some_and(|entry| entry.read().is_some())
    }

    /// The stored reply. If another conversation is asking the same, this waits for its end.
    pub(super) async fn find(&mut self, outgoing: &Outgoing<'_>) -> Option<Reply> {
        self.missed = None;
        let entry = self.entry(outgoing)?;
        let mut reply = entry.read();
        if reply.is_none() && self.lock.is_none() {
            let lock = lock(&entry).await;
            reply = entry.read();
            self.lock = lock.filter(|_| reply.is_none());
        }
        match reply {
            Some(_) => self.hits.push(entry),
            None => self.missed = Some(entry),
        }
        reply
    }

    /// Takes the provider's reply to the request that was not found.
    pub(super) fn note(&mut self, reply: &Reply) {
        self.fresh.extend(self.missed.take().map(|entry| (entry, reply.clone())));
    }

    /// Stores the replies of a success. Stored replies that have led to a failure this time, as
    /// under a stricter check, are removed, so that the next run asks the model.
    pub(super) fn end<T>(&self, result: &Result<T, Cause>) -> io::Result<()> {
        match result {
            Ok(_) => self.fresh.iter().try_for_each(|(entry, reply)| entry.write(reply)),
            Err(Cause::Unreadable | Cause::Invalid(_) | Cause::Truncated | Cause::Refused) => {
                self.hits.iter().try_for_each(CacheEntry::remove)
            }
            Err(_) => Ok(()),
        }
    }

    fn entry(&self, outgoing: &Outgoing<'_>) -> Option<CacheEntry> {
        let entry = self.cache?.entry(outgoing.transport, &outgoing.request)?;
        // A request is repeated in the hope of another reply.
        if self.hits.contains(&entry) { None } else { Some(entry) }
    }
}

/// Without the lock, as on a file system that has none, a request may only be paid for twice.
async fn lock(entry: &CacheEntry) -> Option<CacheLock> {
    let started = Instant::now();
    loop {
        let lock = entry.try_lock().ok()?;
        if lock.is_some() || started.elapsed() > LONGEST_WAIT {
            return lock;
        }
        Delay::new(LOOK_AGAIN).await;
    }
}
