//! A table's header, rows and cells.

use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    /// CSV or TSV, with this separator.
    Delimited(u8),
    Workbook,
    JsonLines,
}

impl Format {
    /// What a file of this name is written as.
    pub(crate) fn of_output(path: &Path) -> Result<Self, &'static str> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv") => Ok(Self::Delimited(b',')),
            Some("tsv") => Ok(Self::Delimited(b'\t')),
            Some("xlsx") => Ok(Self::Workbook),
            Some("xls" | "xlsb" | "xlsm" | "ods" | "numbers" | "parquet") => {
                Err("name a file that ends in .csv, .tsv, .xlsx or .jsonl")
            }
            _ => Ok(Self::JsonLines),
        }
    }
}

#[derive(Clone)]
pub(crate) enum Cell {
    Text(String),
    /// Any JSON but a string, with its digits as written.
    Json(String),
    /// A number or a date in a workbook, with the format that Excel shows it in.
    Number {
        text: String,
        value: f64,
        format: String,
    },
}

impl Cell {
    pub(crate) const BLANK: Self = Self::Text(String::new());

    pub(crate) fn of_json(json: &str) -> Self {
        serde_json::from_str(json).map_or_else(|_| Self::Json(json.into()), Self::Text)
    }

    /// From `2031-05-03`. Excel has no dates before 1900, and takes that year for a leap year.
    pub(crate) fn of_date(text: &str) -> Option<Self> {
        let shape = text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
        if !shape.eq(*b"0000-00-00") || text < "1901" {
            return None;
        }
        let value = rust_xlsxwriter::ExcelDateTime::parse_from_str(text).ok()?.to_excel();
        Some(Self::Number { text: text.into(), value, format: "yyyy-mm-dd".into() })
    }

    pub(crate) fn to_json(&self) -> String {
        match self {
            Self::Json(json) => json.clone(),
            _ => serde_json::Value::from(self.text()).to_string(),
        }
    }

    pub(crate) fn text(&self) -> &str {
        match self {
            Self::Json(json) if json == "null" => "",
            Self::Text(text) | Self::Json(text) | Self::Number { text, .. } => text,
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.text().trim().is_empty()
    }
}

/// The names of a row's cells.
pub(crate) struct Header {
    pub(crate) format: Format,
    pub(crate) names: Vec<String>,
    /// The `name_key` of each name.
    pub(crate) keys: Vec<String>,
}

/// The same for `Order ID`, ` order_id` and `order-id`.
pub(crate) fn name_key(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c == '_' || c == '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
}

impl Header {
    pub(crate) fn new(format: Format, names: Vec<String>) -> Self {
        let keys = names.iter().map(|name| name_key(name)).collect();
        Self { format, names, keys }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.position(name) != Ok(None)
    }

    /// Letter case and spacing are ignored, unless a name matches exactly.
    pub(crate) fn position(&self, name: &str) -> Result<Option<usize>, String> {
        let (names, wanted) = if self.names.iter().any(|own| own == name) {
            (&self.names, name.to_owned())
        } else {
            // MongoDB's `_id` is another key than `id`, and programs do not misspell theirs.
            let is_same = |own: &String| own.eq_ignore_ascii_case(name);
            if self.format == Format::JsonLines {
                return Ok(self.names.iter().position(is_same));
            }
            (&self.keys, name_key(name))
        };
        let mut positions = (0..names.len()).filter(|&position| names[position] == wanted);
        match (positions.next(), positions.next()) {
            (_, Some(_)) => Err(format!("two columns are named {name:?}; rename one")),
            (first, None) => Ok(first),
        }
    }
}

pub(crate) struct Row {
    pub(crate) header: Arc<Header>,
    /// The line that it starts on, or its row in a sheet, from 1.
    pub(crate) number: usize,
    pub(crate) cells: Vec<Cell>,
}

impl Row {
    /// A row may end before its header does.
    pub(crate) fn cell(&self, position: usize) -> &Cell {
        self.cells.get(position).unwrap_or(const { &Cell::BLANK })
    }

    /// `None` if there is no such column.
    pub(crate) fn get(&self, name: &str) -> Result<Option<&Cell>, String> {
        Ok(self.header.position(name)?.map(|position| self.cell(position)))
    }

    /// Where a person finds it.
    pub(crate) fn place(&self) -> String {
        let unit = if self.header.format == Format::Workbook { "row" } else { "line" };
        format!("{unit} {}", self.number)
    }

    /// Whether this is the real header, and the row that was taken for it is a title that happens to
    /// be a column's name, such as `Feedback`.
    pub(super) fn is_header_below_title(&self) -> bool {
        let mut keys = self.header.keys.iter().filter(|key| !key.is_empty());
        let (Some(title), None) = (keys.next(), keys.next()) else { return false };
        // Below a title with no separator, a whole line is one cell.
        let names = self.cells.iter().flat_map(|cell| cell.text().split([',', ';', '\t', '|']));
        let mut names: Vec<_> = names.map(|name| name_key(name.trim_matches('"'))).collect();
        names.retain(|name| !name.is_empty());
        self.header.format != Format::JsonLines && names.len() > 1 && names.contains(title)
    }

    /// An empty row, or the header again, as in exports that were joined.
    pub(super) fn is_filler(&self) -> bool {
        let Header { format, names, .. } = &*self.header;
        let is_header = names.len() > 1 && self.cells.iter().map(Cell::text).eq(names);
        *format != Format::JsonLines && (is_header || self.cells.iter().all(Cell::is_blank))
    }
}
