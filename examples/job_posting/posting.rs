//! The schema. Its fields and limits follow the Python project `nilayp-codes/typecast` (MIT).

use serde::{Deserialize, Serialize};
use typecast::{Extractable, Finding, field};

use crate::location::Location;
use crate::skills::{Skill, use_usual_names};

#[derive(Debug, Serialize, Deserialize, Extractable)]
#[serde(deny_unknown_fields)]
#[extract(check = interns_need_no_experience)]
pub(crate) struct JobPosting {
    /// The job title as written, without employer or place.
    #[extract(trim, length(min = 2, max = 100))]
    title: String,
    /// The employer; null if unnamed.
    #[extract(trim)]
    company: Option<String>,
    /// From the title (Associate is junior; Staff, Principal and Architect are lead); else the
    /// lowest level in the text; else by years (0-1 junior, 2-4 mid, 5+ senior); else mid.
    seniority: Seniority,
    /// The fewest years asked for; 0 if none are needed, null if unstated.
    #[extract(range(max = 30))]
    min_years_experience: Option<u8>,
    /// Named languages, tools, frameworks, platforms and technical methods. No soft skills,
    /// degrees or industries.
    #[extract(length(min = 1, max = 30), unique(by = name, ignore_case))]
    #[extract(hint = "Drop optional skills first.", tidy = use_usual_names)]
    skills: Vec<Skill>,
    location: Location,
    /// True only if an amount or range of pay is given.
    salary_mentioned: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Extractable)]
#[serde(rename_all = "lowercase")]
enum Seniority {
    Intern,
    Junior,
    Mid,
    Senior,
    Lead,
}

fn interns_need_no_experience(posting: &JobPosting) -> Option<Finding> {
    (posting.seniority == Seniority::Intern && posting.min_years_experience > Some(0)).then(|| {
        Finding::retry("an internship asks for no experience, so the level or the years are wrong")
            .at(field!(JobPosting.seniority))
            .at(field!(JobPosting.min_years_experience))
    })
}
