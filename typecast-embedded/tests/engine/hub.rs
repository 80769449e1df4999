//! Downloads, from a hub on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::{env, fs};

use typecast_providers::TransportErrorKind as Kind;

use super::*;
use crate::tiny::SHARDS;

/// Runs `client` against a hub that gives what `respond` makes of each request's head.
///
/// The hub's address is read from the environment, so the calling test is run again in a child.
/// Returns the heads of the requests in the parent, and `None` in the child.
fn with_hub(
    variables: &[(&str, &str)],
    mut respond: impl FnMut(&str) -> Vec<u8> + Send + 'static,
    client: impl FnOnce(),
) -> Option<Vec<String>> {
    if env::var_os("TYPECAST_TEST_CHILD").is_some() {
        client();
        return None;
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let server = thread::spawn(move || {
        let mut heads = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
            if head.is_empty() {
                break;
            }
            let _ = stream.write_all(&respond(&head));
            heads.push(head);
        }
        heads
    });
    let child = Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact"])
        .env_clear()
        .env("TYPECAST_TEST_CHILD", "1")
        .env("HF_ENDPOINT", format!("http://{address}"))
        .env("HF_TOKEN_PATH", "no-such-file")
        .env("NO_PROXY", "127.0.0.1")
        .envs(variables.iter().copied())
        .output();
    assert_says(String::from_utf8_lossy(&child.unwrap().stdout), "ok. 1 passed");
    // A connection with no request stops the server.
    drop(TcpStream::connect(address));
    server.join().ok()
}

fn response(status: &str, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\n{headers}");
    [head.as_bytes(), format!("content-length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// Answers as the hub does for a repository that holds `tiny` at `commit`.
fn serve(tiny: &Tiny, commit: &str, head: &str) -> Vec<u8> {
    let file = head.split(' ').nth(1).unwrap().rsplit('/').next().unwrap();
    let Ok(bytes) = fs::read(tiny.folder.path().join(file)) else {
        return response("404 Not Found", "", b"");
    };
    if head.starts_with("HEAD") {
        return response("200 OK", &format!("x-repo-commit: {commit}\r\n"), b"");
    }
    let Some(range) = head.lines().find_map(|line| line.strip_prefix("range: bytes=")) else {
        return response("200 OK", "", &bytes);
    };
    let start: usize = range.trim_end_matches('-').parse().unwrap();
    let range = format!("content-range: bytes {start}-{}/{}\r\n", bytes.len() - 1, bytes.len());
    response("206 Partial Content", &range, &bytes[start..])
}

fn names_in(dir: &Path) -> Vec<String> {
    let names = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_answers_as_the_folder_does(model: &str, cache: &Path) {
    let tiny = Tiny::new("qwen2");
    let expected = reply(&tiny.transport(), &tiny.request("x", constant("same")));
    let transport = Embedded::new().with_cache_dir(cache);
    assert_eq!(reply(&transport, &tiny::request(model, "x", constant("same"))), expected);
}

#[test]
fn an_interrupted_download_goes_on_where_it_stopped_at_the_same_commit() {
    let tiny = Tiny::new("qwen2");
    let mut tries = 0;
    let respond = move |head: &str| {
        // The repository gets a new commit meanwhile.
        let mut response = serve(&tiny, if tries == 0 { "first" } else { "second" }, head);
        if head.contains(SHARDS[1]) {
            tries += 1;
            match tries {
                1 => response.truncate(response.len() / 2),
                2..=4 => response.clear(),
                _ => {}
            }
        }
        response
    };
    let heads = with_hub(&[], respond, || {
        let cache = tempdir().unwrap();
        let transport = Embedded::new().with_cache_dir(cache.path());
        assert_says(failure(&transport, &chat("some/model", "x")), "check the network");
        let left = names_in(&cache.path().join("some--model.partial"));
        let of_weights: Vec<_> =
            left.iter().filter(|name| name[1..].starts_with(".safe")).collect();
        assert_eq!(of_weights, ["a.safetensors.gguf", "b.safetensors.part"]);

        // Two runs at once convert once, and a later one asks the hub for nothing.
        thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| assert_answers_as_the_folder_does("some/model", cache.path()));
            }
        });
        assert_answers_as_the_folder_does("some/model", cache.path());
        assert_eq!(names_in(cache.path()), ["lock", "some--model.gguf"]);
    });
    let Some(heads) = heads else { return };
    assert_says(&heads[0], "HEAD /some/model/resolve/main/config.json");
    assert!(heads[1..].iter().all(|head| head.starts_with("GET /some/model/resolve/first/")));
    assert_eq!(heads.iter().filter(|head| head.contains(SHARDS[0])).count(), 1);
    assert_eq!(heads.iter().filter(|head| head.contains(SHARDS[1])).count(), 5);
    assert_says(heads.last().unwrap(), "range: bytes=");
}

