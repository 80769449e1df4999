//! Reads a request's JSON.

use serde::de::DeserializeOwned;

use super::response::Failure;

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    let text = str::from_utf8(bytes).map_err(|_| Failure::invalid("the body must be in UTF-8"))?;
    // A body that was saved on Windows may start with a byte order mark.
    let json = text.trim_start_matches('\u{feff}');
    // serde would also read a struct from an array, by position.
    if !json.trim_ascii_start().starts_with('{') {
        return Err(Failure::invalid("the body must be a JSON object"));
    }
    serde_json::from_str(json)
        .map_err(|error| Failure::invalid(format_args!("the body is invalid: {error}")))
}
