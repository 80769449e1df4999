//! Takes any text through the scanner, the repairer, the aligner, a stream and a patch.

#![no_main]

use std::collections::{BTreeMap, BTreeSet};

use futures_executor::block_on;
use serde::Deserialize;
use serde_json::Value;
use typecast::providers::Scripted;
use typecast::{Alignment, Cited, Extractable, Json, Mode, Parser, Schema, TypeCast, field};

#[derive(Deserialize, Extractable)]
#[expect(dead_code, reason = "only the judging matters")]
struct Record {
    #[extract(trim, length(max = 8))]
    name: Option<String>,
    #[extract(verbatim, multiple_of = 0.5)]
    total: Option<f32>,
    #[serde(default)]
    #[extract(length(max = 2))]
    items: Vec<Item>,
    #[serde(default)]
    tags: BTreeSet<String>,
    map: Option<BTreeMap<i8, (bool, Value)>>,
    cited: Option<Cited<u8>>,
}

#[derive(Deserialize, Extractable)]
#[serde(tag = "type")]
#[expect(dead_code, reason = "only the judging matters")]
enum Item {
    Empty,
    Record(Box<Record>),
    Choice { value: Choice },
}

#[derive(Deserialize, Extractable)]
#[serde(untagged)]
#[expect(dead_code, reason = "only the judging matters")]
enum Choice {
    Number(i64),
    List(Vec<Choice>),
    Text(char),
}

/// Whatever is recovered is valid as it stands.
fn recovers_only_valid_values<T: Extractable>(parser: Parser<'_>, reply: &str) {
    let schema = Schema::of::<T>().unwrap();
    if let Ok(out) = parser.parse_as::<Json>(&schema, reply) {
        let strict = parser.with_alignment(Alignment::Strict);
        assert!(
            out.value.as_str().contains("\"span\"")
                || strict.parse_as::<Json>(&schema, out.value.as_str()).is_ok()
        );
    }
}

libfuzzer_sys::fuzz_target!(|reply: &str| {
    let parser = Parser::new().with_source(reply);
    recovers_only_valid_values::<Value>(parser.known_complete(), reply);
    recovers_only_valid_values::<Record>(parser, reply);
    recovers_only_valid_values::<Vec<Choice>>(parser, reply);

    if let Ok(ours) = parser.with_alignment(Alignment::Strict).parse::<Value>(reply) {
        assert!(
            serde_json::from_str::<Value>(reply).map_or(reply.len() > 255, |theirs| theirs == ours)
        );
    }

    let mut stream =
        parser.stream::<Record>(futures_util::stream::iter(reply.as_bytes().chunks(3)));
    while block_on(stream.next()).is_some() {
        stream.partial().at(field!(Record.name)).unfinished_text();
        stream.newly_closed();
    }
    assert_eq!(block_on(stream.finish()).is_ok(), parser.parse::<Record>(reply).is_ok());

    let model = Scripted::new(reply.split('§')).with_modes([Mode::Native]);
    if let Err(error) = block_on(TypeCast::new(model, "m").extract::<Record>("1 a")) {
        error.report().render();
    }
});