#[test]
fn a_server_that_ignores_ranges_and_a_named_revision() {
    let tiny = Tiny::new("qwen2");
    let respond = move |head: &str| {
        let mut response = serve(&tiny, "abc", head.lines().next().unwrap());
        if head.contains(SHARDS[0]) && !head.contains("range:") {
            response.truncate(response.len() / 2);
        }
        response
    };
    let heads = with_hub(&[("HF_TOKEN", "hf_good")], respond, || {
        assert_answers_as_the_folder_does("some/model@v2", tempdir().unwrap().path());
    });
    let Some(heads) = heads else { return };
    assert_says(&heads[0], "/resolve/v2/");
    assert!(heads.iter().all(|head| head.contains("authorization: Bearer hf_good")));
}

#[test]
fn another_architecture_is_refused_before_its_weights_are_fetched() {
    let tiny = Tiny::new("qwen2");
    tiny.configure("model_type", json!("gemma"));
    let respond = move |head: &str| serve(&tiny, "abc", head);
    let heads = with_hub(&[], respond, || assert_refused("some/model", Kind::Model, "\"gemma\""));
    assert!(heads.iter().flatten().all(|head| head.contains("config.json")));
}

#[test]
fn passing_refusals_lose_nothing() {
    let tiny = Tiny::new("qwen2");
    let (mut is_busy, mut is_blocked) = (true, true);
    let respond = move |head: &str| {
        if std::mem::take(&mut is_busy) {
            response("503 Busy", "", b"")
        } else if head.contains(SHARDS[1]) && std::mem::take(&mut is_blocked) {
            response("403 No", "", b"")
        } else {
            serve(&tiny, "abc", head)
        }
    };
    with_hub(&[], respond, || {
        assert_answers_as_the_folder_does("some/model", tempdir().unwrap().path());
    });
}

#[test]
fn weights_that_cannot_be_converted_are_fetched_once() {
    let tiny = Tiny::new("qwen2");
    fs::write(tiny.folder.path().join(SHARDS[0]), "not weights").unwrap();
    let respond = move |head: &str| serve(&tiny, "abc", head);
    let heads = with_hub(&[], respond, || {
        let cache = tempdir().unwrap();
        let transport = Embedded::new().with_cache_dir(cache.path());
        for _ in 0..3 {
            assert_says(failure(&transport, &chat("some/model", "x")), "damaged");
        }
    });
    let Some(heads) = heads else { return };
    assert_eq!(heads.iter().filter(|head| head.contains(SHARDS[0])).count(), 1);
}

#[test]
fn offline_means_no_request() {
    let heads = with_hub(
        &[("HF_HUB_OFFLINE", "1")],
        |_| Vec::new(),
        || {
            assert_refused("some/model", Kind::Model, "HF_HUB_OFFLINE is set");
        },
    );
    assert!(heads.is_none_or(|heads| heads.is_empty()));
}

#[test]
fn an_unknown_model() {
    let respond = |_: &str| response("401 No", "x-error-code: RepoNotFound\r\n", b"");
    with_hub(&[], respond, || assert_refused("no/model", Kind::UnknownModel, "check the name"));
}

#[test]
fn a_gated_model() {
    let respond = |_: &str| response("401 No", "x-error-code: GatedRepo\r\n", b"");
    with_hub(&[], respond, || assert_refused("some/model", Kind::Credentials, "accept its terms"));
}

#[test]
fn a_stale_token() {
    with_hub(
        &[("HF_TOKEN", "hf_stale")],
        |_| response("401 No", "", b""),
        || {
            assert_refused("some/model", Kind::Credentials, "refused the access token");
        },
    );
}
