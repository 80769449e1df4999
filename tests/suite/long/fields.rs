//! Single values in a long document.

use futures_executor::block_on;
use serde::Deserialize;
use serde_json::json;
use typecast::providers::{Answer, Scripted, TransportErrorKind};
use typecast::report::Support;
use typecast::{
    Budget, Cited, Extractable, ExtractionError, RetryPolicy, Splitting, TransportError, TypeCast,
};

use super::{client, filler, shown, stated};

#[derive(Debug, PartialEq, Deserialize, Extractable)]
struct Lease {
    tenant: String,
    /// The state whose law governs the lease.
    state: String,
    pet: Option<String>,
}

const TENANT: &str = "The tenant is Ann Lee.\n\n";
const LAW: &str = "This lease is governed by the law of Ohio.\n\n";
const PET: &str = "She may keep a parrot.\n\n";

fn reader() -> Scripted {
    Scripted::from_fn(|request| {
        let (text, _) = shown(request);
        let fields = [("tenant", "The tenant is "), ("state", "the law of "), ("pet", "keep a ")];
        let asked = fields.into_iter().filter(|(name, _)| request.system.contains(name));
        let answer = asked.map(|(name, start)| (name, json!(stated(&text, start).first())));
        serde_json::Value::from_iter(answer).to_string()
    })
}

fn lease(pet: Option<&str>) -> Lease {
    Lease { tenant: "Ann Lee".into(), state: "Ohio".into(), pet: pet.map(Into::into) }
}

#[test]
fn a_short_document_is_asked_as_if_nothing_could_be_split() {
    let requests = [Splitting::parts(), Splitting::skim(), Splitting::whole()].map(|splitting| {
        let model = reader();
        let tc = TypeCast::new(model.clone(), "test").with_splitting(splitting);
        block_on(tc.extract::<Lease>([TENANT, LAW].join(&filler(400)))).unwrap();
        format!("{:?}", model.requests().iter().map(|r| (&r.system, shown(r))).collect::<Vec<_>>())
    });
    assert!(requests.iter().all(|sent| *sent == requests[0] && !sent.contains("only part")));
}

#[test]
fn the_beginning_and_the_best_passages_may_be_enough() {
    let model = reader();
    let text = [TENANT, LAW, "Her pet: she may keep a cat.\n\n", ""].join(&filler(200));
    let got: Lease = block_on(client(model.clone(), 3_000).extract(&text)).unwrap();
    assert_eq!((got, model.requests().len()), (lease(Some("cat")), 1));
}

#[test]
fn the_rest_is_read_only_for_what_is_missing() {
    let model = reader();
    let text = [TENANT, PET, LAW, "", "", "", ""].join(&filler(200));
    let got: Lease = block_on(client(model.clone(), 3_000).extract(&text)).unwrap();
    assert_eq!(got, lease(Some("parrot")));
    let requests = model.requests();
    assert!(requests[1..].iter().all(|request| !request.system.contains("tenant")));
    assert!(requests.iter().map(|request| shown(request).0.len()).sum::<usize>() < text.len() / 2);
}

#[test]
fn a_null_means_that_everything_was_read() {
    let text = [TENANT, LAW, "The end."].join(&filler(200));
    let out = block_on(client(reader(), 3_000).extract_with_report::<Lease>(&text)).unwrap();
    assert_eq!(out.value, lease(None));
    let mut is_read = vec![false; text.len()];
    for span in out.report.attempts.iter().flat_map(|attempt| &attempt.excerpt) {
        is_read[span.bytes()].fill(true);
    }
    assert!(!is_read.contains(&false) && out.report.unchecked.is_empty());
}

#[test]
fn skimming_says_what_it_may_have_missed() {
    let text = [TENANT, PET, LAW].join(&filler(200));
    let tc =
        TypeCast::new(reader(), "test").with_splitting(Splitting::skim().with_part_bytes(3_000));
    let out = block_on(tc.extract_with_report::<Lease>(&text)).unwrap();
    assert_eq!((out.value, out.report.attempts.len()), (lease(None), 1));
    let unchecked: Vec<_> = out.report.unchecked.iter().map(|issue| issue.render()).collect();
    assert_eq!(unchecked, ["$.pet: may be incomplete: 7% of the document was read"]);
}

#[test]
fn a_required_value_that_no_part_gives_is_an_error_under_any_policy() {
    let text = [TENANT, PET].join(&filler(200));
    for retry in [RetryPolicy::whole(3), RetryPolicy::none().escalate_to("other", 2)] {
        let result = block_on(client(reader(), 3_000).with_retry(retry).extract::<Lease>(&text));
        let Err(ExtractionError::ValidationFailed { errors, .. }) = result else { panic!() };
        assert_eq!(errors[0].path, "$.state");
    }
}

