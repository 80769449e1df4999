//! From a whole reply to a validated value.

use serde_json::Value;
use typecast::Schema;

use crate::clock::time;
use crate::postings::{Posting, reply};

const SIZES: [usize; 3] = [1_000, 20_000, 500_000];

type Postings = Vec<Posting>;

pub(crate) fn run() {
    clean();
    broken();
    let definitions = Schema::of::<Posting>().expect("a derived schema").to_string();
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&definitions).len();
    println!("\nA posting's schema, with its constraints, takes {tokens} tokens of o200k_base.");
}

fn clean() {
    let schema = Schema::of::<Postings>().expect("a derived schema").to_json();
    let validator =
        jsonschema::validator_for(&serde_json::from_str(&schema).expect("JSON")).expect("a schema");
    println!("| Clean reply | serde_json | typecast | `Value` and jsonschema |\n|---|---|---|---|");
    for bytes in SIZES {
        let reply = reply(bytes);
        let base = time(|| serde_json::from_str::<Postings>(&reply).expect("valid"));
        let ours = time(|| typecast::parse::<Postings>(&reply).expect("valid"));
        let theirs = time(|| {
            let value: Value = serde_json::from_str(&reply).expect("valid");
            assert!(validator.is_valid(&value));
            serde_json::from_value::<Postings>(value)
        });
        println!(
            "| {} KB | {base:.1} µs | {:.1}× | {:.1}× |",
            bytes / 1000,
            ours / base,
            theirs / base
        );
    }
}

fn broken() {
    type Spoil = fn(String) -> String;
    let faults: [(_, Spoil); 3] = [
        ("A fence", |json| format!("```json\n{json}\n```")),
        ("Trailing commas", |json| json.replace("false}", "false,}")),
        ("Single quotes", |json| json.replace('"', "'")),
    ];
    println!("\n| Broken reply | jsonrepair and serde_json | typecast |\n|---|---|---|");
    for ((fault, spoil), bytes) in faults.iter().flat_map(|fault| SIZES.map(|bytes| (fault, bytes)))
    {
        // jsonrepair garbles a string that holds a comma.
        let reply = spoil(reply(bytes).replace(", team", " of team"));
        let peer = || {
            serde_json::from_str::<Postings>(
                &jsonrepair::repair_to_string(&reply, &Default::default()).ok()?,
            )
            .ok()
        };
        let theirs = peer().map_or("fails".into(), |_| format!("{:.0} µs", time(peer)));
        let ours = time(|| typecast::parse::<Postings>(&reply).expect("repairable"));
        println!("| {fault}, {} KB | {theirs} | {ours:.0} µs |", bytes / 1000);
    }
}
