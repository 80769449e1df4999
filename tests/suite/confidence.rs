//! How far each value can be trusted, and which ones a person must check.

use futures_executor::block_on;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde::Deserialize;
use serde_json::json;
use typecast::eval::{Eval, Prediction, Results};
use typecast::providers::{Reply, Scripted, TokenLogprob};
use typecast::{
    Batch, Calibration, ExampleSet, Extractable, ExtractionReport, ReviewPolicy, Schema, TypeCast,
};

const TEXT: &str = "Ada flies from Ghent, Belgium, to Oslo.";

#[derive(Debug, PartialEq, Deserialize, Extractable)]
struct Trip {
    from: String,
    to: Option<String>,
}

/// A reply whose every token is certain, but for the one that ends each of `doubts`.
fn reply(text: &str, doubts: &[(&str, f64)]) -> Reply {
    let mut reply = Reply::complete(text);
    for end in 1..=text.len() {
        let doubt = doubts.iter().find(|(word, _)| text[..end].ends_with(word));
        reply.logprobs.push(TokenLogprob::new(end, doubt.map_or(0.0, |(_, p)| p.ln() as f32)));
    }
    reply
}

fn report(replies: impl IntoIterator<Item = Reply>) -> ExtractionReport {
    let tc = TypeCast::new(Scripted::new(replies), "small");
    block_on(tc.extract_with_report::<Trip>(TEXT)).unwrap().report
}

fn confidence_of_to(replies: impl IntoIterator<Item = Reply>) -> f64 {
    report(replies).evidence[1].confidence
}

