use std::net::IpAddr;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Url, redirect, retry};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::runtime;

use super::service::{Key, Service, variable};
use super::tokens::TokenSource;
use super::tuning::RefusedExtras;
use crate::TransportErrorKind::{Credentials, InvalidRequest};
use crate::{Provider, TransportError};

/// Bounds the clients that are kept for a program that starts a runtime for each call.
const MOST_RUNTIMES: usize = 64;

/// A transport's settings, as they were given. They are checked on first use.
#[derive(Clone)]
pub(super) struct Endpoint {
    pub service: &'static Service,
    pub base_url: Option<SecretString>,
    pub key: Option<Key>,
    pub tokens: Option<Arc<TokenSource>>,
    pub headers: Vec<(String, SecretString)>,
    pub patches: Vec<Value>,
    pub caches_prompts: bool,
    pub client: Option<Client>,
    pub limits: Limits,
    connection: Arc<OnceLock<Result<Connection, TransportError>>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub connect: Duration,
    pub idle: Option<Duration>,
    pub total: Option<Duration>,
    pub bytes: usize,
}

/// What all requests to an endpoint have in common.
pub(super) struct Connection {
    pub url: Url,
    pub headers: HeaderMap,
    pub refused: RefusedExtras,
    /// The oldest is first.
    clients: Mutex<Vec<(runtime::Id, Client)>>,
}

impl Endpoint {
    pub(super) fn new(service: &'static Service) -> Self {
        Self {
            service,
            base_url: None,
            key: None,
            tokens: None,
            headers: Vec::new(),
            patches: Vec::new(),
            caches_prompts: true,
            client: None,
            limits: Limits {
                connect: Duration::from_secs(10),
                idle: None,
                total: None,
                bytes: 64 << 20,
            },
            connection: Arc::default(),
        }
    }

    pub(super) fn from_env(service: &'static Service) -> Self {
        let base_url = variable(service.base_url_variable).map(Into::into);
        Self { base_url, key: service.key_from_env(), ..Self::new(service) }
    }

    pub(super) fn connect(&self) -> Result<&Connection, TransportError> {
        let connection = self.connection.get_or_init(|| {
            Ok(Connection {
                url: self.url()?,
                headers: self.header_map()?,
                refused: RefusedExtras::default(),
                clients: Mutex::default(),
            })
        });
        connection.as_ref().map_err(Clone::clone)
    }

