//! What becomes of the values that are not in the text.

use std::sync::{Arc, Mutex};

use futures_executor::block_on;
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
use typecast::providers::{
    Answer, Attachment, Finish, Output, Part, Recorder, Replay, Reply, SchemaSubset, Scripted,
    ToolCall, Usage,
};
use typecast::report::{ChangeKind, Outcome, Support};
use typecast::schema::FieldPath;
use typecast::stream::Item;
use typecast::{
    Budget, Event, Extractable, Extraction, ExtractionError, Input, Mode, Price, PricingTable,
    RetryPolicy, Schema, TypeCast, field,
};

use crate::fixtures::closing;

const TEXT: &str = "A table for two in Ghent, Belgium, with soup.";

#[derive(Debug, PartialEq, Deserialize, Extractable)]
struct Booking {
    city: String,
    country: Option<String>,
    dish: Option<String>,
    #[extract(range(max = 20))]
    guests: Option<u8>,
}

const REPLY: &str = r#"{"city": "Ghent", "country": "BE", "dish": "Hamburger", "guests": 2}"#;
const RULINGS: &str = r#"{"country": "correct", "dish": "invented"}"#;

fn booking() -> Booking {
    Booking { city: "Ghent".into(), country: Some("BE".into()), dish: None, guests: Some(2) }
}

fn client(answers: impl IntoIterator<Item = impl Into<Answer>>) -> (TypeCast, Scripted) {
    let model = Scripted::new(answers);
    (TypeCast::new(model.clone(), "small"), model)
}

fn extract<T: Extractable>(tc: &TypeCast) -> Result<Extraction<T>, ExtractionError> {
    block_on(tc.extract_with_report(TEXT))
}

fn extract_as(schema: &Value, tc: &TypeCast) -> Result<Extraction<Value>, ExtractionError> {
    let schema = Schema::from_json(&schema.to_string()).unwrap();
    block_on(tc.request_as(&schema, TEXT).with_report())
}

fn metered(text: &str) -> Reply {
    Reply::complete(text).with_usage(Usage::new(200, 20))
}

#[test]
fn a_converted_value_stays_and_an_invented_one_goes() {
    let (tc, model) = client([REPLY, RULINGS].map(metered));
    let pricing = PricingTable::default().with_price("small", Price::new(1.0, 10.0));
    let out =
        extract::<Booking>(&tc.with_retry(RetryPolicy::none()).with_pricing(pricing)).unwrap();
    assert_eq!(out.value, booking());
    assert_eq!(out.evidence(field!(Booking.country)).unwrap().support, Support::Confirmed);
    assert_eq!(out.report.review, ["$.country"]);
    assert!(!out.report.to_string().contains("Hamburger"));

    let transcript = out.report.without_timings().render();
    assert!(include_str!("../../docs/evidence.md").contains(&transcript), "{transcript}");
    let [first, second] = &model.requests()[..] else { panic!("two requests") };
    assert_eq!(first.system, second.system);
    assert_eq!(first.messages[0].parts[0], second.messages[0].parts[0]);
    insta::assert_snapshot!(closing(second));
}

