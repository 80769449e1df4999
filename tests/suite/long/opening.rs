//! The beginning of a document, which later parts are shown for the names in it.

use futures_executor::block_on;
use serde::Deserialize;
use serde_json::json;
use typecast::Extractable;
use typecast::providers::Scripted;

use super::{client, filler, shown, stated};

const TENANT: &str = "The tenant is Ann Lee.\n\n";

#[test]
fn later_parts_are_shown_the_beginning_that_introduces_the_names() {
    // With no name in sight, it takes the word that stands for one.
    let model =
        Scripted::from_fn(|request| match &stated(&shown(request).0, "The tenant is ")[..] {
            [] => json!(["the Tenant"]).to_string(),
            names => json!(names).to_string(),
        });
    let clauses = ["Rent is paid by the Tenant.\n\n"; 6].join(&filler(30));
    let text = [TENANT, &clauses, "The tenant is Bo Chan.\n"].concat();
    let got: Vec<String> = block_on(client(model, 3_000).extract(&text)).unwrap();
    assert_eq!(got, ["Ann Lee", "Bo Chan"]);
}

#[derive(Deserialize, Extractable)]
struct Ledger {
    tenants: Vec<String>,
    payments: Vec<Payment>,
}

#[derive(Deserialize, Extractable)]
struct Payment {
    payer: String,
    amount: Option<u32>,
}

fn ledger_reader() -> Scripted {
    Scripted::from_fn(|request| {
        let (text, _) = shown(request);
        let payment = |record: &str| {
            let amount =
                stated(record, "The sum was ").first().map(|sum| sum.parse::<u32>().unwrap());
            json!({"payer": record.split('.').next(), "amount": amount})
        };
        let payments = Vec::from_iter(text.split("Paid by ").skip(1).map(payment));
        json!({"tenants": stated(&text, "The tenant is "), "payments": payments}).to_string()
    })
}

#[test]
fn records_that_repeat_a_name_of_the_opening_stay_apart() {
    let paid = "Paid by Ann Lee.\n\n";
    let text = [TENANT, paid, paid, paid, paid].join(&filler(60));
    let got: Ledger = block_on(client(ledger_reader(), 3_000).extract(&text)).unwrap();
    assert_eq!(got.tenants, ["Ann Lee"]);
    assert_eq!(Vec::from_iter(got.payments.iter().map(|paid| &paid.payer)), ["Ann Lee"; 4]);
}

#[test]
fn a_record_that_starts_in_the_opening_is_there_once() {
    let text = [TENANT, "Paid by Bo Chan.\n", &filler(4), "The sum was 75.\n\n", &filler(90)];
    let got: Ledger = block_on(client(ledger_reader(), 3_000).extract(&text.concat())).unwrap();
    assert_eq!(Vec::from_iter(got.payments.iter().map(|paid| paid.amount)), [Some(75)]);
}

#[test]
fn equal_strings_stay_apart_although_the_opening_has_the_name_twice() {
    let model =
        Scripted::from_fn(|request| json!(stated(&shown(request).0, "Paid by ")).to_string());
    let text =
        "The account of Ann Lee\n\n".to_owned() + &["Paid by Ann Lee.\n\n"; 4].join(&filler(60));
    let got: Vec<String> = block_on(client(model, 3_000).extract(&text)).unwrap();
    assert_eq!(got, ["Ann Lee"; 4]);
}

#[test]
fn the_first_rows_of_a_long_list_are_no_opening() {
    let names = Vec::from_iter((0..900).map(|n| format!("P{n}x")));
    let text = names.join("\n");
    // The second model tires of a list.
    for most in [usize::MAX, 40] {
        let model = Scripted::from_fn(move |request| {
            let (text, _) = shown(request);
            json!(Vec::from_iter(text.lines().filter(|line| line.starts_with('P')).take(most)))
                .to_string()
        });
        let got: Vec<String> = block_on(client(model.clone(), 48_000).extract(&text)).unwrap();
        assert!(got == names, "{} names with {most} a part", got.len());
        let requests = model.requests();
        assert_eq!(requests.iter().filter(|request| shown(request).0.contains("P9x")).count(), 1);
    }
}
