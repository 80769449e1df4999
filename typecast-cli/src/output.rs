//! Values go to standard output, and all else to standard error.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::de::IgnoredAny;

use crate::exit::{Result, Stop};

pub(crate) fn print(text: impl Display) -> Result {
    print_verbatim((inert(&text.to_string()) + "\n").as_bytes())
}

pub(crate) fn print_verbatim(bytes: &[u8]) -> Result {
    std::io::stdout().write_all(bytes).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Stop::PipeClosed,
        _ => Stop::error(format_args!("cannot write the output: {error}")),
    })
}

pub(crate) fn eprint(text: impl Display) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{}", inert(&text.to_string()));
}

/// Writes what a terminal would act on as JSON escapes it, which leaves JSON meaning the same.
fn inert(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n'
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            inert += &format!("\\u{:04x}", u32::from(c));
        } else {
            inert.push(c);
        }
    }
    inert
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
