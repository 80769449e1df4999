//! Real exchanges with the providers, from public projects' test data. They are not part of this
//! repository: `TYPECAST_OUTSIDE` names the folder whose `recorded` folder holds them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use serde::Deserialize;
use serde_json::value::RawValue;
use typecast_providers::TransportErrorKind::{self, *};
use typecast_providers::{Finish, Provider, Reply, TransportError};

use crate::server::Response;

#[derive(Deserialize)]
struct Exchange {
    provider: String,
    api: String,
    response: Recorded,
}

#[derive(Deserialize)]
struct Recorded {
    status: u16,
    headers: BTreeMap<String, String>,
    body: Box<RawValue>,
}

#[derive(Debug, PartialEq)]
enum Outcome {
    Json,
    Prose,
    Call,
    Cut,
    Refusal,
    BadOutput,
    Error(TransportErrorKind),
}

/// A file's name says what happened in it.
fn expected(name: &str) -> Outcome {
    let outcomes = [
        ("context", Outcome::Error(InputTooLong)),
        ("401", Outcome::Error(Credentials)),
        ("400-key", Outcome::Error(Credentials)),
        ("404-model", Outcome::Error(UnknownModel)),
        ("429", Outcome::Error(RateLimit)),
        ("quota", Outcome::Error(Quota)),
        ("schema-complex", Outcome::Error(SchemaRefused)),
        ("openrouter-stream-error", Outcome::Error(InvalidRequest)),
        ("error", Outcome::BadOutput),
        ("length", Outcome::Cut),
        ("refusal", Outcome::Refusal),
        ("safety", Outcome::Refusal),
        ("tool", Outcome::Call),
        ("reasoning", Outcome::Prose),
    ];
    outcomes
        .into_iter()
        .find(|(word, _)| name.contains(word))
        .map_or(Outcome::Json, |(_, outcome)| outcome)
}

fn outcome(result: &Result<Reply, TransportError>) -> Outcome {
    let reply = match result {
        Ok(reply) => reply,
        Err(error) => return Outcome::Error(error.kind()),
    };
    let is_object = |text: &str| serde_json::from_str::<serde_json::Map<_, _>>(text).is_ok();
    assert!(reply.usage.is_some() || reply.finish == Finish::Unknown);
    match (reply.finish, &reply.tool_calls[..]) {
        _ if reply.refusal.is_some() => Outcome::Refusal,
        (Finish::Cut, _) => Outcome::Cut,
        (Finish::Complete, [call]) if is_object(&call.arguments) => Outcome::Call,
        (Finish::Complete, []) if is_object(&reply.text) => Outcome::Json,
        (Finish::Complete, []) if !reply.text.is_empty() => Outcome::Prose,
        _ => Outcome::BadOutput,
    }
}

#[tokio::test]
#[ignore = "needs the recordings in the folder that TYPECAST_OUTSIDE names"]
async fn every_exchange_at_every_split() {
    let outside = env::var_os("TYPECAST_OUTSIDE").expect("TYPECAST_OUTSIDE is not set");
    let files = fs::read_dir(PathBuf::from(outside).join("recorded")).unwrap();
    let paths = files.map(|file| file.unwrap().path());
    let paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|end| end == "json")).collect();
    assert_eq!(paths.len(), 50);

    for path in paths {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let Exchange { provider, api, response } =
            serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let provider = match (&*provider, &*api) {
            ("openai", "chat") => Provider::Compatible,
            _ => provider.parse().unwrap(),
        };
        let stream: Option<String> = serde_json::from_str(response.body.get()).ok();
        let whole =
            Response::new(response.status, stream.as_deref().unwrap_or(response.body.get()));
        let whole =
            response.headers.iter().fold(whole, |whole, (name, value)| whole.header(name, value));

        let mut results = Vec::new();
        for size in [usize::MAX, 1, 2, 3, 7, 64, 1000] {
            let response = whole.clone().split(size);
            results.push(match stream {
                Some(_) => response.streamed_by(provider).await,
                None => response.sent_by(provider).await,
            });
        }
        println!("{name}: {:?}", results[0]);
        assert_eq!(outcome(&results[0]), expected(name), "{name}");
        assert!(results.iter().all(|result| *result == results[0]), "{name}");
    }
}
