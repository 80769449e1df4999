//! Finds where each slide starts. The library runs the slides together, and marks the start of one
//! only if a link leads to it. So each slide is first given a link to itself.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use anydoc::model::{Block, Inline};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{DAMAGED, Page};
use crate::{ReadErrorKind, Result};

const NO_LINKS: &str = r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"></Relationships>"#;
const SLIDE_LINK: &str =
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide";

/// The same presentation, with a link from each slide to itself.
pub(super) fn with_marks(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let slides_by_links: BTreeMap<_, _> = archive
        .file_names()
        .filter_map(|name| name.strip_prefix("ppt/slides/").filter(|name| name.ends_with(".xml")))
        .map(|slide| (format!("ppt/slides/_rels/{slide}.rels"), slide.to_owned()))
        .collect();

    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        if !slides_by_links.contains_key(entry.name()) {
            copy.raw_copy_file(entry)?;
        }
    }
    for (name, slide) in slides_by_links {
        let links =
            archive.by_name(&name).ok().and_then(|entry| std::io::read_to_string(entry).ok());
        let links = links.filter(|links| links.contains("</Relationships>"));
        let link = format!(
            r#"<Relationship Id="self" Type="{SLIDE_LINK}" Target="{slide}"/></Relationships>"#
        );
        let links = links.as_deref().unwrap_or(NO_LINKS).replace("</Relationships>", &link);
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        copy.start_file(name, stored)?;
        copy.write_all(links.as_bytes()).map_err(|_| DAMAGED)?;
    }
    Ok(copy.finish()?.into_inner())
}

/// `count` is the number of slides that the presentation lists.
pub(super) fn split(blocks: &[Block], count: usize) -> Result<Vec<Page<'_>>> {
    let slides: Vec<_> = blocks.chunk_by(|_, next| number(next).is_none()).collect();
    if slides.len() < count {
        return Err(ReadErrorKind::Broken("a slide is missing or damaged"));
    }
    Ok(slides.into_iter().map(|slide| (slide.first().and_then(number), slide)).collect())
}

/// The number of the slide that starts with this block.
fn number(block: &Block) -> Option<u32> {
    let Block::Paragraph(content) = block else { return None };
    let [Inline::Anchor(mark)] = &content[..] else { return None };
    mark.strip_prefix("slide-")?.parse().ok()
}
