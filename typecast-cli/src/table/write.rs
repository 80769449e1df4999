//! Writes CSV, TSV and XLSX, so that a spreadsheet shows each cell as what it is.

use std::error::Error;
use std::fs::File;
use std::io::Write;

use rust_xlsxwriter::{Workbook, Worksheet, XlsxError};

use super::formula_guard;
use super::row::Cell;

/// What a cell of Excel's can hold, in UTF-16 code units.
const MAX_CELL_LENGTH: usize = 32_767;

/// How many digits of a number Excel keeps, and from how many on it shows `1.23E+11`.
pub(super) const MAX_DIGITS: usize = 15;
const SCIENTIFIC_DIGITS: usize = 12;

/// In characters.
const COLUMN_WIDTH: f64 = 18.0;

pub(crate) struct Writer<'a> {
    sink: Sink<'a>,
    losses: Losses,
}

enum Sink<'a> {
    Delimited(Box<csv::Writer<&'a File>>),
    Sheet(Box<Sheet<'a>>),
}

/// Counts of the cells that Excel will not show as they are.
#[derive(Default)]
pub(crate) struct Losses {
    /// In XLSX: longer than a cell can be.
    pub(crate) cut: usize,
    /// In CSV, which has no types: digits that Excel takes for a number, and shortens.
    pub(crate) codes: usize,
}

impl<'a> Writer<'a> {
    /// An XLSX sheet has no more below its header.
    pub(crate) const MAX_WORKBOOK_ROWS: usize = 1_048_575;

    pub(crate) fn delimited(
        mut file: &'a File,
        separator: u8,
        names: &[String],
    ) -> Result<Self, Box<dyn Error>> {
        // Without the byte order mark, Excel reads the file in the system's old code page.
        file.write_all("\u{feff}".as_bytes())?;
        let mut csv = csv::WriterBuilder::new();
        let csv = csv.delimiter(separator).terminator(csv::Terminator::CRLF).from_writer(file);
        let mut writer = Self { sink: Sink::Delimited(csv.into()), losses: Losses::default() };
        writer.write_row(&names.iter().cloned().map(Cell::Text).collect::<Vec<_>>())?;
        Ok(writer)
    }

    pub(crate) fn workbook(file: &'a File, names: &[String]) -> Result<Self, Box<dyn Error>> {
        Ok(Self { sink: Sink::Sheet(Sheet::new(file, names)?.into()), losses: Losses::default() })
    }

    pub(crate) fn write_row(&mut self, cells: &[Cell]) -> Result<(), Box<dyn Error>> {
        match &mut self.sink {
            Sink::Delimited(csv) => {
                for cell in cells {
                    self.losses.codes += usize::from(is_code(cell.text()));
                    match cell {
                        Cell::Text(text) => csv.write_field(&*formula_guard::add(text))?,
                        _ => csv.write_field(cell.text())?,
                    }
                }
                csv.write_record(None::<&[u8]>)?;
            }
            Sink::Sheet(sheet) => {
                sheet.last_row += 1;
                for (column, cell) in (0..=u16::MAX).zip(cells) {
                    sheet.write_cell(column, cell, &mut self.losses)?;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<Losses, Box<dyn Error>> {
        match self.sink {
            Sink::Delimited(mut csv) => csv.flush()?,
            Sink::Sheet(sheet) => sheet.save()?,
        }
        Ok(self.losses)
    }
}

pub(super) fn is_code(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
        && (text.len() >= SCIENTIFIC_DIGITS || (text.len() > 1 && text.starts_with('0')))
}

struct Sheet<'a> {
    file: &'a File,
    workbook: Workbook,
    sheet: Worksheet,
    last_row: u32,
    last_column: u16,
}

impl<'a> Sheet<'a> {
    fn new(file: &'a File, names: &[String]) -> Result<Self, XlsxError> {
        let mut workbook = Workbook::new();
        let mut sheet = workbook.new_worksheet_with_constant_memory()?;
        sheet.set_freeze_panes(1, 0)?;
        let bold = rust_xlsxwriter::Format::new().set_bold();
        let mut last_column = 0;
        for (column, name) in (0..=u16::MAX).zip(names) {
            sheet.set_column_width(column, COLUMN_WIDTH)?;
            sheet.write_string_with_format(0, column, name, &bold)?;
            last_column = column;
        }
        Ok(Self { file, workbook, sheet, last_row: 0, last_column })
    }

    fn write_cell(
        &mut self,
        column: u16,
        cell: &Cell,
        losses: &mut Losses,
    ) -> Result<(), XlsxError> {
        let row = self.last_row;
        if let Some((value, format)) = as_number(cell) {
            let format = rust_xlsxwriter::Format::new().set_num_format(format);
            self.sheet.write_number_with_format(row, column, value, &format)?;
        } else if let Cell::Json(json) = cell
            && let Ok(value) = json.parse()
        {
            self.sheet.write_boolean(row, column, value)?;
        } else if let Some(start) = start_that_fits(cell.text()) {
            losses.cut += 1;
            self.sheet.write_string(row, column, format!("{start}…"))?;
        } else {
            self.sheet.write_string(row, column, cell.text())?;
        }
        Ok(())
    }

    fn save(mut self) -> Result<(), XlsxError> {
        self.sheet.autofilter(0, 0, self.last_row, self.last_column)?;
        self.workbook.push_worksheet(self.sheet);
        self.workbook.save_to_writer(self.file)
    }
}

/// The value and its format. A number with more digits than Excel keeps stays text.
fn as_number(cell: &Cell) -> Option<(f64, &str)> {
    match cell {
        Cell::Number { value, format, .. } => Some((*value, format)),
        Cell::Json(json) => {
            let value = json.parse().ok().filter(|value: &f64| value.is_finite())?;
            let digits = json.bytes().filter(u8::is_ascii_digit).count();
            let is_long_integer = digits >= SCIENTIFIC_DIGITS && value.fract() == 0.0;
            (digits <= MAX_DIGITS).then_some((value, if is_long_integer { "0" } else { "General" }))
        }
        Cell::Text(_) => None,
    }
}

/// `None` if all of the text fits. Otherwise the start leaves room for an ellipsis.
fn start_that_fits(text: &str) -> Option<&str> {
    if text.len() <= MAX_CELL_LENGTH || text.encode_utf16().count() <= MAX_CELL_LENGTH {
        return None;
    }
    let mut length = 0;
    let end = text.find(|character: char| {
        length += character.len_utf16();
        length >= MAX_CELL_LENGTH
    })?;
    Some(&text[..end])
}
