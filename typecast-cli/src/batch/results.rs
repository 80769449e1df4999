//! Finds a document's line in a batch's output, with only the lines' offsets in memory.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use super::document::{Document, IdKey};
use super::line::Line;
use super::run_file::History;
use crate::exit::Result;
use crate::input::cannot_read;

pub(super) struct Results<'a> {
    path: &'a Path,
    file: BufReader<File>,
    /// The offset of each id's line, and the digest of the document that it was made from.
    places: HashMap<IdKey, (u64, Option<u64>)>,
}

impl<'a> Results<'a> {
    pub(super) fn open(path: &'a Path) -> Result<Self> {
        let mut digests = History::read(path)?.digests;
        let mut places = HashMap::with_capacity(digests.len());
        for stored in Line::read_stored(path)? {
            let stored = stored?;
            let id = IdKey::of(&stored.line.id);
            let digest = digests.remove(&id).flatten();
            places.insert(id, (stored.offset, digest));
        }
        let file = File::open(path).map_err(|error| cannot_read(path, error))?;
        Ok(Self { path, file: BufReader::new(file), places })
    }

    /// `None` if the document has no line, or one that was made from another text.
    pub(super) fn line_of(&mut self, document: &Document) -> Result<Option<Line>> {
        let Some(&(offset, digest)) = self.places.get(&IdKey::of(&document.id)) else {
            return Ok(None);
        };
        // One that cannot be read now keeps its line.
        if document.input.is_ok() && document.digest() != digest {
            return Ok(None);
        }
        let failed = |error| cannot_read(self.path, error);
        let mut json = Vec::new();
        self.file.seek(SeekFrom::Start(offset)).map_err(failed)?;
        self.file.read_until(b'\n', &mut json).map_err(failed)?;
        Line::parse(&json).map(Some).map_err(|error| failed(error.into()))
    }
}
