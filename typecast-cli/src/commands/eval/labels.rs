//! Labels from a folder, or from one file.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use serde_json::value::RawValue;
use typecast::Schema;
use typecast::eval::Eval;

use super::args::Args;
use crate::batch::Columns;
use crate::exit::{Result, Stop};
use crate::labelled::{self, Extra};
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
    pub(super) fn read(args: &Args, schema: &Schema, eval: &mut Eval) -> Result<Self> {
        let mut labels = Self::default();
        match (&args.labels, &args.documents) {
            (Some(path), _) if path.is_dir() => labels.read_folder(path, eval)?,
            (Some(path), _) => labels.read_file(path, schema, &args.columns, eval)?,
            (None, Some(table)) if table.is_file() => {
                labels.read_own_columns(table, schema, &args.columns, eval)?;
            }
            (None, _) => {}
        }
        Ok(labels)
    }

    fn read_own_columns(
        &mut self,
        table: &Path,
        schema: &Schema,
        columns: &Columns,
        eval: &mut Eval,
    ) -> Result {
        let name = table.display();
        match labelled::extra_columns(table, schema, columns)? {
            Extra::Nothing => {}
            // A column may have a field's name by chance, and nobody has asked for labels.
            Extra::Fields => match self.read_file(table, schema, columns, eval) {
                Ok(()) => eprint(format_args!("labels: the columns of {name}")),
                Err(error) => eprint(format_args!("no labels: {error}")),
            },
            // A model agrees with itself, however wrong it is.
            Extra::Results => eprint(format_args!(
                "no labels: {name} is a batch's output; once you have corrected it, give it as --labels"
            )),
        }
        Ok(())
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

    fn read_file(
        &mut self,
        path: &Path,
        schema: &Schema,
        columns: &Columns,
        eval: &mut Eval,
    ) -> Result {
        let name = input::name(path);
        let mut ids = HashSet::new();
        let mut unlabelled = 0;
        for document in labelled::read(path, schema, columns)? {
            let id = document.distinct_id(&mut ids)?;
            // A file that also holds the documents may have some that nobody has labelled yet.
            let Some(label) = document.label else {
                unlabelled += 1;
                continue;
            };
            let accepted = document.accepted.as_deref();
            let added = label.map_err(Stop::error).and_then(|json| add(eval, &id, &json, accepted));
            self.note(id, added, &format!("in {}", document.place));
        }
        if self.ids.is_empty() && self.invalid == 0 {
            return Err(Stop::error(format_args!(
                r#"{name} has no labels; give a column for each field, lines of {{"id", "label"}}, or a folder"#
            )));
        }
        if unlabelled > 0 {
            eprint(format_args!("rows of {name} with no label: {unlabelled}"));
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

fn add(eval: &mut Eval, id: &str, label: &str, accepted: Option<&str>) -> Result {
    let accepted: Option<BTreeMap<String, Vec<&RawValue>>> =
        serde_json::from_str(accepted.unwrap_or("null"))
            .map_err(|_| Stop::error(r#""accepted" must have a list of values for each field"#))?;
    let mut alternatives = Vec::new();
    for (path, values) in accepted.iter().flatten() {
        alternatives.extend(values.iter().map(|value| (path.as_str(), value.get())));
    }
    eval.label_with_alternatives(id, label, alternatives).map_err(Stop::error)
}
