//! A user's crate with only `typecast` and `serde`, whose derived code meets strict lints.

use serde::{Deserialize, Serialize};
use typecast::{Extractable, Finding, Tidy, field};

/// Names that derived code must not rely on.
pub struct Option;
pub struct String;
pub struct Result;

const MOST: usize = 3;

#[derive(Serialize, Deserialize, Extractable)]
#[extract(check = is_not_empty, tidy = sort)]
pub struct Shelf {
    #[extract(length(max = MOST), cut, unique(by = builder), hint = "Newest first.")]
    pub books: Vec<Book>,
    #[serde(flatten)]
    pub place: Place<u8>,
}

#[derive(Serialize, Deserialize, Extractable, PartialEq, Eq, PartialOrd, Ord)]
pub struct Book {
    #[extract(trim, pattern = "^[A-Z]", verbatim, example = "Fen")]
    pub builder: std::string::String,
    #[extract(range(min = 1), assert(range(max = 10_000_000_000)))]
    pub json: std::option::Option<u64>,
}

#[derive(Serialize, Deserialize, Extractable)]
#[serde(untagged)]
pub enum Place<T> {
    Room { room: T },
    Floor { floor: T },
}

fn is_not_empty(shelf: &Shelf) -> std::option::Option<Finding> {
    shelf.books.is_empty().then(|| Finding::retry("is empty").at(field!(Shelf.books)))
}

fn sort(shelf: &mut Shelf, _: &mut Tidy<'_>) {
    shelf.books.sort();
}

#[test]
fn it_extracts() {
    let reply = "{books: [{builder: 'B'}, {builder: 'A', json: 1}], floor: 2}";
    let shelf: Shelf = typecast::parse(reply).unwrap();
    assert!(shelf.books[0].builder == "A" && matches!(shelf.place, Place::Floor { floor: 2 }));
}
