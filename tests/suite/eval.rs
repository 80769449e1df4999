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
fn entries_beyond_the_declared_keys_are_scored() {
    let schema = r#"{"type":"object","properties":{"id":{"type":"integer"}},"additionalProperties":{"type":"integer"}}"#;
    let label = r#"{"id":1,"a":2,"b":3}"#;
    assert_eq!(score(schema, label, r#"{"b":3,"a":2,"id":1}"#), "100");
    assert_eq!(score(schema, label, r#"{"id":1,"a":2,"b":4}"#), r#"75 $.* +["b": 4] -["b": 3]"#);
}
