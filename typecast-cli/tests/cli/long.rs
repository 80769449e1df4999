//! Long documents.

use serde_json::{Value, json};

use crate::fixtures::{Folder, Server};

#[test]
fn a_long_document_is_read_in_parts_unless_a_flag_says_otherwise() {
    let folder = Folder::new();
    folder.write("names.json", r#"{"type": "array", "items": {"type": "string"}}"#);
    let names: Vec<_> = (0..900).map(|n| format!("Name{n}")).collect();
    let run = |flags: &str| {
        let server = Server::new(|_, document| {
            Ok(Value::from_iter(document.lines().filter(|line| line.starts_with("Name")))
                .to_string())
        });
        let args = format!("extract --schema names.json --mode prompt {}{flags}", server.flags);
        let (code, out, told) = folder.run(&args, &names.join("\n"));
        (code, serde_json::from_str::<Value>(&out).ok(), server.requests(), told)
    };

    let (code, value, requests, _) = run("");
    assert_eq!((code, value, requests), (0, Some(json!(names)), 7));
    let (code, value, requests, _) = run(" --read whole");
    assert_eq!((code, value, requests), (0, Some(json!(names)), 1));
    let (code, _, requests, told) = run(" --read skim");
    assert_eq!((code, requests), (0, 1));
    assert!(told.contains("unchecked  $: may be incomplete"), "{told}");
    let (code, value, requests, told) = run(" --part-size 300 --max-requests 9");
    assert_eq!((code, value, requests), (1, None, 0));
    assert!(told.contains("requests, which is over the budget of requests"), "{told}");
}
