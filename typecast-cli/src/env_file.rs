//! The file that `--env-file` names.

use std::path::Path;

use crate::exit::{Result, Stop};
use crate::input;

/// Sets the variables that are not set already.
pub(crate) fn load(path: &Path) -> Result {
    let text = input::read_text(path)?;
    // dotenvy's own message quotes the line, which may hold a key.
    dotenvy::from_read(text.as_bytes()).map_err(|_| {
        Stop::error(format_args!("{} has a line that is not NAME=value", path.display()))
    })
}
