//! Documents that are read in parts.

mod cuts;
mod fields;
mod limits;
mod messages;
mod opening;
mod rows;
mod updates;

use serde::{Deserialize, Serialize};
use typecast::providers::{Request, Transport};
use typecast::{Extractable, Splitting, TypeCast};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Extractable)]
struct Row {
    name: String,
    #[extract(range(max = 900))]
    count: u32,
}

fn client(model: impl Transport, part_bytes: usize) -> TypeCast {
    TypeCast::new(model, "test").with_splitting(Splitting::parts().with_part_bytes(part_bytes))
}

/// The text that a request shows of the document, and the words that follow it.
fn shown(request: &Request) -> (String, String) {
    let message = request.messages.iter().rev().map(|message| message.text());
    let message = message.into_iter().find(|text| text.contains("<document>")).unwrap();
    let (document, ask) = message.split_once("</document>").unwrap();
    (document.replacen("<document>\n", "", 1), ask.to_owned())
}

/// Paragraphs that say nothing, of about 100 bytes each.
fn filler(paragraphs: usize) -> String {
    "Nothing of note happens here, and the reader may as well go on to whatever comes after it.\n\n"
        .repeat(paragraphs)
}

/// What stands between each `start` and the next full stop.
fn stated<'a>(text: &'a str, start: &str) -> Vec<&'a str> {
    text.split(start).skip(1).filter_map(|rest| Some(rest.split_once('.')?.0)).collect()
}

/// One line for each row, as [`read_lines`] reads it.
fn lines(count: u32) -> (String, Vec<Row>) {
    let rows: Vec<_> = (0..count).map(|n| Row { name: format!("P{n}x"), count: n % 9 }).collect();
    (rows.iter().map(|row| format!("{} * {}\n", row.name, row.count)).collect(), rows)
}

fn read_lines(text: &str) -> Vec<Row> {
    let row = |line: &str| {
        let (name, count) = line.split_once(" * ")?;
        Some(Row { name: name.to_owned(), count: count.parse().ok()? })
    };
    text.lines().filter_map(row).collect()
}
