//! The input that a batch's output was made from. The output does not repeat the documents, so
//! this is where their text is found again.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::columns::Columns;
use super::document::IdKey;
use super::documents::Documents;
use super::export::journal_path;
use super::run_file::History;
use crate::exit::Result;
use crate::folder;

#[derive(Serialize, Deserialize)]
pub(crate) struct Source {
    /// Relative to the output's folder if it lies in that, so that the two can be moved together.
    /// `None` for a pipe.
    path: Option<PathBuf>,
    pub(crate) columns: Columns,
}

impl Source {
    pub(super) fn new(input: &Path, columns: &Columns, output: &Path) -> Self {
        let is_stored = input.is_file() || input.is_dir();
        // JSON has no way to write a path that is not Unicode.
        let input = folder::resolve(input).filter(|path| is_stored && path.to_str().is_some());
        let path = input.map(|input| match input.strip_prefix(folder_of(output)) {
            Ok(relative) => relative.to_owned(),
            Err(_) => input,
        });
        Self { path, columns: columns.clone() }
    }

    /// That of the latest run, if `output` is a batch's and has its run file beside it.
    pub(crate) fn of(output: &Path) -> Result<Option<Self>> {
        Ok(History::read(&journal_path(output))?.source)
    }

    /// The texts of those documents among `ids` that are still as they were extracted.
    pub(crate) fn texts(
        &self,
        output: &Path,
        ids: &HashSet<&str>,
    ) -> Result<HashMap<String, String>> {
        let mut texts = HashMap::new();
        let Some(path) = &self.path else { return Ok(texts) };
        let digests = History::read(&journal_path(output))?.digests;
        for document in Documents::open(&folder_of(output).join(path), &self.columns, None)? {
            let document = document.map_err(|line| line.error)?;
            let id = document.id.to_string();
            if ids.contains(id.as_str())
                && digests.get(&IdKey::of(&id)) == Some(&document.digest())
                && let Ok(input) = document.input
            {
                texts.insert(id, input.text().to_owned());
            }
        }
        Ok(texts)
    }
}

fn folder_of(output: &Path) -> PathBuf {
    let folder = output.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}
