//! Decides which columns a schema has.

use std::collections::{HashMap, HashSet};

use typecast::Schema;
use typecast::schema::{Constraint, Entry, Format};

use super::{Content, Field, FieldColumns, Scalar, Shape};

/// The column of a value that is no object with fixed keys.
const WHOLE_VALUE: &str = "value";

/// An object that is nested deeper is one cell of JSON.
const MAX_DEPTH: usize = 4;

impl FieldColumns {
    pub(crate) fn new(schema: &Schema) -> Self {
        let entries = schema.entries();
        let mut plan = Plan { entries: &entries, by_path: HashMap::new(), names: Vec::new() };
        for entry in &entries {
            plan.by_path.entry(&entry.path).or_default().push(entry);
        }
        let root = plan.field("$", &[]);
        Self { root, names: plan.names }
    }
}

struct Plan<'a> {
    entries: &'a [Entry],
    /// Each arm of a union adds an entry to its path.
    by_path: HashMap<&'a str, Vec<&'a Entry>>,
    names: Vec<String>,
}

impl<'a> Plan<'a> {
    fn field(&mut self, path: &str, keys: &[&str]) -> Field {
        let members = if keys.len() < MAX_DEPTH { self.members(path) } else { Vec::new() };
        let shape = if members.is_empty() {
            self.names.push(if keys.is_empty() { WHOLE_VALUE.into() } else { keys.join(".") });
            Shape::Column(self.names.len() - 1, self.content(path))
        } else {
            let fields = members.into_iter().map(|(key, path)| {
                let field = self.field(path, &[keys, &[&key]].concat());
                (key, field)
            });
            Shape::Object(fields.collect())
        };
        let entry = self.by_path.get(path).and_then(|entries| entries.first());
        Field {
            shape,
            is_required: entry.is_some_and(|entry| entry.required),
            is_nullable: entry.is_some_and(|entry| entry.nullable),
        }
    }

    /// `None` for a union.
    fn only_entry(&self, path: &str) -> Option<&'a Entry> {
        let &[entry] = self.by_path.get(path)?.as_slice() else { return None };
        Some(entry)
    }

    /// The key and path of each field, if this is an object whose keys are all declared.
    fn members(&self, path: &str) -> Vec<(String, &'a str)> {
        let is_object = self.only_entry(path).is_some_and(|entry| entry.kind == "an object");
        if !is_object || self.by_path.contains_key(&*format!("{path}.*")) {
            return Vec::new();
        }
        let mut seen = HashSet::new();
        let paths = self.entries.iter().map(|entry| entry.path.as_str());
        let members = paths.filter_map(|own| Some((key_of_step(own.strip_prefix(path)?)?, own)));
        members.filter(|(_, path)| seen.insert(*path)).collect()
    }

    fn content(&self, path: &str) -> Content {
        let scalar = |path: &str| self.only_entry(path).and_then(Scalar::of);
        let is_list = self.only_entry(path).is_some_and(|entry| entry.kind == "a list")
            && !self.by_path.contains_key(&*format!("{path}[0]"));
        match (scalar(path), scalar(&format!("{path}[*]"))) {
            (Some(scalar), _) => Content::Scalar(scalar),
            (_, Some(item)) if is_list => Content::List(item),
            _ => Content::Json,
        }
    }
}

/// The key in one step of a JSONPath: `.name` or `["full name"]`.
fn key_of_step(step: &str) -> Option<String> {
    match step.strip_prefix('.') {
        Some(word) => (!word.contains(['.', '[', '*'])).then(|| word.to_owned()),
        None => serde_json::from_str::<[String; 1]>(step).ok().map(|[key]| key),
    }
}

impl Scalar {
    fn of(entry: &Entry) -> Option<Self> {
        let is_text = |json: &String| json.starts_with('"') || json == "null";
        match entry.kind {
            "a string" if entry.constraints.contains(&Constraint::Format(Format::Date)) => {
                Some(Self::Date)
            }
            "a string" | "an integer in a string" | "a decimal number in a string" => {
                Some(Self::Text)
            }
            "an integer" => Some(Self::Integer),
            "a number" => Some(Self::Number),
            "a boolean" => Some(Self::Boolean),
            _ if !entry.values.is_empty() && entry.values.iter().all(is_text) => Some(Self::Text),
            _ => None,
        }
    }
}
