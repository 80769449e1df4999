//! Finds the GGUF file for a model's name, and makes it if it is not there yet.
//!
//! A folder, or what `hub` downloads, is a `checkpoint`. `convert` quantises each of its `shard`s.

mod checkpoint;
mod config;
mod convert;
mod hub;
mod shard;

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io, thread};

use candle_core::quantized::gguf_file::Value;

use self::checkpoint::Checkpoint;
use self::hub::Hub;
use crate::Progress;
use crate::error::{Error, Result};
use crate::gguf::{self, Gguf, Metadata, Tensors};
use crate::job::Job;

/// The key under which a cached file says what it was made from.
const STAMP: &str = "typecast.stamp";

/// Raise this when cached files can no longer be used, so that they are made again.
const VERSION: u32 = 1;

pub(crate) fn locate(job: &Job) -> Result<PathBuf> {
    let name = &job.request.model;
    let source = match Path::new(name) {
        path if path.is_file() => return Ok(path.to_owned()),
        path if path.is_dir() => Source::Folder(path.canonicalize().map_err(Error::damaged(path))?),
        _ if hub::is_name(name) => Source::Hub(name),
        _ => return Err(Error::NoSuchPath),
    };
    let dir = cache_dir(job)?;
    let key = source.key();
    let stamp = source.stamp()?;
    let target = dir.join(format!("{key}.gguf"));
    let is_cached = || Gguf::open(&target).is_ok_and(|file| file.text(STAMP) == Some(&stamp));
    if is_cached() {
        return Ok(target);
    }

    let _lock = lock(&dir, job)?;
    if is_cached() {
        return Ok(target);
    }
    // The name is fixed, so a run takes over what an interrupted one left.
    let scratch = dir.join(format!("{key}.partial"));
    fs::create_dir_all(&scratch).map_err(Error::cache(&dir))?;
    let converted = match &source {
        Source::Hub(name) => convert_from_hub(name, &scratch, &target, job),
        Source::Folder(path) => convert_folder(path, &target, job),
    };
    let outcome = converted.and_then(|(checkpoint, mut tensors)| {
        convert::complete(&checkpoint.config, &mut tensors)?;
        let mut metadata = checkpoint.metadata;
        metadata.insert(STAMP.into(), Value::String(stamp));
        publish(&scratch, &target, &metadata, &tensors)
    });
    // What has been downloaded is kept for another try, unless it is itself at fault.
    if let Ok(()) | Err(Error::Damaged { .. } | Error::Unsupported(_) | Error::NotOnHub) = outcome {
        let _ = fs::remove_dir_all(&scratch);
    }
    outcome.map(|()| target)
}

fn convert_folder(folder: &Path, target: &Path, job: &Job) -> Result<(Checkpoint, Tensors)> {
    let checkpoint = Checkpoint::open(folder)?;
    convert::require_memory(&checkpoint.config, job)?;
    let mut tensors = Tensors::new();
    for shard in &checkpoint.shards {
        tensors.extend(convert::quantize(&folder.join(shard), &checkpoint.config, target, job)?);
    }
    Ok((checkpoint, tensors))
}

/// Each shard is quantised and deleted before the next is fetched, so the disk never holds them
/// all, and an interrupted run loses little.
fn convert_from_hub(
    name: &str,
    scratch: &Path,
    target: &Path,
    job: &Job,
) -> Result<(Checkpoint, Tensors)> {
    let hub = Hub::connect(name, scratch, job)?;
    // A model that cannot run here is refused before any large file is fetched.
    hub.fetch(checkpoint::CONFIG)?;
    convert::require_memory(&checkpoint::read_config(scratch)?, job)?;
    for file in checkpoint::SMALL_FILES {
        match hub.fetch(file) {
            // Which of them a model needs is for `Checkpoint::open` to say.
            Ok(()) | Err(Error::NotOnHub) => {}
            Err(error) => return Err(error),
        }
    }
    let checkpoint = Checkpoint::open(scratch)?;

    let mut tensors = Tensors::new();
    for shard in &checkpoint.shards {
        let original = scratch.join(shard);
        let quantized = scratch.join(format!("{shard}.gguf"));
        if quantized.exists() {
            tensors.extend(Gguf::open(&quantized)?.take_all()?);
        } else {
            hub.fetch(shard)?;
            let converted = convert::quantize(&original, &checkpoint.config, target, job)?;
            publish(scratch, &quantized, &Metadata::new(), &converted)?;
            tensors.extend(converted);
        }
        let _ = fs::remove_file(original);
    }
    Ok((checkpoint, tensors))
}

/// Writes a file in `scratch` and moves it to `target`, which is therefore whole or absent.
fn publish(scratch: &Path, target: &Path, metadata: &Metadata, tensors: &Tensors) -> Result<()> {
    let draft = scratch.join("draft");
    let write = || {
        let mut file = File::create(&draft)?;
        gguf::write(&mut file, metadata, tensors)?;
        file.sync_all()?;
        drop(file);
        fs::rename(&draft, target)
    };
    write().map_err(|error| {
        let _ = fs::remove_file(&draft);
        Error::cache(scratch)(error)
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
        Ok(format!("{VERSION}-{content:x}"))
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
