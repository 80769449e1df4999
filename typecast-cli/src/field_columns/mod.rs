//! A value as cells of a table, one column for each field, and those cells as a value again.

mod plan;
mod read;
mod spelling;
mod write;

use std::collections::HashSet;

use serde::de::IgnoredAny;

pub(crate) use self::read::Positions;
use crate::table::{NEEDS_REVIEW, name_key};

/// Added to the name of a column for as long as an earlier column has that name.
const SUFFIX: &str = "_extracted";

const ERROR: &str = "error";

pub(crate) struct FieldColumns {
    root: Field,
    /// Such as `home.city`.
    names: Vec<String>,
}

struct Field {
    shape: Shape,
    is_required: bool,
    is_nullable: bool,
}

enum Shape {
    Object(Vec<(String, Field)>),
    /// With its place in `FieldColumns::names`.
    Column(usize, Content),
}

#[derive(Clone, Copy)]
enum Content {
    Scalar(Scalar),
    /// Items with semicolons between them.
    List(Scalar),
    Json,
}

#[derive(Clone, Copy, PartialEq)]
enum Scalar {
    Text,
    Date,
    Integer,
    Number,
    Boolean,
}

impl FieldColumns {
    pub(crate) fn has_field(&self, name: &str) -> bool {
        let Shape::Object(fields) = &self.root.shape else { return false };
        fields.iter().any(|(key, _)| key == name)
    }

    /// The columns that a batch adds to those of its input: the fields, the error, and what needs
    /// review.
    pub(crate) fn names_after(&self, input: &[String]) -> Vec<String> {
        let mut taken: HashSet<_> = input.iter().map(|name| name_key(name)).collect();
        let mut names = Vec::new();
        for name in self.names.iter().map(String::as_str).chain([ERROR, NEEDS_REVIEW]) {
            let mut name = name.to_owned();
            while !taken.insert(name_key(&name)) {
                name += SUFFIX;
            }
            names.push(name);
        }
        names
    }
}

fn split_items(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', '\n']).map(str::trim).filter(|item| !item.is_empty())
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
