//! What a cache's key covers, and what its files can stand.

use std::collections::HashSet;
use std::fs;

use typecast_providers::{
    Attachment, Cache, Compatible, Mode, Ollama, Part, Recorder, Reply, Request, Scripted,
    Transport,
};

use crate::sample::request;

const URL: &str = "http://127.0.0.1:9/v1";

fn changed(change: impl FnOnce(&mut Request)) -> Request {
    let mut request = request(Mode::Native);
    change(&mut request);
    request
}

fn with_image(bytes: &[u8]) -> Request {
    let image = Part::Attachment(Attachment::new(bytes).unwrap());
    changed(|request| request.messages[0].parts.push(image))
}

#[test]
fn the_key_covers_all_that_shapes_the_reply_and_no_credential() {
    let dir = tempfile::tempdir().unwrap();
    let cache = Cache::open(&dir).unwrap();
    let via = |transport: &dyn Transport| cache.entry(transport, &request(Mode::Native)).unwrap();
    let of = |request: Request| cache.entry(&Compatible::new(URL), &request).unwrap();
    let different = [
        via(&Compatible::new(URL)),
        via(&Compatible::new("http://127.0.0.1:10/v1")),
        via(&Compatible::new("http://127.0.0.1:9/team/v1")),
        via(&Compatible::new(format!("{URL}?api-version=2"))),
        via(&Compatible::new(URL).with_body_field("top_k", 1)),
        via(&Compatible::new(URL).with_body_field("top_k", 2)),
        via(&Compatible::new(URL).with_header("x-portkey-provider", "a")),
        via(&Ollama::new(URL)),
        via(&Ollama::new(URL).with_context_length(9_000)),
        via(&Scripted::new([""])),
        of(request(Mode::Tool)),
        of(changed(|request| request.model += "-2")),
        of(changed(|request| request.system += ".")),
        of(changed(|request| request.params.seed = Some(99))),
        of(changed(|request| request.params.max_output_tokens = Some(99))),
        of(with_image(b"\x89PNG one")),
        of(with_image(b"\x89PNG two")),
    ];
    assert_eq!(HashSet::<_>::from_iter(&different).len(), different.len());

    for same in [
        Compatible::new(URL).with_api_key("another"),
        Compatible::new(URL).with_header("X-Api-Key", "another"),
        Compatible::new(URL).with_header("Authorization", "Bearer another"),
        Compatible::new("http://user:another@127.0.0.1:9/v1?access_token=another"),
    ] {
        assert_eq!(via(&same), different[0]);
    }

    let recorder = Recorder::new(Compatible::new(URL), dir.path().join("recording.json"));
    assert_eq!(cache.entry(&recorder, &request(Mode::Native)), None);
}

#[test]
fn any_damage_is_a_miss_and_the_files_are_private() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path().join("cache");
    let entry = Cache::open(&dir).unwrap().entry(&Scripted::new([""]), &request(Mode::Json));
    let (entry, reply) = (entry.unwrap(), Reply::complete(r#"{"total": 120}"#));
    entry.write(&reply).unwrap();
    assert_eq!(entry.read().as_ref(), Some(&reply));

    let path = fs::read_dir(&dir).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &whole[..at]] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(entry.read(), None);
        }
    }

    fs::remove_dir_all(&dir).unwrap();
    entry.write(&reply).unwrap();
    assert_eq!(entry.read(), Some(reply));
    #[cfg(unix)]
    for (path, mode) in [(dir, 0o700), (path, 0o600)] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, mode);
    }
}
