//! What `typecast check` asks a model for.

use serde::Deserialize;
use typecast::Extractable;

pub(super) const PERSON: &str = "Maria is 34 years old.";

pub(super) const ORDER: &str = "Maria ordered 2 lamps on 2026-05-03, and has paid.";

#[derive(Deserialize, Extractable)]
pub(super) struct Person {
    /// The first name.
    #[extract(length(max = 20))]
    pub(super) name: String,
    #[extract(range(max = 130))]
    pub(super) age: u8,
}

impl Person {
    pub(super) fn is_right(&self) -> bool {
        self.name == "Maria" && self.age == 34
    }
}

/// It has the parts of JSON Schema on which providers differ most.
#[derive(Deserialize, Extractable)]
#[expect(dead_code, reason = "the fields only have to be valid")]
pub(super) struct Order {
    #[extract(format = "date")]
    date: Option<String>,
    status: Status,
    #[extract(length(max = 3))]
    items: Vec<Item>,
}

#[derive(Deserialize, Extractable)]
#[serde(rename_all = "snake_case")]
enum Status {
    Paid,
    Unpaid,
}

#[derive(Deserialize, Extractable)]
#[expect(dead_code, reason = "the fields only have to be valid")]
struct Item {
    #[extract(length(max = 40))]
    product: String,
    quantity: u32,
}
