//! Extracts a typed value from a resume: `cargo run --release --example resume [FILE]`.

use serde::Deserialize;
use typecast::Extractable;

/// A candidate, as their resume presents them.
#[derive(Debug, Deserialize, Extractable)]
#[expect(dead_code, reason = "the value is only printed")]
struct Resume {
    #[extract(verbatim)]
    name: String,
    #[extract(format = "email", verbatim)]
    email: Option<String>,
    /// Years of paid work in all.
    #[extract(range(max = 60))]
    years: u8,
    #[extract(length(max = 30), unique, inner(length(min = 1, max = 40)))]
    skills: Vec<String>,
    /// The current job title.
    title: Option<String>,
}

fn main() -> std::process::ExitCode {
    typecast_examples::run(include_str!("samples/resume.txt"), async |tc, text| {
        let out = tc.extract_with_report::<Resume>(text).await?;
        println!("{:#?}", out.value);
        eprintln!("{}", out.report.render());
        Ok(())
    })
}
