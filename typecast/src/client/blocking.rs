//! A client for code that is not async.

use std::sync::{Arc, LazyLock};

use tokio::runtime::{Builder, Handle, Runtime};

use super::config::Config;
use crate::outcome::Cause;
use crate::providers::Transport;
use crate::{Extractable, Extraction, ExtractionError, ExtractionReport, Input};

/// A blocking version of [`crate::TypeCast`], for code that is not async.
///
/// ```
/// use typecast::{blocking::TypeCast, providers::Scripted};
///
/// let tc = TypeCast::new(Scripted::new(["[2, 3]"]), "test");
/// assert_eq!(tc.extract::<Vec<u8>>("Two cats and three dogs.")?, [2, 3]);
/// # Ok::<(), typecast::ExtractionError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct TypeCast {
    config: Arc<Config>,
}

impl TypeCast {
    /// Creates a client that reaches `model` through `transport`.
    pub fn new(transport: impl Transport, model: impl Into<String>) -> Self {
        crate::TypeCast::new(transport, model).into()
    }

    super::builders::builders!();

    /// Extracts a `T` from `input`.
    ///
    /// # Errors
    ///
    /// Fails if no attempt gave a valid value.
    pub fn extract<T: Extractable + Send>(
        &self,
        input: impl Into<Input>,
    ) -> Result<T, ExtractionError> {
        self.as_async().request(input).value_only().wait().map(|out| out.value)
    }

    /// Extracts a `T` from `input`, and returns it with its report.
    ///
    /// # Errors
    ///
    /// Fails if no attempt gave a valid value.
    pub fn extract_with_report<T: Extractable + Send>(
        &self,
        input: impl Into<Input>,
    ) -> Result<Extraction<T>, ExtractionError> {
        self.as_async().request(input).wait()
    }

    /// The async client with the same settings. Run its calls with [`Call::wait`](crate::Call::wait).
    pub fn as_async(&self) -> crate::TypeCast {
        crate::TypeCast { config: Arc::clone(&self.config) }
    }
}

impl From<crate::TypeCast> for TypeCast {
    fn from(client: crate::TypeCast) -> Self {
        Self { config: client.config }
    }
}

impl std::fmt::Debug for TypeCast {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.as_async().fmt(f)
    }
}

impl<T: serde::de::DeserializeOwned + Send + 'static> crate::Call<'_, T> {
    /// Runs the extraction, and blocks until it has the value and the report.
    ///
    /// # Errors
    ///
    /// Fails if no attempt gave a valid value.
    pub fn wait(self) -> Result<Extraction<T>, ExtractionError> {
        // One runtime for all calls keeps connections open between them.
        static RUNTIME: LazyLock<std::io::Result<Runtime>> =
            LazyLock::new(|| Builder::new_current_thread().enable_all().build());
        let run = || match &*RUNTIME {
            Ok(runtime) => runtime.block_on(self.with_report()),
            Err(error) => Err(Cause::Request(format!("cannot start a runtime: {error}"))
                .into_error(ExtractionReport::new())),
        };
        if Handle::try_current().is_err() {
            return run();
        }
        // tokio panics if one runtime is entered from inside another.
        let result = std::thread::scope(|scope| scope.spawn(run).join());
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
