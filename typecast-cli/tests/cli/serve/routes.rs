use base64::prelude::{BASE64_STANDARD, Engine};
use insta::assert_snapshot;
use serde_json::{Value, json};
use typecast::{Alignment, Json, Parser, Schema};

use super::harness::{ADA, ManualModel, Served, person, schema, serve};
use crate::fixtures::{Folder, Server};

#[test]
fn a_text_gives_a_value_and_its_report() {
    let model = Server::in_turn(&[r#"{name: 'Zoë', "age": 360}"#, r#"{"age": 36}"#]);
    let out = Served::start(&model.flags).extract(&person("Zoë, 36")).json();
    assert_eq!(out["value"], json!({"name": "Zoë", "age": 36}));
    assert_eq!(out["report"]["attempts"].as_array().unwrap().len(), 2);
    let evidence = out["report"]["evidence"].as_array().unwrap();
    let age = evidence.iter().find(|evidence| evidence["path"] == "$.age").unwrap();
    assert_eq!(age["spans"], json!([{"start": 6, "end": 8}]));
    assert_eq!(out.get("text"), None);
}

#[test]
fn a_file_gives_its_text_back() {
    let model = Server::of_people();
    let served = Served::start(&model.flags);
    let utf16: Vec<_> = "\u{feff}Ada 36".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut wrapped = BASE64_STANDARD.encode(utf16);
    wrapped.insert_str(4, "\r\n");
    for file in [BASE64_STANDARD.encode("Ada 36"), wrapped.replace('=', ""), wrapped] {
        let out = served.extract(&json!({"schema": schema(), "file": file})).json();
        assert_eq!((&out["value"]["age"], &out["text"]), (&json!(36), &json!("Ada 36")));
    }
    // The name is of a file in the server's folder, which must not be read in its place.
    for file in ["", "AAEC/w=="] {
        let body = json!({"schema": schema(), "file": file, "file_name": "person.json"});
        let summary = served.extract(&body).summary();
        assert!(summary.starts_with("400 invalid_request: person.json"), "{summary}");
    }
}

#[test]
fn a_failure_has_a_status_a_code_and_its_report() {
    let model = Server::new(|_, text| if text == "Ada" { Err(401) } else { Ok("{}".into()) });
    let served = Served::start(&format!("{} --max-attempts 1", model.flags));
    for (text, status, code, outcome) in [
        ("Ada", 502, "provider_failed", "transport_failed"),
        ("Bo", 422, "no_valid_value", "validation_failed"),
        (" ", 400, "invalid_request", "invalid_request"),
    ] {
        let response = served.extract(&person(text));
        let out = response.json();
        assert_eq!((response.status, &out["error"]["code"]), (status, &json!(code)));
        assert_eq!((&out["report"]["outcome"], out.get("value")), (&json!(outcome), None));
    }
}

#[test]
fn a_bad_request_is_told_its_fault() {
    let (served, model) = serve("");
    let with_schema = |rest: &str| format!(r#"{{"schema":{{"type":"string"}},{rest}}}"#);
    let bodies = [
        String::new(),
        r#"[{}, "Ada"]"#.into(),
        r#"{"text": "Ada""#.into(),
        r#"{"text": "Ada"}"#.into(),
        r#"{"text": "Ada", "schema": {"type": "text"}}"#.into(),
        with_schema(r#""text":null"#),
        with_schema(r#""text":7"#),
        with_schema(r#""text":"Ada","file":"QWRh""#),
        with_schema(r#""file":"person.json""#),
    ];
    let mut answers: Vec<_> =
        bodies.iter().map(|body| served.send("POST /v1/extract", &[], body)).collect();
    answers.push(served.send("POST /v1/extract", &[("content-type", "text/plain")], "{}"));
    answers.push(served.send("GET /v1/extract", &[], ""));
    answers.push(served.send("GET /", &[], ""));
    let answers: Vec<_> = answers.iter_mut().map(|answer| answer.finish().summary()).collect();
    assert_snapshot!(answers.join("\n"), @r#"
    400 invalid_request: the body must be a JSON object
    400 invalid_request: the body must be a JSON object
    400 invalid_request: the body is invalid: EOF while parsing an object at line 1 column 14
    400 invalid_request: give a JSON Schema in `schema`
    400 invalid_request: the schema is invalid at #: "text" is not a type; use string, number, integer, boolean, object, array or null
    400 invalid_request: give either `text` or `file`
    400 invalid_request: the body is invalid: invalid type: integer `7`, expected a string at line 1 column 36
    400 invalid_request: give either `text` or `file`
    400 invalid_request: `file` must be the file's contents in base64, and not a path or a URL
    415 unsupported_media_type: send JSON, with the header `Content-Type: application/json`
    405 method_not_allowed: the Allow header names this route's methods
    404 not_found: no such route; see GET /openapi.json
    "#);
    assert!(model.was_never_called());
}

#[test]
fn a_body_in_another_encoding_is_told_so() {
    let served = serve("").0;
    let head = "POST /v1/extract HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json";
    let mut exchange = served.connect(&format!("{head}\r\ncontent-length: 14\r\n\r\n"));
    exchange.write(b"{\"text\":\"Zo\xeb\"}");
    assert_snapshot!(exchange.finish().summary(), @"400 invalid_request: the body must be in UTF-8");
}

#[test]
fn fields_arrive_while_the_model_is_still_writing() {
    let (served, model) = serve("");
    let accept = [("accept", "text/event-stream;charset=UTF-8, application/json")];
    let mut events = served.send("POST /v1/extract", &accept, &person("Ada 36").to_string());
    assert!(events.head().contains("content-type: text/event-stream"));
    let mut call = model.accept();
    call.start_streaming(r#"{"name": "Ada", "age": 3"#);
    assert_eq!(events.event(), Some(("field".into(), json!({"path": "$.name", "value": "Ada"}))));
    call.finish_streaming("6}");
    assert_eq!(events.event(), Some(("field".into(), json!({"path": "$.age", "value": 36}))));
    let (name, out) = events.event().unwrap();
    assert_eq!((&*name, &out["value"]["age"]), ("result", &json!(36)));
    assert_eq!((&out["report"]["outcome"], events.event()), (&json!("ok"), None));
}

#[test]
fn a_stream_that_fails_withdraws_its_fields() {
    let model = Server::in_turn(&[r#"{"name":"Ada","age":360}"#]);
    let mut served = Served::start(&format!("{} --max-attempts 1", model.flags));
    let mut events = served.begin(&json!({"schema": schema(), "text": "Ada", "stream": true}));
    events.head();
    let (names, data): (Vec<_>, Vec<_>) = std::iter::from_fn(|| events.event()).unzip();
    assert_eq!(names, ["field", "revised", "error"]);
    assert_eq!(data[2]["error"]["code"], "no_valid_value");
    assert_eq!(served.log_line(), "/v1/extract 422 no_valid_value");
}

#[test]
fn a_reply_is_judged_without_a_model() {
    let (served, model) = serve("");
    let reply = "Sure: {name: 'Ada', age: '36'}";
    let out =
        served.parse(&json!({"schema": schema(), "reply": reply, "source": "Ada, 36"})).json();
    assert_eq!(out["value"], json!({"name": "Ada", "age": 36}));
    assert_eq!(out["report"]["evidence"][0]["support"], "found");
    assert_eq!(
        served.parse(&json!({"schema": schema(), "reply": reply, "strict": true})).status,
        422
    );
    assert!(model.was_never_called());

    let strict = serve("--strict").0;
    assert_eq!(
        strict.parse(&json!({"schema": schema(), "reply": reply, "strict": false})).status,
        422
    );
}

#[test]
fn digits_and_the_order_of_keys_are_kept() {
    let reply = r#"{"z":0.10,"a":12345678901234567890123}"#;
    let body = format!("\u{feff}{}", json!({"schema": {"type": "object"}, "reply": reply}));
    let response = serve("").0.send("POST /v1/parse", &[], &body).finish();
    assert!(response.body.starts_with(&format!(r#"{{"value":{reply},"#)), "{}", response.body);
}

#[test]
fn a_request_chooses_only_among_the_listed_models() {
    let (model, other) = (ManualModel::new(), ManualModel::new());
    let flags = format!("{} --allow-model compatible/big --allow-model vllm/v", model.flags);
    let served = Served::with_env(&flags, &[("VLLM_BASE_URL", &other.url)]);
    let body = |name| json!({"schema": schema(), "text": "Ada 36", "model": name, "instructions": "Be brief."});
    for (name, server, sent) in [
        (None, &model, "m"),
        (Some("compatible/big"), &model, "big"),
        (Some("vllm/v"), &other, "v"),
    ] {
        let mut exchange = served.begin(&body(name));
        let call = server.accept();
        assert_eq!(call.request["model"], sent);
        assert!(call.request["messages"].to_string().contains("Be brief."));
        call.reply(ADA);
        assert_eq!(exchange.finish().status, 200);
    }
    assert_snapshot!(served.extract(&body(Some("compatible/other"))).summary(), @"400 invalid_request: `model` must be one of: compatible/m, compatible/big, vllm/v");
    assert!(model.was_never_called());
}

#[test]
fn only_the_default_model_has_the_fallbacks() {
    let (down, spare) = (Server::new(|_, _| Err(503)), Server::of_people());
    let fallback = format!("--fallback compatible/spare --fallback-base-url {}", spare.url());
    let served = Served::start(&format!("{} {fallback} --allow-model compatible/big", down.flags));
    let chosen = json!({"schema": schema(), "text": "Ada 36", "model": "compatible/big"});
    assert_eq!((served.extract(&chosen).status, spare.requests()), (502, 0));
    assert_eq!((served.extract(&person("Ada 36")).status, spare.requests()), (200, 1));
}

#[test]
fn examples_are_shown_for_the_servers_own_schema() {
    let folder = Folder::new();
    folder.write(
        "examples.jsonl",
        r#"{"text": "Imogen 41", "label": {"name": "Imogen", "age": 41}}"#,
    );
    let examples = format!("--examples {}", folder.path("examples.jsonl").display());
    let (served, model) = serve(&format!("--fields name,age:int {examples}"));
    let _exchange = served.begin(&json!({"text": "Ada 36"}));
    assert!(model.accept().request.to_string().contains("Imogen 41"));

    let (code, _, told) = folder.run(&format!("serve {} {examples}", model.flags), "");
    assert!(code == 2 && told.contains("add --schema or --fields"), "{told}");
}

/// Whether `json` matches the component of this name in an OpenAPI description.
fn matches(description: &Value, name: &str, json: &Value) -> bool {
    let components = description["components"]["schemas"].to_string();
    let definitions = components.replace("#/components/schemas/", "#/$defs/");
    let schema = format!(r##"{{"$ref": "#/$defs/{name}", "$defs": {definitions}}}"##);
    let parser = Parser::new().with_alignment(Alignment::Strict);
    parser.parse_as::<Json>(&Schema::from_json(&schema).unwrap(), &json.to_string()).is_ok()
}

#[test]
fn the_openapi_description_fits_the_server() {
    let model = Server::of_people();
    let served = Served::start(&format!("{} --max-attempts 1", model.flags));
    let description = served.get("/openapi.json");
    for (path, methods) in description["paths"].as_object().unwrap() {
        let method = methods.as_object().unwrap().keys().next().unwrap().to_uppercase();
        let status = served.send(&format!("{method} {path}"), &[], "{}").finish().status;
        assert_eq!(status, if method == "GET" { 200 } else { 400 }, "{path}");
    }
    // The refusal of an unknown key lists the known ones.
    for (route, name) in [("/v1/extract", "ExtractRequest"), ("/v1/parse", "ParseRequest")] {
        let refusal = served.send(&format!("POST {route}"), &[], r#"{"?":1}"#).finish().summary();
        let mut known: Vec<_> = refusal.split('`').skip(3).step_by(2).collect();
        known.sort_unstable();
        let described = description["components"]["schemas"][name]["properties"].as_object();
        let mut described: Vec<_> = described.unwrap().keys().collect();
        described.sort_unstable();
        assert_eq!(known, described);
    }
    assert!(matches(&description, "Success", &served.extract(&person("Ada 36")).json()));
    assert!(matches(&description, "Failure", &served.extract(&person("Ada 360")).json()));
    assert!(matches(&description, "Failure", &served.get("/none")));
    assert!(matches(&description, "Health", &served.get("/health")));
}

#[test]
fn a_server_with_its_own_schema_takes_no_other() {
    let model = Server::of_people();
    let served = Served::start(&format!("{} --schema person.json", model.flags));
    let request = json!({"text": "Ada 36"});
    assert_eq!(served.extract(&request).json()["value"], json!({"name": "Ada", "age": 36}));
    assert_snapshot!(served.extract(&person("Ada 36")).summary(), @"400 invalid_request: this server has its own schema; remove `schema`");

    let description = served.get("/openapi.json");
    assert!(matches(&description, "ExtractRequest", &request));
    assert!(!matches(&description, "ExtractRequest", &person("Ada 36")));
    assert!(matches(&description, "Value", &json!({"name": "Ada", "age": 36})));
    assert!(!matches(&description, "Value", &json!({"name": "Ada", "age": 360})));
}
