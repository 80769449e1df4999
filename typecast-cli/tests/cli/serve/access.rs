use serde_json::json;

use super::harness::{ManualModel, Served, person, schema, serve};
use crate::fixtures::{Folder, Server};

fn parse_status(served: &Served, headers: &[(&str, &str)]) -> u16 {
    let body = json!({"schema": {"type": "integer"}, "reply": "7"}).to_string();
    served.send("POST /v1/parse", headers, &body).finish().status
}

#[test]
fn no_other_address_is_bound_without_a_token() {
    // Without a base URL the command would fail next, so it cannot bind if the guard breaks.
    let folder = Folder::new();
    for address in ["0.0.0.0:0", "[::]:0"] {
        let (code, _, told) =
            folder.run(&format!("serve --listen {address} --model compatible/m"), "");
        assert!(code == 2 && told.contains("set TYPECAST_SERVE_TOKEN"), "{told}");
    }
    for token in ["", " ", "two words"] {
        let mut command = folder.command("serve --listen 127.0.0.1:0 --model compatible/m");
        let output = command.env("TYPECAST_SERVE_TOKEN", token).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("TYPECAST_SERVE_TOKEN must be"));
    }
}

#[test]
fn a_web_page_is_refused_by_its_origin_or_its_host_name() {
    let (served, _model) = serve("");
    let own_origin = format!("http://{}", served.address);
    let cases: &[(&[_], _)] = &[
        (&[], 200),
        (&[("host", "LocalHost:8750")], 200),
        (&[("host", "[::1]:8750")], 200),
        (&[("origin", &*own_origin)], 200),
        (&[("origin", "https://shop.example")], 403),
        (&[("origin", "http://127.0.0.1:1")], 403),
        (&[("origin", "null")], 403),
        (&[("host", "shop.example"), ("origin", "http://shop.example")], 403),
        (&[("host", "shop.example")], 403),
        (&[("host", "localhost.shop.example")], 403),
        (&[("host", "127.0.0.1.shop.example")], 403),
        (&[("host", "0.0.0.0:8750")], 403),
        (&[("host", "")], 403),
        // What a form can send without a preflight.
        (&[("content-type", "text/plain; a=application/json")], 415),
        (&[("content-type", "Application/JSON; charset=utf-8")], 200),
    ];
    for (headers, status) in cases {
        assert_eq!(parse_status(&served, headers), *status, "{headers:?}");
    }
    for route in ["GET /health", "GET /openapi.json", "GET /none", "OPTIONS /v1/extract"] {
        for header in [("origin", "https://shop.example"), ("host", "shop.example")] {
            let response = served.send(route, &[header], "").finish();
            assert_eq!(response.status, 403, "{route}");
            assert!(!response.head.contains("access-control"));
        }
    }
}

#[test]
fn a_token_is_needed_for_all_but_health() {
    let model = ManualModel::new();
    let served = Served::with_env(&model.flags, &[("TYPECAST_SERVE_TOKEN", "sesame\n")]);
    let token = ("authorization", "Bearer sesame");
    let cases: &[(&[_], _)] = &[
        (&[token], 200),
        (&[("authorization", "bearer sesame")], 200),
        (&[token, ("host", "typecast.example")], 200),
        (&[token, ("origin", "https://shop.example")], 403),
        (&[], 401),
        (&[("authorization", "Bearer sesam")], 401),
        (&[("authorization", "Bearer sesame2")], 401),
        (&[("authorization", "Bearer ")], 401),
        (&[("authorization", "Basic sesame")], 401),
    ];
    for (headers, status) in cases {
        assert_eq!(parse_status(&served, headers), *status, "{headers:?}");
    }
    assert!(served.extract(&person("Ada 36")).head.contains("www-authenticate: Bearer"));
    assert_eq!(served.get("/openapi.json")["error"]["code"], "unauthorized");
    assert_eq!(served.get("/health")["status"], "ok");
    assert_eq!(served.send("GET /health", &[("host", "shop.example")], "").finish().status, 401);
    assert!(model.was_never_called());
}

#[test]
fn a_caller_cannot_choose_an_address_a_key_or_a_path() {
    let (served, model) = serve("");
    let other = ManualModel::new();
    for (key, value) in [
        ("base_url", &*other.url),
        ("url", &other.url),
        ("file", &other.url),
        ("api_key", "sesame"),
        ("path", "person.json"),
        ("record", "out.json"),
        ("model", "embedded/./person.json"),
    ] {
        let mut body = if key == "file" { json!({"schema": schema()}) } else { person("Ada 36") };
        body[key] = value.into();
        let summary = served.extract(&body).summary();
        assert!(summary.starts_with("400") && summary.contains(&format!("`{key}`")), "{summary}");
    }
    assert!(model.was_never_called() && other.was_never_called());
}

#[test]
fn the_log_holds_nothing_that_was_sent() {
    let model = Server::new(|number, _| match number {
        0 => Ok(r#"{"name":"Secret","age":36}"#.into()),
        _ => Ok(r#"{"secret":"Secret"}"#.into()),
    });
    let mut served = Served::start(&model.flags);
    let mut lines = Vec::new();
    for (route, body) in [
        ("POST /v1/extract?secret", person("Secret 36")),
        ("POST /v1/extract", person("Secret 36")),
        ("POST /v1/extract", json!({"secret": 1})),
        ("POST /v1/parse", json!({"schema": {"type": "secret"}, "reply": "Secret"})),
        ("SECRET /v1/parse", json!({})),
        ("GET /secret", json!({})),
    ] {
        served.send(route, &[("user-agent", "secret")], &body.to_string()).finish();
        lines.push(served.log_line());
    }
    insta::assert_snapshot!(lines.join("\n"), @r"
    /v1/extract 200 ok
    /v1/extract 422 no_valid_value
    /v1/extract 400 invalid_request
    /v1/parse 400 invalid_request
    /v1/parse 405 method_not_allowed
    - 404 not_found
    ");
}