fn to(value: &str) -> String {
    format!(r#"{{"from": "Ghent", "to": {value}}}"#)
}

#[test]
fn unlikely_tokens_lower_the_confidence_of_their_own_value_only() {
    for (value, word) in [(r#""Oslo""#, "Oslo"), ("null", "null")] {
        let [sure, unsure] =
            [0.99, 0.4].map(|p| report([reply(&to(value), &[(word, p)])]).evidence);
        assert!(sure[1].confidence > unsure[1].confidence, "{value}");
        assert_eq!(sure[0].confidence, unsure[0].confidence);
    }
}

#[test]
fn without_probabilities_the_other_signals_rank_values() {
    let of = |replies: &[&str]| confidence_of_to(replies.iter().copied().map(Reply::complete));
    let found = of(&[&to(r#""Oslo""#)]);
    let null = of(&[&to("null")]);
    let lower = [
        ("confirmed", found, of(&[&to(r#""OSL""#), r#"{"to": "correct"}"#])),
        ("retried", found, of(&[&to("[1, 2]"), r#"{"to": "Oslo"}"#])),
        ("in another field's place", found, of(&[&to(r#""Ghent""#)])),
        ("dropped", null, of(&[&to(r#""Rome""#), r#"{"to": "invented"}"#])),
    ];
    for (name, usual, confidence) in lower {
        assert!(0.0 < confidence && confidence < usual, "{name}: {confidence} against {usual}");
    }
}

#[test]
fn probabilities_that_do_not_fit_the_reply_still_give_a_confidence() {
    for tokens in [
        vec![TokenLogprob::new(3, -0.1)],
        vec![TokenLogprob::new(900, f32::NAN)],
        vec![TokenLogprob::new(900, f32::NEG_INFINITY)],
        vec![TokenLogprob::new(900, 7.0), TokenLogprob::new(2, -1.0), TokenLogprob::new(0, 0.0)],
    ] {
        let mut reply = Reply::complete(to(r#""Oslo""#));
        reply.logprobs = tokens;
        assert!((0.0..=1.0).contains(&confidence_of_to([reply])));
    }
}

#[test]
fn a_thorough_look_keeps_a_value_that_it_doubts_for_review() {
    let model = Scripted::new([&to(r#""Belgium""#), r#"{"from": "right", "to": "wrong"}"#]);
    let tc = TypeCast::new(model.clone(), "small").with_thorough_look(true);
    let out = block_on(tc.extract_with_report::<Trip>(TEXT)).unwrap();
    assert_eq!(out.value.to.as_deref(), Some("Belgium"));
    assert_eq!(out.report.review, ["$.to"]);
    assert!(out.report.evidence[0].confidence > out.report.evidence[1].confidence);
    assert_eq!(model.requests().len(), 2);
}

/// Documents for a model that is right about as often as its tokens say, but less so for `to`.
struct World {
    eval: Eval,
    documents: Vec<(String, String)>,
    client: TypeCast,
}

fn world(seed: u8, count: usize) -> World {
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut random = move || f64::from(rng.next_u32()) / f64::from(u32::MAX);
    let mut eval = Eval::new(&Schema::of::<Trip>().unwrap());
    let mut documents = Vec::new();
    let mut replies = Vec::new();
    for number in 0..count {
        let [p_from, p_to] = [(); 2].map(|()| 1.0 - 0.6 * random().powi(4));
        let from = if random() < p_from { "Ghent" } else { "Belgium" };
        let to_label = if random() < p_to.powi(2) { "Oslo" } else { "Ada" };
        let id = format!("{number:04}");
        eval.label(&id, &json!({"from": from, "to": to_label}).to_string()).unwrap();
        documents.push((id, TEXT.to_owned()));
        replies.push(reply(&to(r#""Oslo""#), &[("Ghent", p_from), ("Oslo", p_to)]));
    }
    World { eval, documents, client: TypeCast::new(Scripted::new(replies), "small") }
}

impl World {
    fn run(&self, review: Option<ReviewPolicy>) -> Vec<Prediction> {
        let mut client = self.client.clone();
        if let Some(review) = review {
            client = client.with_review(review);
        }
        block_on(self.eval.run(&client, self.documents.clone(), Batch::new(1)))
    }

    fn calibration(&self) -> Calibration {
        let calibration = self.eval.calibrate(&self.run(None)).unwrap();
        serde_json::from_str(&serde_json::to_string(&calibration).unwrap()).unwrap()
    }
}

#[test]
fn a_calibration_keeps_its_promise_on_other_documents() {
    for seed in 0..3 {
        let review = ReviewPolicy::new(world(seed, 250).calibration(), 5.0).unwrap();
        let other = world(100 + seed, 500);
        let predictions = other.run(Some(review));
        let scores = other.eval.score(&predictions);
        assert!(scores.precision.unwrap().percent < 88.0, "accepting all would break the promise");
        let ranking = scores.ranking.unwrap();
        assert!(ranking.wrong_among_accepted.unwrap().percent < 6.0, "{seed}: {ranking:?}");
        assert!(ranking.accepted.unwrap().percent > 40.0, "{seed}: {ranking:?}");
        let error = other.eval.calibrate(&predictions).unwrap_err();
        assert!(error.to_string().contains("calibrated already"), "{error}");
    }
}

#[test]
fn too_few_labels_are_an_error_that_says_how_many_are_needed() {
    let few = world(0, 19);
    let error = few.eval.calibrate(&few.run(None)).unwrap_err();
    assert!(error.to_string().contains("at least 20 documents"), "{error}");

    let error = ReviewPolicy::new(world(0, 40).calibration(), 1.0).unwrap_err().to_string();
    let needed: usize = error.split(' ').find_map(|word| word.parse().ok()).unwrap();
    assert!((120..180).contains(&needed) && error.ends_with("has 40"), "{error}");
    assert!(ReviewPolicy::new(world(0, 2 * needed).calibration(), 1.0).is_ok());
}

#[test]
fn a_run_of_right_values_that_luck_could_give_shows_nothing() {
    let is_enough = |count: usize| {
        let mut eval = Eval::new(&Schema::of::<String>().unwrap());
        (0..count).for_each(|id| eval.label(id.to_string(), r#""Oslo""#).unwrap());
        let client = TypeCast::new(Scripted::new(vec![r#""Oslo""#; count]), "small");
        let documents = (0..count).map(|id| (id.to_string(), TEXT));
        let predictions = block_on(eval.run(&client, documents, Batch::new(1)));
        ReviewPolicy::new(eval.calibrate(&predictions).unwrap(), 5.0).is_ok()
    };
    // With 5% wrong, 44 values are all right in over a tenth of the runs.
    assert!(!is_enough(44));
    assert!(is_enough(50));
}

#[test]
fn what_the_labels_say_nothing_about_needs_review() {
    let review = ReviewPolicy::new(world(0, 100).calibration(), 20.0).unwrap();
    let review_of = |model: &str, value: &str| {
        let tc = TypeCast::new(Scripted::new([reply(&to(value), &[])]), model);
        let tc = tc.with_review(review.clone());
        block_on(tc.extract_with_report::<Trip>(TEXT)).unwrap().report.review
    };
    assert_eq!(review_of("small", r#""Oslo""#), [""; 0]);
    assert_eq!(review_of("small", "null"), ["$.to"]);
    assert_eq!(review_of("other", r#""Oslo""#), ["$.from", "$.to"]);
}

#[test]
fn a_calibration_holds_only_with_its_own_settings() {
    let review = ReviewPolicy::new(world(0, 100).calibration(), 20.0).unwrap();
    let client = || {
        let rulings = r#"{"from": "right", "to": "right"}"#;
        let replies = [reply(&to(r#""Oslo""#), &[]), reply(rulings, &[])];
        TypeCast::new(Scripted::new(replies), "small").with_review(review.clone())
    };
    let mut examples = ExampleSet::new(&Schema::of::<Trip>().unwrap());
    examples.add("From Rome.", &json!({"from": "Rome", "to": null})).unwrap();
    for (tc, cause) in [
        (client().with_thorough_look(true), "without a thorough look"),
        (client().with_example_set(examples), "without examples"),
    ] {
        let report = block_on(tc.extract_with_report::<Trip>(TEXT)).unwrap().report;
        assert_eq!(report.review, ["$.from", "$.to"]);
        assert!(report.render().contains(cause), "{}", report.render());
    }
}

#[test]
fn an_eval_measures_how_well_confidence_ranks() {
    let mut eval = Eval::new(&Schema::of::<Vec<String>>().unwrap());
    eval.label("a", r#"["Ada", "Belgium"]"#).unwrap();
    // Of the four pairs of a right value and a wrong one, two are in order and one is a tie.
    let doubts = [("Ada", 0.9), ("Ghent", 0.7), ("Belgium", 0.5), ("Oslo", 0.5)];
    let model = Scripted::new([reply(r#"["Ada", "Ghent", "Belgium", "Oslo"]"#, &doubts)]);
    let predictions = block_on(eval.run(&TypeCast::new(model, "m"), [("a", TEXT)], Batch::new(1)));
    let scores = eval.score(&predictions);
    let ranking = scores.ranking.clone().unwrap();
    assert_eq!(ranking.auroc, Some(2.5 / 4.0));
    assert_eq!(ranking.curve, [(25.0, 100.0), (50.0, 50.0), (100.0, 50.0)]);

    let mut results = Results::default();
    results.push("run", scores);
    assert!(results.to_html().contains(r#"points="0.0,0.0 100.0,0.0 200.0,100.0 400.0,100.0""#));
}
