//! CSV and TSV, as spreadsheets and databases save them.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use csv::{ByteRecord, ReaderBuilder};

use super::row::{Cell, Format, Header, Row};
use super::{
    LAST_HEADER_ROW, MAX_COLUMNS, MAX_ROW_BYTES, NEEDS_REVIEW, ROW_TOO_LONG, ROW_TOO_WIDE, Rows,
    Wanted, append_line, cannot_read, formula_guard,
};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// One column has no separator, so a comma in it is text. ASCII's unit separator stands in.
const NO_SEPARATOR: u8 = 0x1f;

/// A name in a header may have line breaks, but no more than this.
const MAX_HEADER_LINES: usize = 20;

const NEVER_CLOSED: &str = "a double quote is never closed";

/// The bytes cannot show which of the old code pages a file is in.
const NOT_UTF_8: &str = "this is not UTF-8 text; save it as UTF-8, or name its encoding, such as \
                         --encoding windows-1252 for Excel in Western Europe and the Americas";

pub(super) fn read(
    mut text: impl BufRead + Send + 'static,
    wanted: &Wanted<'_>,
) -> Result<(Arc<Header>, Rows<String>), String> {
    let mut line = 1;
    let mut is_text = true;
    for _ in 0..LAST_HEADER_ROW {
        let written = read_row_of_any_separator(&mut text)?;
        line += count_lines(&written);
        let Some(written) = str::from_utf8(&written).ok().filter(|row| !row.contains('\0')) else {
            is_text = false;
            continue;
        };
        if let Some((separator, header)) = parse_header(written, wanted) {
            let header = Arc::new(header);
            let rows = Reader {
                csv: csv_reader(separator, Tee { inner: text, copy: Vec::new() }),
                separator,
                is_guarded: header.has(NEEDS_REVIEW),
                header: Arc::clone(&header),
                line,
            };
            return Ok((header, Box::new(rows)));
        }
    }
    Err(if is_text { wanted.not_found() } else { cannot_read(NOT_UTF_8) })
}

fn csv_reader<R: Read>(separator: u8, text: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

fn count_lines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

/// Reads a line, and those after it while a quote is open.
fn read_row_of_any_separator(text: &mut impl BufRead) -> Result<Vec<u8>, String> {
    let mut written = Vec::new();
    for _ in 0..MAX_HEADER_LINES {
        append_line(text, &mut written)?;
        let row = String::from_utf8_lossy(&written);
        let is_open = |&separator: &u8| check_quotes(row.trim(), separator) == Err(NEVER_CLOSED);
        if !SEPARATORS.iter().any(is_open) {
            break;
        }
    }
    Ok(written)
}

/// A header names the wanted columns, and so it shows the separator too.
fn parse_header(written: &str, wanted: &Wanted<'_>) -> Option<(u8, Header)> {
    let headers = SEPARATORS.iter().rev().filter_map(|&separator| {
        let names = csv_reader(separator, written.as_bytes()).into_records().next()?.ok()?;
        if names.len() > MAX_COLUMNS {
            return None;
        }
        let separator = if names.len() == 1 { NO_SEPARATOR } else { separator };
        let names = names.iter().map(str::to_owned).collect();
        let header = Header::new(Format::Delimited(separator), names);
        (wanted.is_header)(&header).then_some((separator, header))
    });
    headers.max_by_key(|(_, header)| header.names.len())
}

struct Reader<R> {
    csv: csv::Reader<Tee<R>>,
    separator: u8,
    /// Whether a batch wrote the file, with its guard against formulas.
    is_guarded: bool,
    header: Arc<Header>,
    line: usize,
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Row, String>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.csv.position().byte();
        let mut record = ByteRecord::new();
        let has_record = self.csv.read_byte_record(&mut record);
        let length = (self.csv.position().byte() - start) as usize;
        let written: Vec<u8> = self.csv.get_mut().copy.drain(..length).collect();
        // Empty lines, and the LF of a CRLF, are read as the start of the next row.
        let leading = written.iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let number = self.line + count_lines(&written[..leading]);
        self.line += count_lines(&written);

        let cells = match has_record {
            Ok(true) => self.parse(&record, &written).map_err(str::to_owned),
            Ok(false) => return None,
            Err(error) => Err(error.to_string()),
        };
        Some(match cells {
            Ok(cells) => Ok(Row { header: Arc::clone(&self.header), number, cells }),
            Err(error) => Err(format!("line {number}: {error}")),
        })
    }
}

impl<R> Reader<R> {
    fn parse(&self, record: &ByteRecord, written: &[u8]) -> Result<Vec<Cell>, &'static str> {
        if record.len() > MAX_COLUMNS {
            return Err(ROW_TOO_WIDE);
        }
        let texts = self.split(record, written)?;
        let width = self.header.names.len();
        // A separator in unquoted text would cut the document short.
        if texts.iter().skip(width).any(|text| !text.trim().is_empty()) {
            return Err("the row has more cells than the header; put its text in double quotes");
        }
        let cell = |text| {
            Cell::Text(String::from(if self.is_guarded {
                formula_guard::remove(text)
            } else {
                text
            }))
        };
        Ok(texts.into_iter().take(width).map(cell).collect())
    }

    fn split<'r>(
        &self,
        record: &'r ByteRecord,
        written: &'r [u8],
    ) -> Result<Vec<&'r str>, &'static str> {
        let written = str::from_utf8(written).or(Err(NOT_UTF_8))?;
        let written = written.trim_matches(['\r', '\n']);
        let quoting = check_quotes(written, self.separator);
        // Spreadsheets quote the cells of a TSV file, and databases do not.
        if self.separator == b'\t' {
            let lines: Vec<_> = written.lines().filter(|line| !line.is_empty()).collect();
            if lines.len() == 1 && quoting.is_err() {
                return Ok(written.split('\t').collect());
            }
            let is_whole_row = |line: &&str| line.split('\t').count() == self.header.names.len();
            if lines.len() > 1 && lines.iter().all(is_whole_row) {
                return Err(
                    "a double quote joins this row to the next; put its cell in double quotes, and double those inside",
                );
            }
        }
        quoting?;
        record.iter().map(|cell| str::from_utf8(cell).or(Err(NOT_UTF_8))).collect()
    }
}

/// The CSV reader takes any quotes without an error, and a stray one swallows the rows after it.
fn check_quotes(mut rest: &str, separator: u8) -> Result<(), &'static str> {
    let separator = char::from(separator);
    loop {
        if rest.starts_with('"') {
            // A doubled quote closes one run of text and opens the next.
            while let Some(inside) = rest.strip_prefix('"') {
                (_, rest) = inside.split_once('"').ok_or(NEVER_CLOSED)?;
            }
            rest = rest.trim_start_matches(' ');
            if !rest.is_empty() && !rest.starts_with(separator) {
                return Err(
                    "a quoted cell goes on after its closing quote; close the cell, and double the quotes inside it",
                );
            }
        }
        let Some((_, next_cells)) = rest.split_once(separator) else { return Ok(()) };
        rest = next_cells;
    }
}

/// Keeps a copy of the row that is being read through it, and ends one that is too long.
struct Tee<R> {
    inner: R,
    copy: Vec<u8>,
}

impl<R: Read> Read for Tee<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.copy.len() > MAX_ROW_BYTES {
            return Err(io::Error::other(format!("{ROW_TOO_LONG}, or {NEVER_CLOSED}")));
        }
        let length = self.inner.read(buffer)?;
        self.copy.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}
