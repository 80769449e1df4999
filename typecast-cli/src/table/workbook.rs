//! One sheet of an XLSX workbook.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::{Arc, mpsc};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::row::{Cell, Format, Header, Row};
use super::{
    LAST_HEADER_ROW, MAX_COLUMNS, MAX_ROW_BYTES, ROW_TOO_LONG, ROW_TOO_WIDE, Rows, Wanted,
    cannot_read,
};

/// A small archive can unpack to any size, and a workbook's strings are all held in memory.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;

/// The days between Excel's two calendars, which start in 1900 and 1904.
const DAYS_TO_1904: f64 = 1462.0;

type Workbook = Xlsx<BufReader<File>>;

pub(super) fn read(
    file: impl Read,
    wanted: &Wanted<'_>,
) -> Result<(Arc<Header>, Rows<String>), String> {
    let mut workbook = open(file)?;
    let (sheet, header_number, header) = find_header(&mut workbook, wanted)?;
    let header = Arc::new(header);
    let rows_header = Arc::clone(&header);
    // A sheet's reader borrows the workbook, so a thread holds both.
    let (sender, receiver) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let result = for_each_row(&mut workbook, &sheet, |number, cells| {
            let row = Row { header: Arc::clone(&rows_header), number, cells };
            number <= header_number || sender.send(Ok(row)).is_ok()
        });
        drop(workbook);
        if let Err(error) = result {
            let _ = sender.send(Err(error));
        }
    });
    Ok((header, Box::new(receiver.into_iter())))
}

fn open(file: impl Read) -> Result<Workbook, String> {
    const NO_WORKBOOK: &str = "is a damaged workbook or another archive; save it as XLSX or CSV";
    const TOO_LARGE: &str = "is larger than the limit of 256 MiB when unpacked; save it as CSV";
    // An archive is read from its end, which a pipe does not allow.
    let mut copy = tempfile::tempfile().map_err(cannot_read)?;
    let size = io::copy(&mut file.take(MAX_UNPACKED_BYTES + 1), &mut copy).map_err(cannot_read)?;
    if size > MAX_UNPACKED_BYTES {
        return Err(TOO_LARGE.into());
    }
    // The sizes that an archive declares may be false, so its parts are unpacked and counted.
    let mut archive = zip::ZipArchive::new(&copy).or(Err(NO_WORKBOOK))?;
    let mut room = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).or(Err(NO_WORKBOOK))?.take(room + 1);
        let size = io::copy(&mut part, &mut io::sink()).or(Err(NO_WORKBOOK))?;
        room = room.checked_sub(size).ok_or(TOO_LARGE)?;
    }
    Ok(Xlsx::new(BufReader::new(copy)).or(Err(NO_WORKBOOK))?)
}

/// Returns the sheet that has the header, the header's row, and the header.
fn find_header(
    workbook: &mut Workbook,
    wanted: &Wanted<'_>,
) -> Result<(String, usize, Header), String> {
    let mut sheets = workbook.sheets_metadata().to_vec();
    let name = wanted.sheet.filter(|_| sheets.len() > 1 || !wanted.takes_only_sheet);
    sheets.retain(|sheet| match name {
        Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
        None => sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet,
    });
    if let (Some(name), []) = (name, sheets.as_slice()) {
        return Err(format!("has no sheet {name:?}"));
    }
    let mut found: Option<(String, usize, Header)> = None;
    for sheet in sheets {
        let Some((number, header)) = header_of_sheet(workbook, &sheet.name, wanted)? else {
            continue;
        };
        // To read the first alone would lose the rows of the other.
        if let Some((first, ..)) = found {
            let second = sheet.name;
            return Err(format!("has tables in {first:?} and {second:?}; name one with --sheet"));
        }
        found = Some((sheet.name, number, header));
    }
    found.ok_or_else(|| wanted.not_found())
}

