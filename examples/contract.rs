//! Reads a PDF, or any other document, and prints each field with its page and quotation:
//! `cargo run --release --example contract [FILE]`.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use typecast::{Extractable, Input};

#[derive(Serialize, Deserialize, Extractable)]
struct Contract {
    /// The company that pays.
    client: String,
    /// The company that does the work.
    contractor: String,
    effective_date: Option<NaiveDate>,
    monthly_fee: Option<u32>,
    /// How many days of notice end the contract.
    notice_days: Option<u32>,
    /// The state or country whose law governs it.
    governing_law: Option<String>,
}

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/contract.pdf");

fn main() -> std::process::ExitCode {
    typecast_examples::run_with_model(async |tc| {
        let input = Input::from_path(std::env::args_os().nth(1).unwrap_or(SAMPLE.into()))?;
        let out = tc.extract_with_report::<Contract>(input.clone()).await?;

        let values = serde_json::to_value(&out.value)?;
        for evidence in &out.report.evidence {
            let field = evidence.path.trim_start_matches("$.");
            println!("{field}: {}", values[field]);
            let Some(span) = evidence.spans.first() else { continue };
            let page = span.page.map(|page| format!("page {page}: ")).unwrap_or_default();
            println!("    {page}{:?}", sentence_around(input.text(), span.bytes()));
        }
        Ok(())
    })
}

fn sentence_around(text: &str, bytes: std::ops::Range<usize>) -> &str {
    let start = text[..bytes.start].rfind(['.', '\n']).map_or(0, |stop| stop + 1);
    let end = text[bytes.end..].find(['.', '\n']).map_or(text.len(), |stop| bytes.end + stop + 1);
    text[start..end].trim()
}
