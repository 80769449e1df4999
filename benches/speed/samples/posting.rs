use fastrand::Rng;
use garde::Validate;
use rstructor::Instructor;
use serde::{Deserialize, Serialize};
use typecast::Extractable;

use super::{Sample, pick};

#[derive(Serialize, Deserialize, Extractable, Instructor, Validate)]
#[garde(allow_unvalidated)]
pub(crate) struct Posting {
    #[extract(length(min = 2, max = 100))]
    #[garde(length(chars, min = 2, max = 100))]
    pub(crate) title: String,
    company: Option<String>,
    seniority: Seniority,
    #[extract(range(max = 30))]
    #[garde(range(max = 30))]
    min_years_experience: Option<u8>,
    #[extract(length(min = 1, max = 30))]
    #[garde(length(min = 1, max = 30), dive)]
    skills: Vec<Skill>,
    location: Location,
    salary_mentioned: bool,
}

#[derive(Serialize, Deserialize, Extractable, Instructor)]
#[serde(rename_all = "lowercase")]
enum Seniority {
    Intern,
    Junior,
    Mid,
    Senior,
    Lead,
}

#[derive(Serialize, Deserialize, Extractable, Instructor, Validate)]
#[garde(allow_unvalidated)]
struct Skill {
    #[extract(length(min = 1, max = 40))]
    #[garde(length(chars, min = 1, max = 40))]
    name: String,
    required: bool,
}

#[derive(Serialize, Deserialize, Extractable, Instructor)]
struct Location {
    city: Option<String>,
    country: Option<String>,
    mode: Mode,
}

#[derive(Serialize, Deserialize, Extractable, Instructor)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Remote,
    Hybrid,
    Onsite,
    Unspecified,
}

impl Sample for Posting {
    const NAME: &str = "Nested postings";

    fn random(rng: &mut Rng) -> Self {
        let names = [
            "Rust",
            "PostgreSQL",
            "Apache Kafka",
            "Kubernetes",
            "Python",
            "Machine Learning",
            "Go",
        ];
        Self {
            title: format!("Backend Engineer in team {}", rng.u16(..)),
            company: rng.bool().then(|| "Harbourlight Analytics".into()),
            seniority: if rng.bool() { Seniority::Senior } else { Seniority::Mid },
            min_years_experience: rng.bool().then(|| rng.u8(..12)),
            skills: (0..rng.usize(4..11))
                .map(|_| Skill { name: pick(rng, &names), required: rng.bool() })
                .collect(),
            location: Location {
                city: Some(pick(rng, &["Zürich", "Leeds", "Pune"])),
                country: None,
                mode: if rng.bool() { Mode::Hybrid } else { Mode::Remote },
            },
            salary_mentioned: rng.bool(),
        }
    }
}
