//! The rows of a table as documents.

use std::path::Path;

use super::columns::{Columns, Ids};
use super::document::Document;
use crate::exit::{Result, Stop};
use crate::input;
use crate::table::{Row, Table};

pub(super) struct Rows {
    pub(super) table: Table,
    name: String,
    columns: Columns,
    ids: Ids,
    /// The keys of text that no line of JSON Lines has had so far.
    unseen_keys: Option<Vec<String>>,
    is_file: bool,
}

impl Rows {
    pub(super) fn open(path: &Path, columns: &Columns) -> Result<Self> {
        let name = input::name(path);
        let table = Table::open(path, &columns.wanted(&|header| columns.is_header(header)))?;
        if let Some(header) = &table.header {
            let positions = columns.text_positions(header);
            positions.map_err(|error| Stop::error(format_args!("{name}: {error}")))?;
        }
        Ok(Self {
            table,
            name,
            columns: columns.clone(),
            ids: Ids::default(),
            unseen_keys: None,
            is_file: path.is_file(),
        })
    }

    fn document_of(&mut self, row: &Row) -> Result<Document> {
        if self.unseen_keys.as_ref().is_none_or(|keys| !keys.is_empty()) {
            let missing = self.columns.missing_text_names(&row.header);
            let all = || missing.iter().map(|&key| key.to_owned()).collect();
            self.unseen_keys.get_or_insert_with(all).retain(|key| missing.contains(&key.as_str()));
        }
        let text = self.columns.text_of(row);
        let id = self.ids.of(row, &self.columns, text.as_deref().ok());
        let id = id.map_err(|error| {
            Stop::error(format_args!("{}, {}: {error}", self.name, row.place()))
        })?;
        Ok(Document { id, input: text.map(Into::into), file_digest: None })
    }

    /// Only a whole file can show that a key is misspelt. A pipe may be any slice of the data,
    /// and Spark leaves null texts out.
    fn unseen_key_error(&mut self) -> Option<Stop> {
        let key = self.unseen_keys.take()?.pop().filter(|_| self.is_file)?;
        let name = &self.name;
        Some(Stop::error(format_args!("{name} has no key {key:?}; name the key with --text-field")))
    }
}

impl Iterator for Rows {
    type Item = Result<(Row, Document)>;

    fn next(&mut self) -> Option<Self::Item> {
        let Some(row) = self.table.rows.next() else { return self.unseen_key_error().map(Err) };
        Some(row.and_then(|row| self.document_of(&row).map(|document| (row, document))))
    }
}
