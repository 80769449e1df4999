//! Offers an enum's variants as tools, and gets the call back validated:
//! `cargo run --release --example triage [FILE]`.
//!
//! A model with no tools, such as the embedded one, is asked for the same value as JSON.

use serde::Deserialize;
use typecast::Extractable;

/// What to do about a customer's message.
#[derive(Debug, Deserialize, Extractable)]
#[serde(tag = "action", rename_all = "snake_case")]
#[expect(dead_code, reason = "the value is only printed")]
enum Action {
    /// The customer wants money back.
    Refund {
        #[extract(verbatim)]
        order: String,
        #[extract(verbatim, range(exclusive_min = 0))]
        amount: f64,
    },
    /// The customer asks where an order is.
    Track {
        #[extract(verbatim)]
        order: String,
    },
    /// Anything else, which a person must read.
    Escalate {
        #[extract(composed)]
        summary: String,
    },
}

const SAMPLE: &str = "I was charged twice for order A-4417. Please refund the extra 39.90.";

fn main() -> std::process::ExitCode {
    typecast_examples::run(SAMPLE, async |tc, text| {
        let out = tc.request::<Action>(text).with_tools().with_report().await?;
        println!("{:#?}", out.value);
        eprintln!("{}", out.report.render());
        Ok(())
    })
}
