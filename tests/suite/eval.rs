//! Validity and accuracy.

use futures_executor::block_on;
use typecast::eval::{Eval, Match, Prediction, Results, Setup};
use typecast::{Batch, Schema};

use crate::fixtures::{RESUME, Resume, TEXT, client, spoiled};

fn eval(labelled: &[&str]) -> Eval {
    let mut eval = Eval::new(&Schema::of::<Resume>().unwrap());
    labelled.iter().for_each(|id| eval.label(*id, RESUME).unwrap());
    eval
}

#[test]
fn each_step_gets_the_credit_for_what_it_added() {
    let (eval, mut results) = (eval(&["a", "b", "c"]), Results::default());
    let replies = [
        spoiled(&[("Go", "Java")]),
        format!("```\n{}\n```", spoiled(&[("Ghent", "Gent")])),
        spoiled(&[(":8", ":\"8\"")]),
        spoiled(&[(":8", ":80")]),
        r#"{"years":8}"#.into(),
    ];
    for (name, setup) in [("A", Setup::Prompt), ("default", Setup::Default)] {
        let tc = setup.apply(client(replies.iter().map(String::as_str)).0);
        let mut scores = eval.score(&block_on(eval.run(
            &tc,
            ["a", "b", "c", "d"].map(|id| (id, TEXT)),
            Batch::new(1),
        )));
        scores.seconds = None;
        results.push(name, scores);
    }
    insta::assert_snapshot!(results);
    assert_eq!(
        serde_json::from_str::<Results>(&serde_json::to_string(&results).unwrap()).unwrap(),
        results
    );
}

#[test]
fn how_a_field_is_compared_can_be_set() {
    let value = spoiled(&[("Ghent", "GHENT"), (":8", ":9"), ("BE", "NL")]);
    let predictions = [Prediction::new("a", Some(serde_json::from_str(&value).unwrap()))];
    let misses = |eval: &Eval| eval.score(&predictions).labelled[0].misses.len();
    let mut eval = eval(&["a"]);
    let settings = [
        ("home.city", Match::IgnoreCase),
        ("$.years", Match::Within(1.0)),
        ("$.home.country", Match::Skip),
    ];
    for (left, (path, how)) in (0..3).rev().zip(settings) {
        eval = eval.compare(path, how).unwrap();
        assert_eq!(misses(&eval), left, "{path}");
    }
    assert!(eval.label("b", "{}").is_err() && eval.compare("$.age", Match::Exact).is_err());
}

#[test]
fn a_share_has_wilsons_interval() {
    let value = |id: usize| (id < 26).then(|| serde_json::from_str(RESUME).unwrap());
    let predictions: Vec<_> =
        (0..30).map(|id| Prediction::new(id.to_string(), value(id))).collect();
    assert_eq!(eval(&[]).score(&predictions).valid.unwrap().to_string(), "86.7 [70.3, 94.7]");
}

/// The accuracy of one value, and where it differs from its label.
fn score(schema: &str, label: &str, value: &str) -> String {
    let mut eval = Eval::new(&Schema::from_json(schema).unwrap());
    eval.label("a", label).unwrap();
    let scores = eval.score(&[eval.prediction("a", value)]);
    let mut text = format!("{:.0}", scores.end_to_end.unwrap().percent);
    for miss in &scores.labelled[0].misses {
        text += &format!(" {} +[{}] -[{}]", miss.path, miss.got, miss.label);
    }
    text
}

#[test]
fn each_of_a_lists_equal_items_counts() {
    let schema = r#"{"type":"array","items":{"type":"integer"}}"#;
    assert_eq!(score(schema, "[1,2,1]", "[1,1,2]"), "100");
    assert_eq!(score(schema, "[7,7,7]", "[7]"), "50 $ +[] -[7, 7]");
    assert_eq!(score(schema, "[1,2]", "[1,2,2,2]"), "67 $ +[2, 2] -[]");
}