fn header_of_sheet(
    workbook: &mut Workbook,
    sheet: &str,
    wanted: &Wanted<'_>,
) -> Result<Option<(usize, Header)>, String> {
    let mut found = None;
    let mut rows_seen = 0;
    for_each_row(workbook, sheet, |number, cells| {
        let names = cells.iter().map(|cell| cell.text().to_owned()).collect();
        let header = Header::new(Format::Workbook, names);
        found = (wanted.is_header)(&header).then_some((number, header));
        rows_seen += 1;
        found.is_none() && rows_seen < LAST_HEADER_ROW
    })
    .map_err(cannot_read)?;
    Ok(found)
}

/// Gives `visit` the number and cells of each row that has any, for as long as it returns true.
fn for_each_row(
    workbook: &mut Workbook,
    sheet: &str,
    mut visit: impl FnMut(usize, Vec<Cell>) -> bool,
) -> Result<(), String> {
    let is_1904 = workbook.has_1904_epoch();
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(|error| error.to_string())?;
    let mut number = 1;
    let mut cells = Vec::new();
    let mut bytes = 0;
    while let Some((stored, style)) =
        reader.next_cell_with_style_id().map_err(|error| format!("row {number}: {error}"))?
    {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let format = format.map_or("General", |format| &format.format_code);
        let Some(cell) = to_cell(stored.get_value(), format, is_1904) else { continue };
        let (row, column) = stored.get_position();
        let (row, column) = (row as usize + 1, column as usize);
        if row != number {
            if !cells.is_empty() && !visit(number, std::mem::take(&mut cells)) {
                return Ok(());
            }
            number = row;
            bytes = 0;
        }
        bytes += cell.text().len() + format.len();
        if bytes > MAX_ROW_BYTES {
            return Err(format!("row {number}: {ROW_TOO_LONG}"));
        }
        if column >= MAX_COLUMNS {
            return Err(format!("row {number}: {ROW_TOO_WIDE}"));
        }
        cells.resize(cells.len().max(column + 1), Cell::BLANK);
        cells[column] = cell;
    }
    if !cells.is_empty() {
        visit(number, cells);
    }
    Ok(())
}

/// A formula counts as the value that it last had.
fn to_cell(stored: &DataRef<'_>, format: &str, is_1904: bool) -> Option<Cell> {
    let number = |text, value| Cell::Number { text, value, format: format.to_owned() };
    Some(match stored {
        DataRef::Empty => return None,
        DataRef::SharedString(text) => Cell::Text((*text).to_owned()),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Cell::Text(text.clone())
        }
        DataRef::Error(error) => Cell::Text(error.to_string()),
        DataRef::Bool(value) => Cell::Json(value.to_string()),
        DataRef::Int(value) => number(number_text(*value as f64, format), *value as f64),
        DataRef::Float(value) => number(number_text(*value, format), *value),
        DataRef::DateTime(date) => {
            let is_shifted = is_1904 && date.is_datetime() && date.as_f64() >= 1.0;
            number(date_text(date), date.as_f64() + if is_shifted { DAYS_TO_1904 } else { 0.0 })
        }
    })
}

fn number_text(value: f64, format: &str) -> String {
    // A format of zeros, as for postcodes, shows leading zeros that the number lacks.
    if value.fract() == 0.0 && format.bytes().all(|byte| byte == b'0') {
        return format!("{value:0width$}", width = format.len());
    }
    // Excel shows 15 digits, so that 0.1 + 0.2 is 0.3.
    let is_whole = value.fract() == 0.0;
    let shown = if is_whole { value } else { format!("{value:.14e}").parse().unwrap_or(value) };
    shown.to_string()
}

/// In ISO 8601, whatever the format, since `03/05/31` can be read in three ways.
fn date_text(date: &ExcelDateTime) -> String {
    let days = date.as_f64();
    if date.is_duration() || days < 1.0 {
        let sign = if days < 0.0 { "-" } else { "" };
        let seconds = (days.abs() * 86_400.0).round() as u64;
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    // Excel's last day is in the year 9999.
    if days >= 2_958_466.0 {
        return days.to_string();
    }
    match date.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
        }
    }
}
