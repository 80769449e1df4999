use std::fs;
use std::path::PathBuf;

use typecast_providers::TransportErrorKind::{NotRecorded, RateLimit, Recording, SchemaRefused};
use typecast_providers::{
    Answer, Message, Mode, Output, Params, Recorder, Replay, Reply, Request, SchemaSubset,
    Scripted, TokenLogprob, Transport, TransportError,
};

use crate::sample::{MODES, request, streamed, with_file};

fn path(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("recordings").join(name)
}

async fn replay_of(name: &str, request: &Request) -> Replay {
    Recorder::new(Scripted::new(["{}"]), path(name)).send(request).await.unwrap();
    Replay::open(path(name)).unwrap()
}

#[tokio::test]
async fn a_replay_is_the_same_transport() {
    let refused = TransportError::new(SchemaRefused, "refused");
    let script = [
        Answer::from(TransportError::new(RateLimit, "wait")),
        refused.clone().with_provider_message("the key is hush").into(),
        "first".into(),
        "second".into(),
    ];
    let live = Scripted::new(script)
        .with_name("groq")
        .with_modes([Mode::Native, Mode::Json])
        .with_subset(SchemaSubset::FULL);
    let recorder = Recorder::new(live.clone(), path("same.json"));
    let (native, json) = (request(Mode::Native), request(Mode::Json));
    recorder.send(&native).await.unwrap_err();
    streamed(&recorder, &native).await.unwrap_err();
    let replies = [recorder.send(&json).await, streamed(&recorder, &json).await];

    let replay = Replay::open(path("same.json")).unwrap();
    assert_eq!([streamed(&replay, &json).await, replay.send(&json).await], replies);
    assert_eq!(replay.send(&json).await, replies[0]);
    assert_eq!(replay.send(&native).await, Err(refused));
    assert_eq!((replay.name(), replay.modes("m")), (live.name(), live.modes("m")));
    assert_eq!(MODES.map(|mode| replay.subset("m", mode)), [SchemaSubset::FULL; 4]);
    assert!(!fs::read_to_string(path("same.json")).unwrap().contains("hush"));
}

#[tokio::test]
async fn logprobs_are_replayed_and_take_one_line() {
    let mut reply = Reply::complete("[]");
    reply.logprobs = vec![TokenLogprob::new(1, -0.1).with_masked(0.0), TokenLogprob::new(2, -7.3)];
    reply.ended_lists = 1;
    let request = request(Mode::Json);
    let recorder = Recorder::new(Scripted::new([reply.clone()]), path("logprobs.json"));
    recorder.send(&request).await.unwrap();
    assert_eq!(Replay::open(path("logprobs.json")).unwrap().send(&request).await, Ok(reply));
    let file = fs::read_to_string(path("logprobs.json")).unwrap();
    assert_eq!(file.lines().filter(|line| line.contains("logprob")).count(), 1);
}

#[tokio::test]
async fn the_file_is_readable() {
    let mut request = with_file(b"%PDF-");
    request.system = "Two\nlines".into();
    replay_of("readable.json", &request).await;
    let file = fs::read_to_string(path("readable.json")).unwrap();
    insta::assert_snapshot!(file.split(r#""subsets""#).next().unwrap());
}

#[tokio::test]
async fn a_changed_request_says_what_changed() {
    let replay = replay_of("changed.json", &request(Mode::Native)).await;
    type Change = fn(&mut Request);
    let changes: [(Change, &str, &str); 6] = [
        (|request| request.model = "other".into(), "model", "other"),
        (|request| request.system += " Briefly.", "system", "Briefly"),
        (|request| request.messages[0] = Message::user("Zoë is 42."), "message 1", "is 42"),
        (|request| request.messages.push(Message::assistant("Hm")), "message 2", "Hm"),
        (|request| request.output = Output::Json, "mode, schema", "json"),
        (|request| request.params = Params::default().with_seed(7), "params", "seed"),
    ];
    for (change, parts, shown) in changes {
        let mut request = request(Mode::Native);
        change(&mut request);
        let error = replay.send(&request).await.unwrap_err();
        assert_eq!(error.kind(), NotRecorded);
        assert!(error.to_string().contains(&format!("(changed: {parts})")), "{error}");
        assert!(error.provider_message().unwrap().contains(shown), "{parts}");
        assert!(!format!("{error:?}").contains("Zoë"));
    }
}

#[tokio::test]
async fn attachments_are_told_apart() {
    let replay = replay_of("attachment.json", &with_file(b"%PDF-1")).await;
    assert!(replay.send(&with_file(b"%PDF-1")).await.is_ok());
    assert_eq!(replay.send(&with_file(b"%PDF-2")).await.unwrap_err().kind(), NotRecorded);
}

#[tokio::test]
async fn file_trouble_is_an_error() {
    fs::create_dir_all(path("")).unwrap();
    for (content, hint) in [(r#"{"version": 2}"#, "version is 2"), ("<<<<<<<", "not a recording")] {
        fs::write(path("bad.json"), content).unwrap();
        assert!(Replay::open(path("bad.json")).unwrap_err().to_string().contains(hint));
    }
    assert_eq!(Replay::open(path("missing.json")).unwrap_err().kind(), Recording);
    let recorder = Recorder::new(Scripted::new(["{}"]), path("bad.json/under-a-file.json"));
    assert_eq!(recorder.send(&request(Mode::Json)).await.unwrap_err().kind(), Recording);
}

#[tokio::test]
async fn a_run_that_gets_no_reply_leaves_the_recording() {
    use typecast_providers::TransportErrorKind::{Credentials, InvalidRequest};

    let request = request(Mode::Json);
    replay_of("kept.json", &request).await;
    for kind in [Credentials, InvalidRequest] {
        let failing = Scripted::new([TransportError::new(kind, "no")]);
        Recorder::new(failing, path("kept.json")).send(&request).await.unwrap_err();
        assert!(Replay::open(path("kept.json")).unwrap().send(&request).await.is_ok());
    }
}

#[tokio::test]
async fn a_first_request_that_is_rejected_is_recorded_once_another_is_answered() {
    use typecast_providers::TransportErrorKind::InvalidRequest;

    let (rejected, answered) = (request(Mode::Json), request(Mode::Prompt));
    let answers: [typecast_providers::Answer; 2] =
        [TransportError::new(InvalidRequest, "no").into(), "{}".into()];
    let recorder = Recorder::new(Scripted::new(answers), path("rejected.json"));
    recorder.send(&rejected).await.unwrap_err();
    recorder.send(&answered).await.unwrap();
    let replay = Replay::open(path("rejected.json")).unwrap();
    assert_eq!(replay.send(&rejected).await.unwrap_err().kind(), InvalidRequest);
    assert!(replay.send(&answered).await.is_ok());
}
