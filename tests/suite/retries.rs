//! What is asked again, and what is kept.

use insta::assert_snapshot;
use serde::Deserialize;
use typecast::providers::{Answer, Finish, Output, Price, Reply, Scripted, Usage};
use typecast::{
    Extractable, ExtractionError, Finding, Mode, Params, PricingTable, RetryPolicy, field,
};

use crate::fixtures::{
    RESUME, Resume, TEXT, client, client_named, closing, extract, resume, spoiled,
};

fn with_skills(names: &[&str]) -> String {
    let skills: Vec<_> =
        names.iter().map(|name| format!(r#"{{"name":"{name}","required":true}}"#)).collect();
    spoiled(&[(
        r#"{"name":"Rust","required":true},{"name":"Go","required":false}"#,
        &skills.join(","),
    )])
}

fn skill_names(resume: &Resume) -> String {
    resume.skills.iter().map(|skill| skill.name.as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_patch_asks_for_each_failing_unit_and_for_nothing_else() {
    let first = spoiled(&[
        (r#""years":8,"#, ""),
        (r#""Go""#, r#""The Go language""#),
        (r#""BE""#, r#""Belgium""#),
    ]);
    let patch = r#"{"years":"8","skills_1":{"name":"Go","required":false},"home_country":"BE"}"#;
    let (tc, model) = client([first.as_str(), patch]);
    let out = extract::<Resume>(&tc).unwrap();
    assert_eq!(out.value, resume());
    let [first, second] = &model.requests()[..] else { panic!() };
    assert_eq!(
        (&first.system, &first.messages[0].parts[0]),
        (&second.system, &second.messages[0].parts[0])
    );
    assert_snapshot!(format!("{}\n\n{}", closing(second), out.report.without_timings().render()));
}

#[test]
fn a_long_list_loses_its_surplus_and_no_more_while_a_kept_item_is_mended() {
    let first = with_skills(&["A", "B", "C", "A much longer one", "a", "F"]);
    let patch = r#"{"skills_to_drop":[2,5],"skills_3":{"name":"D","required":true}}"#;
    let (tc, model) = client([first.as_str(), patch]);
    let out = extract::<Resume>(&tc).unwrap();
    assert_eq!(skill_names(&out.value), "A C D F");
    assert_snapshot!(format!(
        "{}\n\n{}",
        closing(&model.requests()[1]),
        out.report.without_timings().render()
    ));
}

#[test]
fn one_of_each_group_of_near_duplicates_stays() {
    let (tc, model) =
        client([with_skills(&["Go", "C", "GO"]).as_str(), r#"{"skills_to_drop":[1]}"#]);
    assert_eq!(skill_names(&extract::<Resume>(&tc).unwrap().value), "C GO");
    assert!(!closing(&model.requests()[1]).contains("2. C"));
}

#[test]
fn not_in_the_text_is_null_where_allowed_and_else_the_end() {
    let (tc, _) = client([spoiled(&[("sara@example.org", "svoss")]).as_str(), r#"{"email":null}"#]);
    assert_eq!(extract::<Resume>(&tc).unwrap().value.email, None);

    let (tc, model) =
        client([spoiled(&[(":8", ":80")]).as_str(), r#"{"years":null}"#, "never asked"]);
    let error = extract::<Resume>(&tc).unwrap_err();
    assert_snapshot!(error, @"the answer is invalid: $.years: must be at most 60; $.years: is required, but the model says that the text does not give it; make it optional if it may be absent");
    assert_eq!(
        (model.requests().len(), error.draft()),
        (2, Some(spoiled(&[(":8", ":80")]).as_str()))
    );
}

#[test]
fn a_slot_that_is_left_out_is_asked_again_and_not_taken_as_null() {
    let first = spoiled(&[("sara@example.org", "sara"), (":8", ":80")]);
    let (tc, model) = client([first.as_str(), r#"{"years":8}"#, r#"{"email":"sara@example.org"}"#]);
    assert_eq!(extract::<Resume>(&tc).unwrap().value, resume());
    assert!(!closing(&model.requests()[2]).contains("years"));
}

#[test]
fn only_the_slots_are_taken_from_a_whole_answer() {
    let first = spoiled(&[(r#""BE""#, r#""Belgium""#)]);
    let second = spoiled(&[("Sara Voss", "Sara"), (r#""sara@example.org""#, "null")]);
    assert_eq!(extract::<Resume>(&client([first, second]).0).unwrap().value, resume());
}

#[test]
fn a_drop_list_that_is_not_exact_is_a_failed_attempt() {
    let first = with_skills(&["A", "B", "C", "D", "E", "F"]);
    for wrong in ["[1]", "[1,2,3]", "[0,5]", "[2,2]", "[6,7]", r#"["E","F"]"#, "null"] {
        let wrong = format!(r#"{{"skills_to_drop":{wrong}}}"#);
        let (tc, model) = client([first.as_str(), &wrong, r#"{"skills_to_drop":[3,4]}"#]);
        assert_eq!(skill_names(&extract::<Resume>(&tc).unwrap().value), "A B E F", "{wrong}");
        assert!(closing(&model.requests()[2]).contains("needs exactly 2"), "{wrong}");
    }
    let shorter = with_skills(&["A", "C", "D", "F"]);
    assert_eq!(
        skill_names(&extract::<Resume>(&client([first, shorter]).0).unwrap().value),
        "A C D F"
    );
}

#[test]
fn an_item_that_the_model_withdraws_leaves_its_list_and_the_report_says_so() {
    let first = with_skills(&["Rust", "An invented skill", "Go"]);
    let out = extract::<Resume>(&client([first.as_str(), r#"{"skills_1":null}"#]).0).unwrap();
    assert_eq!(skill_names(&out.value), "Rust Go");
    assert_snapshot!(out.report.attempts[1].alignments[0], @"$.skills[1]: withdrawn by the model as not in the text");
}

#[test]
fn null_is_no_answer_for_a_value_that_stands_in_the_source() {
    #[derive(Debug, Deserialize, Extractable)]
    struct Profile {
        #[extract(length(max = 12))]
        headline: Option<String>,
        #[extract(range(max = 5))]
        years: Option<u8>,
        #[extract(pattern = "^[A-Z]{2}$")]
        country: String,
    }
    let first = r#"{"headline":"8 years of Rust and Go","years":8,"country":"Belgium"}"#;
    let second = r#"{"headline":null,"years":null,"country":"BE"}"#;
    let (tc, model) = client([first, second, r#"{"headline":"Rust and Go","years":5}"#]);
    let Profile { headline, years, country } = extract(&tc).unwrap().value;
    assert_eq!(
        (headline.unwrap().as_str(), years, country.as_str()),
        ("Rust and Go", Some(5), "BE")
    );
    assert_snapshot!(closing(&model.requests()[2]));
}

#[test]
fn a_whole_retry_that_brings_only_the_corrected_item_is_a_failed_attempt() {
    let first = with_skills(&["Rust", "The Go language", "C"]);
    let replies = [first.clone(), with_skills(&["Go"]), with_skills(&["Rust", "Go", "C"])];
    let (tc, model) = client(replies);
    let out = extract::<Resume>(&tc.with_retry(RetryPolicy::whole(3))).unwrap();
    assert_eq!(skill_names(&out.value), "Rust Go C");
    assert_eq!(model.requests()[2].messages[1].text(), first);
    assert!(closing(&model.requests()[2]).contains("$.skills[0].name is missing from the reply"));
}

#[test]
fn a_pinned_value_beside_a_slot_is_ignored() {
    let (tc, _) = client([spoiled(&[(":8", ":80")]).as_str(), r#"{"name":"Else","years":8}"#]);
    assert_eq!(extract::<Resume>(&tc).unwrap().value, resume());
}

#[test]
fn an_unreadable_patch_keeps_the_pins() {
    let (tc, model) = client([spoiled(&[(":8", ":80")]).as_str(), "Sorry.", r#"{"years":8}"#]);
    assert_eq!(extract::<Resume>(&tc).unwrap().value, resume());
    assert!(closing(&model.requests()[2]).contains("Your last reply could not be used"));
}

#[test]
fn a_rule_across_fields_opens_the_fields_that_it_names() {
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    #[extract(check = in_order)]
    struct Stay {
        guest: String,
        from: u8,
        to: u8,
    }
    fn in_order(stay: &Stay) -> Option<Finding> {
        (stay.to < stay.from).then(|| {
            Finding::retry("ends before it starts").at(field!(Stay.from)).at(field!(Stay.to))
        })
    }
    let (tc, model) = client([r#"{"guest":"Ada","from":9,"to":2}"#, r#"{"from":2,"to":9}"#]);
    assert_eq!(extract::<Stay>(&tc).unwrap().value, Stay { guest: "Ada".into(), from: 2, to: 9 });
    assert_snapshot!(closing(&model.requests()[1]), @r"
    Part of your answer was wrong.

    $.from was 9
    $: ends before it starts

    $.to was 2

    Answer with only this JSON. Write null only if the document does not give the value.
    {from: integer (0..255) | null, to: integer (0..255) | null}
    ");
}

#[test]
fn with_no_tree_the_answer_is_asked_afresh_and_history_does_not_grow() {
    let (tc, model) = client(["", "{\"name\": \"Sara", RESUME]);
    assert_eq!(extract::<Resume>(&tc).unwrap().report.attempt_count(), 3);
    let requests = model.requests();
    assert_eq!(requests[1].messages[1].text(), "(no answer)");
    assert_eq!(requests[2].messages.len(), 3);
    assert_snapshot!(closing(&requests[2]), @r#"
    Your answer has errors:
    $: the text ends before the JSON does, at line 1, column 15 (got: {"name": "Sara)
    Answer with the whole JSON again. Correct these errors and change nothing else.
    "#);
}

#[test]
fn the_whole_policy_tells_a_long_list_its_count() {
    let first = with_skills(&["A", "B", "C", "D", "E", "F"]);
    let (tc, model) = client([first.as_str(), RESUME]);
    extract::<Resume>(&tc.with_retry(RetryPolicy::whole(2))).unwrap();
    assert_eq!(model.requests()[1].messages[1].text(), first);
    assert_snapshot!(closing(&model.requests()[1]), @r"
    Your answer has errors:
    $.skills: must have at most 4 items, but has 6: remove 2
    Hint: Optional skills first.
    Answer with the whole JSON again. Correct these errors and change nothing else.
    ");
}

#[test]
fn a_stall_escalates_with_no_pins_or_else_stops() {
    let stalling = || [spoiled(&[(":8", ":80")]), r#"{"years":80}"#.to_owned(), RESUME.to_owned()];
    let error =
        extract::<Resume>(&client(stalling()).0.with_retry(RetryPolicy::targeted(9))).unwrap_err();
    assert_eq!(error.report().attempt_count(), 2);

    let (tc, model) = client(stalling());
    extract::<Resume>(&tc.with_retry(RetryPolicy::targeted(9).escalate_to("large", 1))).unwrap();
    let requests = model.requests();
    assert_eq!(
        (requests[2].model.as_str(), &requests[2].messages),
        ("large", &requests[0].messages)
    );
}

#[test]
fn escalation_may_change_the_transport() {
    let policy =
        RetryPolicy::none().escalate_via(Scripted::new([RESUME]).with_name("other"), "large", 1);
    let report = extract::<Resume>(&client(["no"]).0.with_retry(policy)).unwrap().report;
    assert_eq!(report.attempts[1].provider.as_deref(), Some("other"));
}

#[test]
fn a_cut_off_reply_is_never_a_value_and_is_asked_with_a_higher_limit() {
    let cut = || Reply::complete(RESUME).with_finish(Finish::Cut).with_usage(Usage::new(10, 5000));
    let (tc, model) = client([cut(), Reply::complete(RESUME)]);
    extract::<Resume>(&tc).unwrap();
    assert_eq!(model.requests()[1].params.max_output_tokens, Some(10_000));

    let (tc, model) = client([cut(), Reply::complete(RESUME)]);
    let result = extract::<Resume>(&tc.with_params(Params::default().with_max_output_tokens(5000)));
    assert!(
        matches!(result, Err(ExtractionError::Truncated { .. })) && model.requests().len() == 1
    );
}

#[test]
fn a_refusal_is_not_retried() {
    let mut refusal = Reply::complete(RESUME);
    refusal.refusal = Some("I will not.".into());
    let (tc, model) = client([Answer::from(refusal), RESUME.into()]);
    let error = extract::<Resume>(&tc.with_retry(RetryPolicy::default().escalate_to("large", 1)))
        .unwrap_err();
    assert!(matches!(error, ExtractionError::Refused { .. }) && model.requests().len() == 1);
    assert!(error.report().render().contains("I will not."));
}

#[test]
fn the_first_schema_is_kept_where_a_new_one_would_forfeit_a_dear_cache() {
    for (cached, keeps_schema) in [(50_000, true), (0, false)] {
        let usage = Usage::new(50_000, 60).with_cache_write(cached);
        let first = Reply::complete(spoiled(&[(":8", ":80")])).with_usage(usage);
        let model = Scripted::new([first, Reply::complete(RESUME)]).with_modes([Mode::Native]);
        let pricing =
            PricingTable::default().with_price("m", Price::new(1.0, 4.0).with_cache_read(0.1));
        assert_eq!(
            extract::<Resume>(&client_named(model.clone(), "m").with_pricing(pricing))
                .unwrap()
                .value,
            resume()
        );
        let Output::Native(wire) = &model.requests()[1].output else { panic!() };
        assert_eq!(wire.schema.get().contains("skills"), keeps_schema);
    }
}

struct Directory(&'static str);

impl Directory {
    async fn issues_with(&self, resume: &Resume) -> std::io::Result<Option<Finding>> {
        tokio::task::yield_now().await;
        if self.0.is_empty() {
            return Err(std::io::Error::other("the database is down"));
        }
        Ok((resume.home.city != self.0)
            .then(|| Finding::retry("is no known city").at(field!(Resume.home.city))))
    }
}

#[tokio::test]
async fn an_async_check_joins_the_retry_and_its_own_failure_aborts() {
    let (tc, _) =
        client([spoiled(&[("Ghent", "Gant")]).as_str(), r#"{"home_city":"Ghent"}"#, RESUME]);
    let task = tokio::spawn(async move {
        let (up, down) = (Directory("Ghent"), Directory(""));
        let value =
            tc.request::<Resume>(TEXT).check(async |resume| up.issues_with(resume).await).await;
        (
            value,
            tc.request::<Resume>(TEXT).check(async |resume| down.issues_with(resume).await).await,
        )
    });
    let (value, aborted) = task.await.unwrap();
    assert_eq!(value.unwrap(), resume());
    let Err(ExtractionError::CheckFailed { error, report }) = aborted else { panic!() };
    assert_eq!((error.to_string().as_str(), report.attempt_count()), ("the database is down", 1));
}

#[tokio::test]
async fn one_calls_settings_leave_the_client_alone() {
    let (tc, _) = client(["no", "no", "1"]);
    assert!(tc.request::<u8>(TEXT).with_retry(RetryPolicy::none()).await.is_err());
    assert_eq!(
        tokio::spawn(async move { tc.extract::<u8>(TEXT).await }).await.unwrap().unwrap(),
        1
    );
}

#[tokio::test]
async fn the_blocking_client_retries_too_and_even_inside_a_runtime() {
    let (tc, _) = client([spoiled(&[(":8", ":80")]).as_str(), r#"{"years":8}"#]);
    assert_eq!(typecast::blocking::TypeCast::from(tc).extract::<Resume>(TEXT).unwrap(), resume());
}

#[test]
fn a_cut_off_patch_is_no_stall() {
    let cut = || Reply::complete("{").with_finish(Finish::Cut);
    let [first, last] = [spoiled(&[(":8", ":80")]), r#"{"years":8}"#.into()].map(Reply::complete);
    let (tc, _) = client([first, cut(), cut(), last]);
    assert_eq!(
        extract::<Resume>(&tc.with_retry(RetryPolicy::targeted(4))).unwrap().value,
        resume()
    );
}

#[test]
fn awkward_patches_lose_nothing() {
    let cases = [
        // A variant that spells a word for null.
        (
            r#"{"properties":{"a":{"enum":["none","low"]}}}"#,
            vec![r#"{"a":"zero"}"#, r#"{"a":"none"}"#],
            r#"{"a":"none"}"#,
        ),
        // A field with the name that a slot would get.
        (
            r#"{"properties":{"a":{"properties":{"b":{"type":"integer"}}},"a_b":{"type":"integer"}},"required":["a_b"]}"#,
            vec![r#"{"a":{"b":"x"}}"#, r#"{"a":{"b":1},"a_b":2}"#],
            r#"{"a":{"b":1},"a_b":2}"#,
        ),
        // An item that is withdrawn makes the drop needless.
        (
            r#"{"properties":{"l":{"type":"array","items":{"type":"integer"},"maxItems":2}}}"#,
            vec![r#"{"l":[1,"x",3]}"#, r#"{"l_to_drop":[3],"l_1":null}"#],
            r#"{"l":[1,3]}"#,
        ),
    ];
    for (schema, replies, value) in cases {
        let schema = typecast::Schema::from_json(schema).unwrap();
        let call = client(replies).0.request_as::<typecast::Json>(&schema, TEXT).with_report();
        assert_eq!(futures_executor::block_on(call).unwrap().value.as_str(), value);
    }
}
