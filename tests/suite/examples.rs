//! Which labelled documents a model is shown.

use futures_executor::block_on;
use typecast::eval::{Eval, Setup};
use typecast::providers::{Request, Scripted};
use typecast::report::Support;
use typecast::{Batch, ExamplePolicy, ExampleSet, Schema, TypeCast};

use crate::fixtures::client_of;

const TEXTS: [&str; 9] = [
    "Two lamps",
    "Three chairs",
    "A kettle and a pan",
    "Four lamps and a shade",
    "One violin with its bow",
    "Six spoons",
    "A violin",
    "两把小提琴",
    "三个杯子",
];

fn schema() -> Schema {
    Schema::of::<u8>().unwrap()
}

/// Each text's label is its number.
fn client(texts: &[&str], policy: ExamplePolicy) -> (TypeCast, Scripted) {
    let mut examples = ExampleSet::new(&schema());
    for (number, text) in (1..).zip(texts) {
        examples.add(*text, &number).unwrap();
    }
    let model = Scripted::from_fn(|_| "0");
    (client_of(model.clone()).with_example_set(examples).with_example_policy(policy), model)
}

fn shown(request: &Request) -> Vec<usize> {
    let answers = request.messages.iter().skip(1).step_by(2);
    answers.map(|answer| answer.text().parse().unwrap()).collect()
}

fn policy(fixed: usize, nearest: usize) -> ExamplePolicy {
    ExamplePolicy::default().with_fixed(fixed).with_nearest(nearest)
}

#[test]
fn the_fixed_examples_come_first_and_the_nearest_last() {
    for (policy, document, wanted) in [
        (policy(2, 2), "One violin bow", &[1, 2, 7, 5][..]),
        (policy(0, 1), "SPOONS, please", &[6]),
        (policy(0, 1), "我要一把小提琴", &[8]),
        (policy(3, 0), "A violin bow", &[1, 2, 3]),
        (policy(1, 1), "Two lamps", &[1, 4]),
        (policy(0, 0), "A violin bow", &[]),
        (policy(4, 5), "A violin bow", &[1, 2, 3, 4, 5, 6, 7, 8, 9]),
        // The nearest is too long for the budget.
        (policy(0, 1).with_tokens(5), "A violin bow", &[7]),
    ] {
        let (tc, model) = client(&TEXTS, policy);
        let out = block_on(tc.extract_with_report::<u8>(document)).unwrap();
        assert_eq!(shown(&model.requests()[0]), wanted, "{policy:?} for {document}");
        assert_eq!(out.report.examples, wanted);
    }
}

#[test]
fn by_default_every_document_gets_the_same_examples_and_they_are_cached() {
    let long = "lamp ".repeat(10_000);
    let mut texts = vec!["A lamp"; 40];
    texts[1] = &long;
    let (tc, model) = client(&texts, ExamplePolicy::default());
    block_on(tc.extract::<u8>("A violin bow")).unwrap();
    let request = &model.requests()[0];
    assert_eq!(shown(request), [vec![1], Vec::from_iter(3..=25)].concat());
    let last_example = typecast::providers::CachePoint::Part { message: 46, part: 0 };
    assert!(request.cache_points.contains(&last_example), "{:?}", request.cache_points);
}

#[test]
fn a_few_examples_are_all_shown_unless_a_budget_is_set() {
    let long = "lamp ".repeat(10_000);
    let (tc, _) = client(&[&long, &long], ExamplePolicy::default());
    assert_eq!(block_on(tc.extract_with_report::<u8>("A lamp")).unwrap().report.examples, [1, 2]);

    let (tc, model) = client(&[&long, &long], ExamplePolicy::default().with_tokens(100));
    let error = block_on(tc.extract::<u8>("A lamp")).unwrap_err();
    assert!(error.to_string().starts_with("no example fits in 100 tokens"), "{error}");
    assert!(model.requests().is_empty());
}

#[test]
fn an_eval_never_shows_a_document_its_own_label() {
    for policy in [policy(0, 1), policy(7, 0), policy(9, 0)] {
        let (tc, model) = client(&TEXTS, policy);
        let own = "\u{feff}a  VIOLIN\r\n";
        block_on(Eval::new(&schema()).run(&tc, [("a", own)], Batch::new(1)));
        block_on(Setup::Default.apply(tc.clone()).extract::<u8>(own)).unwrap();
        block_on(tc.extract::<u8>(own)).unwrap();
        let has_own = |request: &Request| shown(request).contains(&7);
        assert_eq!(model.requests().iter().map(has_own).collect::<Vec<_>>(), [false, false, true]);
    }
}

#[test]
fn an_example_that_does_not_fit_is_refused_when_it_is_added() {
    let mut examples = ExampleSet::new(&schema());
    assert_eq!(examples.add("Many", &300).unwrap_err().to_string(), "$: must be at most 255");
    assert_eq!(examples.add(" ", &3).unwrap_err().to_string(), "the text is empty");
}

#[test]
fn a_value_that_was_copied_from_an_example_is_caught() {
    let long = "Leave the parcel with the neighbour in number twelve if nobody is at home by noon";
    for copied in ["Ghent", long] {
        let model = Scripted::new([format!("[{copied:?}]"), r#"{"value": "invented"}"#.into()]);
        let tc = TypeCast::new(model.clone(), "small")
            .with_examples([(format!("To: {copied}."), vec![copied.to_owned()])]);
        assert_eq!(block_on(tc.extract::<Vec<String>>("No address.")).unwrap(), [""; 0]);
        let second_look = &model.requests()[1];
        assert_eq!(second_look.messages.len(), 1, "the example would confirm its own value");

        let model = Scripted::new([format!("[{copied:?}]")]);
        let tc = client_of(model).with_examples([("An example.", vec![copied.to_owned()])]);
        let report = block_on(tc.extract_with_report::<Vec<String>>("No address.")).unwrap().report;
        assert_eq!(report.evidence[0].support, Support::Unchecked);
        assert_eq!(report.review, ["$[0]"]);
    }
}
