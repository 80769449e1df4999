//! What a cache's key holds of an HTTP request: all that is sent, but for the credentials.

use secrecy::ExposeSecret;

use super::api::Host;
use super::endpoint::Endpoint;
use super::secrets::is_credential;
use super::tuning::Tuning;
use crate::Request;

/// `None` if the request could not be sent.
pub(super) fn of(host: &dyn Host, endpoint: &Endpoint, request: &Request) -> Option<String> {
    let mut url = endpoint.url().ok()?;
    host.route(&mut url, &request.model, false).ok()?;
    let api = host.api(&request.model);
    let query: Vec<_> = url.query_pairs().filter(|(name, _)| !is_credential(name)).collect();
    let headers = endpoint.headers.iter().filter(|(name, _)| !is_credential(name));
    let headers: Vec<_> = headers.map(|(name, value)| (name, value.expose_secret())).collect();
    // The body has every setting of the transport, such as Ollama's context length.
    let tuning = Tuning::new(request, api.support(request), &[]);
    let body = api.write(request, &tuning, false).ok()?;
    let scope = (endpoint.address(), url.path(), query, headers, body, &endpoint.patches);
    serde_json::to_string(&scope).ok()
}
