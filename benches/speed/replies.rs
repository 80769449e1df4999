//! From a whole reply to a validated value. A peer is timed only if it gives the right one.

use garde::Validate;
use serde_json::Value;
use typecast::Schema;

use crate::clock::time;
use crate::python::Python;
use crate::samples::{Article, Event, Payment, Posting, Review, SIZES, Sample, Sensor};
use crate::table;

pub(crate) fn clean() {
    let peers = ["With garde", "`Value` and jsonschema", "pydantic", "BAML"];
    table::head(&[&["Clean reply", "serde_json", "typecast"][..], &peers].concat());
    let python = &mut Python::start();
    clean_rows::<Posting>(python);
    clean_rows::<Payment>(python);
    clean_rows::<Sensor>(python);
    clean_rows::<Event>(python);
    clean_rows::<Article>(python);
    clean_rows::<Review>(python);
}

pub(crate) fn broken() {
    table::head(&["Broken reply", "serde_json, if clean", "typecast", "jsonrepair", "json_repair"]);
    let python = &mut Python::start();
    let fence = |json: &str| format!("Here it is:\n```json\n{json}\n```");
    let commas = |json: &str| json.replace('}', ",}");
    let python_style = |json: &str| {
        let literals = [(":true", ":True"), (":false", ":False"), (":null", ":None"), ("\"", "'")];
        literals.iter().fold(json.to_owned(), |json, (from, to)| json.replace(from, to))
    };
    let bare_keys = |json: &str| json.replace("{\"", "{").replace(",\"", ",").replace("\":", ":");
    broken_rows::<Posting>("a fence", fence, python);
    broken_rows::<Posting>("trailing commas", commas, python);
    broken_rows::<Posting>("a Python dictionary", python_style, python);
    broken_rows::<Payment>("bare keys", bare_keys, python);
    let all_at_once = |json: &str| fence(&commas(&bare_keys(json)).replace('"', "'"));
    broken_rows::<Payment>("four mistakes at once", all_at_once, python);
    broken_rows::<Sensor>("four mistakes at once", all_at_once, python);
    broken_rows::<Event>("trailing commas", commas, python);
    broken_rows::<Article>("raw line breaks", |json| json.replace("\\n", "\n"), python);
    broken_rows::<Review>("single quotes", python_style, python);
}

pub(crate) fn tokens() {
    let definitions = Schema::of::<Posting>().expect("a derived schema").to_string();
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&definitions).len();
    println!("\nA posting's schema, with its constraints, takes {tokens} tokens of o200k_base.");
}

fn clean_rows<T: Sample>(python: &mut Python) {
    let schema = Schema::of::<Vec<T>>().expect("a derived schema").to_json();
    let validator =
        jsonschema::validator_for(&serde_json::from_str(&schema).expect("JSON")).expect("a schema");
    for bytes in SIZES {
        let reply = T::reply(bytes);
        let decode = || serde_json::from_str::<Vec<T>>(&reply).ok();
        let through_value = || {
            let value = serde_json::from_str::<Value>(&reply).ok();
            serde_json::from_value::<Vec<T>>(value.filter(|value| validator.is_valid(value))?).ok()
        };
        let times = [
            time_if_right(&reply, || typecast::parse::<Vec<T>>(&reply).ok()),
            time_if_right(&reply, || decode().filter(|items| items.validate().is_ok())),
            time_if_right(&reply, through_value),
            if_right::<T>(&reply, python.time("pydantic", &schema, &reply)),
            if_right::<T>(&reply, python.time("baml", &schema, &reply)),
        ];
        table::ratios(T::NAME, bytes, time(decode), &times);
    }
}

fn broken_rows<T: Sample>(fault: &str, spoil: impl Fn(&str) -> String, python: &mut Python) {
    for bytes in SIZES {
        let clean = T::reply(bytes);
        let reply = spoil(&clean);
        let jsonrepair = || {
            let json = jsonrepair::repair_to_string(&reply, &Default::default()).ok()?;
            serde_json::from_str::<Vec<T>>(&json).ok()
        };
        let times = [
            time_if_right(&clean, || typecast::parse::<Vec<T>>(&reply).ok()),
            time_if_right(&clean, jsonrepair),
            if_right::<T>(&clean, python.time("json_repair", "{}", &reply)),
        ];
        let base = time(|| serde_json::from_str::<Vec<T>>(&clean).ok());
        table::ratios(&format!("{}: {fault}", T::NAME), bytes, base, &times);
    }
}

fn time_if_right<T: Sample>(clean: &str, read: impl Fn() -> Option<Vec<T>>) -> Option<f64> {
    is_right(clean, &read()?).then(|| time(read))
}

fn if_right<T: Sample>(clean: &str, timed: Option<(f64, String)>) -> Option<f64> {
    let (micros, json) = timed?;
    is_right::<T>(clean, &serde_json::from_str::<Vec<T>>(&json).ok()?).then_some(micros)
}

fn is_right<T: Sample>(clean: &str, items: &[T]) -> bool {
    serde_json::to_string(items).is_ok_and(|json| json == clean)
}
