//! A folder of documents or labels.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::exit::{Result, Stop};
use crate::input::cannot_read;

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

/// The folder that the user named is read whatever its name, which may be `.`.
fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// It has no extension, so that a document and its label share it, and is the same on any system.
fn id_of(file: &Path, folder: &Path) -> String {
    let relative = file.strip_prefix(folder).unwrap_or(file);
    relative.with_extension("").to_string_lossy().replace('\\', "/")
}
