//! Hands valid JSON to serde.

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::report::IssueKind;
use crate::rules::{decoder, message_without_position};
use crate::schema::TypeGraph;
use crate::tree::Value;
use crate::violation::Violation;

pub(crate) fn decode<T: DeserializeOwned>(
    types: &TypeGraph,
    root: Value<'_>,
) -> Result<T, Box<Violation>> {
    // Tracking the path is slow, so only a failure pays for it.
    let tracked = |_| serde_path_to_error::deserialize(&mut decoder(root.json()));
    T::deserialize(&mut decoder(root.json())).or_else(tracked).map_err(|error| {
        let tokens = error.path().iter().map_while(|segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key: name } | Segment::Enum { variant: name } => Some(name.clone()),
            Segment::Unknown => None,
        });
        let path = types.path_of(root, tokens);
        let value = root.at(&path).unwrap_or(root);
        Violation::new(path, IssueKind::Decode, message_without_position(error.inner()))
            .got(value)
            .into()
    })
}
