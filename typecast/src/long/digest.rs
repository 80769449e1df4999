//! The two requests that show passages from all over the document: the digest and the close reading.

use super::fields::{has_content, is_list, only, query, type_at};
use super::{Part, Purpose, Reading, Relaxed};
use crate::path::Path;
use crate::prompt;

impl Reading<'_> {
    pub(super) fn digest(&mut self) -> Part {
        let queries: Vec<_> = self.fields.iter().map(|path| query(self.types, path)).collect();
        // The rest may have to be read as well, and the whole must stay under twice the text.
        let bytes = self.size.bytes.min(self.passages.text.len() / 3);
        Part {
            excerpt: self.passages.digest(&queries, bytes),
            schema: Relaxed::of(self.types),
            ask: prompt::PART.to_owned(),
            has_all_fields: true,
            // No query can rank an image, and the search may end with this part.
            gaps: std::mem::take(&mut self.gaps),
            purpose: Purpose::Digest,
        }
    }

    /// A small model overlooks a clause in a long text, and finds it when it is shown little else.
    pub(super) fn close_reading(&self) -> Option<Part> {
        let nulls = self.nulls();
        let queries: Vec<_> = nulls.iter().map(|path| query(self.types, path)).collect();
        let bytes = self.size.bytes.min(self.passages.text.len() / 4);
        let excerpt = self.passages.best(&queries, bytes);
        (excerpt.len() > 0).then(|| Part {
            excerpt,
            schema: Relaxed::new(&only(self.types, &nulls)),
            ask: prompt::ASK.to_owned(),
            has_all_fields: false,
            gaps: Vec::new(),
            purpose: Purpose::CloseReading,
        })
    }

    /// The fields, other than lists, that no part has given so far.
    pub(super) fn nulls(&self) -> Vec<Path> {
        let is_null = |field: &&Path| {
            let mut given = self.answers.iter().filter_map(|answer| answer.tree.root().at(field));
            let is_single = |ty| !is_list(self.types.core(ty));
            type_at(self.types, field).is_some_and(is_single) && !given.any(has_content)
        };
        self.fields.iter().filter(is_null).cloned().collect()
    }
}
