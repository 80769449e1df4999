//! The data that is timed: a list of job postings.

use serde::{Deserialize, Serialize};
use typecast::Extractable;

#[derive(Serialize, Deserialize, Extractable)]
pub(crate) struct Posting {
    #[extract(length(min = 2, max = 100))]
    pub(crate) title: String,
    company: Option<String>,
    seniority: Seniority,
    #[extract(range(max = 30))]
    min_years_experience: Option<u8>,
    #[extract(length(min = 1, max = 30))]
    skills: Vec<Skill>,
    location: Location,
    salary_mentioned: bool,
}

#[derive(Serialize, Deserialize, Extractable)]
#[serde(rename_all = "lowercase")]
enum Seniority {
    Intern,
    Junior,
    Mid,
    Senior,
    Lead,
}

#[derive(Serialize, Deserialize, Extractable)]
struct Skill {
    #[extract(length(min = 1, max = 40))]
    name: String,
    required: bool,
}

#[derive(Serialize, Deserialize, Extractable)]
struct Location {
    city: Option<String>,
    country: Option<String>,
    mode: Mode,
}

#[derive(Serialize, Deserialize, Extractable)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Remote,
    Hybrid,
    Onsite,
    Unspecified,
}

/// A valid reply of about this many bytes.
pub(crate) fn reply(bytes: usize) -> String {
    let names =
        ["Rust", "PostgreSQL", "Apache Kafka", "Kubernetes", "Python", "Machine Learning", "Go"];
    let posting = |n: usize| Posting {
        title: format!("Backend Engineer, team {n}"),
        company: Some("Harbourlight Analytics".into()),
        seniority: if n.is_multiple_of(2) { Seniority::Senior } else { Seniority::Mid },
        min_years_experience: n.is_multiple_of(3).then_some(4),
        skills: names
            .iter()
            .map(|name| Skill { name: (*name).into(), required: name.len() < 8 })
            .collect(),
        location: Location { city: Some("Zürich".into()), country: None, mode: Mode::Hybrid },
        salary_mentioned: false,
    };
    serde_json::to_string(&(0..bytes / 480).map(posting).collect::<Vec<_>>())
        .expect("postings are JSON")
}
