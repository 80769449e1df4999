//! What holds for any input.

use proptest::prelude::*;
use serde_json::{Value, json};
use typecast::providers::{Reply, Scripted, Usage};
use typecast::{Alignment, Budget, Extractable, ExtractionError, Parser, RetryPolicy, Schema};

use crate::fixtures::{RESUME, Resume, client_named, extract};
use crate::generate::{any_json, config, schema_and_value};
use crate::types::{Adjacent, Drawing, External, Folder, Point, Tally, Untagged};

fn strict() -> Parser<'static> {
    Parser::new().with_alignment(Alignment::Strict)
}

/// Replaces or removes one value somewhere inside `value`.
fn mutate(value: &mut Value, way: &[u8], new: Option<Value>) {
    let Some((&step, rest)) = way.split_first() else { return *value = new.unwrap_or_default() };
    match value {
        Value::Array(items) if !items.is_empty() => {
            let index = usize::from(step) % items.len();
            if rest.is_empty() && new.is_none() {
                drop(items.remove(index))
            } else {
                mutate(&mut items[index], rest, new)
            }
        }
        Value::Object(members) if !members.is_empty() => {
            let key = members.keys().nth(usize::from(step) % members.len()).unwrap().clone();
            if rest.is_empty() && new.is_none() {
                drop(members.remove(&key))
            } else {
                mutate(&mut members[&key], rest, new)
            }
        }
        _ => *value = new.unwrap_or_default(),
    }
}

fn mutation() -> impl Strategy<Value = (Vec<u8>, Option<Value>)> {
    (prop::collection::vec(any::<u8>(), 1..4), prop::option::of(any_json()))
}

