//! What one retry costs under `targeted` and under `whole`, in tokens of o200k_base:
//! `cargo bench --bench retry_tokens`. The model is scripted, and answers each retry rightly.

use serde::Deserialize;
use serde_json::{Value, json};
use typecast::providers::{Output, Request, Scripted};
use typecast::{Extractable, Mode, RetryPolicy, TypeCast};

#[derive(Deserialize, Extractable)]
#[expect(dead_code, reason = "only the requests are measured")]
struct Posting {
    title: String,
    #[extract(length(max = 30), unique(by = name, ignore_case), hint = "Drop optional skills first.")]
    skills: Vec<Skill>,
    location: Location,
}

#[derive(Deserialize, Extractable)]
#[expect(dead_code, reason = "only the requests are measured")]
struct Skill {
    #[extract(length(max = 40))]
    name: String,
    required: bool,
}

#[derive(Deserialize, Extractable)]
#[expect(dead_code, reason = "only the requests are measured")]
struct Location {
    city: String,
    #[extract(pattern = "^[A-Z]{2}$")]
    country: String,
}

const SKILLS: &str = "Python,SQL,Apache Spark,Airflow,dbt,Kafka,Flink,Snowflake,BigQuery,Redshift,PostgreSQL,MySQL,\
                      Redis,Docker,Kubernetes,Terraform,AWS,Google Cloud,Azure,Git,Linux,Bash,Scala,Java,Go,pandas,\
                      Looker,Tableau,Delta Lake,Iceberg,Trino,Superset,Grafana";

fn posting(skills: usize) -> Value {
    let skills: Vec<_> = SKILLS
        .split(',')
        .take(skills)
        .map(|name| json!({"name": name, "required": true}))
        .collect();
    json!({"title": "Data Engineer", "skills": skills, "location": {"city": "Ghent", "country": "BE"}})
}

fn with(pointer: &str, value: &str) -> Value {
    let mut posting = posting(30);
    *posting.pointer_mut(pointer).expect("a part of the posting") = value.into();
    posting
}

fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

fn input_tokens(request: &Request) -> usize {
    let schema = if let Output::Native(wire) = &request.output { wire.schema.get() } else { "" };
    tokens(&request.system)
        + tokens(schema)
        + request.messages.iter().map(|message| tokens(&message.text())).sum::<usize>()
}

/// The input and output tokens of the second request.
fn retry(policy: RetryPolicy, first: &Value, second: &Value) -> (usize, usize) {
    let model = Scripted::new([first.to_string(), second.to_string()]).with_modes([Mode::Native]);
    let tc = TypeCast::new(model.clone(), "scripted").with_retry(policy).with_second_look(false);
    futures_executor::block_on(
        tc.extract::<Posting>(format!("Data Engineer in Ghent. You know {SKILLS}.")),
    )
    .expect("mended");
    (input_tokens(&model.requests()[1]), tokens(&second.to_string()))
}

fn main() {
    let long_name = "Experience with distributed stream processing systems";
    let faults = [
        ("A list 3 over its limit", posting(33), json!({"skills_to_drop": [31, 32, 33]})),
        ("Duplicates", with("/skills/9/name", "PYTHON"), json!({"skills_to_drop": [10]})),
        (
            "A long name",
            with("/skills/5/name", long_name),
            json!({"skills_5": {"name": "Kafka", "required": true}}),
        ),
        (
            "A bad nested value",
            with("/location/country", "Belgium"),
            json!({"location_country": "BE"}),
        ),
    ];
    println!(
        "| Fault | Input: `whole` | Input: `targeted` | Output: `whole` | Output: `targeted` | Output smaller by |"
    );
    println!("|---|---|---|---|---|---|");
    for (name, first, patch) in faults {
        let whole = retry(RetryPolicy::whole(2), &first, &posting(30));
        let targeted = retry(RetryPolicy::targeted(2), &first, &patch);
        let ratio = whole.1 as f64 / targeted.1 as f64;
        println!(
            "| {name} | {} | {} | {} | {} | {ratio:.0}× |",
            whole.0, targeted.0, whole.1, targeted.1
        );
    }
}
