use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::fixtures::Folder;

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