/// Validation is all that stands between a reply and serde, and another validator agrees with it.
fn agrees_with_serde_and_jsonschema<T: Extractable>(
    valid: &str,
    (way, new): (Vec<u8>, Option<Value>),
) {
    let mut value: Value = serde_json::from_str(valid).unwrap();
    mutate(&mut value, &way, new);
    let schema = Schema::of::<T>().unwrap();
    let ours = strict().parse_as::<Value>(&schema, &value.to_string());
    assert!(ours.is_err() || serde_json::from_str::<T>(&value.to_string()).is_ok(), "{value}");

    let exported = serde_json::from_str(&schema.to_json()).unwrap();
    let theirs = jsonschema::options()
        .should_validate_formats(true)
        .build(&exported)
        .unwrap()
        .is_valid(&value);
    // Rules and keyed uniqueness have no keyword, and serde reads no `0.0` as an integer.
    let is_beyond_export = |error: &ExtractionError| {
        use typecast::report::IssueKind::{Rule, Type, Unique};
        let mut errors = error.report().attempts[0].errors.iter();
        errors.all(|e| {
            matches!(e.kind, Rule | Unique)
                || e.kind == Type && e.got.as_ref().is_some_and(|got| got.ends_with(".0"))
        })
    };
    assert!(
        ours.is_ok() == theirs || ours.as_ref().is_err_and(is_beyond_export),
        "{value}: {ours:?}"
    );
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn valid_json_reads_as_serde_json_reads_it(value in any_json(), is_pretty: bool) {
        let reply = if is_pretty { format!("{value:#}") } else { value.to_string() };
        let out = Parser::new().parse_with_report::<Value>(&reply).unwrap();
        prop_assert_eq!(out.value, serde_json::from_str::<Value>(&reply).unwrap());
        prop_assert_eq!(out.report.repair_count() + out.report.alignment_count(), 0);
    }

    #[test]
    fn the_scanner_takes_what_serde_json_takes(reply in r#"([\[\]{}",: 01.e+-]|\\u|\\|d83c|df32|true|"a":){0,12}"#) {
        let is_json = serde_json::from_str::<Value>(&reply).is_ok();
        prop_assert!(strict().parse::<Value>(&reply).is_ok() == is_json || reply.matches("\"a\":").count() > 1);
    }

    #[test]
    fn no_proper_prefix_of_a_list_or_object_is_accepted(value in any_json(), is_list: bool, is_pretty: bool) {
        let value = if is_list { json!([value]) } else { json!({"a": value}) };
        let reply = if is_pretty { format!("{value:#}") } else { value.to_string() };
        for (end, _) in reply.char_indices() {
            prop_assert!(typecast::parse::<Value>(&reply[..end]).is_err(), "{}", &reply[..end]);
        }
    }

    #[test]
    fn a_runtime_schema_judges_as_jsonschema_does((schema, mut value) in schema_and_value(), (way, new) in mutation()) {
        let ours = Schema::from_json(&schema.to_string()).unwrap();
        prop_assert!(strict().parse_as::<Value>(&ours, &value.to_string()).is_ok());
        mutate(&mut value, &way, new);
        let verdict = strict().parse_as::<Value>(&ours, &value.to_string()).is_ok();
        for schema in [schema, serde_json::from_str(&ours.to_json()).unwrap()] {
            let theirs = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
            prop_assert_eq!(verdict, theirs.is_valid(&value), "{} under {}", value, schema);
        }
    }

    #[test]
    fn what_a_derived_schema_accepts_decodes(mutation in mutation()) {
        agrees_with_serde_and_jsonschema::<Resume>(RESUME, mutation.clone());
        agrees_with_serde_and_jsonschema::<Drawing>(r#"{"id":1,"kind":"sized","w":1,"h":2,"x":3,"y":4}"#, mutation.clone());
        agrees_with_serde_and_jsonschema::<Folder>(r#"{"name":"a","entries":[{"type":"File","bytes":1},{"type":"Folder","name":"b","entries":[]}]}"#, mutation.clone());
        agrees_with_serde_and_jsonschema::<(External, Adjacent, Untagged, Point, Tally)>(
            r#"[{"circle":{"outerRadius":3}},{"kind":"sized","data":{"w":1,"h":2}},{"w":1,"h":2},[1,2],{"name":"a","b":1}]"#,
            mutation,
        );
    }

    #[test]
    fn no_answer_to_a_patch_changes_a_pin_or_passes_a_limit(
        answers in prop::collection::vec((patch_answer(), 0..400_u64), 6),
        attempts in 1..6_usize,
        tokens in 500..4000_u64,
    ) {
        let first = RESUME.replace(":8", ":80").replace("\"Go\"", "\"The Go language\"");
        let mut answers = [(first, 50)].into_iter().chain(answers);
        let model = Scripted::from_fn(move |request| {
            let (text, output) = answers.next().unwrap();
            let input = request.system.len() + request.messages.iter().map(|m| m.text().len()).sum::<usize>();
            Reply::complete(text).with_usage(Usage::new(input as u64 / 4, output.min(request.params.max_output_tokens.unwrap())))
        });
        let tc = client_named(model, "m").with_retry(RetryPolicy::targeted(attempts)).with_budget(Budget::tokens(tokens));
        let result = extract::<Resume>(&tc);
        let report = result.as_ref().map_or_else(ExtractionError::report, |out| &out.report);
        prop_assert!(report.attempt_count() <= attempts && report.totals.usage.unwrap().total() <= tokens);
        if let Ok(out) = &result {
            prop_assert!(strict().parse::<Resume>(&serde_json::to_string(&out.value).unwrap()).is_ok());
            let mut expected = crate::fixtures::resume();
            expected.years = out.value.years;
            expected.skills.splice(1.., out.value.skills.get(1).cloned());
            prop_assert_eq!(&out.value, &expected);
        }
    }
}

/// Right answers, wrong ones, whole ones that drift, and noise.
fn patch_answer() -> impl Strategy<Value = String> {
    let values = [
        json!(8),
        json!("9"),
        json!({"name": "Go", "required": true}),
        json!({"name": "RUST", "required": true}),
        json!([1]),
    ];
    let value = prop_oneof![4 => prop::sample::select(values.to_vec()), 1 => any_json()];
    let members = prop::collection::btree_map(
        "years|skills_1|skills_0|skills_to_drop|name|home_city",
        value,
        0..4,
    );
    let drifted = mutation().prop_map(|(way, new)| {
        let mut whole = serde_json::from_str(RESUME).unwrap();
        mutate(&mut whole, &way, new);
        whole.to_string()
    });
    prop_oneof![
        2 => Just(r#"{"years":8,"skills_1":{"name":"Go","required":true},"name":"Else"}"#.to_owned()),
        4 => members.prop_map(|members| Value::from_iter(members).to_string()),
        1 => drifted,
        1 => crate::generate::text(),
    ]
}
