//! Finds the GGUF file for a model's name, and makes it if it is not there yet.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io, thread};

use super::checkpoint::Checkpoint;
use super::error::{Error, Result};
use super::job::Job;
use super::{Progress, convert, gguf, hub};

pub(super) fn locate(job: &Job) -> Result<PathBuf> {
    let name = &job.request.model;
    let source = match Path::new(name) {
        path if path.is_file() => return Ok(path.to_owned()),
        path if path.is_dir() => Source::Folder(path.canonicalize().map_err(Error::damaged(path))?),
        _ if hub::is_name(name) => Source::Hub(name),
        _ => return Err(Error::NoSuchPath),
    };
    let (dir, key, stamp) = (cache_dir(job)?, source.key(), source.stamp()?);
    let target = dir.join(format!("{key}.gguf"));
    if gguf::has_stamp(&target, &stamp) {
        return Ok(target);
    }

    let _lock = lock(&dir, job)?;
    if gguf::has_stamp(&target, &stamp) {
        return Ok(target);
    }
    // The name is fixed, so a run takes over what an interrupted one left.
    let scratch = dir.join(format!("{key}.partial"));
    fs::create_dir_all(&scratch).map_err(Error::cache(&dir))?;
    let outcome = source.open(&scratch, job).and_then(|checkpoint| {
        let converted = convert::quantize(&checkpoint, &stamp, &target, job)?;
        publish(&scratch, &target, |file| converted.write(file).map_err(Error::cache(&dir)))
    });
    // Finished downloads are worth keeping if trying again can help.
    if !matches!(outcome, Err(Error::Cancelled | Error::Download { .. } | Error::Cache { .. })) {
        let _ = fs::remove_dir_all(&scratch);
    }
    outcome.map(|()| target)
}

/// Writes a file in `scratch` and moves it to `target`, which is therefore whole or absent.
pub(super) fn publish(
    scratch: &Path,
    target: &Path,
    write: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    let (draft, unwritable) = (scratch.join("draft"), Error::cache(scratch));
    let mut file = File::create(&draft).map_err(&unwritable)?;
    let written = write(&mut file).and_then(|()| file.sync_all().map_err(&unwritable));
    drop(file);
    written.and_then(|()| fs::rename(&draft, target).map_err(&unwritable)).inspect_err(|_| {
        let _ = fs::remove_file(&draft);
    })
}

fn cache_dir(job: &Job) -> Result<PathBuf> {
    (job.settings.cache_dir.clone())
        .or_else(|| env::var_os("TYPECAST_CACHE").filter(|dir| !dir.is_empty()).map(PathBuf::from))
        .or_else(|| Some(dirs::cache_dir()?.join("typecast")))
        .ok_or(Error::NoCache)
}

/// The system releases the lock when the file is dropped or the process dies.
fn lock(dir: &Path, job: &Job) -> Result<File> {
    let file = fs::create_dir_all(dir).and_then(|()| File::create(dir.join("lock")));
    let file = file.map_err(Error::cache(dir))?;
    let mut waiting = Some(Progress::Waiting);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(Error::cache(dir)(error)),
            Err(TryLockError::WouldBlock) => job.still_wanted()?,
        }
        if let Some(progress) = waiting.take() {
            job.report(progress);
        }
        thread::sleep(Duration::from_millis(200));
    }
}

/// Where unconverted weights come from.
enum Source<'a> {
    Hub(&'a str),
    Folder(PathBuf),
}

impl Source<'_> {
    /// Names the entry in the cache. It stays the same when a folder's content changes.
    fn key(&self) -> String {
        match self {
            Self::Hub(name) => name.replace('/', "--"),
            Self::Folder(path) => format!("folder-{:016x}", hash(path)),
        }
    }

    /// Changes whenever the entry has to be made again. It never needs the network.
    fn stamp(&self) -> Result<String> {
        let content = match self {
            Self::Hub(_) => 0,
            Self::Folder(path) => hash(model_files(path).map_err(Error::damaged(path))?),
        };
        Ok(format!("{}-{content:x}", convert::VERSION))
    }

    fn open(&self, scratch: &Path, job: &Job) -> Result<Checkpoint> {
        match self {
            Self::Hub(name) => hub::download(name, scratch, job),
            Self::Folder(path) => Checkpoint::open(path),
        }
    }
}

fn model_files(folder: &Path) -> io::Result<Vec<(PathBuf, u64, SystemTime)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path
            .extension()
            .is_some_and(|end| end == "json" || end == "jinja" || end == "safetensors")
        {
            let metadata = fs::metadata(&path)?;
            files.push((path, metadata.len(), metadata.modified()?));
        }
    }
    files.sort();
    Ok(files)
}

/// Should a new Rust change this hash, a folder is converted once more, and that is all.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
