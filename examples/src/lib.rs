//! What the examples share: the choice of a model, and reading their input.

use std::error::Error;
use std::process::ExitCode;

use typecast::{ExtractionError, TypeCast};

/// Any error of an example.
pub type Failure = Box<dyn Error>;

/// The model that `TYPECAST_MODEL` names, such as `ollama/llama3.2`, or else the embedded one.
fn client() -> Result<TypeCast, Failure> {
    let name = std::env::var("TYPECAST_MODEL").unwrap_or_default();
    #[cfg(feature = "embedded")]
    {
        use typecast::providers::Embedded;
        let is_default = name.is_empty() || name == "embedded";
        if let Some(model) =
            name.strip_prefix("embedded/").or(is_default.then_some(Embedded::DEFAULT_MODEL))
        {
            return Ok(TypeCast::new(Embedded::new().with_stderr_progress(), model));
        }
    }
    Ok(TypeCast::from_name(&name)?)
}

/// Runs `example` on the file that the first argument names, or else on `sample`.
pub fn run(
    sample: &str,
    example: impl AsyncFnOnce(TypeCast, String) -> Result<(), Failure>,
) -> ExitCode {
    let text = std::env::args().nth(1).map_or(Ok(sample.to_owned()), |path| {
        std::fs::read_to_string(&path)
            .map_err(|error| format!("cannot read {path}: {error}; check the path"))
    });
    run_with_model(async |tc| example(tc, text?).await)
}

/// Runs `example`, and tells of its failure.
#[tokio::main(flavor = "current_thread")]
pub async fn run_with_model(
    example: impl AsyncFnOnce(TypeCast) -> Result<(), Failure>,
) -> ExitCode {
    let Err(error) = async { example(client()?).await }.await else {
        return ExitCode::SUCCESS;
    };
    match error.downcast_ref::<ExtractionError>().map(ExtractionError::report) {
        Some(report) if report.attempt_count() > 0 => eprintln!("{}", report.render()),
        _ => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}
