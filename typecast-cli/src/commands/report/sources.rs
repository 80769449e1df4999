//! The texts that reports were made from. Each is read as its own command read it.

use std::collections::HashMap;
use std::path::PathBuf;

use typecast::Attachment;
use typecast::report::Outcome;

use super::saved::Saved;
use crate::batch::{Columns, Documents};
use crate::exit::{Result, Stop};
use crate::text_digest::TextDigest;
use crate::{folder, input};

/// Texts by their digest, so that no report can get another's.
pub(super) struct Sources(Option<HashMap<TextDigest, String>>);

impl Sources {
    pub(super) fn read(paths: &[PathBuf], columns: &Columns, results: &[Saved]) -> Result<Self> {
        if paths.is_empty() {
            return Ok(Self(None));
        }
        let mut inputs = Vec::new();
        if let [only] = results
            && !only.is_of_batch
        {
            inputs.push(input::read_document(paths)?);
        } else {
            for path in paths {
                for document in Documents::open(path, columns, None)? {
                    // One that cannot be read matters only if a report needs it.
                    inputs.extend(document.map_err(|line| line.error)?.input.ok());
                }
            }
        }
        let texts = inputs.iter().map(|input| input.text().to_owned()).chain(raw_texts(paths)?);
        let texts = texts.map(|text| (TextDigest::of(&text), text));
        Ok(Self(Some(texts.collect())))
    }

    /// Another text would have the wrong words highlighted, so that is an error.
    pub(super) fn text_of(&self, saved: &Saved) -> Result<Option<&str>> {
        let Some(texts) = &self.0 else { return Ok(None) };
        let name = &saved.name;
        let Some(text) = saved.text_digest.as_ref().and_then(|digest| texts.get(digest)) else {
            // A failure has nothing to highlight, and its document may be what could not be read.
            if saved.report.outcome != Outcome::Ok {
                return Ok(None);
            }
            let cause = match saved.text_digest {
                Some(_) => "was made from a text that is not in --source; give the same input",
                None => "does not say what text it was made from; extract it again",
            };
            return Err(Stop::error(format_args!("the report {name:?} {cause}")));
        };
        let mut spans = saved.report.evidence.iter().flat_map(|evidence| &evidence.spans);
        if spans.any(|span| text.get(span.bytes()).is_none()) {
            return Err(Stop::error(format_args!(
                "the report {name:?} has a span outside its text"
            )));
        }
        Ok(Some(text))
    }
}

/// Version 0.1 took a web page or a mail as plain text, and a PDF as no text. Its reports point into
/// those texts.
fn raw_texts(paths: &[PathBuf]) -> Result<Vec<String>> {
    let raw_text = |path: &PathBuf| {
        let bytes =
            input::read_bytes(path).ok().filter(|bytes| Attachment::new(bytes).is_none())?;
        input::decode(&bytes, path).ok()
    };
    // A pipe cannot be read again.
    let files = paths.iter().filter(|path| path.is_file());
    let mut texts = vec![String::new(), Vec::from_iter(files.filter_map(raw_text)).join("\n\n")];
    for path in paths.iter().filter(|path| path.is_dir()) {
        texts.extend(folder::files_by_id(path)?.values().filter_map(raw_text));
    }
    Ok(texts)
}
