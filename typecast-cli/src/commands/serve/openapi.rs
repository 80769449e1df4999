//! The server's OpenAPI description.

use serde_json::{Value, json};
use typecast::Schema;

const DESCRIPTION: &str = include_str!("openapi.json");

/// A server that has its own schema describes its values by it, and takes no `schema`.
pub(super) fn describe(fixed: Option<&Schema>) -> String {
    let mut description: Value = serde_json::from_str(DESCRIPTION).expect("openapi.json is JSON");
    description["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    if let Some(schema) = fixed {
        let schemas = &mut description["components"]["schemas"];
        schemas["Value"] = embedded(schema);
        for request in ["ExtractRequest", "ParseRequest"] {
            if let Value::Object(properties) = &mut schemas[request]["properties"] {
                properties.remove("schema");
            }
            if let Value::Array(required) = &mut schemas[request]["required"] {
                required.retain(|name| name != "schema");
            }
        }
    }
    format!("{description:#}")
}

/// With an `$id`, the schema's references stay relative to it and not to the description.
fn embedded(schema: &Schema) -> Value {
    let mut schema = serde_json::from_str(&schema.to_json()).unwrap_or(json!({}));
    if let Value::Object(keywords) = &mut schema {
        keywords.entry("$id").or_insert("urn:typecast:value".into());
    }
    schema
}
