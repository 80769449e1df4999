//! Documents with their right values, for `--labels` and `--examples`.
//!
//! They are lines of `{"text", "label"}`, rows with a column for each field, or a batch's output
//! in either form.

use std::collections::HashSet;
use std::path::Path;

use typecast::Schema;

use crate::batch::{Columns, Ids, Source};
use crate::exit::{Result, Stop};
use crate::field_columns::{FieldColumns, Positions};
use crate::input;
use crate::table::{Cell, Format, Header, NEEDS_REVIEW, Row, Table, Wanted};

pub(crate) struct Labelled {
    /// The file and the line, for messages.
    pub(crate) place: String,
    /// The id that a batch gives the document, or why it has none.
    pub(crate) id: Result<String, String>,
    pub(crate) text: Option<String>,
    /// JSON, or why the cells make none. `None` if nobody has labelled the document.
    pub(crate) label: Option<Result<String, String>>,
    /// The JSON under `accepted`, which has other values that are right too.
    pub(crate) accepted: Option<String>,
}

impl Labelled {
    /// Its id, which must not be among those `seen`, and joins them.
    pub(crate) fn distinct_id(&self, seen: &mut HashSet<String>) -> Result<String> {
        let in_place = |error| Stop::error(format_args!("{}: {error}", self.place));
        let id = self.id.clone().map_err(in_place)?;
        if !seen.insert(id.clone()) {
            return Err(in_place(format!("the id {id:?} is there twice; ids must differ")));
        }
        Ok(id)
    }
}

/// `columns` are those that the command was given for its own input.
pub(crate) fn read(path: &Path, schema: &Schema, columns: &Columns) -> Result<Vec<Labelled>> {
    let (mut reader, table) = Reader::open(path, schema, columns)?;
    let Some(header) = &table.header else {
        return table.rows.map(|row| Ok(reader.read(&row?))).collect();
    };
    let in_file = |error| Stop::error(format_args!("{}: {error}", reader.name));
    let mut positions = reader.find_fields(header).map_err(in_file)?;
    if let Some(name) = reader.fields.first_missing(&positions) {
        return Err(in_file(format!("no column has the labels of the field {name:?}")));
    }
    let rows: Vec<_> = table.rows.collect::<Result<_>>()?;
    positions.learn_date_orders(&rows);
    reader.positions = Some(positions);
    Ok(rows.into_iter().map(|row| reader.read(&row)).collect())
}

/// What a table of documents has besides them.
pub(crate) enum Extra {
    Nothing,
    /// A column for at least one of the schema's fields.
    Fields,
    /// Those columns, as a batch filled them in.
    Results,
}

pub(crate) fn extra_columns(path: &Path, schema: &Schema, columns: &Columns) -> Result<Extra> {
    let (reader, table) = Reader::open(path, schema, columns)?;
    let Some(header) = table.header else { return Ok(Extra::Nothing) };
    if reader.find_fields(&header).is_ok_and(|found| found.is_empty()) {
        return Ok(Extra::Nothing);
    }
    Ok(if header.has(NEEDS_REVIEW) { Extra::Results } else { Extra::Fields })
}

/// Gives the labelled lines of a batch's output their text, from that batch's input.
pub(crate) fn add_missing_texts(path: &Path, documents: &mut [Labelled]) -> Result {
    let lacking = documents.iter().filter(|one| one.text.is_none() && one.label.is_some());
    let ids: HashSet<_> = lacking.filter_map(|one| one.id.as_deref().ok()).collect();
    let Some(source) = Source::of(path)?.filter(|_| !ids.is_empty()) else { return Ok(()) };
    let mut texts = source.texts(path, &ids).map_err(|error| {
        Stop::error(format_args!(
            "{} needs its batch's input for the texts: {error}",
            path.display()
        ))
    })?;
    for document in documents.iter_mut().filter(|one| one.text.is_none()) {
        document.text = document.id.as_ref().ok().and_then(|id| texts.remove(id));
    }
    Ok(())
}

struct Reader {
    name: String,
    /// The command's own.
    columns: Columns,
    /// Where the text may be: as the command says, as the batch that wrote the file had it, or
    /// under `text`.
    text_columns: Vec<Columns>,
    fields: FieldColumns,
    /// `None` for JSON Lines, where each line has keys of its own.
    positions: Option<Positions>,
    ids: Ids,
}

impl Reader {
    fn open(path: &Path, schema: &Schema, columns: &Columns) -> Result<(Self, Table)> {
        let of_batch = Source::of(path)?.map(|source| source.columns);
        let text_columns: Vec<_> = [Some(columns.clone()), of_batch, Some(Columns::default())]
            .into_iter()
            .flatten()
            .collect();
        let is_header = |header: &Header| {
            header.has(columns.id_name()) || text_columns.iter().any(|own| own.has_text(header))
        };
        // --sheet is meant for the documents, which may be in another workbook.
        let wanted = Wanted { takes_only_sheet: true, ..columns.wanted(&is_header) };
        let table = Table::open(path, &wanted)?;
        let reader = Self {
            name: input::name(path),
            columns: columns.clone(),
            text_columns,
            fields: FieldColumns::new(schema),
            positions: None,
            ids: Ids::default(),
        };
        Ok((reader, table))
    }

    fn text_columns(&self, header: &Header) -> &Columns {
        self.text_columns.iter().find(|own| own.has_text(header)).unwrap_or(&self.columns)
    }

    fn find_fields(&self, header: &Header) -> Result<Positions, String> {
        self.fields.find(header, &self.text_columns(header).text_positions(header)?)
    }

    fn read(&mut self, row: &Row) -> Labelled {
        let text = self.text_columns(&row.header).text_of(row).ok();
        let text = text.filter(|text| !text.trim().is_empty());
        Labelled {
            place: format!("{}, {}", self.name, row.place()),
            id: self.id_of(row, text.as_deref()),
            label: self.label_of(row),
            accepted: key(row, "accepted").map(Cell::to_json),
            text,
        }
    }

    fn id_of(&mut self, row: &Row, text: Option<&str>) -> Result<String, String> {
        // A batch writes `id`, whatever its input called that.
        let is_batch_line = key(row, "value").or(key(row, "error")).is_some();
        if is_batch_line && let Some(id) = key(row, "id") {
            return Ok(id.text().into());
        }
        let name = self.columns.id_name();
        if row.header.format == Format::JsonLines && text.is_none() && !row.header.has(name) {
            return Err(format!("no text and no {name:?}; name the key with --id-field"));
        }
        Ok(self.ids.of(row, &self.columns, text)?.to_string())
    }

    fn label_of(&self, row: &Row) -> Option<Result<String, String>> {
        if let Some(positions) = &self.positions {
            return self.fields.to_value(row, positions);
        }
        for name in ["label", "value"] {
            let Some(json) = key(row, name).map(Cell::to_json) else { continue };
            // The key may be a field's, as in {"text": …, "label": "spam"}.
            if json.starts_with('{') || !self.fields.has_field(name) {
                return Some(Ok(json));
            }
        }
        // The line of a document that failed.
        if key(row, "error").is_some_and(|error| error.text().starts_with('{')) {
            return None;
        }
        match self.find_fields(&row.header) {
            Ok(positions) => self.fields.to_value(row, &positions),
            Err(error) => Some(Err(error)),
        }
    }
}

/// The value under a key of JSON Lines.
fn key<'a>(row: &'a Row, name: &str) -> Option<&'a Cell> {
    row.get(name).ok().flatten().filter(|_| row.header.format == Format::JsonLines)
}
