//! A table of results, or the file of those that need review.
//!
//! A batch keeps its results as JSON Lines in the order in which they finish. When it ends, it
//! reads its input again and writes each row with its result.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use typecast::Schema;
use xxhash_rust::xxh3::Xxh3;

use super::columns::Columns;
use super::document::Document;
use super::documents::Documents;
use super::layout::Layout;
use super::line::Line;
use super::results::Results;
use super::rows::Rows;
use super::run_file::{History, RunFile};
use crate::draft::Draft;
use crate::exit::{Result, Stop};
use crate::input::cannot_read;
use crate::output::{cannot_write, eprint};
use crate::table::{Format, Losses, Row, Writer};

/// What an export is made from.
pub(crate) struct Origin<'a> {
    pub(crate) input: &'a Path,
    pub(crate) columns: &'a Columns,
    pub(crate) schema: &'a Schema,
    pub(crate) journal: &'a Path,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Selection {
    All,
    NeedsReview,
}

pub(crate) struct Export {
    pub(crate) path: PathBuf,
    format: Format,
    selection: Selection,
}

/// A document, with its row if the input is a table, and its line if it has been extracted.
pub(super) struct Entry {
    pub(super) document: Document,
    pub(super) row: Option<Row>,
    pub(super) line: Option<Line>,
}

/// Where a batch keeps its results: in the output itself, or beside it if that is a table.
/// `out.csv` and `out.xlsx` share theirs, so that the other format costs no call.
pub(crate) fn journal_path(output: &Path) -> PathBuf {
    match Format::of_output(output) {
        Ok(Format::Delimited(_) | Format::Workbook) => output.with_extension("results.jsonl"),
        _ => output.to_owned(),
    }
}

impl Export {
    pub(crate) fn new(path: &Path, selection: Selection) -> Result<Self> {
        let format = Format::of_output(path).map_err(|error| cannot_write(path, error))?;
        Ok(Self { path: path.to_owned(), format, selection })
    }

    /// Finds what would keep the file from being written, before any call is paid for.
    pub(crate) fn check(&self, journal: &Path, documents: Option<usize>) -> Result {
        if self.format == Format::Workbook && documents > Some(Writer::MAX_WORKBOOK_ROWS) {
            return Err(cannot_write(&self.path, "a sheet has too few rows; name a .csv file"));
        }
        Draft::new(&self.path).map_err(|error| cannot_write(&self.path, error))?;
        self.check_unedited(journal)
    }

    fn check_unedited(&self, journal: &Path) -> Result {
        let Ok(existing) = self.path.metadata() else { return Ok(()) };
        if !existing.is_file() {
            return Err(cannot_write(&self.path, "it is not a regular file"));
        }
        if existing.len() == 0 {
            return Ok(());
        }
        let digest = file_digest(&self.path).map_err(|error| cannot_read(&self.path, error))?;
        if History::read(journal)?.exports.contains(&digest) {
            return Ok(());
        }
        Err(Stop::error(format_args!(
            "{} has been edited, or is not from this batch, so it is not replaced; rename or delete it, and run the same command again",
            self.path.display()
        )))
    }

    pub(crate) fn write(&self, origin: &Origin<'_>, run_file: &mut RunFile) -> Result {
        let failed = |error: io::Error| cannot_write(&self.path, error);
        let draft = Draft::new(&self.path).map_err(failed)?;
        match self.format {
            Format::JsonLines => self.write_lines(origin, draft.file())?,
            _ => self.write_table(origin, draft.file())?,
        }
        // Somebody may have saved the file while the batch ran.
        self.check_unedited(origin.journal)?;
        run_file.note_export(file_digest(draft.path()).map_err(failed)?)?;
        draft.commit().map_err(failed)
    }

    /// Each line has its text, so that a person can check it and a model can learn from it.
    fn write_lines(&self, origin: &Origin<'_>, file: &File) -> Result {
        let failed = |error: io::Error| cannot_write(&self.path, error);
        let mut file = BufWriter::new(file);
        self.for_each_entry(origin, |Entry { document, line, .. }| {
            let Some(mut line) = line else { return Ok(()) };
            line.text = document.input.ok().map(|input| input.text().to_owned());
            serde_json::to_writer(&mut file, &line).map_err(|error| failed(error.into()))?;
            file.write_all(b"\n").map_err(failed)
        })?;
        file.flush().map_err(failed)
    }

    fn write_table(&self, origin: &Origin<'_>, file: &File) -> Result {
        let failed = |error| cannot_write(&self.path, error);
        let layout = Layout::new(origin, self.selection, self.format)?;
        let names = layout.names();
        let writer = match layout.format {
            Format::Delimited(separator) => Writer::delimited(file, separator, &names),
            _ => Writer::workbook(file, &names),
        };
        let mut writer = writer.map_err(failed)?;
        self.for_each_entry(origin, |entry| {
            writer.write_row(&layout.cells(entry)).map_err(failed)
        })?;
        self.warn_of(&writer.finish().map_err(failed)?);
        Ok(())
    }

    /// Goes through the selected documents in the input's order.
    fn for_each_entry(
        &self,
        origin: &Origin<'_>,
        mut visit: impl FnMut(Entry) -> Result,
    ) -> Result {
        let mut results = Results::open(origin.journal)?;
        let mut join = |document, row| {
            let line = results.line_of(&document)?;
            if self.selection == Selection::All || line.as_ref().is_some_and(Line::needs_review) {
                visit(Entry { document, row, line })?;
            }
            Ok(())
        };
        if origin.input.is_dir() {
            Documents::open(origin.input, origin.columns, None)?
                .try_for_each(|document| join(document.map_err(|line| line.error)?, None))
        } else {
            Rows::open(origin.input, origin.columns)?
                .try_for_each(|row| row.and_then(|(row, document)| join(document, Some(row))))
        }
    }

    fn warn_of(&self, &Losses { cut, codes }: &Losses) {
        let name = self.path.display();
        if cut > 0 {
            eprint(format_args!(
                "cells of {name} that were cut at Excel's limit of 32,767 characters: {cut}; a .csv file keeps them whole"
            ));
        }
        if codes > 0 {
            eprint(format_args!(
                "cells of {name} with leading zeros or many digits: {codes}; Excel shortens those in a CSV file, so for Excel run this again with --out {}, which reuses the results",
                self.path.with_extension("xlsx").display()
            ));
        }
    }
}

fn file_digest(path: &Path) -> io::Result<u64> {
    let mut file = File::open(path)?;
    let mut hasher = Xxh3::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.digest()),
            length => hasher.update(&buffer[..length]),
        }
    }
}