#[test]
fn an_accent_is_the_same_in_either_encoding() {
    assert_eq!(score(r#"{"type":"string"}"#, "\"\u{c5}sa\"", "\"A\u{30a}sa\""), "100");
}

#[test]
fn entries_beyond_the_declared_keys_are_scored() {
    let schema = r#"{"type":"object","properties":{"id":{"type":"integer"}},"additionalProperties":{"type":"integer"}}"#;
    let label = r#"{"id":1,"a":2,"b":3}"#;
    assert_eq!(score(schema, label, r#"{"b":3,"a":2,"id":1}"#), "100");
    assert_eq!(score(schema, label, r#"{"id":1,"a":2,"b":4}"#), r#"75 $.* +["b": 4] -["b": 3]"#);
}

const DISK: &str = r#"{"type":"object","properties":{
    "maker":{"type":["string","null"]},
    "size":{"type":["string","null"]},
    "ports":{"type":"array","items":{"type":"string"}}}}"#;

fn disks() -> Eval {
    Eval::new(&Schema::from_json(DISK).unwrap())
}

#[test]
fn values_are_counted_and_nulls_are_not() {
    let mut eval = disks();
    eval.label("a", r#"{"maker":"HP","size":null,"ports":["SAS","USB"]}"#).unwrap();
    eval.label("b", r#"{"maker":"IBM","size":null,"ports":[]}"#).unwrap();
    eval.label("failed", r#"{"maker":"Dell","size":"1 TB","ports":[]}"#).unwrap();
    let scores = eval.score(&[
        eval.prediction("a", r#"{"maker":"HP","size":"1 TB","ports":["SAS"]}"#),
        eval.prediction("b", r#"{"maker":"HP","size":null,"ports":["USB"]}"#),
        Prediction::new("failed", None),
    ]);
    // Of 5 extracted values and 6 labelled ones, 2 are right and 2 invented.
    assert_eq!(scores.precision.unwrap().to_string(), "40.0 [0.0, 66.7]");
    assert_eq!(scores.recall.unwrap().percent.round(), 33.0);
    assert_eq!(scores.f1.unwrap().percent.round(), 36.0);
    assert_eq!(scores.invented.unwrap().percent, 40.0);

    let silent = eval.score(&[eval.prediction("b", r#"{"maker":null,"size":null,"ports":[]}"#)]);
    assert_eq!(silent.precision, None);
    assert_eq!(silent.f1.unwrap().percent, 0.0);
}

#[test]
fn a_field_is_scored_against_its_closest_alternative() {
    let mut eval = disks();
    let label = r#"{"maker":"HP","size":null,"ports":["SAS"]}"#;
    let alternatives = [
        ("maker", r#""HPE""#),
        ("maker", "null"),
        ("$.size", r#""1 TB""#),
        ("ports", r#"["a","b"]"#),
    ];
    eval.label_with_alternatives("a", label, alternatives).unwrap();
    for (value, f1) in [
        (label, 100.0),
        (r#"{"maker":"HPE","size":"1 TB","ports":["b","a"]}"#, 100.0),
        (r#"{"maker":null,"size":null,"ports":["SAS"]}"#, 100.0),
        (r#"{"maker":"IBM","size":"2 TB","ports":["a"]}"#, 33.0),
    ] {
        let scores = eval.score(&[eval.prediction("a", value)]);
        assert_eq!(scores.f1.unwrap().percent.round(), f1, "{value}");
        assert_eq!(scores.invented.unwrap().percent, 0.0, "{value}");
    }
    for bad in [("make", "null"), ("maker", "HP"), ("ports", r#""SAS""#)] {
        assert!(eval.label_with_alternatives("b", label, [bad]).is_err(), "{bad:?}");
    }
    let mut eval = eval.compare("maker", Match::Skip).unwrap();
    eval.label_with_alternatives("a", label, alternatives).unwrap();
}

#[test]
fn a_loose_comparison_forgives_punctuation_and_no_other_number() {
    let schema = Schema::from_json(r#"{"type":"array"}"#).unwrap();
    for (label, value, is_same) in [
        (r#"["Acme, Inc."]"#, r#"["ACME INC"]"#, true),
        (r#"["80-GB"]"#, r#"["80 gb"]"#, true),
        (r#"["東京、１号"]"#, r#"["東京1号"]"#, true),
        (r#"[{"a":"St. X","b":1}]"#, r#"[{"b":1.0,"a":"st x"}]"#, true),
        (r#"["2.5 mg"]"#, r#"["25 mg"]"#, false),
        (r#"["-5"]"#, r#"["5"]"#, false),
        (r#"["C++"]"#, r#"["C"]"#, false),
        (r#"["C#"]"#, r#"["C"]"#, false),
        (r#"["1/2"]"#, r#"["12"]"#, false),
        (r#"["3-5 days"]"#, r#"["35 days"]"#, false),
        (r#"["Unit #4, 12 Elm St."]"#, r#"["unit 4 12 elm st"]"#, true),
        (r#"["Route 12 #4"]"#, r#"["Route 124"]"#, false),
        (r#"["Route 12 #4"]"#, r#"["Route 12, 4"]"#, true),
        (r#"["٢.٥"]"#, r#"["٢٥"]"#, false),
        (r#"[".5 mg"]"#, r#"["5 mg"]"#, false),
        (r#"["No.5"]"#, r#"["No. 5"]"#, true),
        (r#"["$1,250"]"#, r#"["$1250"]"#, true),
        ("[2.5]", "[25]", false),
    ] {
        let mut eval = Eval::new(&schema).compare_all(Match::Loose).unwrap();
        eval.label("a", label).unwrap();
        let scores = eval.score(&[eval.prediction("a", value)]);
        assert_eq!(scores.labelled[0].misses.is_empty(), is_same, "{label} and {value}");
    }
}
