//! A JSON object that keeps the order of its keys.

use serde::{Serialize, Serializer};

pub(crate) struct Members<T>(pub(crate) Vec<(String, T)>);

impl<T: Serialize> Serialize for Members<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}
