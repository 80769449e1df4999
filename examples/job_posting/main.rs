//! Extracts a job posting: `cargo run --release --example job_posting [FILE]`.
//!
//! It also has the `typecast` commands for its type: `… job_posting -- eval --help`.

mod location;
mod posting;
mod skills;

use std::process::ExitCode;

use posting::JobPosting;

fn main() -> Result<ExitCode, typecast::SchemaError> {
    let commands = ["extract", "parse", "schema", "batch", "eval", "serve", "mcp", "--help"];
    if std::env::args().nth(1).is_some_and(|first| commands.contains(&first.as_str())) {
        return Ok(typecast_cli::run(Some(typecast::Schema::of::<JobPosting>()?)));
    }
    Ok(typecast_examples::run(include_str!("postings/data-engineer.txt"), async |tc, text| {
        let out = tc.extract_with_report::<JobPosting>(text).await?;
        println!("{:#?}", out.value);
        eprintln!("{}", out.report.render());
        Ok(())
    }))
}
