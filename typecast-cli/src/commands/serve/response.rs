//! The JSON that the server answers with, and the status of each failure.

use std::fmt::{self, Display};

use axum::body::Body;
use axum::http::header::{CONNECTION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use typecast::{
    BudgetKind, Extraction, ExtractionError, ExtractionReport, Json, TransportErrorKind,
};

pub(super) fn json(body: impl Into<Body>) -> Response {
    ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], body.into()).into_response()
}

/// The body of a success, or the failure. `text` is what was read from the request's file.
pub(super) fn conclude(
    result: Result<Extraction<Json>, ExtractionError>,
    text: Option<&str>,
) -> Result<String, Failure> {
    #[derive(Serialize)]
    struct Success<'a> {
        value: &'a Json,
        report: &'a ExtractionReport,
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<&'a str>,
    }

    match result {
        Ok(out) => Ok(to_json(&Success { value: &out.value, report: &out.report, text })),
        Err(error) => Err(Failure::with_report(Code::of(&error), &error, Some(error.report()))),
    }
}

pub(super) fn to_json(body: &impl Serialize) -> String {
    serde_json::to_string(body).expect("every key of a response is a string")
}

/// The kind of a failure, which a caller can match on.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Code {
    InvalidRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    SlowRequest,
    TooLarge,
    UnsupportedMediaType,
    NoValidValue,
    Overloaded,
    Internal,
    ProviderFailed,
    Timeout,
}

impl Code {
    fn of(error: &ExtractionError) -> Self {
        match error {
            ExtractionError::InvalidRequest { .. } => Self::InvalidRequest,
            ExtractionError::BudgetExhausted { budget: BudgetKind::Time, .. } => Self::Timeout,
            // With no attempt, the document was refused for its length.
            ExtractionError::BudgetExhausted { budget: BudgetKind::Requests, report, .. }
                if report.attempts.is_empty() =>
            {
                Self::TooLarge
            }
            ExtractionError::TransportFailed { error, .. } => match error.kind() {
                TransportErrorKind::InputTooLong => Self::TooLarge,
                _ => Self::ProviderFailed,
            },
            ExtractionError::CheckFailed { .. } => Self::Internal,
            _ => Self::NoValidValue,
        }
    }

    pub(super) fn status(self) -> StatusCode {
        match self {
            Self::InvalidRequest => StatusCode::BAD_REQUEST,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::SlowRequest => StatusCode::REQUEST_TIMEOUT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::UnsupportedMediaType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::NoValidValue => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Overloaded => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::ProviderFailed => StatusCode::BAD_GATEWAY,
            Self::Timeout => StatusCode::GATEWAY_TIMEOUT,
        }
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a request gets no value.
pub(super) struct Failure {
    pub(super) code: Code,
    /// Written where the failure arises, so that a large report costs only its own thread's time.
    pub(super) body: String,
    has_report: bool,
}

impl Failure {
    pub(super) fn new(code: Code, message: impl Display) -> Self {
        Self::with_report(code, message, None)
    }

    pub(super) fn invalid(message: impl Display) -> Self {
        Self::new(Code::InvalidRequest, message)
    }

    fn with_report(code: Code, message: impl Display, report: Option<&ExtractionReport>) -> Self {
        #[derive(Serialize)]
        struct Contents<'a> {
            error: Error,
            #[serde(skip_serializing_if = "Option::is_none")]
            report: Option<&'a ExtractionReport>,
        }

        #[derive(Serialize)]
        struct Error {
            code: Code,
            message: String,
        }

        let error = Error { code, message: message.to_string() };
        Self { code, body: to_json(&Contents { error, report }), has_report: report.is_some() }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = json(self.body);
        *response.status_mut() = self.code.status();
        response.extensions_mut().insert(self.code);
        let mut add = |name, value| {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        };
        match self.code {
            Code::Unauthorized => add(WWW_AUTHENTICATE, "Bearer"),
            Code::Overloaded => add(RETRY_AFTER, "1"),
            _ => {}
        }
        // The request's body may be unread, and then the connection cannot carry another request.
        if !self.has_report {
            add(CONNECTION, "close");
        }
        response
    }
}
