//! Where a key goes, and where it does not.

use futures_util::StreamExt;
use serde_json::json;
use typecast_providers::{
    Chunk, Compatible, Message, Mode, Provider, Transport, TransportErrorKind,
};

use crate::sample::request;
use crate::server::{FORMATS, KEY, Response, http_providers, transport};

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
async fn a_token_in_place_of_the_users_name_is_a_key() {
    let server = Response::new(401, "hush-token Basic aHVzaC10b2tlbjo=").serve().await;
    let transport = Compatible::new(server.url.replace("//", "//hush-token@"));
    let error = transport.send(&request(Mode::Prompt)).await.unwrap_err();
    assert_eq!(server.take_one().header("authorization"), Some("Basic aHVzaC10b2tlbjo="));
    assert!(!error.provider_message().unwrap().contains("hush"));
    assert!(!error.provider_message().unwrap().contains("aHVz"));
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

const ODD_KEY: &str = "sk-Qx7/Lm2+Vb9/Zt4+Hn6=";

/// The key as servers echo it.
const ECHOES: [&str; 7] = [
    ODD_KEY,
    "sk-Qx7%2FLm2%2BVb9%2fZt4%2bHn6%3D",
    "sk-Qx7%252FLm2%252BVb9%252FZt4%252BHn6%253D",
    r"sk-Qx7\/Lm2\u002BVb9\\\/Zt4\u002bHn6\u003d",
    "sk-Qx7/Lm2 Vb9/Zt4 Hn6=",
    "sk-Qx7/Lm2+Vb",
    "m2+Vb9/Zt4+Hn6=",
];

#[tokio::test]
async fn an_echoed_key_is_removed_in_any_form() {
    let request = request(Mode::Prompt);
    for echo in ECHOES {
        let text = format!("é({echo})é");
        let failing = Response::error(400, &text).serve().await;
        let answering = Response::answer(&text).serve().await;
        for provider in FORMATS {
            let error = transport!(provider, &failing.url, with_api_key(ODD_KEY))
                .send(&request)
                .await
                .unwrap_err();
            assert_eq!(error.provider_message(), Some("é([redacted])é"), "{echo}");
            let reply = transport!(provider, &answering.url, with_header("x-token", ODD_KEY))
                .send(&request)
                .await
                .unwrap();
            assert_eq!(reply.text, "é([redacted])é", "{echo}");
        }
    }
}

#[tokio::test]
async fn a_key_is_removed_from_every_part_of_a_reply() {
    let call = json!({"function": {"name": KEY, "arguments": KEY}});
    let message = json!({"refusal": KEY, "tool_calls": [call]});
    let answer = json!({"provider": KEY, "choices": [{"message": message}]});
    let bad_output = json!({"error": {"code": "json_validate_failed", "failed_generation": KEY}});
    for (status, body, count) in [(200, answer, 4), (400, bad_output, 1)] {
        let reply = Response::new(status, body.to_string()).sent_by(Provider::Groq).await.unwrap();
        assert_eq!(format!("{reply:?}").matches("[redacted]").count(), count, "{reply:?}");
    }
}

/// What a stream shows of `text`, which comes a character at a time, and its final text.
async fn shown_and_final(text: &str) -> (String, String) {
    let delta = |c: char| json!({"choices": [{"delta": {"content": c}}]}).to_string();
    let events: Vec<_> = text.chars().map(delta).chain(["[DONE]".into()]).collect();
    let server = Response::events(&events.iter().map(|it| &**it).collect::<Vec<_>>()).serve().await;
    let transport = transport!(Provider::Compatible, &server.url, with_api_key(ODD_KEY));
    let request = request(Mode::Prompt);
    let (mut chunks, mut shown) = (transport.stream(&request), String::new());
    loop {
        match chunks.next().await.unwrap().unwrap() {
            Chunk::Text(more) => shown += &more,
            Chunk::End(reply) => return (shown, reply.text),
            other => panic!("{other:?}"),
        }
    }
}

#[tokio::test]
async fn a_stream_shows_nothing_of_a_key_and_all_that_only_starts_like_one() {
    for echo in ECHOES {
        let texts = shown_and_final(&format!("é({echo})é")).await;
        assert_eq!(texts, ("é(".into(), "é([redacted])é".into()), "{echo}");
    }
    for text in ["sk-Qx7/Lm2 é sk-Qx7", "50%", r"C:\u00", &r"\u00e9".repeat(40)] {
        assert_eq!(shown_and_final(text).await, (text.into(), text.into()));
    }
}

#[tokio::test]
async fn data_that_looks_like_a_setting_is_kept() {
    let text = "placeholder, 2027-01-01T00:00:00Z, sk-no-key-required";
    let server = Response::answer(text).serve().await;
    let mut request = request(Mode::Prompt);
    request.messages = vec![Message::user("Set the key to sk-no-key-required.")];
    for key in ["placeholder", "sk-no-key-required"] {
        let transport = Compatible::new(&server.url)
            .with_api_key(key)
            .with_header("x-date", "2027-01-01T00:00:00Z");
        assert_eq!(transport.send(&request).await.unwrap().text, text);
    }
}

#[tokio::test]
async fn a_key_may_be_set_with_the_word_bearer() {
    let server = Response::error(401, KEY).serve().await;
    let transport = Compatible::new(&server.url).with_api_key(format!("Bearer {KEY}"));
    let error = transport.send(&request(Mode::Prompt)).await.unwrap_err();
    assert_eq!(error.provider_message(), Some("[redacted]"));
    assert_eq!(server.take_one().header("authorization"), Some(&*format!("Bearer {KEY}")));
}

#[tokio::test]
async fn a_client_that_follows_redirects_gets_no_key_that_it_would_keep() {
    let elsewhere = Response::ok("").serve().await;
    let server = Response::new(302, "").header("location", &elsewhere.url).serve().await;
    let builder = || reqwest::Client::builder().no_proxy().tls_certs_only([]);
    for provider in [Provider::Anthropic, Provider::Gemini, Provider::Azure] {
        for (builder, hint, requests) in [
            (builder(), "Policy::none()", 0),
            (builder().redirect(reqwest::redirect::Policy::limited(3)), "Policy::none()", 0),
            (builder().redirect(reqwest::redirect::Policy::none()), "redirected", 1),
        ] {
            let transport =
                transport!(provider, &server.url, with_client(builder.build().unwrap()));
            let error = transport.send(&request(Mode::Prompt)).await.unwrap_err();
            assert!(error.to_string().contains(hint), "{error}");
            assert_eq!(server.take().len(), requests);
        }
    }
    assert!(elsewhere.take().is_empty());
}
