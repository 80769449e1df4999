//! Writing JSON text.

use super::{Kind, Value};
use crate::number::Exact;

pub(crate) fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

pub(crate) fn object_of(members: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> String {
    let members: Vec<_> =
        members.into_iter().map(|(key, json)| quote(key.as_ref()) + ":" + &json).collect();
    format!("{{{}}}", members.join(","))
}

pub(crate) fn list_of(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(","))
}

/// `text` on one line, in at most 60 characters.
pub(crate) fn clip(text: &str) -> String {
    let head = text.chars().take(61).map(|c| if c.is_control() { ' ' } else { c });
    match head.collect::<Vec<_>>() {
        head if head.len() > 60 => head[..57].iter().chain(&['.'; 3]).collect(),
        head => head.into_iter().collect(),
    }
}

impl Value<'_> {
    /// The value without white space between its tokens.
    pub(crate) fn compact(self) -> String {
        self.to_tree().text
    }

    /// The value for a message: compact, and in at most 60 characters.
    pub(crate) fn excerpt(self) -> String {
        match self.json() {
            short if short.len() < 4096 => clip(&self.compact()),
            long => clip(long),
        }
    }

    /// A text that is the same for two values exactly if JSON Schema calls them equal.
    pub(crate) fn identity(self) -> String {
        match self.kind() {
            Kind::Number => Exact::parse(self.json())
                .map_or_else(|| self.json().to_owned(), |number| number.to_string()),
            Kind::String if self.node().has_escapes => quote(&self.text()),
            Kind::List => list_of(self.items().map(Self::identity)),
            Kind::Object => {
                let member = |(key, value): (Self, Self)| key.identity() + ":" + &value.identity();
                let mut members: Vec<_> = self.members().map(member).collect();
                members.sort_unstable();
                members.dedup();
                format!("{{{}}}", members.join(","))
            }
            _ => self.json().to_owned(),
        }
    }

    pub(crate) fn equals(self, other: Value<'_>) -> bool {
        if self.kind() != other.kind() {
            return false;
        }
        // Telling by size first keeps one large value from being read for each of many small ones.
        let is_other_size = match self.kind() {
            Kind::String => {
                let [ours, theirs] = [self, other].map(Value::length_bounds);
                ours.0 > theirs.1 || theirs.0 > ours.1
            }
            _ => self.size() != other.size(),
        };
        !is_other_size && (self.json() == other.json() || self.identity() == other.identity())
    }

    /// The value indented by two spaces a level.
    pub(crate) fn pretty(self) -> String {
        let mut out = String::new();
        self.write_pretty(0, &mut out);
        out
    }

    fn write_pretty(self, level: usize, out: &mut String) {
        let json = self.json();
        if !self.is_container() {
            return out.push_str(json);
        }
        let items = self.items().map(|item| (None, item));
        let children = items.chain(self.members().map(|(key, value)| (Some(key), value)));
        out.push_str(&json[..1]);
        let mut is_empty = true;
        for (key, child) in children {
            out.push_str(if is_empty { "\n" } else { ",\n" });
            out.push_str(&"  ".repeat(level + 1));
            if let Some(key) = key {
                out.extend([key.json(), ": "]);
            }
            child.write_pretty(level + 1, out);
            is_empty = false;
        }
        if !is_empty {
            out.push('\n');
            out.push_str(&"  ".repeat(level));
        }
        out.push_str(&json[json.len() - 1..]);
    }
}
