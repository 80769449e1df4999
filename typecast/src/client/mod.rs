//! The clients, which drive a conversation over a transport.

#[cfg(feature = "blocking")]
pub mod blocking;
mod builders;
mod cache;
mod call;
mod config;
mod drive;
mod many;
mod outages;
mod pace;
mod parts;
mod refusals;
mod rejections;
mod spans;

use std::fmt;
use std::sync::Arc;

pub use call::{AsyncCheck, Call};
pub use many::Batch;
use serde::de::DeserializeOwned;
use typecast_providers::{Provider, Transport, TransportError};

use self::config::Config;
use crate::stream::ExtractionStream;
use crate::{Extractable, Extraction, ExtractionError, Input, Lowering, Schema, SchemaError};

/// The client, which extracts values from text with a model. It is immutable and cheap to clone.
///
/// ```
/// use serde::Deserialize;
/// use typecast::providers::Scripted;
/// use typecast::{Extractable, RetryPolicy, TypeCast};
///
/// #[derive(Deserialize, Extractable)]
/// struct Person {
///     name: String,
///     #[extract(range(max = 130))]
///     age: u8,
/// }
///
/// # futures_executor::block_on(async {
/// let model = Scripted::new([r#"{"name": "Ada", "age": 236}"#, r#"{"age": 36}"#]);
/// let tc = TypeCast::new(model, "test").with_retry(RetryPolicy::targeted(2));
/// let person: Person = tc.extract("Ada, 36, writes programs.").await?;
/// assert_eq!((person.name.as_str(), person.age), ("Ada", 36));
/// # Ok::<(), typecast::ExtractionError>(()) }).unwrap();
/// ```
#[derive(Clone)]
#[must_use]
pub struct TypeCast {
    config: Arc<Config>,
}

impl TypeCast {
    /// Creates a client that reaches `model` through `transport`.
    pub fn new(transport: impl Transport, model: impl Into<String>) -> Self {
        Self { config: Config::new(Arc::new(transport), model.into()).into() }
    }

    /// Creates a client for `provider/model`, such as `openai/gpt-6-luna`. The API key and base URL
    /// come from environment variables.
    ///
    /// # Errors
    ///
    /// Fails if the provider is unknown or has no base URL. A missing key is an error on first use.
    pub fn from_name(name: &str) -> Result<Self, TransportError> {
        let (provider, model) = Provider::split(name)?;
        Ok(Self::new(provider.transport(None)?, model))
    }

    builders::builders!();

    /// The same client, which never shows a document the example that has its own text.
    #[cfg(feature = "eval")]
    pub(crate) fn for_eval(mut self) -> Self {
        self.config_mut().hides_own_example = true;
        self
    }

    /// Extracts a `T` from `input`. Ask for an `Option<T>` if the input may not contain one.
    ///
    /// # Errors
    ///
    /// Fails if no attempt gave a valid value. The error says why, and includes the report.
    pub async fn extract<T: Extractable>(
        &self,
        input: impl Into<Input>,
    ) -> Result<T, ExtractionError> {
        self.request(input).value_only().with_report().await.map(|out| out.value)
    }

    /// Extracts a `T` from `input`, and returns it with its report.
    ///
    /// # Errors
    ///
    /// The same as for [`extract`](Self::extract).
    pub async fn extract_with_report<T: Extractable>(
        &self,
        input: impl Into<Input>,
    ) -> Result<Extraction<T>, ExtractionError> {
        self.request(input).with_report().await
    }

    /// Extracts a `T` from `input` as a stream, which shows the value while the model writes it.
    pub fn stream<T: Extractable + Send>(
        &self,
        input: impl Into<Input>,
    ) -> ExtractionStream<'static, T> {
        self.request(input).stream()
    }

    /// Returns `schema` as it would be sent to this client's model.
    ///
    /// # Errors
    ///
    /// Fails if none of the transport's modes supports the schema.
    pub fn lowering(&self, schema: &Schema) -> Result<Lowering, SchemaError> {
        let Config { settings, refusals, .. } = &*self.config;
        let model = settings.first_model();
        let refused = refusals.of(schema, model);
        Lowering::new(&schema.0, (model.transport, model.name), settings.modes, &refused)
    }

    /// Starts building one extraction. Add settings and async checks to it, and then await it.
    pub fn request<'a, T: Extractable>(&self, input: impl Into<Input>) -> Call<'a, T> {
        Call::new(Arc::clone(&self.config), Schema::of::<T>(), input.into())
    }

    /// Like [`request`](Self::request), with a runtime schema. `T` is any type that the answer
    /// deserializes to, such as [`Json`](crate::Json).
    pub fn request_as<'a, T: DeserializeOwned + 'static>(
        &self,
        schema: &Schema,
        input: impl Into<Input>,
    ) -> Call<'a, T> {
        Call::new(self.config.for_runtime_schema(), Ok(schema.clone()), input.into())
    }
}

impl fmt::Debug for TypeCast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypeCast")
            .field("provider", &self.config.settings.transport.name())
            .field("model", &self.config.settings.model)
            .field("retry", &self.config.settings.retry)
            .finish_non_exhaustive()
    }
}
