use std::env;

use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};

use crate::Provider;

pub(super) const OLLAMA_PORT: u16 = 11434;

/// Where a provider is, and how it takes a key.
pub(super) struct Service {
    pub provider: Provider,
    pub base_url: Option<&'static str>,
    pub base_url_variable: &'static str,
    /// What lies between the base URL and a route, unless the base URL ends in it already.
    pub prefix: &'static [&'static str],
    /// The variables that may hold a key. The first one that is set wins.
    pub keys: &'static [(&'static str, Scheme)],
}

/// How a key is sent.
#[derive(Clone, Copy)]
pub(super) enum Scheme {
    Bearer,
    Header(&'static str),
}

#[derive(Clone)]
pub(super) struct Key {
    pub secret: SecretString,
    scheme: Scheme,
}

impl Service {
    /// A key that the caller gave, unless it is blank.
    pub(super) fn key(&self, secret: &str) -> Option<Key> {
        Key::new(secret, self.keys.first()?.1)
    }

    pub(super) fn key_from_env(&self) -> Option<Key> {
        self.keys.iter().find_map(|&(name, scheme)| Key::new(&variable(name)?, scheme))
    }

    pub(super) fn key_variables(&self) -> String {
        self.keys.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" or ")
    }

    pub(super) fn needs_key(&self) -> bool {
        !self.provider.is_local() && self.provider != Provider::Compatible
    }

    /// The URL that routes are added to, if `base_url` is an HTTP URL.
    pub(super) fn root(&self, base_url: &str) -> Option<Url> {
        let mut url = match base_url.trim() {
            host if self.provider == Provider::Ollama && !host.contains("://") => ollama_url(host)?,
            url => Url::parse(url).ok()?,
        };
        let last = url.path_segments()?.rfind(|segment| !segment.is_empty());
        if last != self.prefix.last().copied() {
            extend(&mut url, self.prefix);
        }
        matches!(url.scheme(), "http" | "https").then_some(url)
    }
}

impl Scheme {
    pub(super) fn header_name(self) -> &'static str {
        match self {
            Self::Bearer => "authorization",
            Self::Header(name) => name,
        }
    }
}

impl Key {
    /// `None` if it is blank. A key is often copied together with the word `Bearer`.
    pub(super) fn new(text: &str, scheme: Scheme) -> Option<Self> {
        let secret = match text.trim().split_once(' ') {
            Some((word, rest)) if word.eq_ignore_ascii_case("bearer") => rest.trim(),
            _ => text.trim(),
        };
        (!secret.is_empty()).then(|| Self { secret: secret.into(), scheme })
    }

    pub(super) fn header(&self) -> (&'static str, SecretString) {
        let value = match self.scheme {
            Scheme::Bearer => format!("Bearer {}", self.secret.expose_secret()).into(),
            Scheme::Header(_) => self.secret.clone(),
        };
        (self.scheme.header_name(), value)
    }
}

/// An environment variable that is set and not blank.
pub(super) fn variable(name: &str) -> Option<String> {
    Some(env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn extend(url: &mut Url, segments: &[&str]) {
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
}

/// Takes any of `segments` off the end of the path, where an SDK's base URL has them.
pub(super) fn trim(url: &mut Url, segments: &[&str]) {
    let mut path = url.path().trim_end_matches('/');
    while let Some((rest, last)) = path.rsplit_once('/')
        && segments.contains(&last)
    {
        path = rest;
    }
    let path = path.to_owned();
    url.set_path(&path);
}

/// Whether `name` can be a cloud's region. Any other text in a host's name could change the host.
pub(super) fn is_region(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// `OLLAMA_HOST` may leave out the scheme, and then the host or the port as well.
fn ollama_url(text: &str) -> Option<Url> {
    let host = if text.starts_with(':') { "127.0.0.1" } else { "" };
    // A scheme with no default port of its own shows whether one was written.
    let port = Url::parse(&format!("ollama://{host}{text}")).ok()?.port();
    let mut url = Url::parse(&format!("http://{host}{text}")).ok()?;
    url.set_port(port.or(Some(OLLAMA_PORT))).ok()?;
    Some(url)
}
