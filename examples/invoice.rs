//! Exact amounts, a date, a rule across fields and a check that needs I/O:
//! `cargo run --release --example invoice [FILE]`.

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::Deserialize;
use typecast::{Extractable, Finding, field};

#[derive(Debug, Deserialize, Extractable)]
#[extract(check = adds_up)]
#[expect(dead_code, reason = "the value is only printed")]
struct Invoice {
    /// The company that sent the invoice.
    #[extract(verbatim)]
    vendor: String,
    issued: NaiveDate,
    #[extract(length(min = 1, max = 50))]
    lines: Vec<Line>,
    #[extract(verbatim)]
    total: Decimal,
}

#[derive(Debug, Deserialize, Extractable)]
#[expect(dead_code, reason = "the value is only printed")]
struct Line {
    description: String,
    #[extract(verbatim)]
    amount: Decimal,
}

/// A retry may change only the lines, so that the total is never bent to fit them.
fn adds_up(invoice: &Invoice) -> Option<Finding> {
    let sum =
        invoice.lines.iter().try_fold(Decimal::ZERO, |sum, line| sum.checked_add(line.amount));
    (sum != Some(invoice.total))
        .then(|| Finding::retry("do not add up to the total").at(field!(Invoice.lines)))
}

/// Stands where a service would ask its database.
async fn is_known(vendor: &str) -> std::io::Result<bool> {
    Ok(["Marlow Paper Ltd", "Tideway Freight"]
        .iter()
        .any(|known| known.eq_ignore_ascii_case(vendor)))
}

fn main() -> std::process::ExitCode {
    typecast_examples::run(include_str!("samples/invoice.txt"), async |tc, text| {
        let call = tc.request::<Invoice>(text).check(async |invoice| {
            let unknown = Finding::reject("is no known vendor").at(field!(Invoice.vendor));
            is_known(&invoice.vendor).await.map(|is_known| (!is_known).then_some(unknown))
        });
        let out = call.with_report().await?;
        println!("{:#?}", out.value);
        eprintln!("{}", out.report.render());
        Ok(())
    })
}
