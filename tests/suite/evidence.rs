//! What the report says supports each value.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use typecast::report::Support;
use typecast::{Cited, Extractable, ExtractionReport, Json, Parser, Schema, Tidy, field};

use crate::fixtures::{RESUME, Resume, TEXT, client, extract};

/// One line for each leaf: its path, its support, and its likeliest place with that one's offset.
fn lines(report: &ExtractionReport, source: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for entry in &report.evidence {
        let place = entry.spans.first().map(|s| format!(" {}@{}", &source[s.bytes()], s.start));
        lines.push(format!("{} {}{}", entry.path, entry.support, place.unwrap_or_default()));
    }
    lines
}

fn of<T: Extractable>(source: &str, reply: &str) -> Vec<String> {
    let out = Parser::new().with_source(source).parse_with_report::<T>(reply).unwrap();
    lines(&out.report, source)
}

fn of_any(source: &str, reply: &serde_json::Value) -> Vec<String> {
    of::<serde_json::Value>(source, &reply.to_string())
}

#[test]
fn each_leaf_has_its_support_whether_the_schema_is_derived_or_read() {
    let expected = [
        "$.name found Sara Voss@0",
        "$.email found sara@example.org@20",
        "$.years found 8@42",
        "$.skills[0].name found Rust@53",
        "$.skills[0].required inferred",
        "$.skills[1].name found Go@62",
        "$.skills[1].required inferred",
        "$.home.city found Ghent@13",
        "$.home.country unchecked",
    ];
    assert_eq!(of::<Resume>(TEXT, RESUME), expected);

    let schema = Schema::from_json(&Schema::of::<Resume>().unwrap().to_json()).unwrap();
    let out = Parser::new().with_source(TEXT).parse_as::<Json>(&schema, RESUME).unwrap();
    assert_eq!(lines(&out.report, TEXT), expected);
    let saved = serde_json::to_value(&out.report).unwrap();
    let first = json!({"path": "$.name", "support": "found", "spans": [{"start": 0, "end": 9}], "confidence": 0.6225});
    assert_eq!(saved["evidence"][0], first);
}

#[test]
fn rust_reads_it_by_field_and_the_transcript_shows_only_doubts() {
    let out = Parser::new().with_source(TEXT).parse_with_report::<Resume>(RESUME).unwrap();
    let skill = out.evidence(field!(Resume.skills[1].name)).unwrap();
    assert_eq!(&TEXT[skill.spans[0].bytes()], "Go");
    assert!(out.evidence(field!(Resume.home)).is_none());
    let doubts = "attempt 1\n  ok\nunchecked  $.home.country: not in the text as written";
    assert_eq!(out.report.render(), doubts);

    let out = Parser::new().parse_with_report::<Resume>(RESUME).unwrap();
    assert_eq!(out.evidence(field!(Resume.name)).unwrap().support, Support::Unchecked);
    assert_eq!(out.report.render(), "attempt 1\n  ok");
}

#[test]
fn enums_nulls_and_free_text_have_no_wording_to_find() {
    #[derive(Deserialize, Serialize, Extractable)]
    enum Mood {
        Angry,
    }
    let long = "The writer is upset because a parcel came late and wants to have the money back.";
    let reply = json!(["Angry", null, "", long]).to_string();
    assert_eq!(
        of::<(Mood, Option<u8>, String, String)>("Angry! Late parcel.", &reply),
        ["$[0] inferred", "$[1] inferred", "$[2] inferred", "$[3] composed"]
    );
    assert_eq!(of_any(long, &json!(long)), [format!("$ found {long}@0")]);
}

#[test]
fn a_composed_field_is_not_looked_for_and_its_mark_reaches_no_provider() {
    #[derive(Deserialize, Serialize, Extractable)]
    struct Review {
        #[extract(composed)]
        title: Option<String>,
        #[extract(composed)]
        notes: Vec<(u8, bool)>,
    }
    let reply = r#"{"title": "Late", "notes": [[2, true]]}"#;
    let expected = ["$.title composed", "$.notes[0][0] composed", "$.notes[0][1] inferred"];
    assert_eq!(of::<Review>("Late again.", reply), expected);

    let json = Schema::of::<Review>().unwrap().to_json();
    assert!(json.contains("x-composed"));
    let schema = Schema::from_json(&json).unwrap();
    let out = Parser::new().with_source("Late.").parse_as::<Json>(&schema, reply).unwrap();
    assert_eq!(lines(&out.report, "Late."), expected);

    let (tc, model) = client([reply]);
    extract::<Review>(&tc).unwrap();
    assert!(!format!("{:?}", model.requests()).contains("composed"));
}

