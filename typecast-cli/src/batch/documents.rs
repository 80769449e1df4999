//! Documents from a folder or a table, read one at a time.

use std::collections::HashSet;
use std::path::Path;

use super::columns::Columns;
use super::document::{Document, Id, IdKey};
use super::rows::Rows;
use crate::exit::{Result, Stop};
use crate::{folder, input};

/// A pipe is read on past a bad line. After so many in a row, the whole input is wrong.
const MAX_BAD_LINES_IN_A_ROW: usize = 50;

type Reader<E = Stop> = Box<dyn Iterator<Item = Result<Document, E>> + Send>;

/// A line of the input that is not extracted.
pub(crate) struct BadLine {
    /// Set if the line is a document, but an earlier one has its id.
    pub(super) repeated_id: Option<Id>,
    pub(crate) error: Stop,
}

impl From<Stop> for BadLine {
    fn from(error: Stop) -> Self {
        Self { repeated_id: None, error }
    }
}

pub(crate) struct Documents {
    reader: Reader<BadLine>,
    /// Unknown for a pipe.
    pub(crate) count: Option<usize>,
    bad_lines_in_a_row: usize,
}

impl Documents {
    pub(crate) fn open(path: &Path, columns: &Columns, limit: Option<usize>) -> Result<Self> {
        Self::open_checked(path, columns, limit, Self::check(path, columns, limit)?)
    }

    /// Reads a table through, so that an error in it costs no call. Returns its count.
    pub(crate) fn check(
        path: &Path,
        columns: &Columns,
        limit: Option<usize>,
    ) -> Result<Option<usize>> {
        if path.is_dir() {
            return Ok(Some(folder::files_by_id(path)?.len().min(limit.unwrap_or(usize::MAX))));
        }
        if !path.is_file() {
            return Ok(None);
        }
        let mut count = 0;
        for document in open_reader(path, columns, limit)? {
            document.map_err(|line| line.error)?;
            count += 1;
        }
        Ok(Some(count))
    }

    /// `count` is what `check` returned.
    pub(crate) fn open_checked(
        path: &Path,
        columns: &Columns,
        limit: Option<usize>,
        count: Option<usize>,
    ) -> Result<Self> {
        Ok(Self { reader: open_reader(path, columns, limit)?, count, bad_lines_in_a_row: 0 })
    }
}

impl Iterator for Documents {
    type Item = Result<Document, BadLine>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.bad_lines_in_a_row == MAX_BAD_LINES_IN_A_ROW {
            self.bad_lines_in_a_row = 0;
            self.reader = Box::new(std::iter::empty());
            let error =
                format!("stopped reading after {MAX_BAD_LINES_IN_A_ROW} bad lines in a row");
            return Some(Err(Stop::error(error).into()));
        }
        let document = self.reader.next()?;
        match document {
            Ok(_) => self.bad_lines_in_a_row = 0,
            Err(_) => self.bad_lines_in_a_row += 1,
        }
        Some(document)
    }
}

fn open_reader(path: &Path, columns: &Columns, limit: Option<usize>) -> Result<Reader<BadLine>> {
    let reader = if path.is_dir() { open_folder(path)? } else { open_table(path, columns)? };
    let name = input::name(path);
    let mut ids = HashSet::new();
    let distinct = reader.map(move |document| {
        let document = document?;
        let id = document.id.to_string();
        // The id is all that ties a line of the output to its document. Those that are
        // made from the text differ already.
        if !matches!(document.id, Id::OfText(_)) && !ids.insert(IdKey::of(&id)) {
            let error = Stop::error(format_args!(
                "{name} has the id {id:?} twice; make the ids differ, or add --no-id"
            ));
            return Err(BadLine { repeated_id: Some(document.id), error });
        }
        Ok(document)
    });
    Ok(Box::new(distinct.take(limit.unwrap_or(usize::MAX))))
}

fn open_folder(path: &Path) -> Result<Reader> {
    let documents =
        folder::files_by_id(path)?.into_iter().map(|(id, file)| Ok(Document::of_file(id, &file)));
    Ok(Box::new(documents))
}

fn open_table(path: &Path, columns: &Columns) -> Result<Reader> {
    Ok(Box::new(Rows::open(path, columns)?.map(|row| Ok(row?.1))))
}
