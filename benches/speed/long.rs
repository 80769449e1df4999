//! A long table, and a perfect reader with a small context.

use futures_executor::block_on;
use serde::{Deserialize, Serialize};
use typecast::providers::{BoxFuture, Reply, Request};
use typecast::{Extractable, Input, Transport, TransportError, TypeCast};

#[derive(Serialize, Deserialize, Extractable)]
struct Row {
    name: String,
    count: u32,
}

/// 33 rows a page, in runs of three equal ones.
pub(crate) fn table(rows: usize) -> (Input, usize) {
    let line = |row: usize| format!("| Part P{}X | {} |\n", row / 3, row / 3 % 20);
    let mut lines: Vec<_> = (0..rows).map(line).collect();
    lines[0].insert_str(0, "| Name | Count |\n|---|---|\n");
    (Input::from_pages(lines.chunks(33).map(<[_]>::concat)), rows)
}

pub(crate) fn read((table, rows): &(Input, usize)) {
    let tc = TypeCast::new(Reader, "reader");
    let out = block_on(tc.extract_with_report::<Vec<Row>>(table.clone())).expect("valid");
    assert_eq!(out.value.len(), *rows);
}

/// Unlike a `Scripted`, it keeps no requests, which would count as our memory.
struct Reader;

impl Transport for Reader {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        let row = |line: &str| {
            let (name, count) = line.trim_matches(['|', ' ']).split_once(" | ")?;
            Some(Row { name: name.to_owned(), count: count.parse().ok()? })
        };
        let rows: Vec<_> = request.messages[0].text().lines().filter_map(row).collect();
        let reply = Reply::complete(serde_json::to_string(&rows).expect("JSON"));
        Box::pin(async { Ok(reply) })
    }

    fn part_tokens(&self, _model: &str) -> u64 {
        1_000
    }
}
