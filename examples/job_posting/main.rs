//! Extracts a job posting: `cargo run --release --example job_posting [FILE]`.

mod posting;

use posting::JobPosting;

fn main() -> std::process::ExitCode {
    typecast_examples::run(include_str!("../samples/job_posting.txt"), async |tc, text| {
        let out = tc.extract_with_report::<JobPosting>(text).await?;
        println!("{:#?}", out.value);
        eprintln!("{}", out.report.render());
        Ok(())
    })
}
