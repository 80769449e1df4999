//! What several test modules use.

use std::fmt::Debug;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use typecast::providers::{Answer, Request, Scripted};
use typecast::{Extractable, Extraction, ExtractionError, Transport, TypeCast};

/// A candidate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Extractable)]
pub(crate) struct Resume {
    #[extract(length(min = 1))]
    pub(crate) name: String,
    #[extract(format = "email")]
    pub(crate) email: Option<String>,
    /// Years of paid work.
    #[extract(range(max = 60))]
    pub(crate) years: u8,
    #[extract(length(max = 4), unique(by = name, ignore_case), hint = "Optional skills first.")]
    pub(crate) skills: Vec<Skill>,
    pub(crate) home: Home,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Extractable)]
pub(crate) struct Skill {
    #[extract(length(max = 10))]
    pub(crate) name: String,
    pub(crate) required: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Extractable)]
pub(crate) struct Home {
    pub(crate) city: String,
    #[extract(pattern = "^[A-Z]{2}$")]
    pub(crate) country: String,
}

pub(crate) const TEXT: &str = "Sara Voss of Ghent, sara@example.org, has 8 years of Rust and Go.";

pub(crate) const RESUME: &str = r#"{"name":"Sara Voss","email":"sara@example.org","years":8,"skills":[{"name":"Rust","required":true},{"name":"Go","required":false}],"home":{"city":"Ghent","country":"BE"}}"#;

pub(crate) fn resume() -> Resume {
    serde_json::from_str(RESUME).unwrap()
}

/// The valid reply with each `from` replaced by its `to`.
pub(crate) fn spoiled(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(RESUME.to_owned(), |reply, (from, to)| {
        assert!(reply.contains(from), "{from} is not in the reply");
        reply.replacen(from, to, 1)
    })
}

/// A client that takes no second look, since a script holds no answer to one.
pub(crate) fn client_named(transport: impl Transport, model: &str) -> TypeCast {
    TypeCast::new(transport, model).with_second_look(false)
}

pub(crate) fn client(answers: impl IntoIterator<Item = impl Into<Answer>>) -> (TypeCast, Scripted) {
    let model = Scripted::new(answers);
    (client_of(model.clone()), model)
}

pub(crate) fn client_of(model: Scripted) -> TypeCast {
    client_named(model, "small")
}

pub(crate) fn extract<T: Extractable>(client: &TypeCast) -> Result<Extraction<T>, ExtractionError> {
    futures_executor::block_on(client.extract_with_report(TEXT))
}

/// The last thing that the model was told.
pub(crate) fn closing(request: &Request) -> String {
    let text = request.messages.last().unwrap().text();
    text.rsplit("</document>\n\n").next().unwrap().to_owned()
}

/// The errors of a reply that must be invalid, one a line.
#[track_caller]
pub(crate) fn errors<T: Extractable + Debug>(reply: &str) -> String {
    match typecast::parse::<T>(reply) {
        Err(ExtractionError::ValidationFailed { errors, .. }) => {
            errors.iter().map(|error| error.render()).collect::<Vec<_>>().join("\n")
        }
        other => panic!("{reply} gave {other:?}"),
    }
}

/// A folder of test data that may not be part of this repository.
pub(crate) fn outside(folder: &str) -> PathBuf {
    let root = std::env::var_os("TYPECAST_OUTSIDE").expect("TYPECAST_OUTSIDE names the data");
    PathBuf::from(root).join(folder)
}
