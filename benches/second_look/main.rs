//! How many converted values the embedded model keeps in a second look, and how many invented ones
//! it drops. The first answer is scripted, so only the second look is measured.
//!
//! The wording was chosen on the half `tuning`. Quote only the figures of `held-out`.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_executor::block_on;
use serde::Deserialize;
use serde_json::{Value, json};
use typecast::providers::{BoxFuture, Embedded, Reply, Request, SchemaSubset};
use typecast::schema::{Field, Type};
use typecast::{Mode, Params, Schema, Transport, TransportError, TypeCast};

#[derive(Deserialize)]
struct Case {
    half: String,
    text: String,
    values: Vec<Claim>,
}

#[derive(Deserialize)]
struct Claim {
    field: String,
    description: String,
    value: Value,
    /// `invented`, or the way in which it was converted.
    kind: String,
}

/// Gives a scripted answer, and leaves every later request to the model.
struct Primed {
    answer: String,
    has_answered: AtomicBool,
    model: Arc<Embedded>,
}

impl Transport for Primed {
    fn name(&self) -> &str {
        self.model.name()
    }

    fn modes(&self, model: &str) -> &[Mode] {
        self.model.modes(model)
    }

    fn subset(&self, model: &str, mode: Mode) -> SchemaSubset {
        self.model.subset(model, mode)
    }

    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        if self.has_answered.swap(true, Ordering::Relaxed) {
            return self.model.send(request);
        }
        Box::pin(async { Ok(Reply::complete(&self.answer)) })
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench`.
    let half = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let half = half.unwrap_or("held-out".into());
    let model = Arc::new(Embedded::new());
    let mut fates = BTreeMap::<_, Vec<bool>>::new();
    for line in include_str!("cases.jsonl").lines() {
        let case: Case = serde_json::from_str(line)?;
        if case.half != half {
            continue;
        }
        let result = extract(&case, &model)?;
        for claim in case.values {
            let is_kept = !result[&claim.field].is_null();
            if is_kept == (claim.kind == "invented") {
                eprintln!("misjudged: {} = {} in {:?}", claim.field, claim.value, case.text);
            }
            fates.entry(claim.kind).or_default().push(is_kept);
        }
    }
    println!("\n| Kind of value | Values | Kept |\n|---|---|---|");
    for (kind, fates) in fates {
        let kept = fates.iter().filter(|is_kept| **is_kept).count();
        println!("| {kind} | {} | {kept} |", fates.len());
    }
    Ok(())
}

fn extract(case: &Case, model: &Arc<Embedded>) -> Result<Value, Box<dyn Error>> {
    let field = |claim: &Claim| {
        let ty = if claim.value.is_string() { Type::string() } else { Type::number() };
        Field::new(&claim.field, ty.nullable().describe(&claim.description))
    };
    let schema = Schema::build(|_| Type::object(case.values.iter().map(field)))?;
    let members = case.values.iter().map(|c| format!("{}: {}", json!(c.field), c.value));
    let transport = Primed {
        answer: format!("{{{}}}", members.collect::<Vec<_>>().join(", ")),
        has_answered: AtomicBool::new(false),
        model: Arc::clone(model),
    };
    let client = TypeCast::new(transport, Embedded::DEFAULT_MODEL)
        .with_params(Params::default().with_temperature(0.0));
    Ok(block_on(client.request_as(&schema, &case.text).into_future())?)
}
