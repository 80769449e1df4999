//! Who may call the server.
//!
//! A web page can make its visitor's browser call a loopback address in two ways. It can send a
//! cross-origin request, which the `Origin` header gives away. Or it can point its own host name
//! at that address (DNS rebinding), which the `Host` header gives away.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName};
use axum::middleware::Next;
use axum::response::Response;
use sha2::{Digest, Sha256};

use super::response::{Code, Failure};
use super::routes::HEALTH;
use crate::exit::{Result, Stop};

const TOKEN_VARIABLE: &str = "TYPECAST_SERVE_TOKEN";

#[derive(Clone, Copy)]
pub(super) enum Access {
    /// Any program on this machine.
    Local,
    /// Whoever has the token.
    Token(TokenDigest),
}

/// Tokens are compared by digest, so the time that it takes says nothing about the token.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TokenDigest([u8; 32]);

impl TokenDigest {
    fn of(token: &str) -> Self {
        Self(Sha256::digest(token).into())
    }
}

impl Access {
    pub(super) fn from_env(address: SocketAddr) -> Result<Self> {
        let Some(token) = std::env::var_os(TOKEN_VARIABLE) else {
            if is_loopback(address.ip()) {
                return Ok(Self::Local);
            }
            return Err(Stop::error(format_args!(
                "other machines can reach {address}; set {TOKEN_VARIABLE} to a secret that callers must send, or listen on 127.0.0.1"
            )));
        };
        // A token that was read from a file often ends in a line break.
        let token = token.to_str().unwrap_or_default().trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Stop::error(format_args!(
                "{TOKEN_VARIABLE} must be one or more printable ASCII characters, without spaces"
            )));
        }
        Ok(Self::Token(TokenDigest::of(token)))
    }

    fn check(self, request: &Request) -> Result<(), Failure> {
        let headers = request.headers();
        let host = text_of(headers, HOST).unwrap_or_default();
        if headers.get(ORIGIN).is_some_and(|origin| *origin != format!("http://{host}")) {
            return Err(Failure::new(Code::Forbidden, "a web page may not call this server"));
        }
        let address = address_of(host);
        match self {
            Self::Local if address.is_some_and(is_loopback) => Ok(()),
            Self::Local => Err(Failure::new(
                Code::Forbidden,
                "without a token, the Host header must be localhost or a loopback address",
            )),
            Self::Token(token) if bearer(headers) == Some(token) => Ok(()),
            // A load balancer's probe has no token. It names an address, which cannot be rebound.
            Self::Token(_) if request.uri().path() == HEALTH && address.is_some() => Ok(()),
            Self::Token(_) => Err(Failure::new(
                Code::Unauthorized,
                "send the server's token in the header `Authorization: Bearer TOKEN`",
            )),
        }
    }
}

pub(super) async fn guard(
    State(access): State<Access>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    access.check(&request)?;
    Ok(next.run(request).await)
}

fn text_of(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn bearer(headers: &HeaderMap) -> Option<TokenDigest> {
    let (scheme, token) = text_of(headers, AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| TokenDigest::of(token.trim()))
}

/// The address that a `Host` header names without the help of DNS.
fn address_of(host: &str) -> Option<IpAddr> {
    let authority: Authority = host.parse().ok()?;
    if authority.host().eq_ignore_ascii_case("localhost") {
        return Some(Ipv4Addr::LOCALHOST.into());
    }
    authority.host().trim_matches(['[', ']']).parse().ok()
}

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}
