//! Which columns of a table make up a document, and which name it.

use std::collections::HashMap;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::document::{Id, text_digest};
use crate::table::{Cell, Format, Header, Row, Wanted};

#[derive(Clone, Default, Serialize, Deserialize, clap::Args)]
#[command(next_help_heading = "Tables")]
pub(crate) struct Columns {
    /// The column or key that holds each document's text; repeat it for several [default: text]
    #[arg(long, value_name = "NAME", alias = "text-column")]
    text_field: Vec<String>,
    /// The column or key that holds each document's id [default: id, if there is one]
    #[arg(long, value_name = "NAME", alias = "id-column")]
    id_field: Option<String>,
    /// Identify rows by their text, even if a column is named id
    #[arg(long, conflicts_with = "id_field")]
    no_id: bool,
    /// The sheet of a workbook [default: the one that has the columns]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The encoding of CSV and TSV files that have no byte order mark, such as windows-1252,
    /// windows-1251 or shift_jis [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    encoding: Option<String>,
}

fn parse_encoding(label: &str) -> Result<String, &'static str> {
    let encoding = Encoding::for_label_no_replacement(label.as_bytes());
    Ok(encoding.ok_or("name an encoding such as windows-1252, macintosh or gbk")?.name().into())
}

impl Columns {
    pub(crate) fn id_name(&self) -> &str {
        self.id_field.as_deref().unwrap_or("id")
    }

    /// `a,b` names two columns, unless one is called so.
    fn text_names(&self, header: &Header) -> Vec<&str> {
        if self.text_field.is_empty() {
            return vec!["text"];
        }
        let mut names = Vec::new();
        for name in &self.text_field {
            if header.has(name) {
                names.push(name.as_str());
            } else {
                names.extend(name.split(',').map(str::trim));
            }
        }
        names
    }

    pub(super) fn missing_text_names(&self, header: &Header) -> Vec<&str> {
        self.text_names(header).into_iter().filter(|name| !header.has(name)).collect()
    }

    pub(crate) fn text_positions(&self, header: &Header) -> Result<Vec<usize>, String> {
        let positions = self.text_names(header).into_iter().map(|name| header.position(name));
        positions.filter_map(Result::transpose).collect()
    }

    pub(crate) fn has_text(&self, header: &Header) -> bool {
        self.missing_text_names(header).is_empty()
    }

    pub(super) fn is_header(&self, header: &Header) -> bool {
        self.has_text(header) && self.id_field.as_ref().is_none_or(|name| header.has(name))
    }

    /// Looks for the header that `is_header` accepts, and names these columns if there is none.
    pub(crate) fn wanted<'a>(&'a self, is_header: &'a dyn Fn(&Header) -> bool) -> Wanted<'a> {
        let mut names = self.text_names(&Header::new(Format::JsonLines, Vec::new()));
        names.extend(self.id_field.as_deref());
        let description = match (names.as_slice(), &self.id_field) {
            ([name], _) => format!("the column {name:?}; name the text's column with --text-field"),
            (_, None) => format!("the columns {names:?}; check --text-field"),
            (_, Some(_)) => format!("the columns {names:?}; check --text-field and --id-field"),
        };
        let encoding = self.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes()));
        Wanted {
            is_header,
            description,
            sheet: self.sheet.as_deref(),
            takes_only_sheet: false,
            encoding,
        }
    }

    /// Of several columns, each is headed by its name, so that the model can tell them apart.
    pub(crate) fn text_of(&self, row: &Row) -> Result<String, String> {
        let names = self.text_names(&row.header);
        if let [name] = names.as_slice() {
            return match (row.get(name)?, row.header.format) {
                // The text is gone, and so an earlier run's value must not stand.
                (Some(cell), _) if cell.is_blank() => Ok(cell.text().into()),
                (None, _) | (Some(Cell::Json(_)), Format::JsonLines) => {
                    Err(format!("no string under {name:?}"))
                }
                (Some(cell), _) => Ok(cell.text().into()),
            };
        }
        let mut parts = Vec::new();
        for name in names {
            if let Some(cell) = row.get(name)?.filter(|cell| !cell.is_blank()) {
                parts.push(format!("{name}: {}", cell.text().trim()));
            }
        }
        Ok(parts.join("\n\n"))
    }
}

/// Gives each row of one table its id.
#[derive(Default)]
pub(crate) struct Ids {
    /// The first row decides, so that a later one cannot lose its id in silence.
    has_column: Option<bool>,
    /// How many rows have had each text.
    repeats: HashMap<u64, usize>,
}

impl Ids {
    pub(crate) fn of(
        &mut self,
        row: &Row,
        columns: &Columns,
        text: Option<&str>,
    ) -> Result<Id, String> {
        let name = columns.id_name();
        let has_column = *self.has_column.get_or_insert_with(|| {
            !columns.no_id && (columns.id_field.is_some() || row.header.has(name))
        });
        if !has_column {
            return Ok(self.of_text(text.unwrap_or_default()));
        }
        let cell = row.get(name)?.unwrap_or(const { &Cell::BLANK });
        if row.header.format == Format::JsonLines {
            let id = row.header.has(name).then(|| serde_json::from_str(&cell.to_json()).ok());
            return id.flatten().ok_or_else(|| {
                format!("no string or integer under {name:?}; name the key with --id-field")
            });
        }
        if cell.is_blank() {
            return Err("the row has no id; give it one, or add --no-id".into());
        }
        Ok(Id::Text(cell.text().trim().into()))
    }

    /// It does not depend on the row's place. Rows with one text are numbered, and if sorting
    /// swaps their numbers, each still gets a value of its own text.
    fn of_text(&mut self, text: &str) -> Id {
        let digest = text_digest(text);
        let repeats = self.repeats.entry(digest).or_default();
        *repeats += 1;
        Id::OfText(match repeats {
            1 => format!("row-{digest:016x}"),
            _ => format!("row-{digest:016x}-{repeats}"),
        })
    }
}
