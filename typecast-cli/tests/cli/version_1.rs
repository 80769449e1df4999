//! Files of format version 1 still open whole.
//!
//! The first release wrote those in `version_1/`. Never write them again with a later one.

use std::path::Path;

use futures_util::FutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use typecast::eval::Results;
use typecast::providers::{Message, Output, Part, Replay, Request, WireSchema};
use typecast::{ExtractionReport, Transport};

use crate::fixtures::{Folder, Server, person};

/// A copy of the files, since resuming writes to them.
fn folder() -> Folder {
    let folder = Folder::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/version_1");
    for entry in walkdir::WalkDir::new(&stored) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let name = path.strip_prefix(&stored).unwrap().to_str().unwrap();
            folder.write(name, std::fs::read(&path).unwrap());
        }
    }
    folder
}

/// A later release may add keys, but may not drop or change one.
#[track_caller]
fn assert_nothing_lost(stored: &Value, now: &Value, path: &str) {
    match (stored, now) {
        (Value::Object(stored), Value::Object(now)) => {
            for (key, value) in stored {
                let path = format!("{path}.{key}");
                assert!(now.contains_key(key), "{path} is lost");
                assert_nothing_lost(value, &now[key], &path);
            }
        }
        (Value::Array(stored), Value::Array(now)) if stored.len() == now.len() => {
            for (index, (stored, now)) in stored.iter().zip(now).enumerate() {
                assert_nothing_lost(stored, now, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(stored, now, "at {path}"),
    }
}

#[track_caller]
fn assert_opens_whole<T: Serialize + DeserializeOwned>(json: &str) {
    let opened: T = serde_json::from_str(json).unwrap();
    let stored = serde_json::from_str(json).unwrap();
    assert_nothing_lost(&stored, &serde_json::to_value(opened).unwrap(), "$");
}

fn lines(text: &str) -> Value {
    text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

#[test]
fn reports_open_whole() {
    let folder = folder();
    assert_opens_whole::<ExtractionReport>(&folder.read("success.json"));
    assert_opens_whole::<ExtractionReport>(&folder.read("failure.json"));
    let summary = folder.run("report success.json failure.json batch.jsonl", "").1;
    let expected = "5 extractions: 3 ok, 1 validation_failed, 1 transport_failed";
    assert!(summary.starts_with(expected), "{summary}");
}

/// The request is built from the file, so that today's prompt is free to differ from it.
fn request(recorded: &Value) -> Request {
    let text = |lines: &Value| read::<Vec<String>>(lines).join("\n");
    let schema = &recorded["schemas"][0];
    let schema = WireSchema {
        name: read(&schema["name"]),
        description: read(&schema["description"]),
        schema: RawValue::from_string(read(&schema["json"])).unwrap().into(),
    };
    let output = match recorded["mode"].as_str() {
        Some("native") => Output::Native(schema),
        _ => Output::Tool { tools: vec![schema], parallel: false },
    };
    let mut messages = Vec::new();
    for message in recorded["messages"].as_array().unwrap() {
        let parts = message["parts"].as_array().unwrap();
        let parts: Vec<_> = parts.iter().map(|part| Part::Text(text(&part["text"]))).collect();
        messages.push(Message::new(read(&message["role"]), parts));
    }
    Request::new(read::<String>(&recorded["model"]), text(&recorded["system"]), messages, output)
}

fn read<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

#[test]
fn a_recording_answers_each_of_its_requests() {
    let folder = folder();
    let replay = Replay::open(folder.path("recording.json")).unwrap();
    let stored: Value = serde_json::from_str(&folder.read("recording.json")).unwrap();
    let exchanges = stored["exchanges"].as_array().unwrap();
    assert_eq!(exchanges.len(), 3);
    for exchange in exchanges {
        let request = request(&exchange["request"]);
        let outcome = match replay.send(&request).now_or_never().unwrap() {
            Ok(reply) => json!({"reply": reply}),
            Err(error) => json!({"error": error}),
        };
        assert_nothing_lost(&exchange["outcome"], &outcome, "outcome");
    }
    let abilities = &stored["models"]["m"];
    assert_eq!(abilities["modes"], json!(replay.modes("m")));
    for (mode, subset) in abilities["subsets"].as_object().unwrap() {
        assert_nothing_lost(subset, &json!(replay.subset("m", read(&json!(mode)))), mode);
    }
}

#[test]
fn a_batch_resumes_with_no_call_and_knows_what_has_changed() {
    let folder = folder();
    let server = Server::of_people();
    let stored = lines(&folder.read("batch.jsonl"));
    let command =
        format!("batch --schema person.json people.csv --out batch.jsonl {}", server.flags);
    let told = folder.run(&command, "").2;
    assert!(told.starts_with("resumed: 3 kept, of which 1 failed"), "{told}");
    assert_eq!(server.requests(), 0);
    assert_nothing_lost(&stored, &lines(&folder.read("batch.jsonl")), "$");

    folder.write("people.csv", folder.read("people.csv").replace("360", "60"));
    assert_eq!((folder.run(&command, "").0, server.requests()), (0, 1));
}

const EVAL: &str = "eval --schema person.json people.csv --labels labels --setup A,default --yes";

#[test]
fn an_eval_resumes_with_no_call_and_the_same_figures() {
    let folder = folder();
    let server = Server::of_people();
    let stored: Value = serde_json::from_str(&folder.read("eval/results.json")).unwrap();
    assert_opens_whole::<Results>(&stored.to_string());

    let (code, _, told) = folder.run(&format!("{EVAL} {}", server.flags), "");
    assert_eq!((code, server.requests()), (0, 0), "{told}");
    let now: Value = serde_json::from_str(&folder.read("eval/results.json")).unwrap();
    for run in 0..2 {
        assert_nothing_lost(&stored["runs"][run]["scores"], &now["runs"][run]["scores"], "scores");
    }
}

#[test]
fn an_evals_results_serve_as_a_baseline() {
    let folder = folder();
    let run = |out: &str, server: Server| {
        folder.run(&format!("{EVAL} --baseline eval/results.json --out {out} {}", server.flags), "")
    };
    let (code, _, told) = run("same", Server::of_people());
    assert_eq!(code, 0, "{told}");
    let (code, _, told) = run("worse", Server::new(|_, _| Ok(person("Di 1"))));
    assert!(code == 1 && told.matches("below the baseline's").count() == 2, "{told}");
}
