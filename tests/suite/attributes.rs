//! What each `#[extract(…)]` does.

use insta::assert_snapshot;
use serde::{Deserialize, Serialize};
use typecast::schema::Constraint;
use typecast::{
    Alignment, Extractable, ExtractionError, Finding, Parser, Schema, Tidy, field, parse,
};

use crate::fixtures::{Resume, Skill, client, client_named, errors, extract};

const MOST: u32 = 9;

/// A diagnosis code.
#[derive(Debug, Deserialize, Extractable)]
#[expect(dead_code)]
struct Icd10(#[extract(pattern = r"^[A-Z]\d{2}$")] String);

#[derive(Debug, Deserialize, Extractable)]
#[expect(dead_code)]
struct Visit {
    #[extract(range(exclusive_min = 0, max = 1.5), multiple_of = 0.1)]
    dose: f64,
    #[extract(range(min = -2, exclusive_max = MOST))]
    floor: Option<i32>,
    #[extract(trim, length(equal = 2), example = "ab", description = "The ward.")]
    ward: String,
    #[extract(unique(ignore_case), inner(length(max = 3)))]
    codes: Vec<Icd10>,
    #[extract(length(max = 1), inner(inner(format = "date")))]
    days: std::collections::BTreeMap<String, Vec<String>>,
}

#[test]
fn each_constraint_is_checked_and_all_are_reported_at_once() {
    let valid =
        r#"{"dose":0.3,"floor":8,"ward":" é木 ","codes":["A01"],"days":{"a":["2032-02-29"]}}"#;
    assert_eq!(parse::<Visit>(valid).unwrap().ward, "é木");
    let invalid = r#"{"dose":1.55,"floor":9,"ward":" a ","codes":["A01","a01","B٠٢"],"days":{"a":["2031-02-29"],"b":[]}}"#;
    assert_snapshot!(errors::<Visit>(invalid));
}

#[test]
fn the_model_is_shown_every_constraint_in_few_words() {
    assert_snapshot!(Schema::of::<Visit>().unwrap());
}

#[test]
fn a_schema_is_written_as_json_schema_and_reads_back_the_same() {
    let json = Schema::of::<Resume>().unwrap().to_json();
    assert_eq!(Schema::from_json(&json).unwrap().to_json(), json);
    assert_snapshot!(json);
}

#[test]
fn a_program_can_list_every_path() {
    let entries = Schema::of::<Resume>().unwrap().entries();
    let paths: Vec<_> = entries.iter().map(|entry| entry.path.as_str()).collect();
    assert_snapshot!(paths.join(" "), @"$ $.name $.email $.years $.skills $.skills[*] $.skills[*].name $.skills[*].required $.home $.home.city $.home.country");
    let years = &entries[3];
    assert_eq!(
        (years.kind, years.description.as_deref()),
        ("an integer", Some("Years of paid work."))
    );
    assert_eq!(years.constraints, [Constraint::Minimum(0.into()), Constraint::Maximum(60.into())]);
    assert!(entries[2].nullable && entries[2].required);
}

#[derive(Debug, Deserialize, Extractable)]
#[serde(rename_all = "camelCase")]
#[extract(check = adds_up)]
struct Invoice {
    #[extract(check = is_capitalised)]
    vendor_name: String,
    line_items: Vec<Line>,
    grand_total: u32,
}

#[derive(Debug, Deserialize, Extractable)]
#[serde(rename_all = "camelCase")]
struct Line {
    #[extract(range(max = 1000))]
    net_amount: u32,
}

fn is_capitalised(name: &str) -> Result<(), &'static str> {
    if name.starts_with(char::is_uppercase) { Ok(()) } else { Err("must start with a capital") }
}

fn adds_up(invoice: &Invoice) -> Vec<Finding> {
    let amounts = invoice.line_items.iter().map(|line| line.net_amount);
    let free = amounts.clone().enumerate().filter(|(_, amount)| *amount == 0);
    let warn =
        |(index, _)| Finding::warn("is free").at(field!(Invoice.line_items[index].net_amount));
    let wrong = (amounts.sum::<u32>() != invoice.grand_total).then(|| {
        Finding::reject(format!("{} does not add up", invoice.vendor_name))
            .at(field!(Invoice.grand_total))
    });
    free.map(warn).chain(wrong).collect()
}

#[test]
fn a_warning_leaves_the_value_and_names_the_wire_path() {
    let reply =
        r#"{"vendorName":"Acme","lineItems":[{"netAmount":5},{"netAmount":0}],"grandTotal":5}"#;
    let report = Parser::new().parse_with_report::<Invoice>(reply).unwrap().report;
    assert_snapshot!(report.attempts[0].warnings[0].render(), @"$.lineItems[1].netAmount: is free (got: 0)");
}

