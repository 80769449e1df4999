//! Asks how much memory there is, so that too little is an error and not a killed process.

use sysinfo::System;

use crate::error::{Error, Result};

/// The memory beside the weights and the pages: the tokenizer, grammars, and one step's numbers.
pub(crate) const WORKING_BYTES: u64 = 400_000_000;

/// What a model may take: `limit`, or else what the machine and the container have free.
pub(crate) fn available(limit: Option<u64>) -> u64 {
    if let Some(limit) = limit {
        return limit;
    }
    let mut system = System::new();
    system.refresh_memory();
    if system.total_memory() == 0 {
        // This system does not say.
        return u64::MAX;
    }
    let free = system.available_memory().saturating_add(system.free_swap());
    match system.cgroup_limits() {
        // A group's own count of free memory leaves out cached files, which it would give up.
        Some(group) => free.min(group.total_memory.saturating_sub(group.rss) + group.free_swap),
        None => free,
    }
}

pub(crate) fn require(needed: u64, available: u64) -> Result<()> {
    if needed > available {
        return Err(Error::OutOfMemory { needed, available });
    }
    Ok(())
}
