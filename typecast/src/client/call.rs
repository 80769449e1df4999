//! One extraction, before it is awaited.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use futures_util::TryFutureExt;
use serde::de::DeserializeOwned;
use typecast_providers::BoxFuture;

use super::config::Config;
use super::drive::{Check, Driver};
use super::pace::Pace;
use crate::conversation::Task;
use crate::outcome::{Cause, Done};
use crate::schema::{FieldPath, Findings, Variant};
use crate::stream::ExtractionStream;
use crate::{Event, Extraction, ExtractionError, ExtractionReport, Input, Schema, SchemaError};

/// A builder for one extraction, with its own settings. Await it to get the value.
///
/// ```
/// # use typecast::{TypeCast, providers::Scripted};
/// # futures_executor::block_on(async {
/// # let tc = TypeCast::new(Scripted::new([r#""Zenith""#, r#""Acme""#]), "test");
/// # async fn is_known(name: &str) -> std::io::Result<bool> { Ok(name == "Acme") }
/// let vendor = tc
///     .request::<String>("Invoice to Zenith from Acme")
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
    config: Arc<Config>,
    schema: Result<Schema, SchemaError>,
    input: Input,
    checks: Vec<Check<'a, T>>,
    returns_report: bool,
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
        config: Arc<Config>,
        schema: Result<Schema, SchemaError>,
        input: Input,
    ) -> Self {
        Self { config, schema, input, checks: Vec::new(), returns_report: true }
    }

    super::builders::builders!();

    /// Uses tool calling: each variant of the enum `T` becomes a tool, and the model's call becomes
    /// the value. If `T` is a list of such an enum, the model may make several calls.
    pub fn with_tools(self) -> Self {
        self.set(|settings| settings.modes.offers_tools = true)
    }

    /// Limits a field to these choices, such as the categories in a database. Its constraints and
    /// checks still apply. See [`Schema::with_choices`].
    ///
    /// An index, as in `field!(Order.lines[0].unit)`, stands for every item of its list.
    pub fn with_choices<U>(
        mut self,
        field: FieldPath<T, U>,
        choices: impl IntoIterator<Item = impl Into<Variant>>,
    ) -> Self {
        self.schema = self.schema.and_then(|schema| match field.keys() {
            Some(keys) => schema.with_choices(&keys, choices),
            None => {
                Err(SchemaError::new("cannot set the choices of a field that is not in the JSON"))
            }
        });
        self
    }

    /// Adds an async check, such as a database lookup. It runs on each answer that is otherwise
    /// valid.
    ///
    /// The check returns its [`Findings`] in `Ok`, and they are included in the retry. `Err` means
    /// that the check could not run, and ends the extraction with `CheckFailed`.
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

    /// Runs the extraction, and returns the value with its report.
    ///
    /// # Errors
    ///
    /// Fails if no attempt gave a valid value.
    pub async fn with_report(self) -> Result<Extraction<T>, ExtractionError> {
        self.paced(None).await
    }

    /// For a caller that takes only the value, so that no evidence is gathered in vain.
    pub(super) fn value_only(self) -> Self {
        Self { returns_report: false, ..self }
    }

    pub(super) async fn paced(
        self,
        pace: Option<Arc<Pace>>,
    ) -> Result<Extraction<T>, ExtractionError> {
        self.into_driver(pace)?.run().await
    }

    /// Runs the extraction as a stream, to watch the value as it is written.
    pub fn stream(self) -> ExtractionStream<'a, T>
    where
        T: Send,
    {
        let driver = match self.into_driver(None) {
            Ok(driver) => driver,
            Err(error) => return ExtractionStream::failed(error),
        };
        let schema = driver.task.schema.clone();
        let source = driver.task.checkable_source().cloned();
        let limits = driver.config.settings.limits;
        let run =
            |tap| -> BoxFuture<'a, Done<T>> { Box::pin(Driver { tap: Some(tap), ..driver }.run()) };
        ExtractionStream::new(schema, source, limits, run)
    }

    fn into_driver(self, pace: Option<Arc<Pace>>) -> Result<Driver<'a, T>, ExtractionError> {
        let Self { config, schema, input, checks, returns_report } = self;
        let task = || {
            let schema = schema?;
            let examples = config.examples_of::<T>(&schema, input.text())?;
            let task = Task::new(schema, input, examples)?;
            config.settings.check(&task.schema, pace.as_deref().is_some_and(Pace::has_cost_cap))?;
            Ok::<_, Cause>(task)
        };
        match task() {
            Ok(task) => Ok(Driver { task, config, checks, returns_report, tap: None, pace }),
            Err(cause) => {
                let error = cause.into_error(ExtractionReport::new());
                config.emit(Event::Finished(error.report()));
                Err(error)
            }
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
        Box::pin(self.value_only().with_report().map_ok(|out| out.value))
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
