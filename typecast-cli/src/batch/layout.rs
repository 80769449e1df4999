//! The columns of a table of results: the input's, the fields, the error, and what needs review.

use std::collections::{HashMap, HashSet};

use typecast::Json;

use super::export::{Entry, Origin, Selection};
use super::line::Line;
use super::rows::Rows;
use crate::exit::{Result, Stop};
use crate::field_columns::FieldColumns;
use crate::table::{Cell, Format, MAX_COLUMNS, Row, plain_value};

const NOT_EXTRACTED: &str = "not extracted yet; run the same command again";

const SEMICOLONS: Format = Format::Delimited(b';');

pub(super) struct Layout {
    input_names: Vec<String>,
    /// The column of each key, if the input is JSON Lines.
    key_positions: HashMap<String, usize>,
    /// The columns of a CSV input that stay text. One postcode with a leading zero shows that the
    /// others in its column are no numbers either.
    text_columns: HashSet<usize>,
    /// Whether a CSV input has a number such as `2.5`.
    has_decimal_points: bool,
    /// Of the output.
    pub(super) format: Format,
    fields: FieldColumns,
}

impl Layout {
    pub(super) fn new(origin: &Origin<'_>, selection: Selection, format: Format) -> Result<Self> {
        let mut layout = Self {
            input_names: Vec::new(),
            key_positions: HashMap::new(),
            text_columns: HashSet::new(),
            has_decimal_points: false,
            format,
            fields: FieldColumns::new(origin.schema),
        };
        if origin.input.is_dir() {
            layout.input_names.push("id".into());
            // Whoever reviews a value needs its text beside it.
            if selection == Selection::NeedsReview {
                layout.input_names.push("text".into());
            }
            return Ok(layout);
        }
        let table = Rows::open(origin.input, origin.columns)?.table;
        if let Some(header) = table.header {
            // Excel in much of Europe saves CSV with semicolons, and opens no other.
            if (format, header.format) == (Format::Delimited(b','), SEMICOLONS) {
                layout.format = SEMICOLONS;
            }
            layout.input_names.clone_from(&header.names);
            // These tie a row to its document, and must be read back letter for letter.
            layout.text_columns.extend(origin.columns.text_positions(&header).unwrap_or_default());
            layout.text_columns.extend(header.position(origin.columns.id_name()).ok().flatten());
        }
        for row in table.rows {
            let row = row?;
            layout.make_room_for(&row)?;
            layout.learn_types(&row);
        }
        Ok(layout)
    }

    fn learn_types(&mut self, row: &Row) {
        let Format::Delimited(separator) = row.header.format else { return };
        for (position, cell) in row.cells.iter().enumerate() {
            if plain_value(cell.text(), separator).is_some() {
                self.has_decimal_points |= cell.text().contains('.');
            } else if !cell.is_blank() {
                self.text_columns.insert(position);
            }
        }
    }

    /// A later line may have a new key, and a sheet may have notes to the right of its header.
    fn make_room_for(&mut self, row: &Row) -> Result {
        if row.header.format != Format::JsonLines {
            self.input_names.resize(self.input_names.len().max(row.cells.len()), String::new());
            return Ok(());
        }
        for key in &row.header.names {
            if !self.key_positions.contains_key(key) {
                self.key_positions.insert(key.clone(), self.input_names.len());
                self.input_names.push(key.clone());
            }
        }
        if self.input_names.len() > MAX_COLUMNS {
            return Err(Stop::error("the input has too many different keys for a table"));
        }
        Ok(())
    }

    pub(super) fn names(&self) -> Vec<String> {
        [self.input_names.clone(), self.fields.names_after(&self.input_names)].concat()
    }

    pub(super) fn cells(&self, Entry { document, row, line }: Entry) -> Vec<Cell> {
        let mut cells = match row {
            Some(row) if row.header.format == Format::JsonLines => self.arrange(row),
            Some(row) => self.with_types(row),
            None => {
                let text = document.input.map(|input| input.text().to_owned()).unwrap_or_default();
                vec![Cell::Text(document.id.to_string()), Cell::Text(text)]
            }
        };
        cells.resize(self.input_names.len(), Cell::BLANK);
        let value = line.as_ref().and_then(|line| line.value.as_ref());
        // Where Excel separates with semicolons, it mostly takes `1.5` for the first of May.
        let has_commas = self.format == SEMICOLONS && !self.has_decimal_points;
        cells.extend(
            self.fields.to_cells(value.map(Json::as_str), if has_commas { "," } else { "." }),
        );
        cells.push(Cell::Text(line.as_ref().map_or(NOT_EXTRACTED.into(), Line::error_text)));
        cells.push(Cell::Text(line.as_ref().map(review_text).unwrap_or_default()));
        cells
    }

    fn with_types(&self, mut row: Row) -> Vec<Cell> {
        let Format::Delimited(separator) = row.header.format else { return row.cells };
        for (position, cell) in row.cells.iter_mut().enumerate() {
            if !self.text_columns.contains(&position)
                && let Some(value) = plain_value(cell.text(), separator)
            {
                *cell = value;
            }
        }
        row.cells
    }

    fn arrange(&self, row: Row) -> Vec<Cell> {
        let mut cells = vec![Cell::BLANK; self.input_names.len()];
        for (key, cell) in row.header.names.iter().zip(row.cells) {
            if let Some(&position) = self.key_positions.get(key) {
                cells[position] = cell;
            }
        }
        cells
    }
}

/// The paths of the doubtful values, shortened to read like the names of their columns.
fn review_text(line: &Line) -> String {
    if line.value.is_none() || line.review.iter().any(|path| path == "$") {
        return "all".into();
    }
    let names = line.review.iter().map(|path| path.trim_start_matches(['$', '.']));
    names.collect::<Vec<_>>().join("; ")
}
