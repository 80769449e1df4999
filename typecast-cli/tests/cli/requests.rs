//! The flags that shape a request to a provider.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::fixtures::Folder;

const EXTRACT: &str = "extract --schema person.json --no-second-look";

/// A server that hands over each request's head and body. `status` answers by the head.
fn listen(status: fn(&str) -> u16) -> (String, Receiver<(String, Value)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        for socket in listener.incoming() {
            let mut socket = BufReader::new(socket.unwrap());
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") && socket.read_line(&mut head).unwrap() > 0 {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
            let body = socket.by_ref().take(length.unwrap().parse().unwrap());
            let status = status(&head);
            sender.send((head, serde_json::from_reader(body).unwrap())).unwrap();
            // Both Chat Completions and Responses can read this.
            let text = r#"{"name":"Ada","age":36}"#;
            let reply = json!({
                "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
                "output": [{"type": "message", "content": [{"text": text}]}],
                "status": "completed",
                "service_tier": "flex",
                "usage": {
                    "input_tokens": 100_000,
                    "output_tokens": 0,
                    "input_tokens_details": {"cached_tokens": 50_000},
                },
            });
            write!(socket.get_mut(), "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{reply}")
                .unwrap();
        }
    });
    (url, requests)
}

#[test]
fn headers_and_body_fields_go_to_the_first_server_only() {
    let (first, at_first) = listen(|_| 402);
    let (second, at_second) = listen(|_| 200);
    for fallback in ["vllm/m", "compatible/n"] {
        let args = format!(
            "{EXTRACT} --model compatible/m --base-url {first} --header X-Key:hush --reasoning low \
             --body-field top_k=20 --body-field user=me --body-field a={{\"b\":true}} \
             --fallback {fallback} --fallback-base-url {second}"
        );
        let (code, _, err) = Folder::new().run(&args, "Ada 36");
        assert_eq!(code, 0, "{err}");
        let (head, body) = at_first.try_recv().unwrap();
        assert!(head.contains("x-key: hush\r\n"));
        assert_eq!(json!([body["top_k"], body["user"], body["a"]]), json!([20, "me", {"b": true}]));
        let (head, body) = at_second.try_recv().unwrap();
        assert!(!head.contains("hush") && body.get("top_k").is_none());
        assert_eq!(body["reasoning_effort"], "low");
    }
}

#[test]
fn a_fallback_that_is_given_the_first_servers_address_keeps_its_headers() {
    let (url, requests) = listen(|_| 402);
    let args = format!(
        "{EXTRACT} --model compatible/m --base-url {url} --header X-Key:hush \
         --fallback compatible/n --fallback-base-url {url}"
    );
    Folder::new().run(&args, "Ada 36");
    assert_eq!(requests.try_iter().filter(|(head, _)| head.contains("x-key: hush")).count(), 2);
}

#[test]
fn a_malformed_flag_is_named_and_a_header_is_not_shown() {
    let (url, requests) = listen(|_| 200);
    for (flag, hint) in [
        ("--header hush", "NAME: VALUE"),
        ("--header a(b:hush", "--header"),
        ("--body-field top_k", "top_k=20"),
        ("--body-field a={b}", "not valid JSON"),
        ("--temperature nan", "from 0 up"),
        ("--total-timeout 0", "above 0"),
        ("--connect-timeout NaN", "above 0"),
    ] {
        let args = format!("{EXTRACT} --model compatible/m --base-url {url} {flag}");
        let (code, _, err) = Folder::new().run(&args, "Ada 36");
        assert!(code != 0 && err.contains(hint) && !err.contains("hush"), "{flag}: {err}");
    }
    assert!(requests.try_recv().is_err());
}

#[test]
fn a_silent_server_is_left_at_the_total_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, _requests) = listen(|_| 200);
    let args = format!(
        "{EXTRACT} --model compatible/m --base-url http://{} --total-timeout 2 \
         --fallback vllm/m --fallback-base-url {url} --report report.json",
        silent.local_addr().unwrap()
    );
    let folder = Folder::new();
    assert_eq!(folder.run(&args, "Ada 36").0, 0);
    assert!(folder.read("report.json").contains("did not finish within 2s"));
}

#[cfg(unix)]
#[test]
fn the_token_command_is_run_again_when_its_token_expires() {
    let (url, requests) = listen(|head| if head.contains("Bearer fresh") { 200 } else { 401 });
    let folder = Folder::new();
    folder.write("login", "if [ -e used ]; then echo fresh; else echo stale; : > used; fi");
    // The arguments are split at spaces, and the shell splits at a tab too.
    let args =
        format!("{EXTRACT} --model compatible/m --base-url {url} --token-command .\t./login");
    let (code, _, err) = folder.run(&args, "Ada 36");
    assert_eq!((code, requests.try_iter().count()), (0, 2), "{err}");

    folder.write("login", "exit 3");
    let (code, _, err) = folder.run(&args, "Ada 36");
    assert!(code != 0 && err.contains("token source"), "{err}");
}

#[test]
fn the_report_shows_what_became_of_the_settings() {
    let (url, requests) = listen(|_| 200);
    let folder = Folder::new();
    let args = format!(
        "{EXTRACT} --model openai/gpt-6.2-sol --base-url {url} --header Authorization:k --flex \
         --reasoning none --temperature 0 --no-prompt-cache --report report.json"
    );
    let (code, _, err) = folder.run(&args, "Ada 36");
    assert_eq!(code, 0, "{err}");
    let (_, body) = requests.try_recv().unwrap();
    assert_eq!(
        json!([body["reasoning"], body["service_tier"]]),
        json!([{"effort": "low"}, "flex"])
    );
    assert!(
        body.get("temperature").is_none() && !body["input"].to_string().contains("prompt_cache")
    );
    assert_eq!(body["prompt_cache_options"]["mode"], "explicit");

    let report: typecast::ExtractionReport =
        serde_json::from_str(&folder.read("report.json")).unwrap();
    let transcript = report.render();
    let lines: Vec<_> = transcript.lines().skip(1).map(str::trim).collect();
    insta::assert_snapshot!(lines.join("\n"), @r"
    asked     reasoning none
    adjusted  reasoning changed to low: the model lacks the effort none
    adjusted  temperature left out: the model takes none while it reasons
    served    in the flex tier
    cached    prompt tokens: 50,000 read, 0 written
    ok
    100,000 tokens, $0.0525, 0 retries
    ");
}

#[test]
fn check_asks_for_probabilities_at_the_users_effort() {
    let (url, requests) = listen(|_| 200);
    let model = format!("--model openai/gpt-6-luna --base-url {url} --header Authorization:k");
    Folder::new().run(&format!("check {model} --reasoning none"), "");
    let (_, last) = requests.try_iter().last().unwrap();
    assert!(last["input"].to_string().contains("colour"));
    assert_eq!(last["include"], json!(["message.output_text.logprobs"]));
}
