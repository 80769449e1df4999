//! Looks through the ZIP archive of an Office file before it is read. The library would pass over a
//! damaged sheet or slide, and it reads no headers or footers.

use std::io::{Cursor, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use super::DAMAGED;
use super::xml::{self, Step};
use crate::limits::Allowance;
use crate::{ReadErrorKind, Result};

#[derive(Default)]
pub(super) struct Package {
    /// The lines of a text's page headers, each once.
    pub(super) headers: Vec<String>,
    pub(super) footers: Vec<String>,
    /// Of the sheets that are not hidden, in order.
    pub(super) sheet_names: Vec<String>,
    pub(super) slide_count: usize,
    /// The sheets that the workbook lists, less those that are there.
    missing_sheets: isize,
    /// A workbook stores each string once, and its cells refer to it by index.
    string_lengths: Vec<usize>,
    string_uses: Vec<usize>,
}

impl Package {
    pub(super) fn survey(bytes: &[u8], allowance: &mut Allowance) -> Result<Self> {
        let mut archive = ZipArchive::new(Cursor::new(bytes))?;
        // An honest bomb is refused before anything is unpacked.
        let stated = archive.decompressed_size().unwrap_or(0);
        crate::limits::EXPANDED_BYTES.check(stated.try_into().unwrap_or(usize::MAX))?;

        let mut package = Self::default();
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let name = entry.name().to_owned();
            let mut content = Vec::new();
            let most = allowance.bytes_left() as u64 + 1;
            entry.take(most).read_to_end(&mut content).map_err(|_| DAMAGED)?;
            allowance.spend_bytes(content.len())?;
            package.note(&name, &content)?;
        }
        if package.missing_sheets > 0 {
            return Err(ReadErrorKind::Broken("a sheet is missing"));
        }
        for index in &package.string_uses {
            allowance.spend_bytes(package.string_lengths.get(*index).copied().ok_or(DAMAGED)?)?;
        }
        remove_repeats(&mut package.headers);
        remove_repeats(&mut package.footers);
        Ok(package)
    }

    fn note(&mut self, name: &str, content: &[u8]) -> Result<()> {
        let Some(name) = name.strip_suffix(".xml") else { return Ok(()) };
        match name.trim_end_matches(|last: char| last.is_ascii_digit()) {
            "word/header" => paragraphs(content, &mut self.headers),
            "word/footer" => paragraphs(content, &mut self.footers),
            "ppt/presentation" => self.note_slides(content),
            "xl/workbook" => self.note_workbook(content),
            "xl/sharedStrings" => self.note_strings(content),
            name if name.starts_with("xl/") && name.contains("sheets/") => self.note_sheet(content),
            name if ["word/", "ppt/"].iter().any(|folder| name.starts_with(folder)) => {
                xml::walk(content, |_| {})
            }
            _ => Ok(()),
        }
    }

    fn note_slides(&mut self, content: &[u8]) -> Result<()> {
        // A section lists its slides again, by number alone.
        let mut is_counted = false;
        xml::walk(content, |step| match step {
            Step::Open(slide) if xml::is(slide, "sldId") && !is_counted => self.slide_count += 1,
            Step::Close(b"sldIdLst") => is_counted = true,
            _ => {}
        })
    }

    fn note_workbook(&mut self, content: &[u8]) -> Result<()> {
        xml::walk(content, |step| {
            if let Step::Open(sheet) = step
                && xml::is(sheet, "sheet")
                && !matches!(&*xml::attribute(sheet, "state"), "hidden" | "veryHidden")
            {
                self.missing_sheets += 1;
                self.sheet_names.push(xml::attribute(sheet, "name"));
            }
        })
    }

    fn note_strings(&mut self, content: &[u8]) -> Result<()> {
        let mut length = 0;
        xml::walk(content, |step| match step {
            Step::Text(text) => length += text.len(),
            Step::Close(b"si") => self.string_lengths.push(std::mem::take(&mut length)),
            _ => {}
        })
    }

    fn note_sheet(&mut self, content: &[u8]) -> Result<()> {
        self.missing_sheets -= 1;
        let mut is_string = false;
        xml::walk(content, |step| match step {
            Step::Open(cell) if xml::is(cell, "c") => is_string = xml::attribute(cell, "t") == "s",
            Step::Text(index) if is_string => {
                self.string_uses.extend(index.trim().parse::<usize>())
            }
            Step::Close(b"c") => is_string = false,
            _ => {}
        })
    }
}

fn paragraphs(content: &[u8], lines: &mut Vec<String>) -> Result<()> {
    let mut line = String::new();
    let mut is_text = false;
    xml::walk(content, |step| match step {
        Step::Open(element) => is_text = xml::is(element, "t"),
        Step::Text(text) if is_text => line.push_str(text),
        Step::Close(b"t") => is_text = false,
        Step::Close(b"tab" | b"ptab" | b"br") => line.push(' '),
        Step::Close(b"p") => lines.push(std::mem::take(&mut line).trim().to_owned()),
        _ => {}
    })
}

/// First, odd and even pages often have the same header.
fn remove_repeats(lines: &mut Vec<String>) {
    let mut seen = std::collections::HashSet::new();
    lines.retain(|line| !line.is_empty() && seen.insert(line.clone()));
}

impl From<ZipError> for ReadErrorKind {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Self::Encrypted,
            _ => DAMAGED,
        }
    }
}
