//! One extraction, before it is awaited.

use std::any::TypeId;
use std::error::Error;
use std::fmt;
use std::sync::Arc;

use futures_util::TryFutureExt;
use serde::de::DeserializeOwned;
use typecast_providers::BoxFuture;

use super::drive::{Check, Line, drive};
use super::pace::Pace;
use crate::conversation::{Conversation, Settings};
use crate::outcome::{Cause, Done};
use crate::schema::Findings;
use crate::stream::ExtractionStream;
use crate::{Extraction, ExtractionError, ExtractionReport, Input, Schema, SchemaError};

/// One extraction with settings of its own. Await it for the value.
///
/// ```
/// # use typecast::{TypeCast, providers::Scripted};
/// # futures_executor::block_on(async {
/// # let tc = TypeCast::new(Scripted::new([r#""Acne""#, r#""Acme""#]), "test");
/// # async fn is_known(name: &str) -> std::io::Result<bool> { Ok(name == "Acme") }
/// let vendor = tc
///     .request::<String>("Invoice from Acme")
///     .with_instructions("Give the vendor's name.")
///     .check(async |name| {
///         let is_known = is_known(name).await?;
///         Ok::<_, std::io::Error>((!is_known).then_some("no vendor has this name"))
///     })
///     .await?;
/// assert_eq!(vendor, "Acme");
/// # Ok::<(), typecast::ExtractionError>(()) }).unwrap();
/// ```
#[must_use = "a call does nothing until it is awaited"]
pub struct Call<'a, T> {
    settings: Arc<Settings>,
    schema: Result<Schema, SchemaError>,
    input: Input,
    checks: Vec<Check<'a, T>>,
}

/// An async closure over `&T` whose future is `Send`. Every such closure implements this.
pub trait AsyncCheck<'v, T: 'v, R>: FnOnce(&'v T) -> Self::Future {
    /// The closure's future.
    type Future: Future<Output = R> + Send;
}

impl<'v, T: 'v, R, C, F> AsyncCheck<'v, T, R> for C
where
    C: FnOnce(&'v T) -> F,
    F: Future<Output = R> + Send,
{
    type Future = F;
}

impl<'a, T: DeserializeOwned + 'static> Call<'a, T> {
    pub(super) fn new(
        settings: Arc<Settings>,
        schema: Result<Schema, SchemaError>,
        input: Input,
    ) -> Self {
        Self { settings, schema, input, checks: Vec::new() }
    }

    super::builders::builders!();

    /// Offers the variants of the enum `T` as the provider's tools, and takes the call as the
    /// value. For a list of such an enum, the model may make several calls.
    pub fn with_tools(self) -> Self {
        self.set(|settings| settings.offers_tools = true)
    }

    /// Adds a check that needs I/O. It sees each answer that is otherwise valid.
    ///
    /// `Ok` holds its [`Findings`], which join the retry. `Err` means that the check itself
    /// failed, and ends the extraction with `CheckFailed`.
    pub fn check<C, F, E>(mut self, check: C) -> Self
    where
        C: AsyncFnOnce(&T) -> Result<F, E>
            + for<'v> AsyncCheck<'v, T, Result<F, E>>
            + Clone
            + Send
            + Sync
            + 'a,
        F: Findings,
        E: Into<Box<dyn Error + Send + Sync>>,
        T: Send + Sync,
    {
        self.checks.push(Box::new(move |value| {
            let check = check.clone();
            Box::pin(async move {
                let findings = run(check, &value).await.map(F::into_findings).map_err(E::into);
                (value, findings)
            })
        }));
        self
    }

    /// Runs the extraction, and returns the report beside the value.
    ///
    /// # Errors
    ///
    /// If no valid value was reached.
    pub async fn with_report(self) -> Result<Extraction<T>, ExtractionError> {
        self.paced(None).await
    }

    pub(super) async fn paced(
        self,
        pace: Option<Arc<Pace>>,
    ) -> Result<Extraction<T>, ExtractionError> {
        let (conversation, checks) = self.begin()?;
        drive(conversation, checks, Line { tap: None, pace }).await
    }

    /// Runs the extraction as a stream, to watch the value as it is written.
    pub fn stream(self) -> ExtractionStream<'a, T>
    where
        T: Send,
    {
        match self.begin() {
            Ok((conversation, checks)) => {
                let task = Arc::clone(&conversation.task);
                let source = task.checkable_source().cloned();
                let run = |tap| -> BoxFuture<'a, Done<T>> {
                    Box::pin(drive(conversation, checks, Line { tap: Some(tap), pace: None }))
                };
                ExtractionStream::new(task.schema.clone(), source, task.settings.limits, run)
            }
            Err(error) => ExtractionStream::failed(error),
        }
    }

    fn begin(self) -> Result<(Conversation, Vec<Check<'a, T>>), ExtractionError> {
        let start = |schema| {
            Conversation::new(Arc::clone(&self.settings), schema, TypeId::of::<T>(), self.input)
        };
        match self.schema.map_err(Cause::from).and_then(start) {
            Ok(conversation) => Ok((conversation, self.checks)),
            Err(cause) => Err(self.settings.fail(cause, ExtractionReport::new())),
        }
    }
}

/// Calls `check` through the bound that says its future is `Send`.
fn run<'v, T, R, C: AsyncCheck<'v, T, R>>(check: C, value: &'v T) -> C::Future {
    check(value)
}

impl<'a, T: DeserializeOwned + Send + 'static> IntoFuture for Call<'a, T> {
    type Output = Result<T, ExtractionError>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.with_report().map_ok(|out| out.value))
    }
}

impl<T> fmt::Debug for Call<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("schema", &self.schema)
            .field("input", &self.input)
            .finish_non_exhaustive()
    }
}
