//! Replies, retries and schemas that invite a wrong value, with model-labelled outcomes.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use typecast::providers::{Provider, Scripted};
use typecast::{Mode, Parser, Schema};

use crate::fixtures::client_of;

#[derive(Deserialize)]
struct Case {
    id: String,
    command: Command,
    schema: Box<RawValue>,
    text: Option<String>,
    /// The last one repeats.
    #[serde(default)]
    replies: Vec<String>,
    mode: Option<Mode>,
    provider: Option<String>,
    expect: Expect,
    /// Another reader might label it otherwise.
    #[serde(default)]
    disputable: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Command {
    Parse,
    Extract,
    Schema,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Expect {
    Value(Value),
    ValueOrRefuse(Value),
    Refuse(bool),
    Mode(Value),
}

impl Case {
    /// The value, or the mode that is chosen. `None` for an error.
    fn run(&self) -> Option<Value> {
        let schema = Schema::from_json(self.schema.get()).ok()?;
        match self.command {
            Command::Parse => {
                let parser = match &self.text {
                    Some(text) => Parser::new().with_source(text),
                    None => Parser::new(),
                };
                Some(parser.parse_as(&schema, &self.replies[0]).ok()?.value)
            }
            Command::Extract => {
                let replies = self.replies.iter().chain(self.replies.last().into_iter().cycle());
                let mode = self.mode.unwrap_or(Mode::Native);
                let model = Scripted::new(replies.take(3).cloned()).with_modes([mode]);
                let call = client_of(model)
                    .request_as(&schema, self.text.as_deref().unwrap_or("The text."));
                Some(futures_executor::block_on(call.with_report()).ok()?.value)
            }
            Command::Schema => {
                let name = format!("{}/m", self.provider.as_ref().unwrap());
                let transport = Provider::split(&name).unwrap().0.transport(None).unwrap();
                Some(schema.lowering(&*transport, "m").ok()?.mode.to_string().into())
            }
        }
    }
}

/// An absent field counts as null, and numbers compare by value.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Object(x), Value::Object(y)) => {
            x.keys().chain(y.keys()).all(|key| is_same(&a[key], &b[key]))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        _ => a == b,
    }
}

/// The cases that give a wrong value, and remarks on those that are needlessly refused or disputable.
fn outcomes(lines: &str) -> (Vec<String>, Vec<String>) {
    let mut wrong = Vec::new();
    let mut remarks = Vec::new();
    for line in lines.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let id = &case.id;
        match (case.run(), &case.expect) {
            (None, Expect::ValueOrRefuse(_) | Expect::Refuse(true)) => {}
            (None, _) => remarks.push(format!("{id}: refused")),
            (
                Some(got),
                Expect::Value(right) | Expect::ValueOrRefuse(right) | Expect::Mode(right),
            ) if is_same(&got, right) => {}
            (Some(_), _) if case.disputable => remarks.push(format!("{id}: read in another way")),
            (Some(_), _) => wrong.push(format!("{id}: WRONG")),
        }
    }
    (wrong, remarks)
}

#[test]
fn no_trap_gives_a_wrong_value() {
    let (wrong, remarks) = outcomes(include_str!("../cases/traps.jsonl"));
    assert_eq!(wrong, [""; 0]);
    insta::assert_snapshot!(remarks.join("\n"));
}

/// Written against the gaps in the rules.
#[test]
fn no_further_trap_gives_a_wrong_value() {
    let (wrong, remarks) = outcomes(include_str!("../cases/more-traps.jsonl"));
    assert_eq!(wrong, [""; 0]);
    insta::assert_snapshot!(remarks.join("\n"));
}
