//! Keeps a reader's failure from reaching the caller.

use std::thread;

use crate::{ReadErrorKind, Result};

/// Readers recurse as deep as the limits let a file nest, which is more than a worker thread's
/// stack holds. Only the part that is used takes memory.
const STACK_BYTES: usize = 64 << 20;

pub(crate) fn run<T: Send>(reader: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        // The command line's panic hook knows the thread by its name.
        let thread = thread::Builder::new().name("file reader".into()).stack_size(STACK_BYTES);
        let running = thread.spawn_scoped(scope, reader).map_err(ReadErrorKind::Io)?;
        running.join().unwrap_or(Err(ReadErrorKind::Broken("its reader failed on it")))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_error() {
        let error = super::run::<()>(|| panic!("out of bounds")).unwrap_err();
        assert_eq!(error.to_string(), "is broken: its reader failed on it");
    }
}