#[test]
fn a_bad_sibling_hides_no_check() {
    assert_snapshot!(errors::<Invoice>(r#"{"vendorName":"acme","lineItems":[],"grandTotal":"many"}"#), @r#"
    $.vendorName: must start with a capital (got: "acme")
    $.grandTotal: must be an integer (got: "many")
    "#);
}

#[test]
fn a_rejection_is_final_but_only_once_the_rest_is_valid() {
    let (tc, model) = client([
        r#"{"vendorName":"Acme","lineItems":[{"netAmount":5000}],"grandTotal":6}"#,
        r#"{"lineItems_0":{"netAmount":5}}"#,
        "never asked",
    ]);
    let Err(ExtractionError::ValidationFailed { errors, .. }) = extract::<Invoice>(&tc) else {
        panic!()
    };
    assert_snapshot!(errors[0].render(), @"$.grandTotal: Acme does not add up (got: 6)");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn an_assert_is_never_shown_and_never_asked_again() {
    #[derive(Debug, Deserialize, Extractable)]
    #[expect(dead_code)]
    struct Patient {
        #[extract(assert(range(max = 99)))]
        age: u32,
    }
    let model = typecast::providers::Scripted::new([r#"{"age":130}"#, "never asked"]);
    let model = model
        .with_modes([typecast::Mode::Native])
        .with_subset(typecast::providers::SchemaSubset::FULL);
    let error = extract::<Patient>(&client_named(model.clone(), "m")).unwrap_err();
    assert_snapshot!(error, @"the answer is invalid: $.age: must be at most 99");
    assert_eq!(model.requests().len(), 1);
    assert!(!format!("{:?}", model.requests()).contains("99"));
}

#[derive(Debug, Serialize, Deserialize, Extractable)]
#[extract(tidy = fill_city)]
struct Place {
    #[serde(skip_serializing_if = "Option::is_none")]
    city: Option<String>,
    #[extract(tidy = shout, length(max = 3), verbatim)]
    code: String,
}

fn fill_city(place: &mut Place, tidy: &mut Tidy<'_>) {
    if place.city.is_none() && tidy.source().is_some_and(|text| text.contains("Ghent")) {
        place.city = Some("Ghent".into());
        tidy.note("took the city from the text");
    }
}

fn shout(code: &mut String, _: &mut Tidy<'_>) {
    *code = code.to_uppercase() + "!";
}

#[test]
fn a_tidy_sees_the_source_and_the_report_keeps_the_models_value() {
    let parser = Parser::new().with_source("Ghent, be").with_alignment(Alignment::Strict);
    let out = parser.parse_with_report::<Place>(r#"{"city":null,"code":"be"}"#).unwrap();
    assert_eq!((out.value.city.as_deref(), out.value.code.as_str()), (Some("Ghent"), "BE!"));
    assert_eq!(out.report.untidied.as_deref(), Some(r#"{"city":null,"code":"be"}"#));
    assert_snapshot!(out.report.render(), @r#"
    attempt 1
      aligned   $.code: tidied: "be" → "BE!"
      aligned   $: tidied: {"city":null,"code":"BE!"} → {"city":"Ghent","code":"BE!"}
      ok
    note  $: took the city from the text
    "#);
    assert_eq!(parse::<Place>(r#"{"city":null,"code":"be"}"#).unwrap().city, None);
}

#[test]
fn what_a_tidy_leaves_is_validated_again() {
    assert_snapshot!(errors::<Place>(r#"{"city":null,"code":"bel"}"#), @r#"$.code: must have at most 3 characters, but has 4, once tidied (got: "BEL!")"#);
}

#[test]
fn lossy_fixes_cost_no_call_and_apply_only_where_they_are_asked_for() {
    #[derive(Debug, Deserialize, Extractable)]
    struct Posting {
        #[extract(length(max = 2), cut(by = is_required), unique(by = name, ignore_case, keep_first))]
        skills: Vec<Skill>,
        #[extract(length(max = 1), cut)]
        tags: Vec<u8>,
    }
    fn is_required(skill: &Skill) -> bool {
        skill.required
    }
    let skills = r#"[{"name":"Go","required":false},{"name":"C","required":false},{"name":"GO","required":true},{"name":"Rust","required":true}]"#;
    let out = Parser::new()
        .parse_with_report::<Posting>(&format!(r#"{{"skills":{skills},"tags":[1,2]}}"#))
        .unwrap();
    let names: Vec<_> = out.value.skills.iter().map(|skill| skill.name.as_str()).collect();
    assert_eq!((names, out.value.tags), (vec!["Go", "Rust"], vec![1]));
    assert_snapshot!(out.report.render(), @r#"
    attempt 1
      aligned   $.skills[1]: surplus item dropped ({"name":"C","required":false})
      aligned   $.skills[2]: repeat dropped ({"name":"GO","required":true})
      aligned   $.tags[1]: surplus item dropped (2)
      ok
    "#);
}

#[test]
fn the_crate_may_go_by_another_name() {
    mod renamed {
        pub(super) use typecast as tc;
    }
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    #[extract(crate = renamed::tc)]
    struct Stars(#[extract(range(max = 5))] u8);
    assert_eq!(parse::<Stars>("5").unwrap(), Stars(5));
    assert!(parse::<Stars>("6").is_err());
}

#[test]
fn a_tidy_never_loses_a_field() {
    #[derive(Debug, Serialize, Deserialize, Extractable)]
    struct Account {
        #[serde(skip_serializing)]
        #[expect(dead_code)]
        secret: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    }

    #[derive(Debug, Serialize, Deserialize, Extractable)]
    struct Accounts(#[extract(tidy = first)] Vec<Account>);

    fn first(accounts: &mut Vec<Account>, _: &mut Tidy<'_>) {
        accounts.truncate(1);
    }

    assert!(parse::<Accounts>(r#"[{"secret": null, "note": null}]"#).is_ok());
    let errors = errors::<Accounts>(r#"[{"secret": "s", "note": null}]"#);
    assert!(errors.contains("would lose a field"), "{errors}");
}

#[test]
fn two_spellings_of_one_key_or_item_are_an_error() {
    use std::collections::{BTreeSet, HashMap};
    use std::net::IpAddr;

    assert_eq!(parse::<HashMap<IpAddr, u8>>(r#"{"::a": 1, "::b": 2}"#).unwrap().len(), 2);
    assert!(errors::<HashMap<IpAddr, u8>>(r#"{"::a": 1, "::A": 2}"#).contains("two spellings"));
    assert!(errors::<BTreeSet<IpAddr>>(r#"["::a", "0::a"]"#).contains("two spellings"));
}
