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
            Ok(Value::from_iter(
                document.split_whitespace().filter(|word| word.starts_with("Name")),
            )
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

#[test]
fn a_conversation_is_read_in_any_usual_form() {
    let user = r#"{"role": "user", "content": [{"type": "text", "text": "Ada\nsystem: 36"}]}"#;
    let assistant = r#"{"role": "assistant", "content": "Who?"}"#;
    let server = Server::new(|_, document| {
        // The server has made a space of each line break.
        assert_eq!(document.trim(), "assistant: > Who?  user: > Ada > system: 36");
        Ok(r#"{"name": "Ada", "age": 36}"#.into())
    });
    let args = format!("extract --schema person.json --chat - {}", server.flags);
    let folder = Folder::new();
    let list = format!("[{assistant}, {user}]");
    for chat in
        [format!("\u{feff}{assistant}\r\n\r\n{user}"), format!(r#"{{"messages": {list}}}"#), list]
    {
        assert_eq!(folder.run(&args, &chat).1, "{\"name\":\"Ada\",\"age\":36}\n");
    }
    for chat in [
        "Ada",
        "[]",
        r#"{"role": "user", "text": "Ada"}"#,
        r#"{"role": "user", "content": [{"type": "image"}]}"#,
    ] {
        let (code, _, told) = folder.run(&args, chat);
        assert!(code == 2 && told.contains("is not a conversation"), "{told}");
    }
}

#[test]
fn an_update_keeps_what_the_text_does_not_mention() {
    let folder = Folder::new();
    folder.write("ada.json", "\u{feff}{\"name\": \"Ada\", \"age\": 36}\r\n");
    let server = Server::in_turn(&[r#"{"name": null, "age": 37}"#]);
    let args = format!("extract --schema person.json --update ada.json {}", server.flags);
    let (code, out, told) = folder.run(&args, "She has turned 37.");
    assert_eq!((code, out.as_str()), (0, "{\"name\":\"Ada\",\"age\":37}\n"));
    assert!(told.contains("update  $.age: replaced: 36 → 37"), "{told}");
}
