//! Reads PDF, Office, HTML and e-mail files as text with a page map.
//!
//! This crate serves `typecast`, whose feature `documents` offers it as `Input::from_path` and
//! `Input::from_bytes`. Other crates do the parsing. This one chooses among them, bounds their
//! work, and makes sure that what they cannot read becomes a [`Gap`] or an error.
//!
//! ```
//! let document = typecast_documents::read(b"<h1>Lease</h1><p>Rent: $900", "lease.html")?;
//! assert_eq!(document.text, "# Lease\n\nRent: $900");
//! # Ok::<(), typecast_documents::ReadError>(())
//! ```

mod document;
mod error;
mod format;
mod html;
mod isolate;
mod limits;
mod mail;
mod office;
mod pdf;
mod picture;
mod table;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use self::document::{Document, Gap, Pdf};
pub use self::error::{ReadError, ReadErrorKind};
use self::format::Format;
use self::limits::Allowance;
pub use self::picture::Picture;

type Result<T, E = ReadErrorKind> = std::result::Result<T, E>;

/// Reads a file's content. `name` may be empty; its extension tells HTML and mail from plain text.
///
/// # Errors
///
/// If the file is empty, encrypted, broken, of an unknown format, or past a limit.
pub fn read(bytes: &[u8], name: &str) -> Result<Document, ReadError> {
    let document = isolate::run(|| {
        limits::FILE_BYTES.check(bytes.len())?;
        let document = convert(bytes, name, &mut Allowance::default())?;
        if document.is_empty() { Err(ReadErrorKind::Empty) } else { Ok(document) }
    });
    document.map_err(|kind| ReadError::new(name, kind))
}

/// Reads the file at `path`.
///
/// # Errors
///
/// If the file cannot be opened, or as [`read`].
pub fn open(path: &Path) -> Result<Document, ReadError> {
    let name = path.to_string_lossy();
    let mut bytes = Vec::new();
    // A device or a pipe may never end.
    File::open(path)
        .and_then(|file| file.take(limits::FILE_BYTES.most as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| ReadError::new(&name, ReadErrorKind::Io(error)))?;
    read(&bytes, &name)
}

/// Reads a file, or an attachment of one.
fn convert(bytes: &[u8], name: &str, allowance: &mut Allowance) -> Result<Document> {
    if bytes.is_empty() {
        return Ok(Document::default());
    }
    match Format::of(bytes, name) {
        Format::Pdf => pdf::read(bytes, allowance),
        Format::Office(format) => office::read(bytes, format, allowance),
        Format::Html => html::read(bytes),
        Format::Mail => mail::read(bytes, allowance),
        Format::Image => Ok(Document::of_image(bytes)),
        Format::Text => decode(bytes, encoding_rs::UTF_8).map(Document::from),
    }
}

/// A byte order mark overrides `encoding`.
fn decode(bytes: &[u8], encoding: &'static encoding_rs::Encoding) -> Result<String> {
    let (text, _, is_malformed) = encoding.decode(bytes);
    match (is_malformed, text.contains('\0')) {
        (false, false) => Ok(text.into_owned()),
        (true, true) => Err(ReadErrorKind::UnknownFormat),
        // UTF-16 without its mark passes for UTF-8 that is full of NULs.
        _ => Err(ReadErrorKind::NotUtf8),
    }
}
