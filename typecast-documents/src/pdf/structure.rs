//! Checks a PDF's objects before any page is read. The readers would pass over a page that is
//! damaged or too large, and the text would seem whole.

use lopdf::{DecompressError, Dictionary, LoadOptions, Object, ObjectId, Stream};
use pdf_inspector::PdfError;

use super::NOT_A_PDF;
use crate::limits::{Allowance, EXPANDED_BYTES, IMAGE_PIXELS};
use crate::{ReadErrorKind, Result};

const DAMAGED_PAGE: ReadErrorKind = ReadErrorKind::Broken("a page is missing or damaged");

/// What pdf-inspector allows a stream of objects, which is unpacked as the file is loaded.
const OBJECT_STREAM_BYTES: usize = 8 << 20;

pub(super) struct Structure {
    file: lopdf::Document,
    pages: Vec<ObjectId>,
}

impl Structure {
    pub(super) fn load(bytes: &[u8], allowance: &mut Allowance) -> Result<Self> {
        let options = LoadOptions::with_max_decompressed_size(OBJECT_STREAM_BYTES);
        let file =
            lopdf::Document::load_mem_with_options(bytes, options).map_err(PdfError::from)?;
        // One that opens without a password has been decrypted by now.
        if file.is_encrypted() {
            return Err(ReadErrorKind::Encrypted);
        }
        let mut pages = Vec::new();
        for page in file.page_iter() {
            allowance.spend_pages(1)?;
            pages.push(page);
        }
        let structure = Self { file, pages };
        structure.check_page_count()?;
        structure.check_streams(allowance)?;
        Ok(structure)
    }

    fn check_page_count(&self) -> Result<()> {
        let tree = self.file.catalog().and_then(|root| self.file.get_dict_in_dict(root, b"Pages"));
        let stated = tree.map_err(|_| NOT_A_PDF)?.get(b"Count").and_then(Object::as_i64);
        if stated.is_ok_and(|count| count > self.pages.len() as i64) {
            return Err(DAMAGED_PAGE);
        }
        Ok(())
    }

    fn check_streams(&self, allowance: &mut Allowance) -> Result<()> {
        let mut sizes = std::collections::HashMap::new();
        for (id, stream) in self.streams().filter(|(_, stream)| !is_image(stream)) {
            let size = unpacked_size(stream, allowance.bytes_left())?;
            allowance.spend_bytes(size.unwrap_or(0))?;
            sizes.insert(id, (size, false));
        }
        for id in self.pages.iter().flat_map(|page| self.file.get_page_contents(*page)) {
            let Some((Some(size), is_used)) = sizes.get_mut(&id) else { return Err(DAMAGED_PAGE) };
            // Content that pages share is read once for each.
            if std::mem::replace(is_used, true) {
                allowance.spend_bytes(*size)?;
            }
        }
        Ok(())
    }

    /// Whether the page at `index` has a form field, other than for a digital signature.
    pub(super) fn has_form_fields(&self, index: usize) -> bool {
        let has_name = |annotation: &Dictionary, key: &[u8], name: &[u8]| {
            annotation.get(key).and_then(Object::as_name).is_ok_and(|own| own == name)
        };
        let annotations = self.pages.get(index).map(|page| self.file.get_page_annotations(*page));
        annotations.into_iter().flatten().flatten().any(|annotation| {
            has_name(annotation, b"Subtype", b"Widget") && !has_name(annotation, b"FT", b"Sig")
        })
    }

    /// Images are unpacked only to draw a page, one at a time.
    pub(super) fn check_images(&self) -> Result<()> {
        for (_, image) in self.streams().filter(|(_, stream)| is_image(stream)) {
            let side = |key: &[u8]| {
                let pixels = image.dict.get_deref(key, &self.file).and_then(Object::as_i64);
                usize::try_from(pixels.unwrap_or(0)).unwrap_or(0)
            };
            IMAGE_PIXELS.check(side(b"Width").saturating_mul(side(b"Height")))?;
            unpacked_size(image, EXPANDED_BYTES.most)?;
        }
        Ok(())
    }

    pub(super) fn has_images(&self, number: u32) -> bool {
        let page = self.pages.get(number as usize - 1);
        let content = page.and_then(|page| self.file.get_and_decode_page_content(*page).ok());
        content.is_none_or(|content| {
            content.operations.iter().any(|step| matches!(&*step.operator, "Do" | "BI"))
        })
    }

    fn streams(&self) -> impl Iterator<Item = (ObjectId, &Stream)> {
        self.file.objects.iter().filter_map(|(id, object)| Some((*id, object.as_stream().ok()?)))
    }
}

fn is_image(stream: &Stream) -> bool {
    stream.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|name| name == b"Image")
}

/// `None` if the stream cannot be unpacked.
fn unpacked_size(stream: &Stream, most: usize) -> Result<Option<usize>> {
    /// Nothing, once compressed, takes fewer bytes than this.
    const EMPTY_BYTES: usize = 24;
    match stream.get_plain_content_with_limit(most) {
        Err(lopdf::Error::Decompress(DecompressError::MemoryLimitExceeded { .. })) => {
            Err(EXPANDED_BYTES.error())
        }
        // The library gives what it could unpack, and no error.
        Ok(content) if content.is_empty() && stream.content.len() > EMPTY_BYTES => Ok(None),
        result => Ok(result.ok().map(|content| content.len())),
    }
}
