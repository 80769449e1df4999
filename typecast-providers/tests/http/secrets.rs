//! Where a key goes, and where it does not.

use typecast_providers::{Compatible, Mode, Provider, Transport, TransportErrorKind};

use crate::sample::request;
use crate::server::{KEY, Response, http_providers, transport};

#[tokio::test]
async fn a_key_goes_in_its_header_and_nowhere_else() {
    let server = Response::new(401, format!("Zoë: {KEY} or sk-te****6789")).serve().await;
    for provider in http_providers() {
        let error =
            transport!(provider, &server.url).send(&request(Mode::Prompt)).await.unwrap_err();
        assert_eq!(error.provider_message(), Some("Zoë: [redacted] or [redacted]"));
        assert!(!format!("{error} {error:?}").contains("Zoë"));

        let (name, value) = match provider {
            Provider::Anthropic => ("x-api-key", KEY.into()),
            Provider::Gemini => ("x-goog-api-key", KEY.into()),
            Provider::Azure => ("api-key", KEY.into()),
            _ => ("authorization", format!("Bearer {KEY}")),
        };
        let seen = server.take_one();
        assert_eq!(seen.header(name), Some(&*value));
        assert_eq!((seen.head.matches(KEY).count(), seen.body.matches(KEY).count()), (1, 0));
    }
}

#[tokio::test]
async fn secrets_in_urls_and_headers_are_not_shown() {
    let server = Response::new(404, "hush-password hush-query hush-header").serve().await;
    let url =
        format!("{}/hush-path?key=hush-query", server.url.replace("//", "//me:hush-password@"));
    let transport = Compatible::new(url)
        .with_header("x-token", "Bearer hush-header")
        .with_body_field("k", "hush-field");
    let error = transport.send(&request(Mode::Prompt)).await.unwrap_err();
    assert_eq!(error.status(), Some(404));
    let keyed = transport.with_api_key("hush-key");
    let shown = format!("{keyed:?} {error} {error:?} {}", serde_json::to_string(&error).unwrap());
    assert!(!shown.contains("hush"), "{shown}");
    assert_eq!(server.take_one().header("x-token"), Some("Bearer hush-header"));
}

#[tokio::test]
async fn a_header_can_stand_for_the_key() {
    let server = Response::new(500, "").serve().await;
    let azure = transport!(
        Provider::Azure,
        &server.url,
        with_api_key(""),
        with_header("Authorization", "Bearer entra")
    );
    azure.send(&request(Mode::Prompt)).await.unwrap_err();
    assert_eq!(server.take_one().header("authorization"), Some("Bearer entra"));
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = Response::ok("").serve().await;
    for status in [301, 302, 303, 307, 308] {
        for provider in http_providers() {
            let redirect = Response::new(status, "").header("location", &elsewhere.url);
            let error = redirect.sent_by(provider).await.unwrap_err();
            assert!(!error.is_transient() && error.to_string().contains("redirected"), "{error}");
        }
    }
    assert!(elsewhere.take().is_empty());
}

#[tokio::test]
async fn a_redirect_that_the_users_client_follows_is_still_an_error() {
    let elsewhere = Response::ok(r#"{"status":"completed","output":[]}"#).serve().await;
    let server = Response::new(307, "").header("location", &elsewhere.url).serve().await;
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let openai = transport!(Provider::OpenAi, &server.url, with_client(client));
    let error = openai.send(&request(Mode::Prompt)).await.unwrap_err();
    assert_eq!(error.kind(), TransportErrorKind::InvalidRequest);
    assert!(!elsewhere.take_one().head.contains(KEY));
}
