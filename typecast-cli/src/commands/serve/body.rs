//! Reads a request's JSON.

use serde::de::DeserializeOwned;

use super::response::Failure;

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    // A body that was saved on Windows may start with a byte order mark.
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // serde would also read a struct from an array, by position.
    if !json.trim_ascii_start().starts_with(b"{") {
        return Err(Failure::invalid("the body must be a JSON object, in UTF-8"));
    }
    serde_json::from_slice(json)
        .map_err(|error| Failure::invalid(format_args!("the body is invalid: {error}")))
}
