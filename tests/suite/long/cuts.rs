//! What a cut takes from the text on either side of it does not change the value.

use futures_executor::block_on;
use serde::{Deserialize, Serialize};
use serde_json::json;
use typecast::providers::{Answer, Scripted, TransportErrorKind};
use typecast::{Extractable, TransportError, TypeCast};

use super::{Row, client, filler, lines, read_lines, shown, stated};

#[test]
fn the_rest_of_a_list_keeps_its_place_when_it_is_split() {
    let (text, rows) = lines(400);
    let text = filler(50).replace("\n\n", "\n") + &text;
    let mut requests = 0;
    let model = Scripted::from_fn(move |request| -> Answer {
        let rows = read_lines(&shown(request).0);
        requests += 1;
        match requests {
            // The first part ends early, and its rest is then refused.
            1 => json!(rows[..10]).to_string().into(),
            2 => TransportError::new(TransportErrorKind::InputTooLong, "too long").into(),
            _ => json!(rows).to_string().into(),
        }
    });
    let got: Vec<Row> = block_on(TypeCast::new(model, "test").extract(&text)).unwrap();
    assert_eq!(got, rows);
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, Extractable)]
struct Record {
    name: Option<String>,
    count: Option<usize>,
    unit: Option<String>,
}

impl Record {
    fn new(name: &str, count: usize, unit: Option<&str>) -> Self {
        Self { name: Some(name.into()), count: Some(count), unit: unit.map(Into::into) }
    }
}

fn extract(text: &str, part_bytes: usize, read: fn(&str) -> Vec<Record>) -> Vec<Record> {
    let model = Scripted::from_fn(move |request| json!(read(&shown(request).0)).to_string());
    block_on(client(model, part_bytes).with_second_look(false).extract(text)).unwrap()
}

#[test]
fn a_record_that_is_longer_than_the_overlap_is_one_item() {
    // Like a model, it also gives the halves of the records at each end.
    fn read(text: &str) -> Vec<Record> {
        let record = |text: &str| Record {
            name: stated(text, "Name ").pop().map(Into::into),
            count: stated(text, "Count ").pop().and_then(|count| count.parse().ok()),
            unit: stated(text, "Unit ").pop().map(Into::into),
        };
        text.split('*').map(record).filter(|record| *record != Record::default()).collect()
    }
    let record = |n: usize| {
        format!("*Name P{n}x.\n{}Count {}.\nUnit kg.\n", filler(6 + n % 11), 100 + n % 7)
    };
    let text: String = (0..80).map(record).collect();
    for part_bytes in [6_000, 7_100, 8_000, 9_300, 20_000] {
        assert_eq!(extract(&text, part_bytes, read), read(&text), "{part_bytes}");
    }
}

#[test]
fn each_part_has_the_heading_and_the_column_names_of_its_own_table() {
    /// A row's unit is the heading, and the name of the second column.
    fn read(text: &str) -> Vec<Record> {
        let (mut heading, mut column) = ("", "");
        let mut records = Vec::new();
        for line in text.lines() {
            heading = line.strip_prefix("## ").unwrap_or(heading);
            let cells: Vec<_> = line.trim_matches('|').split(['|', ',']).map(str::trim).collect();
            match cells[..] {
                ["Name", name, _] => column = name,
                [name, count, _] if let Ok(count) = count.parse() => {
                    records.push(Record::new(name, count, Some(&format!("{heading} {column}"))));
                }
                _ => {}
            }
        }
        records
    }
    let rows = |row: fn(usize) -> String| (0..130).map(row).collect::<String>();
    let piped = rows(|n| format!("| P{n}x | {} | none |\n", n % 9));
    let csv = rows(|n| format!("P{n}x,{},none\n", n % 9));
    let rule = "|---|---|---|\n";
    for (first, second, rows) in [
        ("## North\n\n| Name | Qty | Note |\n", "## South\n\n| Name | Qty | Note |\n", &piped),
        (
            "| Stock | | |\n| Name | Qty | Note |\n",
            "| 2 May | | |\n| Name | Due | Note |\n",
            &piped,
        ),
        ("Stock,,\nName,Qty,Note\n", "Orders,,\nName,Due,Note\n", &csv),
        ("| Name | 30 days | Note |\n", &format!("| Name | 60 days | Note |\n{rule}"), &piped),
        ("## A\n\n| Name | 1.3. | Note |\n", "## B\n\n| Name | 1.4. | Note |\n", &piped),
    ] {
        let text = format!("{first}{rows}\n{second}{rows}");
        assert_eq!(extract(&text, 900, read), read(&text), "{first}");
    }
}

#[test]
fn items_in_the_models_own_words_may_be_there_twice_and_the_report_says_so() {
    let mut requests = 0;
    let model = Scripted::from_fn(move |_| {
        requests += 1;
        json!([format!("Reworded for the {requests}. time")]).to_string()
    });
    let tc = client(model, 600).with_second_look(false);
    let out = block_on(tc.extract_with_report::<Vec<String>>(filler(10))).unwrap();
    assert!(out.report.unchecked[0].message.contains("twice"));
}

#[test]
fn a_list_that_skips_rows_is_right_or_the_report_says_that_it_may_not_be() {
    for step in 3..12 {
        let row = |n| format!("{} C{}x.\n", if n % step < 2 { "Late" } else { "Paid" }, n % 13);
        let text: String = (0..400).map(row).collect();
        let model =
            Scripted::from_fn(|request| json!(stated(&shown(request).0, "Late ")).to_string());
        let out = block_on(client(model, 900).extract_with_report::<Vec<String>>(&text)).unwrap();
        assert!(out.value == stated(&text, "Late ") || !out.report.unchecked.is_empty(), "{step}");
    }
}
