use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::fixtures::{Folder, Server};
use crate::serve::harness::ManualModel;

#[test]
fn an_agent_gets_the_schema_and_checks_its_json() {
    let folder = Folder::new();
    let mut server = folder.start("mcp --schema person.json");
    let (mut input, mut output) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut ask = |method: &str, params: Value| {
        writeln!(
            input,
            "{}",
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        )
        .unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let client = json!({"name": "test", "version": "1"});
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );
    assert_eq!(ask("tools/list", json!({}))["tools"].as_array().unwrap().len(), 2);

    let mut call = |name: &str, json: &str| {
        ask("tools/call", json!({"name": name, "arguments": {"json": json}}))["structuredContent"]
            .take()
    };
    assert_eq!(call("get_schema", "")["schema"]["properties"]["age"]["maximum"], 130);
    let value = json!({"name": "Ada", "age": 36});
    assert_eq!(
        call("validate", &value.to_string()),
        json!({"valid": true, "errors": [], "value": value})
    );
    let huge = call("validate", r#"{"name": "Ada", "age": -123456789012345678901234}"#);
    assert_eq!(huge["value"]["age"], "-123456789012345678901234");
    let wrong =
        [r#"{"name": 1, "age": "36"}"#, r#"{"age": 360}"#, "{name: 'Ada'}", &" ".repeat(2 << 20)];
    let errors = wrong.map(|json| {
        let answer = call("validate", json);
        assert_eq!((&answer["valid"], answer.get("value")), (&json!(false), Some(&Value::Null)));
        answer["errors"].to_string()
    });
    insta::assert_snapshot!(errors.join("\n"), @r#"
    ["$.name: must be a string (got: 1)","$.age: must be an integer (got: \"36\")"]
    ["$.age: must be at most 130 (got: 360)","$.name: is missing"]
    ["$: expected a key in double quotes, at line 1, column 2 (got: {name: 'Ada'})"]
    ["$: the reply is larger than the limit of 1048576 bytes"]
    "#);
    drop(input);
    assert!(server.wait().unwrap().success());
}

#[test]
fn each_request_gets_its_answer() {
    let client = json!({"name": "test", "version": "1"});
    let start = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let requests = [
        ("initialize", start.to_string()),
        ("tools/call", r#"{"name":"get_schema","arguments":null}"#.into()),
        ("tools/call", r#"{"name":"validate","arguments":{"json":"\ud800"}}"#.into()),
        ("tools/call", "[".repeat(200) + &"]".repeat(200)),
    ];
    let mut input = String::new();
    for (id, (method, params)) in requests.iter().enumerate() {
        input += &format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{params},"id":{id}}}"#);
        input.push('\n');
    }
    let out = Folder::new().run("mcp --schema person.json", &input).1;
    let mut answers: Vec<Value> =
        out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    answers.sort_by_key(|answer| answer["id"].as_u64());
    assert_eq!(answers.len(), 4, "{out}");
    assert!(answers[1]["result"]["structuredContent"]["schema"].is_object(), "{out}");
    assert!(answers[2..].iter().all(|answer| answer["error"]["code"] == -32700), "{out}");
}

/// Starts the server, and sends it `initialize` and then these messages, numbered from 1.
fn send(command: &mut Command, messages: &[(&str, Value)]) -> Child {
    let server = command.spawn().unwrap();
    let client = json!({"name": "test", "version": "1"});
    let start = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    for (id, (method, params)) in [("initialize", start)].iter().chain(messages).enumerate() {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        writeln!(server.stdin.as_ref().unwrap(), "{request}").unwrap();
    }
    server
}

fn answers(command: &mut Command, messages: &[(&str, Value)]) -> Vec<Value> {
    let mut server = send(command, messages);
    let lines = BufReader::new(server.stdout.take().unwrap()).lines().skip(1).take(messages.len());
    let mut answers: Vec<Value> =
        lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    answers.sort_by_key(|answer| answer["id"].as_u64());
    assert!(server.wait().unwrap().success());
    answers
}

fn extract(text: impl Into<Value>) -> (&'static str, Value) {
    ("tools/call", json!({"name": "extract", "arguments": {"text": text.into()}}))
}

#[test]
fn a_model_adds_the_extract_tool() {
    let (folder, model) = (Folder::new(), Server::of_people());
    let args = format!("mcp --schema person.json --max-attempts 1 {}", model.flags);
    let messages = [("tools/list", json!({})), extract("Ada 36"), extract("Ada 360"), extract(7)];
    let answers = answers(&mut folder.command(&args), &messages);
    assert_eq!(answers[0]["result"]["tools"][2]["name"], "extract");
    let out = &answers[1]["result"]["structuredContent"];
    assert_eq!(out["value"], json!({"name": "Ada", "age": 36}));
    assert_eq!(out["evidence"][0]["spans"], json!([{"start": 0, "end": 3}]));
    for (answer, cause) in answers[2..].iter().zip(["$.age: must be at most 130", "`text`"]) {
        assert_eq!(answer["result"]["isError"], true);
        assert!(answer["result"]["content"].to_string().contains(cause), "{answer}");
    }
}

#[test]
fn an_agent_is_told_what_is_doubtful_or_unread() {
    let (folder, model) = (Folder::new(), Server::new(|_, _| Ok(r#"["Ada", "Imogen"]"#.into())));
    folder.write("names.json", r#"{"type": "array", "items": {"type": "string"}}"#);
    let flags = "--mode prompt --read skim --part-size 300";
    let args = format!("mcp --schema names.json {flags} {}", model.flags);
    let answers = answers(&mut folder.command(&args), &[extract("Ada was here.\n".repeat(100))]);
    let out = &answers[0]["result"]["structuredContent"];
    assert_eq!(out["review"], json!(["$[1]"]));
    assert!(out["unchecked"].to_string().contains("may be incomplete"), "{out}");
}

#[test]
fn a_model_in_the_environment_adds_no_tool() {
    let folder = Folder::new();
    let mut command = folder.command("mcp --schema person.json");
    command.env("TYPECAST_MODEL", "compatible/m");
    let answers = answers(&mut command, &[("tools/list", json!({})), extract("Ada 36")]);
    assert_eq!(answers[0]["result"]["tools"].as_array().unwrap().len(), 2);
    assert_eq!(answers[1]["error"]["code"], -32602);
}

#[test]
fn a_cancelled_extraction_hangs_up_on_the_model() {
    let (folder, model) = (Folder::new(), ManualModel::new());
    let args = format!("mcp --schema person.json {}", model.flags);
    let mut server = send(&mut folder.command(&args), &[extract("Ada 36")]);
    let mut call = model.accept();
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    writeln!(server.stdin.as_ref().unwrap(), "{cancel}").unwrap();
    call.exchange.await_hang_up();
    assert!(server.wait().unwrap().success());
}
