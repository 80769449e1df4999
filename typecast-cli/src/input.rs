//! Reads files, and standard input where the name is `-`.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use typecast::Input;
use typecast::providers::Attachment;

use crate::exit::{Outcome, Stop};
use crate::output::tell;

const MOST_BYTES: u64 = 256 << 20;

pub(crate) fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

pub(crate) fn unreadable(path: &Path, error: std::io::Error) -> Stop {
    let advice = match error.kind() {
        std::io::ErrorKind::IsADirectory => "name a file, or use `batch` for a folder of documents",
        _ => "check the path",
    };
    Stop::error(format_args!("cannot read {}: {error}; {advice}", name(path)))
}

pub(crate) fn open(path: &Path) -> Outcome<Box<dyn Read + Send>> {
    if path != "-" {
        return Ok(Box::new(std::fs::File::open(path).map_err(|error| unreadable(path, error))?));
    }
    if std::io::stdin().is_terminal() {
        tell("reading standard input; end it with Ctrl-D");
    }
    Ok(Box::new(std::io::stdin()))
}

fn bytes(path: &Path) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?
        .take(MOST_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(path, error))?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(Stop::error(format_args!(
            "{} is larger than the limit of 256 MiB",
            name(path)
        )));
    }
    Ok(bytes)
}

/// UTF-8, or UTF-16 with a byte order mark.
fn decode(bytes: &[u8], path: &Path) -> Outcome<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(Stop::error(format_args!("{} is not UTF-8 text; save it as UTF-8", name(path)))),
    }
}

pub(crate) fn text(path: &Path) -> Outcome<String> {
    decode(&bytes(path)?, path)
}

/// One document, made of these texts, images and PDFs.
pub(crate) fn document(paths: &[PathBuf]) -> Outcome<Input> {
    let (mut texts, mut attachments) = (Vec::new(), Vec::new());
    for path in paths {
        let bytes = bytes(path)?;
        match Attachment::new(&bytes) {
            Some(attachment) => attachments.push(attachment),
            None => match decode(&bytes, path)? {
                text if text.trim().is_empty() => {
                    return Err(Stop::error(format_args!(
                        "{} is empty; give the text to extract from",
                        name(path)
                    )));
                }
                text => texts.push(text),
            },
        }
    }
    Ok(attachments.into_iter().fold(texts.join("\n\n").into(), Input::with_attachment))
}

/// The files in a folder and below it, by their paths without the ending. Hidden ones are left out.
pub(crate) fn files(folder: &Path) -> Outcome<BTreeMap<String, PathBuf>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder)
        .min_depth(1)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_shown)
    {
        let path = entry.map_err(|error| unreadable(folder, error.into()))?.into_path();
        let id = path
            .strip_prefix(folder)
            .unwrap_or(&path)
            .with_extension("")
            .to_string_lossy()
            .replace('\\', "/");
        if path.is_file()
            && let Some(other) = files.insert(id, path.clone())
        {
            return Err(Stop::error(format_args!(
                "{} and {} would have the same id; rename one",
                other.display(),
                path.display()
            )));
        }
    }
    Ok(files)
}
