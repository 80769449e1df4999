//! From labelled documents to a calibration, and to the values that need review.

use serde_json::{Value, json};

use crate::fixtures::{Folder, Server, person};

const EVAL: &str = "eval --schema person.json people.jsonl --labels people.jsonl --yes";

/// The model gets every name right, and every second age wrong.
fn folder(documents: usize) -> Folder {
    let folder = Folder::new();
    let line = |n: usize| {
        let label = json!({"name": "Ada", "age": n + n % 2});
        format!("{}\n", json!({"id": n, "text": format!("Ada {n}"), "label": label}))
    };
    folder.write("people.jsonl", (0..documents).map(line).collect::<String>());
    folder.write("new.txt", "Ada 7");
    folder
}

#[test]
fn a_calibration_from_an_eval_says_which_fields_need_review() {
    let (folder, server) = (folder(60), Server::of_people());
    let flags = &server.flags;
    let (code, _, told) = folder.run(&format!("{EVAL} --save-calibration c.json {flags}"), "");
    assert_eq!(code, 0, "{told}");
    assert!(
        told.ends_with("with at most 5% wrong, it accepts about 50% of the values\n"),
        "{told}"
    );
    assert!(!folder.read("c.json").contains("Ada"));

    for (max_error, review) in [("5", json!(["$.age"])), ("60", Value::Null)] {
        let extract = "extract --schema person.json new.txt --report r.json --calibration c.json";
        let (code, out, told) =
            folder.run(&format!("{extract} --max-error {max_error} {flags}"), "");
        assert_eq!(code, 0, "{told}");
        assert_eq!(out.parse::<Value>().unwrap(), person("Ada 7").parse::<Value>().unwrap());
        assert_eq!(folder.read("r.json").parse::<Value>().unwrap()["review"], review);
    }

    let (_, out, _) = folder.run(&format!("{EVAL} --calibration c.json --out again {flags}"), "");
    let row = |name| out.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
    assert!(row("Accepted values, %").starts_with("50.0"), "{out}");
    assert!(row("Wrong among accepted, %").starts_with("0.0"), "{out}");
}

#[test]
fn a_promise_that_nothing_keeps_is_an_error() {
    let (folder, server) = (folder(25), Server::of_people());
    for (flags, message) in [
        ("--save-calibration c.json --max-error 1%", "at least 131 labelled documents"),
        ("--save-calibration c.json --limit 5", "at least 20 documents"),
        ("--save-calibration people.jsonl", "is not a calibration"),
        ("--calibration person.json", "is not a calibration"),
        ("--max-error 5", "--calibration"),
        ("--save-calibration c.json --max-error 0.05", "give a percentage"),
    ] {
        let (code, _, told) = folder.run(&format!("{EVAL} {flags} {}", server.flags), "");
        assert!(code == 2 && told.contains(message), "{flags}: {told}");
        assert!(!folder.path("c.json").exists());
    }
    let saved = "eval --schema person.json --predictions people.jsonl --calibration c.json";
    let (code, _, told) = folder.run(saved, "");
    assert!(code == 2 && told.contains("cannot be used with"), "{told}");
}
