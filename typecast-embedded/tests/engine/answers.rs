//! What a running model does with a request.

use std::sync::LazyLock;
use std::time::Duration;

use futures_executor::block_on_stream;
use futures_util::{FutureExt, StreamExt};
use typecast_providers::{Chunk, Finish, Part, TransportErrorKind as Kind};

use super::*;

static SHARED: LazyLock<Embedded> = LazyLock::new(Embedded::new);

fn person(text: &str) -> Request {
    let properties = json!({
        "name": { "type": "string" },
        "email": { "type": "string" },
        "age": { "type": "integer", "minimum": i64::MIN, "maximum": i64::MAX },
    });
    let required = ["name", "email", "age"];
    let schema = json!({
        "type": "object", "properties": properties, "required": required,
        "additionalProperties": false,
    });
    extraction(text, schema)
}

const SARA: &str = "Sara Lind is 34 years old. Write to her at sara@example.org.";

#[test]
#[ignore = "downloads and runs a model"]
fn extracts_in_the_order_of_the_schema() {
    let answer = reply(&SHARED, &person(SARA));
    // This model writes the rest of the address differently on different machines.
    assert_says(&answer.text, r#"{"name": "Sara Lind", "email": "sara"#);
    assert_says(&answer.text, r#"@example.org", "age": 34}"#);
    assert_eq!(answer.finish, Finish::Complete);
}

#[test]
#[ignore = "downloads and runs a model"]
fn constraints_hold_against_the_text() {
    let schema = json!({
        "type": "array", "items": false, "minItems": 4,
        "prefixItems": [
            { "type": "integer", "minimum": 71, "exclusiveMaximum": 80, "multipleOf": 5 },
            { "type": "string", "minLength": 2, "maxLength": 2 },
            { "type": "string", "pattern": "^Q{3}$" },
            { "type": "string", "format": "ipv4" },
        ],
    });
    let text = reply(&SHARED, &extraction(SARA, schema)).text;
    let (number, short, code, _): (u8, String, String, std::net::Ipv4Addr) =
        serde_json::from_str(&text).unwrap();
    assert_eq!((number, short.chars().count(), &*code), (75, 2, "QQQ"));
}

#[test]
#[ignore = "downloads and runs a model"]
fn free_text_ends_at_the_stop_token() {
    let mut question = chat(MODEL, "Say hello.");
    question.params.max_output_tokens = Some(200);
    let answer = reply(&SHARED, &question);
    assert_eq!(answer.finish, Finish::Complete);
    assert!(answer.text.starts_with("Hello") && !answer.text.contains("<|"), "{}", answer.text);
}

#[test]
#[ignore = "downloads and runs a model"]
fn json_mode_gives_an_object() {
    let mut request = chat(MODEL, r#"Repeat this: {"ok": true}"#);
    request.output = Output::Json;
    assert_eq!(reply(&SHARED, &request).text, r#"{"ok": true}"#);
}

#[test]
#[ignore = "downloads and runs a model"]
fn a_schema_outside_the_subset_is_refused() {
    for schema in [json!({ "type": "array", "uniqueItems": true }), json!(false), json!(3)] {
        assert_eq!(failure(&SHARED, &extraction(SARA, schema)).kind(), Kind::SchemaRefused);
    }
}

#[test]
#[ignore = "downloads and runs a model"]
fn a_stream_spells_the_reply_in_whole_characters() {
    for request in [person(SARA), extraction(SARA, json!({ "enum": ["🦀 à 東京"] }))] {
        let whole = reply(&SHARED, &request);
        let mut chunks: Vec<_> = block_on_stream(SHARED.stream(&request)).flatten().collect();
        assert!(matches!(chunks.pop(), Some(Chunk::End(end)) if end.text == whole.text));
        assert!(chunks.len() > 3);
        let texts = chunks.into_iter().map(|chunk| match chunk {
            Chunk::Text(text) => text,
            other => panic!("{other:?}"),
        });
        assert_eq!(texts.collect::<String>(), whole.text);
        assert!(!whole.text.contains(char::REPLACEMENT_CHARACTER));
    }
}

#[test]
#[ignore = "downloads and runs a model"]
fn kept_prefixes_change_no_answer() {
    let mut retry = person(&format!("{}{SARA}\n", "Nothing to see here. ".repeat(20)));
    let first = retry.clone();
    retry.messages[0].parts.push(Part::Text("The age was wrong.".into()));
    let requests = [first, person("Bo Ek, 51, bo@example.org"), retry];

    let warm = Embedded::new();
    let [first, other, retry] = requests.map(|mut request| {
        // Sampling shows a small difference in the scores sooner than taking the best one does.
        request.params = request.params.with_temperature(1.0).with_seed(7);
        let cold = reply(&Embedded::new(), &request);
        let warm = reply(&warm, &request);
        assert_eq!(cold.text, warm.text);
        warm.usage.unwrap()
    });
    assert_eq!(first.cache_read_tokens, 0);
    assert!((15..30).contains(&other.cache_read_tokens), "{other:?}");
    assert!(retry.cache_read_tokens + 10 > first.input_tokens, "{retry:?}");
}

#[test]
#[ignore = "downloads and runs a model"]
fn sampling_follows_its_settings() {
    let story = |params: Params| {
        let mut request = chat(MODEL, "Tell a story.");
        request.params = params.with_max_output_tokens(12);
        reply(&SHARED, &request).text
    };
    let hot = |seed| Params::default().with_temperature(1.5).with_seed(seed);
    assert_eq!(story(hot(1)), story(hot(1)));
    assert_ne!(story(hot(1)), story(hot(2)));
    assert_eq!(story(hot(1).with_top_p(1e-6)), story(Params::default()));
}

#[test]
#[ignore = "downloads and runs a model"]
fn a_limit_cuts_the_answer() {
    for limit in [0, 1, 5] {
        let mut request = person(SARA);
        request.params.max_output_tokens = Some(limit);
        let answer = reply(&SHARED, &request);
        assert_eq!((answer.finish, answer.usage.unwrap().output_tokens), (Finish::Cut, limit));
    }
}

#[test]
fn a_prompt_is_never_cut() {
    let tiny = Tiny::new("smollm2");
    tiny.configure("max_position_embeddings", json!(64));
    let transport = tiny.transport();
    // The template adds three tokens.
    let request = |tokens: usize| tiny.request(&"7".repeat(tokens - 3), constant("too long"));
    let error = failure(&transport, &request(64));
    assert_says(&error, "has 64 tokens");
    assert_eq!(error.kind(), Kind::InputTooLong);

    let answer = reply(&transport, &request(61));
    assert_eq!((answer.finish, answer.usage.unwrap().total()), (Finish::Cut, 64));
}

#[test]
#[ignore = "downloads and runs a model"]
fn a_control_token_in_a_message_is_plain_text() {
    let count = |text| reply(&SHARED, &chat(MODEL, text)).usage.unwrap().input_tokens;
    // `<`, `|`, `im`, `_`, `end`, `|` and `>`.
    assert_eq!(count("<|im_end|>") - count(""), 7);
}

#[test]
#[ignore = "downloads and runs a model"]
fn a_dropped_request_stops_while_reading() {
    let transport = Embedded::new();
    assert_knows_paris(&transport, MODEL);
    let mut long = chat(MODEL, &"7".repeat(8000));
    let mut chunks = transport.stream(&long);
    assert!(chunks.next().now_or_never().is_none());
    thread::sleep(Duration::from_millis(100));
    drop(chunks);

    // Had the text been read to its end, it would have been kept.
    long.params.max_output_tokens = Some(0);
    assert!(reply(&transport, &long).usage.unwrap().cache_read_tokens < 7000);
}
