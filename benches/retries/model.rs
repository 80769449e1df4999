//! `targeted` beside `whole` on the default embedded model: `cargo bench --bench retry_model`.
//!
//! The model is held to the schema's shape but not to its constraints, as it is at Anthropic. Both
//! policies start from the same real first reply, and have two retries.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use typecast::providers::{BoxFuture, Embedded, Reply, Request};
use typecast::{
    Extractable, ExtractionError, Mode, Params, RetryPolicy, Transport, TransportError, TypeCast,
};

#[derive(Debug, Deserialize, Extractable)]
#[expect(dead_code, reason = "only validity is measured")]
struct Profile {
    #[extract(verbatim)]
    name: String,
    #[extract(length(max = 24))]
    role: String,
    #[extract(format = "date")]
    start_date: String,
    #[extract(length(max = 4), unique(ignore_case), inner(length(max = 20)))]
    #[extract(hint = "Drop optional skills first.")]
    skills: Vec<String>,
    home: Home,
}

#[derive(Debug, Deserialize, Extractable)]
#[expect(dead_code, reason = "only validity is measured")]
struct Home {
    city: String,
    /// The two-letter code.
    #[extract(pattern = "^[A-Z]{2}$")]
    country: String,
}

/// Keeps each first reply, so that it is written once for both policies.
#[derive(Default)]
struct SharedFirstReply {
    model: Embedded,
    replies: Mutex<HashMap<String, Reply>>,
}

impl Transport for SharedFirstReply {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move {
            let key = format!("{:?}", request.messages);
            if let Some(reply) = self.replies.lock().expect("no panic").get(&key) {
                return Ok(reply.clone());
            }
            let reply = self.model.send(request).await?;
            self.replies.lock().expect("no panic").insert(key, reply.clone());
            Ok(reply)
        })
    }

    fn modes(&self, _: &str) -> &[Mode] {
        &[Mode::Native]
    }
}

#[derive(Default)]
struct Tally {
    failed: usize,
    fixed: usize,
    errors: usize,
    errors_fixed: usize,
    output_tokens: u64,
}

fn main() {
    let model = Arc::new(SharedFirstReply::default());
    let tc = TypeCast::new(model, Embedded::DEFAULT_MODEL)
        .with_second_look(false)
        .with_params(Params::default().with_max_output_tokens(300));
    let mut policies = [("targeted", RetryPolicy::targeted(3)), ("whole", RetryPolicy::whole(3))]
        .map(|(name, policy)| (name, policy, Tally::default()));
    for document in include_str!("profiles.txt").lines() {
        for (name, policy, tally) in &mut policies {
            let result = futures_executor::block_on(
                tc.request::<Profile>(document).with_retry(policy.clone()).with_report(),
            );
            let report = result.as_ref().map_or_else(ExtractionError::report, |out| &out.report);
            let [first, retries @ ..] = &report.attempts[..] else { panic!("{report}") };
            let Some(last) = retries.last() else { continue };
            let replies: Vec<_> =
                retries.iter().filter_map(|attempt| attempt.reply.as_deref()).collect();
            eprintln!("{name}: {}\n{}\n", replies.join("\n"), report.render());
            tally.failed += 1;
            tally.fixed += usize::from(result.is_ok());
            tally.errors += first.errors.len();
            tally.errors_fixed += first.errors.len().saturating_sub(last.errors.len());
            tally.output_tokens += retries
                .iter()
                .filter_map(|attempt| attempt.usage)
                .map(|usage| usage.output_tokens)
                .sum::<u64>();
        }
    }
    println!(
        "| Policy | Failed first replies | Fixed | Errors fixed | Output tokens of the retries |\n|---|---|---|---|---|"
    );
    for (name, _, Tally { failed, fixed, errors, errors_fixed, output_tokens }) in policies {
        println!(
            "| `{name}` | {failed} | {fixed} | {errors_fixed} of {errors} | {output_tokens} |"
        );
    }
}
