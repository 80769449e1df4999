//! What repair and alignment record, how they explain a refusal, and their limits.

use insta::assert_snapshot;
use serde::Deserialize;
use serde_json::Value;
use typecast::report::{IssueKind, RepairKind};
use typecast::{Alignment, Extractable, Limits, Parser};

use crate::fixtures::{Home, RESUME, Resume, spoiled};

#[test]
fn each_repair_has_its_kind_and_place() {
    let reply = "Sure:\n```json\n{city: 'Ghent', /* BE */ \"country\": \"BE\",}\n```";
    let report = Parser::new().parse_with_report::<Home>(reply).unwrap().report;
    let places: Vec<_> = report.attempts[0]
        .repairs
        .iter()
        .map(|repair| (repair.kind, &reply[repair.at..][..2]))
        .collect();
    use RepairKind::{BareText, Comment, ExtraComma, Fence, Prose, Quotes};
    assert_eq!(
        places,
        [
            (Prose, "Su"),
            (Fence, "``"),
            (BareText, "ci"),
            (Quotes, "'G"),
            (Comment, "/*"),
            (ExtraComma, "}\n")
        ]
    );
}

#[test]
fn each_alignment_has_its_path_before_and_after() {
    let reply = r#"{"result":{"Name":"Sara","years":8.0,"skills":{"name":"Go","required":"yes","level":3},"home":"{\"city\":[\"Ghent\"],\"country\":\"BE\"}"}}"#;
    assert_snapshot!(Parser::new().parse_with_report::<Resume>(reply).unwrap().report.render());
}

#[test]
fn a_refusal_says_where_and_why() {
    let replies = [
        "",
        "I cannot tell.",
        "{\"city\": \"Ghent\",\n \"country\": \"B",
        "<think>Ghent, or",
        r#"{"city": "Ghent", "country": "BE"} or {"city": "Lille", "country": "FR"}"#,
        r#"{"city": "Ghent", ...}"#,
        r#"{"city": "Gh"country": "BE"}"#,
        r#"{"city": "\ud83c", "country": "BE"}"#,
        "{city: string, country: string}",
        r#"{"type":"object","properties":{"city":{"type":"string"}}}"#,
    ];
    let reasons = replies.map(|reply| {
        typecast::parse::<Home>(reply).unwrap_err().report().attempts[0].errors[0].render()
    });
    assert_snapshot!(reasons.join("\n"));
}

