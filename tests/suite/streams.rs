//! Watching a value as it is written.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_executor::block_on;
use futures_util::{StreamExt, stream};
use insta::assert_snapshot;
use proptest::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use typecast::providers::{BoxFuture, BoxStream, Chunk, Reply, Request, Scripted};
use typecast::schema::FieldPath;
use typecast::stream::{ExtractionStream, Item, Partial, Update};
use typecast::{Extractable, Mode, Parser, Transport, TransportError, field};

use crate::fixtures::{RESUME, Resume, TEXT, client, client_named, resume, spoiled};
use crate::generate::{Damage, config, dice, text};
use crate::types::Untagged;

fn bytewise<T: Extractable + Send>(reply: &str) -> ExtractionStream<'_, T> {
    Parser::new().stream(stream::iter(reply.as_bytes().chunks(1)))
}

/// Each different thing that `look` sees, and each revision.
fn watch<T>(
    stream: &mut ExtractionStream<'_, T>,
    look: impl Fn(Partial<'_, T>) -> String,
) -> String {
    let mut seen = vec![look(stream.partial())];
    while let Some(update) = block_on(stream.next()) {
        seen.extend((update == Update::Revised).then(|| "revised".into()));
        seen.push(look(stream.partial()));
    }
    seen.dedup();
    seen.join(" → ")
}

#[test]
fn a_value_shows_only_once_it_is_whole_and_valid() {
    #[derive(Debug, Deserialize, Extractable)]
    #[serde(rename_all = "snake_case")]
    enum Plan {
        Pro,
        ProPlus,
    }
    #[derive(Debug, Deserialize, Extractable)]
    #[serde(rename_all = "camelCase")]
    struct Account {
        seat_count: u8,
        plan: Plan,
        shape: Untagged,
        aligned: u8,
    }
    let reply = "<think>{\"seatCount\": 1}</think>I filled {name}:\n```json\n{\"seatCount\": 125, \"plan\": \"pro_plus\", \"shape\": {\"w\": 1, \"h\": 2}, \"aligned\": \"7\"}\n```";
    let seen = watch(&mut bytewise::<Account>(reply), |account| {
        let (seats, plan) =
            (account.at(field!(Account.seat_count)), account.at(field!(Account.plan)));
        assert_eq!(plan.unfinished_text(), None);
        let (shape, aligned) =
            (account.at(field!(Account.shape)), account.at(field!(Account.aligned)));
        format!(
            "{:?} {:?} {} {:?}",
            seats.value(),
            plan.value(),
            shape.value().is_some(),
            aligned.value()
        )
    });
    assert_snapshot!(seen.replace(" → ", "\n"), @r"
    None None false None
    Some(125) None false None
    Some(125) Some(ProPlus) false None
    Some(125) Some(ProPlus) true None
    Some(125) Some(ProPlus) true Some(7)
    ");
}

#[test]
fn an_open_string_never_shows_half_a_character_or_escape() {
    let seen = watch(&mut bytewise::<Vec<String>>(r#"["é\ud83c\udf32\n", "b"]"#), |list| {
        format!("{:?}", list.item(0).unfinished_text().unwrap_or_default())
    });
    assert_snapshot!(seen, @r#""" → "é" → "é🌲" → "é🌲\n""#);
}

#[test]
fn a_draft_before_a_lone_end_of_reasoning_is_withdrawn() {
    let seen = watch(&mut bytewise::<Vec<u8>>("[1, 2]? No.\n</think>\n[3]"), |list| {
        format!("{:?}", list.item(0).value())
    });
    assert_snapshot!(seen, @"None → Some(1) → revised → None → Some(3)");
}

#[test]
fn a_patch_revises_nothing_that_was_shown() {
    let (tc, _) = client([spoiled(&[(":8", ":80")]).as_str(), r#"{"years":8}"#]);
    let mut stream = tc.stream::<Resume>(TEXT);
    let seen = watch(&mut stream, |resume| {
        format!(
            "{:?} {:?}",
            resume.at(field!(Resume.years)).value(),
            resume.at(field!(Resume.home.city)).value()
        )
    });
    assert_snapshot!(seen, @r#"None None → None Some("Ghent") → Some(8) Some("Ghent")"#);
    let out = block_on(stream.finish()).unwrap();
    assert_eq!((out.value, out.report.attempt_count()), (resume(), 2));
}

#[test]
fn a_fresh_attempt_and_a_failure_each_withdraw_what_was_shown() {
    let (tc, _) = client([r#"{"name":"Sam","years":"#, r#"{"name":"Kim","years":"#]);
    let seen = watch(&mut tc.stream::<Resume>(TEXT), |resume| {
        format!("{:?}", resume.at(field!(Resume.name)).value())
    });
    assert_snapshot!(seen, @r#"None → Some("Sam") → revised → None → Some("Kim") → revised → None"#);
}

#[test]
fn items_come_as_they_close_with_lowering_undone() {
    let reply = r#"{"value":[[{"key":"a","value":1}],[{"key":"b","value":2}]]}"#;
    let tc = client_named(Scripted::new([reply]).with_modes([Mode::Native]), "m");
    let mut stream = tc.stream::<Vec<std::collections::BTreeMap<String, u8>>>(TEXT);
    assert_snapshot!(format!("{:?}", block_on(stream.items(FieldPath::root()).next())), @r#"Some(Next({"a": 1}))"#);
    assert_eq!(stream.partial().item(1).value(), None);
}

#[test]
fn items_start_again_after_a_retry_drops_one() {
    let first = spoiled(&[("\"Go\"", "\"RUST\"")]);
    let (tc, _) = client([first.as_str(), r#"{"skills_to_drop":[1]}"#]);
    let mut stream = tc.stream::<Resume>(TEXT);
    let names = stream.items(field!(Resume.skills)).map(|item| match item {
        Item::Next(skill) => skill.name,
        Item::Restart => "restart".into(),
    });
    assert_eq!(block_on(names.collect::<Vec<_>>()), ["Rust", "RUST", "restart", "RUST"]);
}

#[test]
fn each_field_and_item_is_told_once_as_it_closes() {
    let reply = spoiled(&[(":8", r#":"8""#)]);
    let (mut stream, mut told) = (bytewise::<Resume>(&reply), Vec::new());
    while block_on(stream.next()).is_some() {
        told.extend(stream.newly_closed().into_iter().map(|(path, _)| path));
    }
    assert_eq!(told, ["$.name", "$.email", "$.skills[0]", "$.skills[1]", "$.home", "$.years"]);
}

#[test]
fn dropping_the_stream_drops_the_request() {
    struct Endless(Arc<AtomicBool>);
    impl Transport for Endless {
        fn send<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
            unreachable!()
        }
        fn stream<'a>(&'a self, _: &'a Request) -> BoxStream<'a, Result<Chunk, TransportError>> {
            let request = Arc::clone(&self.0);
            let chunks = stream::iter([Ok(Chunk::Text("[".into()))]).chain(stream::pending());
            chunks.inspect(move |_| request.store(true, Ordering::Relaxed)).boxed()
        }
    }
    let was_sent = Arc::new(AtomicBool::new(false));
    let tc = client_named(Endless(Arc::clone(&was_sent)), "m");
    let mut stream = tc.stream::<Vec<u8>>(TEXT);
    assert_eq!(block_on(stream.next()), Some(Update::Grew));
    assert_eq!((was_sent.load(Ordering::Relaxed), Arc::strong_count(&was_sent)), (true, 3));
    drop(stream);
    assert_eq!(Arc::strong_count(&was_sent), 2);
}

fn view(resume: &Partial<'_, Resume>) -> Vec<Option<Value>> {
    let skills = resume.at(field!(Resume.skills));
    vec![
        resume.at(field!(Resume.name)).value().map(Value::from),
        resume.at(field!(Resume.years)).value().map(Value::from),
        resume.at(field!(Resume.email)).value().map(Value::from),
        resume.at(field!(Resume.home)).value().map(|home| json!(home)),
        skills.item(0).value().map(|skill| json!(skill)),
        skills.item(1).at(field!(<crate::fixtures::Skill>.name)).value().map(Value::from),
        resume.value().map(|resume| json!(resume)),
    ]
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn every_chunking_ends_as_the_whole_reply_does_and_nothing_changes_unannounced(
        name in text(),
        years in prop::sample::select(vec![json!(8), json!(80), json!("8")]),
        dice in dice(),
        (before, after) in (prop::sample::select(vec!["", "{\"name\": \"Draft\"}</think>", "[1] {\"x\": 1} <"]), text()),
        sizes in prop::collection::vec(1..12_usize, 1..5),
    ) {
        let mut value: Value = serde_json::from_str(RESUME).unwrap();
        (value["name"], value["years"]) = (name.into(), years);
        let reply = format!("{before}{}{after}", Damage::write(&value, dice));
        let mut rest = reply.as_bytes();
        let chunks: Vec<_> = sizes.iter().cycle().map_while(|&size| rest.split_off(..size.min(rest.len()).max(1))).collect();

        let mut stream = Parser::new().stream::<Resume>(stream::iter(chunks));
        let (mut shown, mut text) = (view(&stream.partial()), String::new());
        while let Some(update) = block_on(stream.next()) {
            let partial = stream.partial();
            let (now, new_text) = (view(&partial), partial.at(field!(Resume.name)).unfinished_text().unwrap_or_default());
            if update == Update::Grew {
                prop_assert!(shown.iter().zip(&now).all(|(then, now)| then.is_none() || then == now), "{shown:?} {now:?}");
                prop_assert!(new_text.starts_with(&text));
            }
            (shown, text) = (now, new_text.into_owned());
        }
        let outcome = |result: Result<typecast::Extraction<Resume>, typecast::ExtractionError>| {
            result.map(|out| (out.value, out.report)).map_err(|error| Box::new(error.into_report()))
        };
        let whole = outcome(Parser::new().parse_with_report(&reply));
        prop_assert_eq!(shown.pop().unwrap(), whole.as_ref().ok().map(|(value, _)| json!(value)));
        prop_assert_eq!(outcome(block_on(stream.finish())), whole);
    }
}

#[test]
fn an_extraction_is_a_stream_of_updates() {
    let (tc, _) = crate::fixtures::client(["[1, 2, 3]"]);
    let mut stream = tc.stream::<Vec<u8>>("One, two, three.");
    let updates: Vec<_> = futures_executor::block_on_stream(&mut stream).collect();
    assert_eq!(updates, [typecast::stream::Update::Grew; 4]);
    assert_eq!(stream.partial().value(), Some(vec![1, 2, 3]));
}
