//! A folder of documents or labels.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::exit::{Result, Stop};
use crate::input::cannot_read;
use crate::output::eprint;

/// The files in a folder and below it, by id. Hidden ones are left out.
pub(crate) fn files_by_id(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut files = BTreeMap::new();
    let entries = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| !is_hidden(entry)) {
        let path = entry.map_err(|error| cannot_read(folder, error.into()))?.into_path();
        if !path.is_file() {
            continue;
        }
        if let Some(other) = files.insert(id_of(&path, folder), path.clone()) {
            return Err(Stop::error(format_args!(
                "{} and {} would have the same id; rename one",
                other.display(),
                path.display()
            )));
        }
    }
    Ok(files)
}

/// Says what `files_by_id` leaves out, if `path` is a folder.
pub(crate) fn warn_of_hidden_files(path: &Path) {
    let mut hidden = Vec::new();
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let shown = entries.filter_entry(|entry| {
        if is_hidden(entry) {
            hidden.push(entry.path().to_owned());
        }
        !is_hidden(entry)
    });
    shown.for_each(drop);
    if let Some(first) = hidden.first() {
        eprint(format_args!(
            "hidden files and folders skipped: {}, such as {}",
            hidden.len(),
            first.display()
        ));
    }
}

/// Whether `file`, which need not exist yet, lies in the folder or where one of its links leads.
pub(crate) fn contains(folder: &Path, file: &Path) -> bool {
    let Some(file) = resolve(file) else { return false };
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| !is_hidden(entry)).flatten() {
        if (entry.depth() == 0 || entry.path_is_symlink())
            && entry.path().canonicalize().is_ok_and(|target| file.starts_with(target))
        {
            return true;
        }
    }
    false
}

/// The path without links and `..`.
pub(crate) fn resolve(file: &Path) -> Option<PathBuf> {
    if let Ok(existing) = file.canonicalize() {
        return Some(existing);
    }
    let file = std::path::absolute(file).ok()?;
    Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?))
}

/// The folder that the user named is read whatever its name, which may be `.`.
fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// It has no extension, so that a document and its label share it, and is the same on any system.
fn id_of(file: &Path, folder: &Path) -> String {
    let relative = file.strip_prefix(folder).unwrap_or(file);
    relative.with_extension("").to_string_lossy().replace('\\', "/")
}