#[test]
fn strictness_judges_the_reply_as_it_stands() {
    let strict = Parser::new().with_alignment(Alignment::Strict);
    assert!(strict.parse::<Resume>(RESUME).is_ok());
    let faults = [
        (":8", ":8.0"),
        (":8", ":\"8\""),
        (r#""email":"sara@example.org","#, ""),
        ("{", r#"{"confidence":0.9,"#),
        ("}}", "},}"),
    ];
    for reply in faults.map(|fault| spoiled(&[fault])) {
        assert!(
            strict.parse::<Resume>(&reply).is_err() && typecast::parse::<Resume>(&reply).is_ok(),
            "{reply}"
        );
    }
}

#[test]
fn a_missing_closer_needs_a_sign_that_the_reply_ended() {
    let ended = Parser::new().known_complete();
    assert!(typecast::parse::<Value>(r#"{"a": ["b""#).is_err());
    assert_eq!(ended.parse::<Value>(r#"{"a": ["b""#).unwrap(), serde_json::json!({"a": ["b"]}));
    for reply in [
        r#"{"a": 1"#,
        r#"{"a": "b","#,
        r#"{"a":"#,
        r#"{"a": "b"#,
        r#"{"a": ["#,
        "{\"a\": true // x, \"b\": 1}\n",
    ] {
        assert!(ended.parse::<Value>(reply).is_err(), "{reply}");
    }
}

#[test]
fn a_reply_past_a_limit_is_refused_and_the_limits_can_be_moved() {
    let kind = |limits, reply: &str| {
        Parser::new()
            .with_limits(limits)
            .parse::<Value>(reply)
            .err()
            .map(|e| e.report().attempts[0].errors[0].kind)
    };
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(kind(Limits::default(), &nested(128)), None);
    assert_eq!(kind(Limits::default(), &nested(129)), Some(IssueKind::Limit));
    assert_eq!(kind(Limits::default().with_depth(256), &nested(256).replace("[]", "[1,]")), None);
    assert_eq!(kind(Limits::default().with_reply_bytes(3), "[1] "), Some(IssueKind::Limit));

    let error = Parser::new()
        .with_limits(Limits::default().with_errors(2))
        .parse::<Vec<bool>>("[1,2,3,4,5]")
        .unwrap_err();
    assert_eq!(
        (error.report().attempts[0].errors.len(), error.report().attempts[0].unlisted_errors),
        (2, 3)
    );
}

/// Without memoisation this takes 2^100 steps.
#[test]
fn nested_unions_are_judged_once_a_level() {
    let schema = r##"{"anyOf":[{"type":"array","items":{"$ref":"#"},"maxItems":1},{"type":"array","items":{"$ref":"#"},"minItems":1},{"type":"integer"}]}"##;
    let schema = typecast::Schema::from_json(schema).unwrap();
    let nested = |leaf: &str| "[".repeat(100) + leaf + &"]".repeat(100);
    assert_eq!(
        Parser::new().parse_as::<typecast::Json>(&schema, &nested("\"1\"")).unwrap().value.as_str(),
        nested("1")
    );
    assert!(Parser::new().parse_as::<typecast::Json>(&schema, &nested("true")).is_err());
}

#[test]
fn a_key_that_is_missing_elsewhere_is_misplaced_and_not_dropped() {
    #[derive(Debug, Deserialize, Extractable)]
    #[expect(dead_code)]
    struct Letter {
        home: Home,
        note: Option<String>,
    }
    assert!(
        typecast::parse::<Letter>(
            "```\n{\"home\": {\"city\": \"Ghent\", \"country\": \"BE\", \"note\": \"hi\"}\n```"
        )
        .is_err()
    );
}

#[test]
fn a_stray_mark_is_removed_only_where_the_member_is_whole_without_it() {
    let recovered = [
        r#"{"a": 1, :"b": "x"}"#,
        r#"{"a": 1, ["b": "x"}"#,
        r#"{"a"]: 1, "b': "x"}"#,
        r#"{"a"]1, "b": "x":}"#,
        r#"{"a": }1, "b": ,"x"}"#,
    ];
    for reply in recovered {
        let value = typecast::parse::<Value>(reply).ok();
        assert_eq!(value, Some(serde_json::json!({"a": 1, "b": "x"})), "{reply}");
    }
    let ambiguous = [
        r#"{"a": ,5}"#,
        r#"{"a", "b"}"#,
        r#"["a":, "b"]"#,
        r#"{"a": , "b": "x"}"#,
        r#"{"a": 1, {"b": "x"}}"#,
        r#"{"a": 1, {"b": "x"}, "c": 2}"#,
        r#"{"a": 1, ["b": "x"]}"#,
        r#"{"o": {"a": 1, {"b": "x"}, "c": 2}}"#,
    ];
    for reply in ambiguous {
        assert!(typecast::parse::<Value>(reply).is_err(), "{reply}");
    }
}

#[test]
fn a_key_beside_a_stray_mark_is_no_value() {
    #[derive(Deserialize, Extractable)]
    struct Note {
        title: Option<String>,
        body: Option<String>,
    }
    for reply in [r#"{"title": "body":}"#, r#"{"title": , "body"}"#, "{\"title\":\n\"body\":,\n}"] {
        assert!(typecast::parse::<Note>(reply).is_err(), "{reply}");
    }
    let note = typecast::parse::<Note>(r#"{"title": "Soup":}"#).unwrap();
    assert_eq!((note.title.as_deref(), note.body), (Some("Soup"), None));
}

#[test]
fn the_source_and_the_wording_decide_what_a_reply_may_leave_unsaid() {
    #[derive(Debug, Deserialize, Extractable)]
    #[expect(dead_code)]
    struct Order {
        tags: Option<Vec<String>>,
        id: Option<u64>,
        price: Option<f64>,
    }
    let source =
        "Keine Tags. Order 4006381333931 is for Rust and C++, at 1.5 million, ohne Rabatt.";
    let cases = [
        (r#"{"tags": "Rust"}"#, true),
        (r#"{"tags": "C++"}"#, true),
        (r#"{"tags": "Keine"}"#, false),
        (r#"{"tags": "Ohne"}"#, false),
        (r#"{"tags": ["Rust", "… and others"]}"#, false),
        (r#"{"id": 1.5e6}"#, true),
        (r#"{"id": 4.00638E+12}"#, false),
        (r#"{"id": 1500 /* in thousands */}"#, false),
        (r#"{"price": 4500 /* cents */}"#, false),
        (r#"Here are the two tags: {"tags": ["Rust", "C++"]}"#, true),
        (r#"The top 2 tags are: {"tags": ["Rust", "C++"]}"#, false),
        (r#"Having read the order: {"tags": ["Rust"]}"#, true),
        (r#"A sample would be: {"tags": ["Lorem"]}"#, false),
    ];
    for (reply, is_accepted) in cases {
        let result = Parser::new().with_source(source).parse::<Order>(reply);
        assert_eq!(result.is_ok(), is_accepted, "{reply}");
    }
}
