//! Sends a request, and waits for the start of its response.

use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Client, Url};
use tokio::runtime::Handle;

use super::{Exchange, Outcome, fatal};
use crate::TransportError;
use crate::TransportErrorKind::{Credentials, InvalidRequest};
use crate::http::body::{Body, Break, Clock};
use crate::http::content::unwritable;
use crate::http::failure::Failure;
use crate::http::patch;
use crate::http::tuning::Tuning;

/// An HTTP request, which may be sent twice.
#[derive(Clone)]
pub(super) struct Post {
    pub url: Url,
    pub headers: HeaderMap,
    pub json: Bytes,
    pub stream: bool,
}

impl Exchange<'_> {
    /// A request to the base URL, with the endpoint's headers.
    pub(super) fn bare_post(self, json: String) -> Result<Post, TransportError> {
        let connection = self.endpoint.connect()?;
        let url = connection.url.clone();
        Ok(Post { url, headers: connection.headers.clone(), json: json.into(), stream: false })
    }

    /// The request to the model.
    pub(super) fn post(self, tuning: &Tuning, stream: bool) -> Result<Post, TransportError> {
        let json = self.api.write(self.request, tuning, stream)?;
        let json = patch::apply(json, &self.endpoint.patches).map_err(unwritable)?;
        let mut post = Post { stream, ..self.bare_post(json)? };
        self.host.route(&mut post.url, &self.request.model, stream)?;
        for &(name, value) in self.api.headers(tuning) {
            post.headers.entry(name).or_insert(HeaderValue::from_static(value));
        }
        Ok(post)
    }

    /// Gives the body of a successful response. A token that is rejected is replaced once.
    pub(super) async fn send(self, mut post: Post) -> Result<Body, Outcome> {
        let runtime = Handle::try_current().map_err(|_| {
            let summary = "HTTP transports need a Tokio runtime; call from inside one, as #[tokio::main] starts";
            fatal(TransportError::new(InvalidRequest, summary))
        })?;
        let client = self.endpoint.client_for(runtime.id()).map_err(fatal)?;
        let Some(source) = &self.endpoint.tokens else {
            return self.send_once(&client, post).await;
        };

        let token = source.token(None).await.map_err(fatal)?;
        self.endpoint.authorize(&mut post.headers, &token).map_err(fatal)?;
        match self.send_once(&client, post.clone()).await {
            Err(outcome) if matches!(&*outcome, Err(error) if error.kind() == Credentials) => {
                let token = source.token(Some(&token)).await.map_err(fatal)?;
                self.endpoint.authorize(&mut post.headers, &token).map_err(fatal)?;
                self.send_once(&client, post).await
            }
            result => result,
        }
    }

    async fn send_once(self, client: &Client, post: Post) -> Result<Body, Outcome> {
        let request = client.post(post.url).headers(post.headers).body(post.json).build();
        let request = request.map_err(|_| {
            let summary = "the request's URL is not valid; check the base URL";
            fatal(TransportError::new(InvalidRequest, summary))
        })?;
        let url = request.url().clone();
        let clock = Clock::start(self.endpoint.limits, self.usual_time(), post.stream);
        let response = async { Ok(clock.wait(client.execute(request)).await??) };
        let response = response.await.map_err(|why| self.broken(why))?;
        let status = response.status();
        if status.is_redirection() || *response.url() != url {
            return Err(self.broken(Break::Redirected));
        }
        let mut body = Body::new(response, clock, self.endpoint.limits.bytes);
        if status.is_success() {
            return Ok(body);
        }
        // The status says enough if the body cannot be read.
        let text = body.rest().await.unwrap_or_default();
        Err(self.failed(Failure::new(status, &text).with_headers(body.response.headers())))
    }

    /// The total timeout, unless the user has set one.
    fn usual_time(self) -> Duration {
        if self.api.is_long(self.request) {
            Duration::from_hours(1)
        } else if self.endpoint.service.provider.is_local() {
            Duration::from_mins(30)
        } else {
            Duration::from_mins(10)
        }
    }
}
