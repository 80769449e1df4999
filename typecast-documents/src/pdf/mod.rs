//! PDFs, through pdf-inspector.

mod paint;
mod restore;
mod rows;
mod structure;

use std::sync::Arc;

use pdf_inspector::{OCR_REASON_INVISIBLE_TEXT_LAYER, PageMarkdown, PdfError, RegionText};

pub(crate) use self::paint::Painter;
use self::structure::Structure;
use crate::limits::Allowance;
use crate::{Document, Pdf, Picture, ReadErrorKind, Result};

const NOT_A_PDF: ReadErrorKind = ReadErrorKind::Broken("it is not a whole, valid PDF");

pub(crate) fn read(bytes: &[u8], allowance: &mut Allowance) -> Result<Document> {
    // Viewers skip anything before the signature. Providers do not.
    let start = bytes.windows(5).take(1024).position(|word| word == b"%PDF-").ok_or(NOT_A_PDF)?;
    let bytes = Arc::<[u8]>::from(&bytes[start..]);
    let structure = Structure::load(&bytes, allowance)?;
    let pages = pdf_inspector::extract_pages_markdown_mem(&bytes, None)?.pages;
    let plain_texts = plain_texts(&bytes, &pages)?;
    if pages.iter().any(|page| page.needs_ocr) {
        structure.check_images()?;
    }

    let mut document = Document::default();
    let mut painter = None;
    for (index, (page, plain)) in pages.iter().zip(&plain_texts).enumerate() {
        let number = page.page + 1;
        let text = if plain.needs_ocr { String::new() } else { printed_lines(&plain.text) };
        // The library withholds the Markdown of a page that it would send to OCR, even if the page
        // has been through OCR already.
        if !page.needs_ocr {
            // Only the Markdown has what is filled into a form.
            let takes_lines = rows::are_damaged(&page.markdown, &text)
                && rows::has_every_word(&text, &page.markdown)
                && !structure.has_form_fields(index);
            let text = match takes_lines {
                true => restore::with_sound_tables(&text, &page.markdown),
                false => restore::with_dropped_lines(&page.markdown, &text),
            };
            document.push_page(number, &text);
            continue;
        }
        document.push_page(number, &text);
        let is_whole = match (page.ocr_reason.as_deref(), text.is_empty()) {
            // A scan that has been through OCR.
            (Some(OCR_REASON_INVISIBLE_TEXT_LAYER), false) => true,
            // A scan, perhaps with a stamp on it, or letters that cannot be decoded.
            (Some(_), _) => false,
            // Nothing but its number.
            (None, false) => !structure.has_images(number),
            (None, true) => painter
                .get_or_insert_with(|| Painter::new(&bytes))
                .as_ref()
                .is_ok_and(|painter| painter.is_blank(index)),
        };
        if !is_whole {
            document.push_gap(Some(number), Ok(Picture::of_page(&bytes, index)));
        }
    }
    document.pdfs.push(Pdf { bytes, page_count: pages.len(), text: 0..document.text.len() });
    Ok(document)
}

/// The text of each page, line by line as it is printed.
fn plain_texts(bytes: &[u8], pages: &[PageMarkdown]) -> Result<Vec<RegionText>> {
    const WHOLE_PAGE: [f32; 4] = [-1e5, -1e5, 1e5, 1e5];
    let regions: Vec<_> = pages.iter().map(|page| (page.page, vec![WHOLE_PAGE])).collect();
    let results = pdf_inspector::extract_text_in_regions_mem(bytes, &regions)?;
    let texts: Vec<_> = results.into_iter().flat_map(|result| result.regions).collect();
    if texts.len() == pages.len() { Ok(texts) } else { Err(NOT_A_PDF) }
}

/// Leaves out the spaces that pad columns, and the `[Image: name]` that the library writes where a
/// page has an image.
fn printed_lines(text: &str) -> String {
    let mut pieces = text.split("[Image: ");
    let mut words = pieces.next().unwrap_or_default().to_owned();
    words.extend(pieces.map(|piece| piece.split_once(']').map_or(piece, |(_, after)| after)));
    let lines = words.trim().lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    Vec::from_iter(lines).join("\n")
}

impl From<PdfError> for ReadErrorKind {
    fn from(error: PdfError) -> Self {
        if matches!(error, PdfError::Encrypted) { Self::Encrypted } else { NOT_A_PDF }
    }
}
