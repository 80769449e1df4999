//! Reads files, and standard input where the name is `-`.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use typecast::Input;

use crate::exit::{Result, Stop};
use crate::output::eprint;

/// A device or a pipe may never end.
const MAX_BYTES: u64 = 256 << 20;

/// What a message calls this input.
pub(crate) fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

pub(crate) fn cannot_read(path: &Path, error: std::io::Error) -> Stop {
    let advice = match error.kind() {
        std::io::ErrorKind::IsADirectory => "name a file, or use `batch` for a folder of documents",
        _ => "check the path",
    };
    Stop::error(format_args!("cannot read {}: {error}; {advice}", name(path)))
}

pub(crate) fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    if path != "-" {
        return Ok(Box::new(std::fs::File::open(path).map_err(|error| cannot_read(path, error))?));
    }
    if std::io::stdin().is_terminal() {
        eprint("reading standard input; end it with Ctrl-D");
    }
    Ok(Box::new(std::io::stdin()))
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| cannot_read(path, error))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Stop::error(format_args!(
            "{} is larger than the limit of 256 MiB",
            name(path)
        )));
    }
    Ok(bytes)
}

/// UTF-8, or UTF-16 with a byte order mark.
pub(crate) fn decode(bytes: &[u8], path: &Path) -> Result<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // UTF-16 without its mark passes for UTF-8 that is full of NULs.
    if is_malformed || text.contains('\0') {
        return Err(Stop::error(format_args!(
            "{} is not UTF-8 text; save it as UTF-8",
            name(path)
        )));
    }
    Ok(text.into_owned())
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    decode(&read_bytes(path)?, path)
}

/// The document in a file's content. `path` names it in messages.
#[cfg(feature = "documents")]
pub(crate) fn from_bytes(bytes: &[u8], path: &Path) -> Result<Input> {
    Input::from_bytes(bytes, &name(path)).map_err(Stop::error)
}

/// The document in a file's content. A PDF is left for the provider to read.
#[cfg(not(feature = "documents"))]
pub(crate) fn from_bytes(bytes: &[u8], path: &Path) -> Result<Input> {
    const EXTENSIONS: [&str; 8] = ["doc", "eml", "htm", "html", "ppt", "rtf", "xhtml", "xls"];
    if let Some(attachment) = typecast::Attachment::new(bytes) {
        return Ok(attachment.into());
    }
    let extension = path.extension().unwrap_or_default();
    if bytes.starts_with(b"PK\x03\x04")
        || EXTENSIONS.iter().any(|e| extension.eq_ignore_ascii_case(e))
    {
        return Err(Stop::error(format_args!(
            "this build cannot read {}; install typecast with the feature `documents`",
            name(path)
        )));
    }
    let text = decode(bytes, path)?;
    if text.trim().is_empty() {
        return Err(Stop::error(format_args!(
            "{} is empty; give the text to extract from",
            name(path)
        )));
    }
    Ok(text.into())
}

/// Reads one document, made of these files.
pub(crate) fn read_document(paths: &[PathBuf]) -> Result<Input> {
    let mut document = Input::default();
    for path in paths {
        document = document.join(from_bytes(&read_bytes(path)?, path)?);
    }
    Ok(document)
}
