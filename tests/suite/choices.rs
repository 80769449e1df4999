//! A field's choices, set at run time.

use insta::assert_snapshot;
use serde::Deserialize;
use typecast::providers::{Output, Scripted};
use typecast::schema::Variant;
use typecast::{Extractable, Finding, Mode, Schema, field};

use crate::fixtures::{client, client_of, closing};
use crate::types::Folder;

#[derive(Debug, Deserialize, Extractable)]
struct Ticket {
    #[serde(rename = "Category")]
    #[extract(length(max = 8), check = is_open)]
    category: String,
    #[serde(default)]
    tags: Vec<Tag>,
    owner: Option<Tag>,
    priority: Option<Priority>,
}

#[derive(Debug, Deserialize, Extractable)]
struct Tag {
    name: String,
}

#[derive(Debug, PartialEq, Deserialize, Extractable)]
enum Priority {
    Low,
    /// Someone cannot work.
    High,
    Urgent,
}

fn is_open(category: &str) -> Option<Finding> {
    (category == "closed").then(|| Finding::retry("takes no tickets"))
}

#[tokio::test]
async fn the_choices_are_enforced_beside_the_constraints_and_checks() {
    let categories = ["billing", "closed", "complaints"].map(String::from);
    for (first, error) in
        [("sales", "must be one of"), ("closed", "takes no tickets"), ("complaints", "at most 8")]
    {
        let answer = format!(r#"{{"Category":"{first}"}}"#);
        let (tc, model) = client([answer.as_str(), r#"{"Category":"Billing"}"#]);
        let call =
            tc.request::<Ticket>("A bill.").with_choices(field!(Ticket.category), &categories);
        let out = call.with_report().await.unwrap();
        assert_eq!(out.value.category, "billing");
        assert!(closing(&model.requests()[1]).contains(error), "{}", out.report.render());
        assert!(out.report.to_string().contains("choices  $.Category: 3 values"));
    }
}

#[tokio::test]
async fn only_that_field_of_that_call_is_narrowed() {
    let reply =
        r#"{"Category":"a","tags":[{"name":"vip"}],"owner":{"name":"Ada"},"priority":"High"}"#;
    let model = Scripted::new([reply; 2]).with_modes([Mode::Native]);
    let tc = client_of(model.clone());
    let tags = [Variant::new("vip").describe("A key account."), "new".into(), "new".into()];
    let call = tc.request::<Ticket>("Ada, a VIP.").with_choices(field!(Ticket.tags[0].name), tags);
    let ticket = call.with_choices(field!(Ticket.priority), ["Low", "High"]).await.unwrap();
    assert_eq!((&*ticket.tags[0].name, &*ticket.owner.unwrap().name), ("vip", "Ada"));
    assert_eq!(ticket.priority, Some(Priority::High));
    tc.extract::<Ticket>("Ada, a VIP.").await.unwrap();

    let [narrowed, plain] = [0, 1].map(|index| match &model.requests()[index].output {
        Output::Native(wire) => (wire.name.clone(), wire.schema.get().to_owned()),
        _ => panic!("no schema was sent"),
    });
    assert_eq!(narrowed.0, "Ticket");
    assert!(
        narrowed.1.contains(r#"["vip","new"]"#) && !narrowed.1.contains("Urgent"),
        "{narrowed:?}"
    );
    assert!(!plain.1.contains("vip") && plain.1.contains("Urgent"));
    let system = &model.requests()[0].system;
    assert!(
        system.contains("A key account.") && system.contains("Someone cannot work."),
        "{system}"
    );
    assert!(!system.contains("Urgent"), "{system}");
}

#[test]
fn the_narrowed_schema_exports_no_leftover_and_recursion_ends() {
    let schema = Schema::of::<Ticket>().unwrap().with_choices(&["priority"], ["Low"]).unwrap();
    assert!(!schema.to_json().contains("Urgent"), "{}", schema.to_json());
    assert!(Schema::of::<Folder>().unwrap().with_choices(&["name"], ["a"]).is_ok());
    let nested = Schema::from_json(r##"{"type":"array","items":{"$ref":"#"}}"##).unwrap();
    assert!(nested.with_choices(&[], ["a"]).is_err());
}

#[tokio::test]
async fn a_mistake_fails_before_any_call() {
    let (tc, model) = client([""]);
    let ticket = || tc.request::<Ticket>("A bill.");
    let error = ticket().with_choices(field!(Ticket.category), [""; 0]).await.unwrap_err();
    assert_snapshot!(error, @"cannot set the choices of $.Category: there are none");
    let error = ticket().with_choices(field!(Ticket.priority), ["Soon"]).await.unwrap_err();
    assert_snapshot!(error, @r#"cannot set the choices of $.priority: its enum has no "Soon""#);
    let error = ticket().with_choices(field!(Ticket.tags), ["vip"]).await.unwrap_err();
    assert_snapshot!(error, @"cannot set the choices of $.tags: the schema has no string or enum there");
    assert!(model.requests().is_empty());
}
