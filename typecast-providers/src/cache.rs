//! Replies on disk, one file for each request.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::recording::Transcript;
use crate::{Part, Reply, Request, Transport, TransportError, TransportErrorKind};

/// It is part of every key, so a change of the format leaves the old entries unused.
const FORMAT: &str = "typecast cache 1";

/// A directory of replies, which any number of clients and processes can share.
///
/// Give it to a client's `with_cache`. The client decides which replies to store, since only it
/// knows whether they led to a valid value. An entry holds the reply, and nothing of the request.
///
/// ```no_run
/// let cache = typecast_providers::Cache::open(".typecast-cache")?;
/// # Ok::<(), typecast_providers::TransportError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cache {
    dir: PathBuf,
}

/// The entry for one request's reply in a [`Cache`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CacheEntry {
    path: PathBuf,
    key: String,
}

/// An exclusive lock on a [`CacheEntry`] that is about to be written. It is released when it is
/// dropped or the process ends.
#[derive(Debug)]
pub struct CacheLock {
    path: PathBuf,
    _file: File,
}

impl Cache {
    /// Opens the cache in `dir`, and creates the directory if it is missing. On Unix, only the
    /// owner can read the directories and files that the cache creates.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self, TransportError> {
        let dir = dir.as_ref();
        let open = || {
            create_private_dir(dir)?;
            std::path::absolute(dir)
        };
        open().map(|dir| Self { dir }).map_err(|cause| {
            let summary =
                format!("cannot use {} as a cache ({cause}); check the path", dir.display());
            TransportError::new(TransportErrorKind::InvalidRequest, summary)
        })
    }

    /// Returns the entry for `request`, or `None` if `transport` [opts out of
    /// caching](Transport::cache_scope).
    pub fn entry(&self, transport: &dyn Transport, request: &Request) -> Option<CacheEntry> {
        let scope = transport.cache_scope(request)?;
        let transcript = Transcript::new(request).key();
        let texts = [FORMAT, transport.name(), &scope, &transcript].map(str::as_bytes);
        // A transcript has only a short hash of each attachment, which could be forged.
        let parts = request.messages.iter().flat_map(|message| &message.parts);
        let attachments = parts.filter_map(|part| match part {
            Part::Attachment(file) => Some(file.bytes()),
            Part::Text(_) => None,
        });
        let key = digest(texts.into_iter().chain(attachments));
        Some(CacheEntry { path: self.dir.join(&key), key })
    }
}

impl CacheEntry {
    /// Returns the stored reply. An entry that is damaged or still being written is a cache miss.
    pub fn read(&self) -> Option<Reply> {
        let text = fs::read_to_string(&self.path).ok()?;
        let (checksum, json) = text.split_once('\n')?;
        if checksum != self.checksum(json) {
            return None;
        }
        serde_json::from_str(json).ok()
    }

    /// Stores `reply`, replacing any earlier one.
    pub fn write(&self, reply: &Reply) -> io::Result<()> {
        let json = serde_json::to_string(reply)?;
        let text = format!("{}\n{json}", self.checksum(&json));
        // A file that is there may have wider permissions, or be a link to another.
        self.remove()?;
        match create_private_file(&self.path, File::options().create_new(true)) {
            Ok(mut file) => file.write_all(text.as_bytes()),
            // Another writer has come between, with a reply to the same request.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Removes the reply, if there is one.
    pub fn remove(&self) -> io::Result<()> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    /// Locks the entry. Returns `None` if another caller holds the lock, in this process or
    /// another.
    pub fn try_lock(&self) -> io::Result<Option<CacheLock>> {
        let path = self.path.with_extension("lock");
        let file = create_private_file(&path, File::options().create(true))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(CacheLock { path, _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// It covers the key, so that a file under another entry's name is damaged too.
    fn checksum(&self, json: &str) -> String {
        digest([self.key.as_bytes(), json.as_bytes()])
    }
}

impl Drop for CacheLock {
    fn drop(&mut self) {
        // A file that stays behind is unlocked, and holds nobody up.
        let _ = fs::remove_file(&self.path);
    }
}

/// SHA-256, in hexadecimal. The lengths keep `ab, c` apart from `a, bc`.
fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    format!("{:x}", hasher.finalize())
}

fn create_private_dir(dir: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(dir)
}

fn create_private_file(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    // The way to clear a cache is to delete its directory, which may happen at any time.
    path.parent().map_or(Ok(()), create_private_dir)?;
    #[cfg(unix)]
    options.mode(0o600);
    options.write(true).open(path)
}
