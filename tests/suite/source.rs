//! Values that must occur in the source text.

use insta::assert_snapshot;
use serde::Deserialize;
use typecast::{Alignment, Cited, Extractable, Parser};

#[derive(Debug, Deserialize, Extractable)]
#[expect(dead_code)]
struct Words(#[extract(verbatim)] String);

#[derive(Debug, Deserialize, Extractable)]
#[expect(dead_code)]
struct Amount(#[extract(verbatim)] f64);

#[test]
fn text_must_occur_as_whole_words() {
    let cases = [
        ("Met SARA\n  VOSS today", "Sara Voss", true),
        ("Cafe\u{301} Ofﬁce", "café office", true),
        ("STRASSE 4", "Straße 4", true),
        ("O’Neil – Ltd", "O'Neil - Ltd", true),
        ("ＡＢＣ１２", "abc12", true),
        ("我在北京工作", "北京", true),
        ("knows C++.", "C++", true),
        ("knows JavaScript", "Java", false),
        ("unpaid", "paid", false),
        ("sara@example.org", "ara@example.org", false),
        ("Sara and Voss", "Sara Voss", false),
        ("anything", " ", false),
    ];
    for (source, value, occurs) in cases {
        let reply = serde_json::to_string(value).unwrap();
        assert_eq!(
            Parser::new().with_source(source).parse::<Words>(&reply).is_ok(),
            occurs,
            "{value} in {source}"
        );
    }
}

#[test]
fn a_number_may_be_in_any_usual_spelling() {
    let cases = [
        ("due: $1,250.50.", "1250.5", true),
        ("1.250,50 €", "1250.5", true),
        ("1 250,50 kr", "1250.5", true),
        ("CHF 1'250", "1250", true),
        ("₹12,34,567", "1234567", true),
        ("3-5 years", "5", true),
        ("it was -4 degrees", "-4", true),
        ("a loss of (500)", "-500", true),
        ("$80k a year", "80000", true),
        ("twenty-five guests", "25", true),
        ("on 23.11.2023", "2023", true),
        ("only .5 left", "0.5", true),
        ("3-5 years", "-5", false),
        ("3.5 years", "5", false),
        ("1,250 guests", "250", false),
        ("130 years", "13", false),
        ("twenty-five guests", "5", false),
    ];
    for (source, value, occurs) in cases {
        assert_eq!(
            Parser::new().with_source(source).parse::<Amount>(value).is_ok(),
            occurs,
            "{value} in {source}"
        );
    }
}

#[test]
fn the_span_of_a_citation_is_found_and_never_taken_from_the_model() {
    let source = "Größe: the LEASE\nruns three years.";
    let reply = r#"[{"quote":"the lease runs","value":3,"span":{"start":0,"end":1}}]"#;
    let cited: Vec<Cited<u8>> = Parser::new().with_source(source).parse(reply).unwrap();
    assert_eq!(&source[cited[0].span.clone().unwrap()], "the LEASE\nruns");
    let strict = Parser::new().with_source(source).with_alignment(Alignment::Strict);
    assert!(strict.parse::<Vec<Cited<u8>>>(reply).is_err());
    let error = strict.parse::<Cited<u8>>(r#"{"quote":"four years","value":4}"#).unwrap_err();
    assert_snapshot!(error, @"the answer is invalid: $.quote: is not in the text");
}

#[test]
fn with_no_source_the_checks_are_listed_as_unchecked() {
    let reply = r#"[["a","b"],{"quote":"x","value":1}]"#;
    let out = Parser::new().parse_with_report::<(Vec<Words>, Cited<u8>)>(reply).unwrap();
    assert_eq!(out.value.1.span, None);
    assert_snapshot!(out.report, @r"
    attempt 1
      ok
    unchecked  $[0][0]: must occur in the text, but there is no text to check
    unchecked  $[1].quote: must occur in the text, but there is no text to check
    ");
}
