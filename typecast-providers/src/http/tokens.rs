//! Access tokens that expire, and are fetched again.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures_util::lock::Mutex as AsyncMutex;
use secrecy::ExposeSecret;
use tokio::time::timeout;

use super::service::{Key, Scheme};
use crate::TransportErrorKind::Credentials;
use crate::{BoxFuture, TransportError};

const LONGEST_FETCH: Duration = Duration::from_mins(1);

/// A response may still echo a token that has been replaced, so a few are kept to be redacted.
const MOST_KEPT: usize = 4;

type Fetch = Box<dyn Fn() -> BoxFuture<'static, Result<String, String>> + Send + Sync>;

pub(super) struct TokenSource {
    /// Locked for the length of a fetch, so that requests at the same time share one.
    fetch: AsyncMutex<Fetch>,
    /// The newest is last.
    tokens: Mutex<Vec<Key>>,
}

impl TokenSource {
    pub(super) fn new(fetch: Fetch) -> Self {
        Self { fetch: AsyncMutex::new(fetch), tokens: Mutex::default() }
    }

    pub(super) fn recent(&self) -> Vec<Key> {
        self.tokens.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The newest token. Another is fetched if there is none, or if it is the `rejected` one.
    pub(super) async fn token(&self, rejected: Option<&Key>) -> Result<Key, TransportError> {
        let fetch = self.fetch.lock().await;
        let rejected = rejected.map(|token| token.secret.expose_secret());
        if let Some(token) = self.recent().pop()
            && Some(token.secret.expose_secret()) != rejected
        {
            return Ok(token);
        }
        let text = timeout(LONGEST_FETCH, fetch()).await;
        let text =
            text.map_err(|_| failed("it took over a minute"))?.map_err(|why| failed(&why))?;
        let token =
            Key::new(&text, Scheme::Bearer).ok_or_else(|| failed("it gave an empty one"))?;

        let mut tokens = self.tokens.lock().unwrap_or_else(PoisonError::into_inner);
        if tokens.len() == MOST_KEPT {
            tokens.remove(0);
        }
        tokens.push(token.clone());
        Ok(token)
    }
}

fn failed(why: &str) -> TransportError {
    TransportError::new(Credentials, "the token source gave no token; check it and its login")
        .with_provider_message(why)
}
