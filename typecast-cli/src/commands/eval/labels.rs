//! Labels from a folder, or from one JSON Lines file.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use serde_json::value::RawValue;
use typecast::eval::Eval;

use crate::batch::{Columns, Record};
use crate::exit::{Result, Stop};
use crate::output::eprint;
use crate::{folder, input};

/// What became of the labels that were given to an eval.
#[derive(Default)]
pub(super) struct Labels {
    /// The documents that have a valid one.
    ids: BTreeSet<String>,
    pub(super) invalid: usize,
}

impl Labels {
    /// Gives `eval` each valid label, and names the others.
    pub(super) fn read(path: &Path, columns: &Columns, eval: &mut Eval) -> Result<Self> {
        let mut labels = Self::default();
        if path.is_dir() {
            labels.read_folder(path, eval)?;
        } else {
            labels.read_lines(path, columns, eval)?;
        }
        Ok(labels)
    }

    fn read_folder(&mut self, path: &Path, eval: &mut Eval) -> Result {
        folder::warn_of_hidden_files(path);
        for (id, file) in folder::files_by_id(path)? {
            let added = input::read_text(&file)
                .and_then(|json| eval.label(&id, &json).map_err(Stop::error));
            self.note(id, added, &file.display().to_string());
        }
        Ok(())
    }

    fn read_lines(&mut self, path: &Path, columns: &Columns, eval: &mut Eval) -> Result {
        let name = input::name(path);
        let mut ids = HashSet::new();
        for (index, line) in input::read_text(path)?.lines().enumerate() {
            if line.trim().is_empty() {
                continue;
            }
            let place = format!("{name}, line {}", index + 1);
            let in_place = |error| Stop::error(format_args!("{place}: {error}"));
            let mut record = Record::parse(line).map_err(in_place)?;
            let id = record.remove_id(columns).map_err(in_place)?.to_string();
            if !ids.insert(id.clone()) {
                return Err(in_place(format!("the id {id:?} is there twice; ids must differ")));
            }
            // A file that also holds the documents may have some that nobody has labelled yet.
            let Some(label) = record.remove("label") else { continue };
            let added = add(eval, &id, label, record.remove("accepted"));
            self.note(id, added, &format!("in {place}"));
        }
        if self.ids.is_empty() && self.invalid == 0 {
            return Err(Stop::error(format_args!(
                r#"{name} has no labels; give lines of {{"id", "label"}}, or a folder"#
            )));
        }
        Ok(())
    }

    fn note(&mut self, id: String, added: Result, place: &str) {
        match added {
            Ok(()) => {
                self.ids.insert(id);
            }
            Err(error) => {
                eprint(format_args!("skipped the label {place}: {error}"));
                self.invalid += 1;
            }
        }
    }

    /// Counts the labels that match no document, as `001` does not match `1`, and names the first.
    pub(super) fn count_unmatched(&self, documents: &[String]) -> usize {
        let documents: HashSet<_> = documents.iter().collect();
        let unmatched: Vec<_> = self.ids.iter().filter(|id| !documents.contains(id)).collect();
        if let Some(first) = unmatched.first() {
            eprint(format_args!("labels with no document: {}, such as {first:?}", unmatched.len()));
        }
        unmatched.len()
    }
}

fn add(eval: &mut Eval, id: &str, label: &RawValue, accepted: Option<&RawValue>) -> Result {
    let accepted: Option<BTreeMap<String, Vec<&RawValue>>> =
        serde_json::from_str(accepted.map_or("null", RawValue::get))
            .map_err(|_| Stop::error(r#""accepted" must have a list of values for each field"#))?;
    let mut alternatives = Vec::new();
    for (path, values) in accepted.iter().flatten() {
        alternatives.extend(values.iter().map(|value| (path.as_str(), value.get())));
    }
    eval.label_with_alternatives(id, label.get(), alternatives).map_err(Stop::error)
}