#[test]
fn one_request_with_both_passages_settles_a_conflict() {
    #[derive(Deserialize, Extractable)]
    struct Terms {
        rent: Cited<u32>,
        notes: Vec<String>,
    }
    let model = Scripted::from_fn(|request| {
        let rent = stated(&shown(request).0, "rent is ").last().map(|rent| {
            json!({"quote": format!("rent is {rent}"), "value": rent.parse::<u32>().unwrap()})
        });
        json!({"rent": rent, "notes": []}).to_string()
    });
    let text = ["The rent is 900.\n\n", "From now on the rent is 950.\n\n", ""].join(&filler(100));
    let out = block_on(client(model.clone(), 3_000).extract_with_report::<Terms>(&text)).unwrap();
    assert_eq!((out.value.rent.value, out.value.notes.len()), (950, 0));
    assert_eq!(&text[out.value.rent.span.unwrap()], "rent is 950");

    let (passages, _) = shown(model.requests().last().unwrap());
    assert!(passages.contains("is 900") && passages.contains("is 950") && passages.len() < 1_500);
    assert!(out.report.review.contains(&"$.rent.value".to_owned()), "{:?}", out.report.review);
    let [conflict] = &out.report.conflicts[..] else { panic!() };
    let places: Vec<_> = conflict.candidates.iter().map(|c| &text[c.span.bytes()]).collect();
    assert_eq!((&*conflict.path, places), ("$.rent", vec!["rent is 900", "rent is 950"]));
    assert!(
        out.report.render().contains("conflict  $.rent") && out.report.render().contains("950")
    );
    assert!(!serde_json::to_string(&out.report.redacted().conflicts).unwrap().contains("rent is"));
}

#[test]
fn each_part_has_its_own_second_look() {
    #[derive(Deserialize, Extractable)]
    struct Firm {
        country: String,
        founder: Option<String>,
        offices: Vec<String>,
    }
    let model = Scripted::from_fn(|request| match shown(request) {
        (_, ask) if ask.contains("country = ") => json!({"country": "correct"}).to_string(),
        (_, ask) if ask.contains("founder = ") => json!({"founder": "invented"}).to_string(),
        (text, _) if text.contains("Germany") => json!({"country": "DE"}).to_string(),
        (text, _) if text.contains("The end") => json!({"founder": "Max Muster"}).to_string(),
        _ => "{}".to_owned(),
    });
    let text = ["We are based in Germany.\n\n", "The end."].join(&filler(100));
    let out = block_on(client(model, 3_000).extract_with_report::<Firm>(&text)).unwrap();
    assert_eq!((&*out.value.country, out.value.founder, out.value.offices.len()), ("DE", None, 0));
    assert_eq!(out.report.evidence[0].support, Support::Confirmed);
    assert_eq!(out.report.attempts.iter().filter(|a| a.second_look.is_some()).count(), 2);
}

#[test]
fn false_does_not_end_the_search() {
    #[derive(Deserialize, Extractable)]
    struct Rules {
        allows_animals: bool,
    }
    for (clause, expected) in [(PET, true), ("", false)] {
        let model = Scripted::from_fn(|request| {
            json!({"allows_animals": shown(request).0.contains("parrot")}).to_string()
        });
        let text = [TENANT, clause, LAW].join(&filler(100));
        let rules: Rules = block_on(client(model, 3_000).extract(&text)).unwrap();
        assert_eq!(rules.allows_animals, expected);
    }
}

#[test]
fn a_clause_that_was_overlooked_gets_a_close_reading() {
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    struct Terms {
        guests: Vec<String>,
        /// The state whose law governs the lease.
        state: Option<String>,
    }
    // It sees the clause only when it is asked for nothing else.
    let careless = Scripted::from_fn(|request| match request.system.contains("guests") {
        true => json!({"guests": [], "state": null}).to_string(),
        false => json!({"state": stated(&shown(request).0, "the law of ").first()}).to_string(),
    });
    let text = [TENANT, LAW, ""].join(&filler(200));
    for splitting in [Splitting::parts(), Splitting::skim()] {
        let tc = TypeCast::new(careless.clone(), "test")
            .with_splitting(splitting.with_part_bytes(6_000));
        let got: Terms = block_on(tc.extract(&text)).unwrap();
        assert_eq!(got.state.as_deref(), Some("Ohio"), "{splitting:?}");
        assert!(shown(careless.requests().last().unwrap()).0.len() < 2_000);
    }
}

#[test]
fn passages_that_are_always_too_long_are_given_up() {
    let text = [TENANT, LAW, "No pet is named.\n\n", ""].join(&filler(400));
    // The first request has every field, and the close reading only the last.
    for refused in ["tenant", "pet"] {
        let model = Scripted::from_fn(move |request| {
            if request.system.contains("tenant") && refused == "pet" {
                return json!({"tenant": "Ann Lee", "state": "Ohio"}).to_string().into();
            }
            Answer::from(TransportError::new(TransportErrorKind::InputTooLong, "too long"))
        });
        block_on(client(model.clone(), 48_000).extract::<Lease>(&text)).unwrap_err();
        assert!(model.requests().len() < 12, "{refused}: {}", model.requests().len());
    }
}

#[test]
fn a_budget_must_have_room_for_the_close_reading() {
    let text = [TENANT, LAW, "No pet is named."].join(&filler(200));
    for splitting in [Splitting::parts(), Splitting::skim()] {
        let run = |budget| {
            let model = reader();
            let tc = TypeCast::new(model.clone(), "test").with_budget(budget);
            let tc = tc.with_splitting(splitting.with_part_bytes(6_000));
            (block_on(tc.extract::<Lease>(&text)).is_ok(), model.requests().len())
        };
        let (_, needed) = run(Budget::default());
        assert_eq!(run(Budget::requests(needed)), (true, needed));
        assert_eq!(run(Budget::requests(needed - 1)), (false, 0));
    }
}
