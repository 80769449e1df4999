use serde::Deserialize;
use typecast::Extractable;

type Years = Option<u8>;

#[derive(Deserialize, Extractable)]
struct Skill {
    name: String,
}

#[derive(Deserialize, Extractable)]
struct Person {
    #[extract(pattern = "^a")]
    age: Years,
    #[extract(range(max = 3), colour)]
    name: String,
    #[extract(inner(length(max = 3)))]
    scores: Vec<f32>,
    #[extract(unique(by = title))]
    skills: Vec<Skill>,
}

fn main() {}
