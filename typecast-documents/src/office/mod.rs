//! Word, Excel and PowerPoint files and their kin, through anydoc.

mod package;
mod slides;
mod write;
mod xml;

use anydoc::model::{self, Block, inlines_to_plain_text};
use anydoc::{ConvertError, Format};

use self::package::Package;
use self::write::Writer;
use crate::limits::Allowance;
use crate::{Document, Picture, ReadErrorKind, Result};

const DAMAGED: ReadErrorKind = ReadErrorKind::Broken("it is not a whole, valid Office file");

/// A page's number, if the format has pages, and its content.
type Page<'a> = (Option<u32>, &'a [Block]);

pub(crate) fn read(bytes: &[u8], format: Format, allowance: &mut Allowance) -> Result<Document> {
    let is_zip = bytes.starts_with(b"PK");
    let package = if is_zip { Package::survey(bytes, allowance)? } else { Package::default() };
    let file = match format {
        Format::Pptx if is_zip => anydoc::to_document(&slides::with_marks(bytes)?, format)?,
        _ => anydoc::to_document(bytes, format)?,
    };
    let pages = match format {
        Format::Pptx => slides::split(&file.blocks, package.slide_count)?,
        Format::Excel | Format::Ods => sheets(&file.blocks, &package.sheet_names),
        _ => vec![(None, &file.blocks[..])],
    };

    let mut document = Document::from(package.headers.join("\n"));
    for page in pages {
        push_page(&mut document, page, &file, allowance)?;
    }
    for note in &file.notes {
        document.push(&format!("[^{}]: {}", note.id, Writer::default().blocks(&note.blocks)));
    }
    document.push(&package.footers.join("\n"));
    Ok(document)
}

/// The images of a page that has no words are its content. Elsewhere they are figures.
fn push_page(
    document: &mut Document,
    (number, blocks): Page<'_>,
    file: &model::Document,
    allowance: &mut Allowance,
) -> Result<()> {
    let mut writer = Writer::default();
    let text = writer.blocks(blocks);
    let text = if writer.has_words { &text } else { "" };
    match number {
        Some(number) => document.push_page(number, text),
        None => drop(document.push(text)),
    }
    if !writer.has_words {
        for image in writer.images.iter().filter_map(|id| file.assets.get(id.0)) {
            allowance.spend_bytes(image.bytes.len())?;
            document.push_gap(number, Picture::of_image(&image.bytes));
        }
    }
    Ok(())
}

/// The library gives a table for each sheet that is not empty, after its name if there are several.
fn sheets<'a>(blocks: &'a [Block], names: &[String]) -> Vec<Page<'a>> {
    let mut number = 0;
    let mut pages = Vec::new();
    for sheet in blocks.split_inclusive(|block| matches!(block, Block::Table(_))) {
        let empty_sheets = match sheet {
            [Block::Heading { content, .. }, ..] => {
                let name = inlines_to_plain_text(content);
                names.iter().skip(number).position(|later| *later == name)
            }
            _ => None,
        };
        number += empty_sheets.unwrap_or(0) + 1;
        pages.push((u32::try_from(number).ok(), sheet));
    }
    pages
}

impl From<ConvertError> for ReadErrorKind {
    fn from(error: ConvertError) -> Self {
        match error {
            ConvertError::Encrypted => Self::Encrypted,
            ConvertError::ResourceLimit { limit, .. } => Self::Limit(match limit {
                "max_xml_nodes" => "2 million XML nodes in a sheet or a text",
                "max_xml_depth" => "256 levels of XML elements",
                "max_grid_slots" | "max_expansion" => "4 million cells",
                "max_entry_bytes" => "128 MiB for one part",
                _ => "what its reader unpacks",
            }),
            _ => DAMAGED,
        }
    }
}
