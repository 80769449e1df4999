use serde::Deserialize;
use typecast::Extractable;

#[derive(Deserialize, Extractable)]
#[extract(length(max = 3))]
struct Person {
    #[extract(lenght(max = 3), pattern = "(a")]
    name: String,
    #[extract(range(min = 9, max = 2), multiple_of = 0)]
    age: u8,
    #[extract(format = "phone", length(least = 1), hint)]
    phone: String,
    #[extract(cut, inner(check = is_fine), assert(trim))]
    tags: Vec<String>,
    #[serde(skip)]
    #[extract(verbatim)]
    cache: String,
    #[serde(deserialize_with = "u8::deserialize")]
    colour: u8,
}

fn main() {}
