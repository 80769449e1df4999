//! Reads files, and standard input where the name is `-`.

use std::io::{IsTerminal, Read};
use std::path::Path;

use crate::exit::{Outcome, Stop};
use crate::output::tell;

const MOST_BYTES: u64 = 256 << 20;

pub(crate) fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

pub(crate) fn bytes(path: &Path) -> Outcome<Vec<u8>> {
    let unreadable =
        |error| Stop::error(format_args!("cannot read {}: {error}; check the path", name(path)));
    let source: Box<dyn Read> = if path == "-" {
        if std::io::stdin().is_terminal() {
            tell("reading standard input; end it with Ctrl-D");
        }
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).map_err(unreadable)?)
    };
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(Stop::error(format_args!(
            "{} is larger than the limit of 256 MiB",
            name(path)
        )));
    }
    Ok(bytes)
}

/// UTF-8, or UTF-16 with a byte order mark.
pub(crate) fn decode(bytes: &[u8], path: &Path) -> Outcome<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(Stop::error(format_args!("{} is not UTF-8 text; save it as UTF-8", name(path)))),
    }
}

pub(crate) fn text(path: &Path) -> Outcome<String> {
    decode(&bytes(path)?, path)
}
