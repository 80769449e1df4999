//! Batches, drafts, probabilities, loops and memory, on tiny models.

use futures_util::future::join_all;
use typecast_providers::{Finish, TransportErrorKind as Kind};

use super::*;

/// A random model writes letters between forced keys.
fn record() -> Output {
    let word = json!({ "type": "string", "pattern": "^[a-c]{12}$" });
    native(json!({
        "type": "object", "properties": { "first": word, "second": word },
        "required": ["first", "second"], "additionalProperties": false,
    }))
}

#[track_caller]
fn assert_alike(found: &Reply, expected: &Reply) {
    assert_eq!(found.text, expected.text);
    assert_eq!(found.logprobs, expected.logprobs);
}

#[test]
fn an_example_is_shown_in_the_layout_of_the_answer() {
    let tiny = Tiny::new("qwen3");
    let after = |example: &str| {
        let mut request = tiny.request("abc", record());
        request.messages.extend([Message::assistant(example), Message::user("cab")]);
        reply(&tiny.transport(), &request)
    };
    let spaced = after(r#"{"first": "a\",b", "second": [1, 2]}"#);
    assert_alike(&after(r#"{"first":"a\",b","second":[1,2]}"#), &spaced);
    assert_alike(&after("{\n  \"first\": \"a\\\",b\",\n  \"second\": [1,\n2]\n}"), &spaced);
    assert_ne!(after(r#"{"first":"a\", b","second":[1,2]}"#).logprobs, spaced.logprobs);
}

#[test]
fn a_string_has_no_unicode_escape() {
    let tiny = Tiny::new("qwen3");
    let transport = tiny.transport();
    // Of these characters, JSON can write all but the accent only with `\u`.
    let schema = json!({ "type": "string", "pattern": "^[\\x01-\\x07è]{12}$" });
    let mut request = tiny.request("abc", native(schema));
    request.params = request.params.with_temperature(1.0).with_seed(7);
    assert_eq!(reply(&transport, &request).text, format!("\"{}\"", "è".repeat(12)));
}

#[test]
fn an_answer_does_not_depend_on_its_neighbours() {
    let tiny = Tiny::new("qwen3");
    // There are more than run at once. Their texts give drafts, mostly wrong, which a full batch
    // has no room for.
    let request = |index: usize| {
        let mut request = tiny.request(&format!("{index} {}", "abcca".repeat(index)), record());
        request.system = "These words are the same for all of the documents.".into();
        request.params = request.params.with_temperature(1.0).with_seed(index as u64);
        request
    };
    let requests: Vec<_> = (0..18).map(request).collect();
    let transport = tiny.transport();
    let together = block_on(join_all(requests.iter().map(|request| transport.send(request))));
    let together: Vec<_> = together.into_iter().map(Result::unwrap).collect();
    for index in [0, 7, 17] {
        assert_alike(&together[index], &reply(&tiny.transport(), &requests[index]));
    }
    // The shared start is read once, though all came at the same time.
    assert!(together[1..].iter().all(|reply| reply.usage.unwrap().cache_read_tokens > 50));
}

#[test]
fn a_draft_that_is_right_changes_nothing() {
    let tiny = Tiny::new("llama3");
    let transport = tiny.transport();
    let request = tiny.request("x", record());
    let first = reply(&transport, &request);
    // The first answer is now the draft of the second.
    assert_alike(&reply(&transport, &request), &first);
}

#[test]
fn a_bad_request_fails_alone() {
    let tiny = Tiny::new("llama3");
    let transport = tiny.transport();
    let requests = [record(), native(json!(false)), record()].map(|form| tiny.request("x", form));
    let outcomes = block_on(join_all(requests.iter().map(|request| transport.send(request))));
    assert_eq!(outcomes.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true]);
}

#[test]
fn each_token_has_its_probability_before_and_after_the_mask() {
    let tiny = Tiny::indifferent();
    let choice = native(json!({ "enum": ["aé", "bé", "cé", "dé"] }));
    let answer = reply(&tiny.transport(), &tiny.request("x", choice));
    assert_eq!(answer.text, r#""aé""#);

    let ends: Vec<_> = answer.logprobs.iter().map(|token| token.end).collect();
    assert_eq!(ends, [1, 2, 2, 4, 5]);
    for (token, choices) in answer.logprobs.iter().zip([1.0, 4.0, 1.0, 1.0, 1.0]) {
        assert!((token.logprob + f32::ln(258.0)).abs() < 1e-4, "{token:?}");
        assert!((token.masked.unwrap() + f32::ln(choices)).abs() < 1e-4, "{token:?}");
    }
}

/// A comma is a lower byte than a bracket, so this model never ends a list by itself.
fn endless_list(source: &str, items: Value, min_items: usize) -> Reply {
    let tiny = Tiny::indifferent();
    let list = native(json!({ "type": "array", "items": items, "minItems": min_items }));
    reply(&tiny.transport(), &tiny.request(source, list))
}

#[test]
fn a_list_that_repeats_itself_is_ended() {
    let word = json!({ "type": "string", "pattern": r"^a,\]$" });
    let answer = endless_list("A,] once", word, 1);
    assert_eq!(answer.text, r#"["a,]", "a,]", "a,]", "a,]"]"#);
    assert_eq!((answer.finish, answer.ended_lists), (Finish::Complete, 1));
}

#[test]
fn examples_do_not_excuse_a_list_that_repeats_itself() {
    let tiny = Tiny::indifferent();
    let word = json!({ "type": "string", "pattern": "^ab$" });
    let list = native(json!({ "type": "array", "items": word, "minItems": 1 }));
    let mut request = tiny.request("ab\nab\nab\nab", list);
    for text in ["x", "ab"] {
        request.messages.extend([Message::assistant("[]"), Message::user(text)]);
    }
    let items: Vec<Value> = serde_json::from_str(&reply(&tiny.transport(), &request).text).unwrap();
    assert_eq!(items.len(), 2 + 3);
}

#[test]
fn a_list_may_repeat_what_the_source_or_the_schema_accounts_for() {
    let length = |answer: Reply| serde_json::from_str::<Vec<Value>>(&answer.text).unwrap().len();
    let word = json!({ "type": "string", "pattern": "^ab$" });
    assert_eq!(length(endless_list("ab ab ab ab ab", word.clone(), 1)), 5 + 3);
    assert_eq!(length(endless_list("ab", word.clone(), 7)), 7);
    // A value may be converted, and a label may be about any word of the source.
    assert_eq!(length(endless_list("other", word.clone(), 1)), 8 + 3);
    assert_eq!(length(endless_list("table", word.clone(), 1)), 8 + 3);
    assert_eq!(length(endless_list(&format!("ab{}", "\nrow".repeat(11)), word, 1)), 12 + 3);
    let label = json!({ "enum": ["ab"] });
    assert_eq!(length(endless_list("ab c d e f g h i j k l m", label, 1)), 12 + 3);
}

#[test]
fn too_little_memory_for_the_weights() {
    let tiny = Tiny::new("llama3");
    let transport = tiny.transport().with_memory_limit(100_000_000);
    for model in [tiny.folder.path().to_owned(), Tiny::gguf(&tiny)] {
        let error = failure(&transport, &tiny::request(model, "x", record()));
        assert_says(&error, "it needs 401 MB of memory, and has 100 MB");
        assert_eq!(error.kind(), Kind::Model);
    }
}

#[test]
fn answers_that_fit_in_memory_alone_are_the_same_together() {
    let tiny = Tiny::new("llama3");
    // There is room for about 25 pages of 32 tokens, and each answer needs more than half of them.
    let transport = || tiny.transport().with_memory_limit(400_000_000 + 670_000);
    let long = || native(json!({ "type": "string", "pattern": "^[a-c]{480}$" }));
    let requests = ["b", "c", "d"].map(|text| {
        let mut request = tiny.request(text, long());
        request.params = request.params.with_max_output_tokens(500);
        request
    });
    let shared = transport();
    let together = block_on(join_all(requests.iter().map(|request| shared.send(request))));
    for (found, request) in together.into_iter().zip(&requests) {
        assert_alike(&found.unwrap(), &reply(&transport(), request));
    }
}

#[test]
fn memory_is_taken_as_tokens_come_and_freed_for_later_ones() {
    let tiny = Tiny::new("llama3");
    // Beyond what any model takes, there is room for these weights and for six pages of 32 tokens.
    let transport = tiny.transport().with_memory_limit(400_000_000 + 360_000);
    let request = |letter: &str, length| tiny.request(&letter.repeat(length), constant("ok"));
    assert_says(failure(&transport, &request("a", 400)), "MB of memory");

    let requests = ["b", "c", "d"].map(|letter| request(letter, 120));
    let outcomes = block_on(join_all(requests.iter().map(|request| transport.send(request))));
    assert!(outcomes.iter().all(Result::is_ok), "{outcomes:?}");
}

#[test]
fn weights_that_are_not_numbers() {
    let tiny = Tiny::with_weights("llama3", |_, shape| vec![f32::NAN; shape.iter().product()]);
    let error = failure(&tiny.transport(), &tiny.request("x", record()));
    assert_says(error.provider_message().unwrap(), "not numbers");
}