    /// Each runtime has its own client. An open socket is driven by the runtime that opened it, so
    /// a request on the socket of an idle runtime would never be sent.
    pub(super) fn client_for(&self, runtime: runtime::Id) -> Result<Client, TransportError> {
        let connection = self.connect()?;
        if let Some(client) = &self.client {
            return self.check_redirects(client, &connection.url).map(|()| client.clone());
        }
        let mut clients = connection.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, client)) = clients.iter().find(|(owner, _)| *owner == runtime) {
            return Ok(client.clone());
        }
        let client = self.build_client(&connection.url)?;
        if clients.len() == MOST_RUNTIMES {
            clients.remove(0);
        }
        clients.push((runtime, client.clone()));
        Ok(client)
    }

    /// Fails if the user's client could carry a secret to another host. When it follows a redirect
    /// it drops `Authorization`, keeps the other headers, and names the URL in `Referer`.
    fn check_redirects(&self, client: &Client, url: &Url) -> Result<(), TransportError> {
        let key = self.key.iter().map(|key| key.header().0);
        let mut names = key.chain(self.headers.iter().map(|(name, _)| name.as_str()));
        let is_exposed =
            url.query().is_some() || names.any(|name| !name.eq_ignore_ascii_case("authorization"));
        // A client shows its policy only in its `Debug` output.
        let never_follows =
            || format!("{client:?}").contains(&format!("{:?}", redirect::Policy::none()));
        if is_exposed && !never_follows() {
            let summary = "the given client may follow a redirect, and take a key to another host; \
                           build it with `redirect(Policy::none())`";
            return Err(TransportError::new(InvalidRequest, summary));
        }
        Ok(())
    }

    /// Forgets what was derived from the settings.
    pub(super) fn disconnect(&mut self) {
        self.connection = Arc::default();
    }

    pub(super) fn url(&self) -> Result<Url, TransportError> {
        let Service { provider, base_url_variable: variable, .. } = self.service;
        let given = self.base_url.as_ref().map(ExposeSecret::expose_secret);
        let text = given.or(self.service.base_url).ok_or_else(|| {
            let summary = match provider {
                Provider::Bedrock => {
                    "bedrock needs a region such as us-east-1; set AWS_REGION".into()
                }
                Provider::Vertex => {
                    "vertex needs a location such as global; check GOOGLE_CLOUD_LOCATION".into()
                }
                _ => format!("{provider} needs a base URL; pass one or set {variable}"),
            };
            TransportError::new(InvalidRequest, summary)
        })?;
        self.service.root(text).ok_or_else(|| {
            let summary = format!(
                "the base URL for {provider} is not an http:// or https:// URL; \
                 check the one passed, or {variable}"
            );
            TransportError::new(InvalidRequest, summary)
        })
    }

    /// Who answers. `OLLAMA_HOST` may name Ollama's cloud, which is neither local nor free.
    pub(super) fn provider(&self) -> Provider {
        let is_at = |host| self.url().is_ok_and(|url| url.host_str() == Some(host));
        match self.service.provider {
            Provider::Ollama if is_at("ollama.com") => Provider::OllamaCloud,
            provider => provider,
        }
    }

    /// The scheme, host and port. The rest of a URL may hold a secret.
    pub(super) fn address(&self) -> String {
        self.url().map(|url| url.origin().ascii_serialization()).unwrap_or_default()
    }

    pub(super) fn authorize(
        &self,
        headers: &mut HeaderMap,
        key: &Key,
    ) -> Result<(), TransportError> {
        let (name, value) = key.header();
        insert(headers, name, &value).ok_or_else(|| {
            let provider = self.service.provider;
            let summary =
                format!("the key for {provider} holds a control character; copy it again");
            TransportError::new(Credentials, summary)
        })
    }

    fn header_map(&self) -> Result<HeaderMap, TransportError> {
        let provider = self.service.provider;
        let mut map = HeaderMap::new();
        map.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Some(key) = &self.key {
            self.authorize(&mut map, key)?;
        }
        for (name, value) in &self.headers {
            insert(&mut map, name, value).ok_or_else(|| {
                let summary = "a name or value given to with_header or --header is not valid in HTTP; \
                               look for a space or colon in the name, or a line break";
                TransportError::new(InvalidRequest, summary)
            })?;
        }
        let mut names = self.service.keys.iter().map(|(_, scheme)| scheme.header_name());
        let has_key = self.tokens.is_some() || names.any(|name| map.contains_key(name));
        if self.service.needs_key() && !has_key {
            let summary = format!("no key for {provider}; set {}", self.service.key_variables());
            return Err(TransportError::new(Credentials, summary));
        }
        Ok(map)
    }

    fn build_client(&self, url: &Url) -> Result<Client, TransportError> {
        let mut builder = Client::builder()
            .user_agent(concat!("typecast/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .connect_timeout(self.limits.connect);
        if is_loopback(url) {
            builder = builder.no_proxy();
            if url.scheme() == "http" {
                // The system's certificates are slow to load, and a container may have none.
                builder = builder.tls_certs_only([]);
            }
        }
        builder.build().map_err(|_| {
            let summary = "cannot set up TLS; install the system's root certificates";
            TransportError::new(InvalidRequest, summary)
        })
    }
}

fn insert(map: &mut HeaderMap, name: &str, value: &SecretString) -> Option<()> {
    let mut value = HeaderValue::from_str(value.expose_secret()).ok()?;
    value.set_sensitive(true);
    map.try_insert(HeaderName::try_from(name).ok()?, value).ok().map(drop)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']', '.']);
    match host.parse::<IpAddr>() {
        // `0.0.0.0`, a usual `OLLAMA_HOST`, also reaches this machine.
        Ok(ip) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}