#[test]
fn dates_times_and_numbers_are_found_in_their_usual_spellings() {
    for (value, written) in [
        (json!("2031-05-03"), "3 May 2031"),
        (json!("2031-05-03"), "May 3rd, 2031"),
        (json!("2031-05-03"), "3rd day of May, 2031"),
        (json!("2031-05-03"), "03.05.2031"),
        (json!("2031-05-03"), "5/3/31"),
        (json!("2031-05-03"), "03-MAY-31"),
        (json!("2031-03-03"), "3. März 2031"),
        (json!("2031-05-03"), "3 de mayo de 2031"),
        (json!("2031-05-03"), "2031年5月3日"),
        (json!("2031-09"), "Sept. 2031"),
        (json!("May 3, 2031"), "2031-05-03"),
        (json!("2031-05-03T00:00:00Z"), "3 May 2031"),
        (json!("2031-05-03T19:30:00+02:00"), "3 May 2031 at 7:30 pm"),
        (json!("19:00"), "7pm"),
        (json!("00:15:00"), "12:15 a.m."),
        (json!("12:00"), "noon"),
        (json!(1190.5), "1.190,50"),
        (json!(2_500_000), "2.5 million"),
        (json!("12"), "twelve"),
    ] {
        assert_eq!(
            of_any(&format!("On {written} it is"), &value),
            [format!("$ found {written}@3")]
        );
    }
    assert_eq!(of_any("Plan 2031. On 3 May.", &json!("2031-05-03")), ["$ found 3 May@14"]);

    for (value, source) in [
        (json!("2031-03-05"), "3 May 2031"),
        (json!("2031-03-05"), "2031-05-03"),
        (json!("2031-05-20"), "May 2031"),
        (json!("2022-05-03"), "3 May"),
        (json!("2030-05-03"), "3 May 2031, as in 2030"),
        (json!("2031-05-03"), "13 May 2031"),
        (json!("2031-05-03T09:00:00Z"), "3 May 2031"),
        (json!("07:30"), "7:30 pm"),
        (json!(5), "2.5 mg"),
    ] {
        assert_eq!(of_any(source, &value), ["$ unchecked"], "{value} in {source}");
    }
}

#[test]
fn the_place_beside_the_words_of_the_field_comes_first() {
    let source = "Subtotal: 100\nTax: 0\nTotal: 100\nPaid: 100";
    let reply = r#"{"paid": 100, "subtotal": 100, "total": 100}"#;
    let out = Parser::new().with_source(source);
    let out = out.parse_with_report::<BTreeMap<String, u8>>(reply).unwrap();
    assert_eq!(
        lines(&out.report, source),
        ["$.paid found 100@38", "$.subtotal found 100@10", "$.total found 100@28"]
    );
    assert_eq!(out.report.evidence[0].spans.len(), 3);
}

#[test]
fn each_row_of_a_long_table_gets_its_own_places() {
    #[derive(Deserialize, Serialize, Extractable)]
    struct Row {
        count: u8,
        name: String,
        unit: String,
    }
    let names = || (0..500).map(|row| format!("part{row:03}"));
    let source: String = names().map(|name| format!("1 {name} box\n")).collect();
    let rows: Vec<_> = names().map(|name| Row { count: 1, name, unit: "box".into() }).collect();
    let reply = serde_json::to_string(&rows).unwrap();
    let out = Parser::new().with_source(&source).parse_with_report::<Vec<Row>>(&reply).unwrap();
    for (leaf, entry) in out.report.evidence.iter().enumerate() {
        assert_eq!(entry.spans[0].start / "1 part000 box\n".len(), leaf / 3, "{entry:?}");
        assert!(entry.spans.len() <= 5);
    }
    assert_eq!(of_any("5, 5", &json!([5, 5])), ["$[0] found 5@0", "$[1] found 5@3"]);
}

#[test]
fn a_cited_value_stands_in_its_quotation() {
    let source = "36 pages. It runs for three years, at 36 euros.";
    let reply = r#"[{"quote": "three years", "value": 36}, {"quote": "at 36 euros", "value": 36}]"#;
    let mut lines = of::<Vec<Cited<u8>>>(source, reply);
    lines.retain(|line| !line.ends_with("inferred"));
    assert_eq!(
        lines,
        [
            "$[0].quote found three years@22",
            "$[0].value found three years@22",
            "$[1].quote found at 36 euros@35",
            "$[1].value found 36@38",
        ]
    );
}

#[test]
fn a_tidied_value_keeps_the_evidence_for_what_the_model_wrote() {
    #[derive(Deserialize, Serialize, Extractable)]
    #[extract(tidy = rewrite)]
    struct Trip {
        stops: Vec<String>,
        country: String,
    }
    fn rewrite(trip: &mut Trip, _: &mut Tidy<'_>) {
        trip.stops.sort();
        trip.stops.push("home".into());
        trip.country = "BE".into();
    }
    let reply = r#"{"stops": ["Ghent", "Bruges"], "country": "Belgium"}"#;
    assert_eq!(
        of::<Trip>("Ghent, Bruges, Belgium", reply),
        [
            "$.stops[0] found Bruges@7",
            "$.stops[1] found Ghent@0",
            "$.stops[2] inferred",
            "$.country found Belgium@15",
        ]
    );
}

#[test]
fn the_keys_that_a_model_wrote_are_redacted() {
    let parser = Parser::new().with_source("Nothing.");
    let out = parser.parse_with_report::<BTreeMap<String, u8>>(r#"{"Voss": 7}"#).unwrap();
    let saved = serde_json::to_string(&out.report).unwrap();
    let report: ExtractionReport = serde_json::from_str(&saved).unwrap();
    let redacted = serde_json::to_string(&report.redacted()).unwrap();
    assert!(report.render().contains("$.Voss"));
    assert!(!format!("{report} {:?} {redacted}", report.evidence).contains("Voss"));
}

#[test]
fn a_long_key_over_many_values_does_not_exhaust_memory() {
    let reply = json!({"k".repeat(1 << 20): vec![0; 50_000]}).to_string();
    let out = Parser::new().parse_with_report::<serde_json::Value>(&reply).unwrap();
    assert!(out.report.to_string().contains("its last values have no evidence"));
}
