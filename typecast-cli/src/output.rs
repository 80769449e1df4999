//! Values go to standard output, and all else to standard error.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::de::IgnoredAny;
use typecast::report::escape_controls;

use crate::exit::{Result, Stop};

pub(crate) fn print(text: impl Display) -> Result {
    print_verbatim((escape_each_line(text) + "\n").as_bytes())
}

pub(crate) fn print_verbatim(bytes: &[u8]) -> Result {
    std::io::stdout().write_all(bytes).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Stop::PipeClosed,
        _ => Stop::error(format_args!("cannot write the output: {error}")),
    })
}

/// Writes one line. A line break in an id, a file's name or a provider's message cannot forge another.
pub(crate) fn eprint(line: impl Display) {
    eprint_lines(escape_controls(&line.to_string()));
}

/// Writes a transcript or a summary, whose line breaks are its own.
pub(crate) fn eprint_lines(text: impl Display) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{}", escape_each_line(text));
}

fn escape_each_line(text: impl Display) -> String {
    text.to_string().split('\n').map(escape_controls).collect::<Vec<_>>().join("\n")
}

/// Fails unless the file is new, empty, or JSON with the `key` that shows it to be `what`. A slip
/// such as `--report *.txt` must not cost a document.
pub(crate) fn check_replaceable(path: &Path, key: &str, what: &str) -> Result {
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    let members = serde_json::from_slice::<HashMap<String, IgnoredAny>>(&bytes);
    if bytes.trim_ascii().is_empty() || members.is_ok_and(|members| members.contains_key(key)) {
        return Ok(());
    }
    Err(Stop::error(format_args!("{} exists and is not {what}; name another file", path.display())))
}

pub(crate) fn cannot_write(path: &Path, error: impl Display) -> Stop {
    Stop::error(format_args!("cannot write {}: {error}", path.display()))
}
