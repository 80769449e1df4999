use serde::Deserialize;
use typecast::{Extractable, Finding, field};

#[derive(Deserialize)]
struct Address;

#[derive(Deserialize, Extractable)]
#[extract(check = is_adult)]
struct Person {
    home: Address,
    #[extract(check = is_short)]
    age: u8,
}

fn is_adult(_: &Person) -> Option<Finding> {
    Some(Finding::retry("too young").at(field!(Person.years)))
}

fn is_short(_: &str) -> Option<Finding> {
    None
}

fn main() {}
