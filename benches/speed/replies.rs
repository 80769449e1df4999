//! From a whole reply to a validated value.

use serde_json::Value;
use typecast::Schema;

use crate::clock::time;
use crate::postings::{Posting, reply};

pub(crate) fn run() {
    let schema = Schema::of::<Vec<Posting>>().expect("a derived schema").to_json();
    let validator =
        jsonschema::validator_for(&serde_json::from_str(&schema).expect("JSON")).expect("a schema");
    println!(
        "| Reply | serde_json | typecast | `Value` and jsonschema | Broken: jsonrepair | Broken: typecast |"
    );
    println!("|---|---|---|---|---|---|");
    for bytes in [1_000, 20_000, 500_000] {
        let clean = reply(bytes);
        let broken = format!(
            "```json\n{}\n```",
            clean.replace("\"title\"", "title").replace("\"mid\"", "'mid'")
        );
        let serde = |json: &str| serde_json::from_str::<Vec<Posting>>(json).expect("valid");
        let base = time(|| serde(&clean));
        let times = [
            time(|| typecast::parse::<Vec<Posting>>(&clean).expect("valid")),
            time(|| {
                let value: Value = serde_json::from_str(&clean).expect("valid");
                assert!(validator.is_valid(&value));
                serde_json::from_value::<Vec<Posting>>(value)
            }),
            time(|| {
                serde(
                    &jsonrepair::repair_to_string(&broken, &Default::default())
                        .expect("repairable"),
                )
            }),
            time(|| typecast::parse::<Vec<Posting>>(&broken).expect("repairable")),
        ];
        println!(
            "| {} KB | {base:.1} µs | {} |",
            bytes / 1000,
            times.map(|time| format!("{:.1}×", time / base)).join(" | ")
        );
    }
    let definitions = Schema::of::<Posting>().expect("a derived schema").to_string();
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&definitions).len();
    println!("\nA posting's schema, with its constraints, takes {tokens} tokens of o200k_base.");
}