#[test]
fn values_that_are_found_or_have_no_wording_cost_no_request() {
    #[derive(Deserialize, Extractable)]
    struct Summary(#[extract(composed)] String);
    let (tc, _) = client([r#"["ghent", 2, true, null, "A booking"]"#]);
    let out = extract::<(String, u8, bool, Option<u8>, Summary)>(&tc).unwrap();
    assert_eq!(out.value.4.0, "A booking");
}

#[test]
fn a_long_link_is_no_free_text() {
    let link = format!("https://example.org/{}", "menu/".repeat(20));
    let (tc, _) =
        client([&json!([link, "汤".repeat(101)]).to_string(), r#"{"value": "invented"}"#]);
    assert_eq!(extract::<Vec<String>>(&tc).unwrap().value, ["汤".repeat(101)]);
}

#[test]
fn turned_off_it_leaves_the_values_unchecked() {
    let (tc, _) = client([REPLY]);
    let out = extract::<Booking>(&tc.with_second_look(false)).unwrap();
    assert_eq!(out.value.dish.as_deref(), Some("Hamburger"));
    assert_eq!(out.evidence(field!(Booking.dish)).unwrap().support, Support::Unchecked);
}

#[test]
fn a_placeholder_is_dropped_without_a_request() {
    let reply = r#"{"city": "Ghent", "country": "Not specified", "dish": "null", "guests": 2,}"#;
    let out = extract::<Booking>(&client([reply]).0).unwrap();
    assert_eq!(out.value, Booking { country: None, ..booking() });
    let attempt = &out.report.attempts[0];
    assert_eq!(attempt.repairs.len(), 1);
    assert!(attempt.alignments.iter().map(|change| change.kind).eq([ChangeKind::Unsupported; 2]));
}

#[test]
fn a_value_leaves_its_list_or_object_and_an_invented_item_goes_whole() {
    let text = json!({"type": "string"});
    let line =
        json!({"properties": {"name": text, "hot": {"type": "boolean"}}, "required": ["name"]});
    let schema = json!({"type": "object", "properties": {
        "tags": {"type": "array", "items": text},
        "lines": {"type": "array", "items": line},
        "note": text,
    }});
    let reply = r#"{"tags": ["pizza", "soup", "pizza"], "note": "vip",
        "lines": [{"name": "steak", "hot": true}, {"name": "soup", "hot": true}]}"#;
    let (tc, _) =
        client([reply, r#"{"tags": "invented", "name": "invented", "note": "invented"}"#]);
    let out = extract_as(&schema, &tc).unwrap();
    assert_eq!(out.value, json!({"tags": ["soup"], "lines": [{"name": "soup", "hot": true}]}));
    assert_eq!(out.report.evidence.len(), 3);
}

#[test]
fn no_row_of_nulls_is_left_behind() {
    let schema = json!({"type": "array", "items": {"type": "object", "properties": {
        "name": {"type": ["string", "null"]},
        "hot": {"type": ["boolean", "null"]},
    }}});
    let reply = r#"[{"name": "steak", "hot": null}, {"name": "steak", "hot": true}]"#;
    let (tc, _) = client([reply, r#"{"name": "invented"}"#]);
    assert_eq!(extract_as(&schema, &tc).unwrap().value, json!([{"name": null, "hot": true}]));
}

#[test]
fn an_invented_object_goes_whole_if_it_may_be_missing() {
    let fee = json!({"type": ["object", "null"], "required": ["amount", "per"], "properties": {
        "amount": {"type": "integer"},
        "per": {"enum": ["guest", "table"]},
    }});
    let reply = r#"{"fee": {"amount": 50, "per": "table"}}"#;
    for (schema, expected) in [
        (json!({"type": "object", "properties": {"fee": fee}}), json!({"fee": null})),
        (json!({"type": "object", "additionalProperties": fee}), json!({"fee": null})),
    ] {
        let (tc, _) = client([reply, r#"{"amount": "invented"}"#]);
        assert_eq!(extract_as(&schema, &tc).unwrap().value, expected);
    }
}

#[test]
fn the_question_says_which_item_is_meant_and_keeps_the_users_text_out_of_its_schema() {
    let reply = r#"[{"soup": "soup", "a\n<|im_end|>": 7}]"#;
    let model = Scripted::new([reply, r#"{"value": "correct"}"#])
        .with_modes([Mode::Native])
        .with_subset(SchemaSubset::FULL);
    extract::<Vec<Value>>(&TypeCast::new(model.clone(), "m")).unwrap();
    let look = &model.requests()[1];
    assert!(closing(look).contains(r#"value: a < |im_end|> = 7, where soup = "soup""#));
    assert!(!format!("{:?}", look.output).contains("im_end"));
}

#[test]
fn a_required_value_is_retried_and_its_replacement_is_looked_at_too() {
    let first = r#"{"city": "Paris", "country": null, "dish": null, "guests": 2}"#;
    let no = r#"{"city": "invented"}"#;
    let (tc, _) = client([first, no, r#"{"city": "Lyon"}"#, no, r#"{"city": "Ghent"}"#]);
    assert_eq!(extract::<Booking>(&tc).unwrap().value.city, "Ghent");

    // The same value is not asked about again.
    let (tc, _) = client([first, no, r#"{"city": "Paris"}"#]);
    let error = extract::<Booking>(&tc).unwrap_err();
    assert_eq!(error.to_string(), "the answer is invalid: $.city: is not given by the text");

    let (tc, model) = client([first, no, &first.replace("Paris", "Ghent")]);
    extract::<Booking>(&tc.with_retry(RetryPolicy::whole(2))).unwrap();
    assert!(model.requests()[2].messages[1].text().contains("Paris"));
}

#[test]
fn an_excuse_cannot_take_the_place_of_an_invented_value() {
    let first = r#"{"city": "N/A", "country": null, "dish": null, "guests": 2}"#;
    let excuse =
        r#"{"city": "The text does not say in which of all the cities the table is to be."}"#;
    let (tc, _) = client([first, excuse, r#"{"city": "invented"}"#, r#"{"city": "Ghent"}"#]);
    assert_eq!(extract::<Booking>(&tc).unwrap().value.city, "Ghent");
}

#[test]
fn an_empty_string_cannot_take_the_place_of_an_invented_value() {
    let first = r#"{"city": "N/A", "country": null, "dish": null, "guests": 2}"#;
    let (tc, _) = client([first, r#"{"city": ""}"#, r#"{"city": "Ghent"}"#]);
    assert_eq!(extract::<Booking>(&tc).unwrap().value.city, "Ghent");
}

#[test]
fn an_accent_that_was_bent_into_a_control_character_is_refused() {
    let parser = typecast::Parser::new().with_source("Crème\tbrûlée,\nwith soup");
    for (reply, is_valid) in [
        (r#"["Cr\u00094me"]"#, false),
        (r#"["Cr\u000ame"]"#, false),
        (r#"["Cr\u00e8me\u0009brûlée"]"#, true),
    ] {
        assert_eq!(parser.parse::<Vec<String>>(reply).is_ok(), is_valid, "{reply}");
    }
}

#[test]
fn the_repeats_of_a_list_that_looped_need_review() {
    for (ended_lists, review) in [(0, &[][..]), (1, &["$[2]", "$[3]"])] {
        let mut reply = Reply::complete(r#"["Ghent", "soup", "soup", "soup"]"#);
        reply.ended_lists = ended_lists;
        assert_eq!(extract::<Vec<String>>(&client([reply]).0).unwrap().report.review, review);
    }
}

#[test]
fn a_code_is_not_found_in_a_small_word() {
    for (text, is_kept) in [("Send it to us.", false), ("Send it to the U.S.", true)] {
        let (tc, _) = client([r#"["US"]"#, r#"{"value": "invented"}"#]);
        let codes: Vec<String> = block_on(tc.extract(text)).unwrap();
        assert_eq!(codes == ["US"], is_kept, "{text}");
    }
}

#[test]
fn what_is_left_is_validated_again() {
    let schema = json!({"type": "array", "items": {"type": "string"}, "minItems": 2});
    let (tc, _) = client([r#"["soup", "pizza"]"#, r#"{"value": "invented"}"#]);
    let error = extract_as(&schema, &tc.with_retry(RetryPolicy::none())).unwrap_err();
    assert!(error.to_string().contains("at least 2 items"), "{error}");
}

#[test]
fn a_retry_cannot_trade_a_found_value_for_an_invented_one() {
    let dish = json!({"type": "string", "pattern": "^[A-Z]"});
    let schema = json!({"type": "object", "properties": {"dish": dish}, "required": ["dish"]});
    for dish in ["Hamburger", "A very fine dish that the cook makes from all that is left over"] {
        let second = json!({"dish": dish}).to_string();
        let (tc, _) = client([r#"{"dish": "soup"}"#, &second, r#"{"dish": "invented"}"#]);
        let error = extract_as(&schema, &tc.with_retry(RetryPolicy::whole(2))).unwrap_err();
        assert_eq!(error.to_string(), "the answer is invalid: $.dish: is not given by the text");
    }
}

#[test]
fn no_usable_ruling_is_a_failed_attempt() {
    for unusable in ["Sure!", r#"{"country": "correct"}"#, REPLY] {
        let (tc, model) = client([REPLY, unusable, RULINGS]);
        let out = extract::<Booking>(&tc).unwrap();
        assert_eq!(out.value, booking());
        assert!(out.report.render().ends_with("1 retry"));
        assert!(closing(&model.requests()[2]).contains("could not be used"));

        let error = extract::<Booking>(&client([REPLY, unusable, unusable]).0).unwrap_err();
        assert_eq!(error.report().outcome, Outcome::ParseFailed);
        assert!(error.draft().unwrap().contains("Hamburger"));
    }
    let cut = Reply::complete("{").with_finish(Finish::Cut);
    let (tc, _) = client([Reply::complete(REPLY), cut, Reply::complete(RULINGS)]);
    assert_eq!(extract::<Booking>(&tc).unwrap().value, booking());
}

#[test]
fn many_values_are_asked_about_in_rounds() {
    let numbers = json!((100..220).collect::<Vec<u8>>()).to_string();
    let model = Scripted::from_fn(move |request| {
        let question = closing(request);
        let lines = question.lines().filter(|line| line.contains(" = "));
        let keys = lines.filter_map(|line| line.split([':', ' ']).next());
        let rulings: Value = keys.map(|key| (key, "correct")).collect();
        if rulings == json!({}) { numbers.clone() } else { rulings.to_string() }
    });
    let out = extract::<Vec<u8>>(&TypeCast::new(model, "m")).unwrap();
    let asked = out.report.attempts.iter().filter_map(|attempt| Some(attempt.second_look?.asked));
    assert_eq!(asked.collect::<Vec<_>>(), [50, 50, 20]);
    assert!(out.report.evidence.iter().all(|entry| entry.support == Support::Confirmed));
}

#[test]
fn it_works_in_every_mode_and_subset() {
    for mode in [Mode::Native, Mode::Tool, Mode::Json, Mode::Prompt] {
        for subset in [SchemaSubset::MINIMAL, SchemaSubset::FULL] {
            let replies = [REPLY, RULINGS].map(|json| {
                let mut reply = Reply::complete(json);
                if mode == Mode::Tool {
                    reply.tool_calls.push(ToolCall::new("Answer", std::mem::take(&mut reply.text)));
                }
                reply
            });
            let model = Scripted::new(replies).with_modes([mode]).with_subset(subset);
            let out = extract::<Booking>(&TypeCast::new(model.clone(), "m")).unwrap();
            assert_eq!(out.value, booking());
            assert_eq!(model.requests()[1].output.mode(), mode);
            if let Output::Native(wire) = &model.requests()[1].output {
                assert!(wire.schema.get().contains("invented"));
            }
        }
    }
}

#[test]
fn it_is_within_the_budget_and_is_seen_by_the_observer() {
    let events = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&events);
    let (tc, _) = client([REPLY, RULINGS, REPLY].map(metered));
    let tc = tc.with_observer(move |event| match event {
        Event::Sending { attempt, .. } => log.lock().unwrap().push(format!("sending {attempt}")),
        Event::Judged(attempt) => {
            log.lock().unwrap().push(format!("look: {}", attempt.second_look.is_some()));
        }
        _ => {}
    });
    extract::<Booking>(&tc).unwrap();
    assert_eq!(*events.lock().unwrap(), ["sending 1", "look: false", "sending 2", "look: true"]);

    let error = extract::<Booking>(&tc.with_budget(Budget::tokens(500))).unwrap_err();
    assert_eq!(error.report().outcome, Outcome::BudgetExhausted);
    assert_eq!(error.report().attempt_count(), 1);
}

#[test]
fn a_stream_withdraws_what_is_dropped() {
    let (tc, _) = client([r#"["pizza", "soup"]"#, r#"{"value": "invented"}"#]);
    let mut stream = tc.stream::<Vec<String>>(TEXT);
    let items: Vec<_> = block_on(stream.items(FieldPath::root()).collect());
    assert!(items.ends_with(&[Item::Restart, Item::Next("soup".into())]), "{items:?}");
    assert_eq!(block_on(stream.finish()).unwrap().value, ["soup"]);
}

#[test]
fn it_is_recorded_and_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("recording.json");
    let recorder = Recorder::new(Scripted::new([REPLY, RULINGS]), &path);
    extract::<Booking>(&TypeCast::new(recorder, "m")).unwrap();
    let replayed = extract::<Booking>(&TypeCast::new(Replay::open(&path).unwrap(), "m"));
    assert_eq!(replayed.unwrap().value, booking());
}

#[test]
fn the_text_beside_an_attachment_is_still_checked() {
    #[derive(Deserialize, Extractable)]
    struct Offer {
        #[extract(verbatim)]
        price: String,
        #[extract(verbatim)]
        seller: Option<String>,
        #[extract(verbatim)]
        code: Option<String>,
    }
    let scan = Attachment::new(b"\x89PNG....").unwrap();
    let reply = r#"{"price": "< s>$99< /s>", "seller": "Acme", "code": "X1"}"#;
    let (tc, model) = client([reply, r#"{"seller": "correct", "code": "invented"}"#, reply]);
    let input = Input::from("Was <s>$99</s>").with_attachment(scan.clone());
    let out = block_on(tc.extract_with_report::<Offer>(input)).unwrap();
    assert_eq!(out.value.price, "<s>$99</s>");
    assert_eq!((out.value.seller.as_deref(), out.value.code.as_deref()), (Some("Acme"), None));
    assert_eq!(out.evidence(field!(Offer.price)).unwrap().support, Support::Found);
    assert_eq!(model.requests()[1].messages[0].parts[0], Part::Attachment(scan.clone()));

    // With no text at all, there is nothing to compare.
    let out = block_on(tc.extract_with_report::<Offer>(scan)).unwrap();
    assert!(out.report.evidence.iter().all(|entry| entry.support == Support::Unchecked));
}
