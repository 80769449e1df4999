//! Every item of a long list comes back once, and in order.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_executor::block_on;
use futures_util::StreamExt;
use proptest::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use typecast::providers::{Answer, Finish, Reply, Scripted, TransportErrorKind};
use typecast::schema::FieldPath;
use typecast::stream::Item;
use typecast::{Extractable, Input, Json, Schema, TransportError, TypeCast};

use super::{Row, client, filler, lines, read_lines, shown, stated};
use crate::generate::config;

#[derive(Clone, Copy, Debug)]
enum Layout {
    Markdown,
    Csv,
    Lines,
    Records,
    SpacedRecords,
    Sentences,
}

impl Layout {
    fn write(self, Row { name, count }: &Row) -> String {
        match self {
            Self::Markdown => format!("| {name} | {count} |\n"),
            Self::Csv => format!("{count},{name}\r\n"),
            Self::Lines => format!("{name} * {count}\n"),
            Self::Records => format!("Name: {name}\nCount: {count}\n"),
            Self::SpacedRecords => format!("Name: {name}\nIn stock\nCount: {count}\n\n"),
            Self::Sentences => format!("We have {name} times {count}. "),
        }
    }

    fn document(self, rows: &[Row], rows_a_page: usize) -> Input {
        let page = |(number, rows): (usize, &[Row])| {
            let body: String = rows.iter().map(|row| self.write(row)).collect();
            match (self, number) {
                (Self::Markdown, 1) => format!("| Name | Count |\n|---|---|\n{body}"),
                (Self::Csv, 1) => format!("Count,Name\r\n{body}"),
                _ => format!("Page {number}\n{body}"),
            }
        };
        Input::from_pages((1..).zip(rows.chunks(rows_a_page)).map(page))
    }

    /// The rows that `text` has whole. Those of a table cannot be read without its header.
    fn read(self, text: &str) -> Vec<Row> {
        let row = |(name, count): (&str, &str)| {
            Some(Row { name: name.trim().to_owned(), count: count.trim().parse().ok()? })
        };
        let pairs: Vec<_> = match self {
            Self::Markdown if text.contains("| Name | Count |") => {
                text.lines().filter_map(|line| line.trim_matches('|').split_once('|')).collect()
            }
            Self::Csv if text.contains("Count,Name") => {
                text.lines().filter_map(|line| line.split_once(',')).map(|(a, b)| (b, a)).collect()
            }
            Self::Markdown | Self::Csv => Vec::new(),
            Self::Lines => return read_lines(text),
            Self::Records | Self::SpacedRecords => {
                let records = text.split("Name: ").skip(1).filter_map(|record| {
                    Some((record.lines().next()?, record.split_once("Count: ")?.1.lines().next()?))
                });
                records.collect()
            }
            Self::Sentences => {
                let sentences = stated(text, "We have ").into_iter();
                sentences.filter_map(|sentence| sentence.split_once(" times ")).collect()
            }
        };
        pairs.into_iter().filter_map(row).collect()
    }
}

/// Few different rows, often in runs of equal ones.
fn rows(count: usize) -> impl Strategy<Value = Rows> {
    let name =
        prop::sample::select(&["Bolt", "Bolt cutter", "Nut", "Hex nut", "Écrou", "Washer"][..]);
    let run = prop_oneof![20 => Just(1), 4 => 2..5_usize, 1 => 20..90_usize];
    prop::collection::vec((name, 1..12_u32, run), count).prop_map(move |runs| {
        let run = |(name, count, run): (&str, _, _)| vec![Row { name: name.into(), count }; run];
        Rows(runs.into_iter().flat_map(run).take(count).collect())
    })
}

/// Too many to print when a case fails.
struct Rows(Vec<Row>);

impl std::fmt::Debug for Rows {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} rows", self.0.len())
    }
}

fn layout() -> impl Strategy<Value = Layout> {
    use Layout::{Csv, Lines, Markdown, Records, Sentences, SpacedRecords};
    prop::sample::select(vec![Markdown, Csv, Lines, Records, SpacedRecords, Sentences])
}

/// Reads `rows` with a perfect reader, which takes `context` bytes. The client is not told so.
fn assert_read_once(layout: Layout, rows: &[Row], rows_a_page: usize, context: usize) {
    let read = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&read);
    let reader = Scripted::from_fn(move |request| -> Answer {
        let (text, _) = shown(request);
        if text.len() > context {
            return TransportError::new(TransportErrorKind::InputTooLong, "too long").into();
        }
        counter.fetch_add(text.len(), Ordering::Relaxed);
        json!(layout.read(&text)).to_string().into()
    });
    let document = layout.document(rows, rows_a_page);
    let length = document.text().len();
    let got: Vec<Row> = block_on(TypeCast::new(reader, "test").extract(document)).unwrap();

    let differs = got.iter().zip(rows).position(|(got, row)| got != row);
    let around = |rows: &[Row]| {
        differs.map(|at| rows[at.saturating_sub(3)..].iter().take(6).cloned().collect::<Vec<_>>())
    };
    assert_eq!((got.len(), around(&got)), (rows.len(), around(rows)), "from row {differs:?}");
    assert!(read.load(Ordering::Relaxed) < 2 * length);
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..config(150) })]

    #[test]
    fn rows_come_back_once_and_in_order_wherever_the_cuts_fall(
        (layout, rows) in (layout(), rows(300)),
        (rows_a_page, context) in (3..60_usize, 500..2_500_usize),
    ) {
        assert_read_once(layout, &rows.0, rows_a_page, context);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..config(4) })]

    #[test]
    fn ten_thousand_rows_over_three_hundred_pages_come_back_once_and_in_order(
        (layout, rows, context) in (layout(), rows(10_000), 1_000..4_000_usize),
    ) {
        assert_read_once(layout, &rows.0, 33, context);
    }
}

fn reader(mut answer: impl FnMut(Vec<Row>) -> Answer + Send + 'static) -> Scripted {
    Scripted::from_fn(move |request| answer(read_lines(&shown(request).0)))
}

pub(super) fn perfect_reader() -> Scripted {
    reader(|rows| json!(rows).to_string().into())
}

#[test]
fn a_list_that_is_cut_off_is_read_again_in_smaller_parts() {
    // The first fits in one request, so it is split only once that has failed.
    for count in [100, 1_000] {
        let (text, rows) = lines(count);
        let model = reader(|rows| match rows.len() {
            ..30 => json!(rows).to_string().into(),
            _ => Reply::complete("[{").with_finish(Finish::Cut).into(),
        });
        let got: Vec<Row> = block_on(TypeCast::new(model, "test").extract(&text)).unwrap();
        assert_eq!(got, rows);
    }
}

#[test]
fn the_rest_of_a_list_that_ends_early_is_read_again() {
    let (text, rows) = lines(1_000);
    let model = reader(|rows| json!(rows[..rows.len().min(50)]).to_string().into());
    let got: Vec<Row> = block_on(TypeCast::new(model, "test").extract(&text)).unwrap();
    assert_eq!(got, rows);
}

#[test]
fn evidence_and_origins_refer_to_the_whole() {
    let (text, rows) = lines(400);
    let pages: Vec<_> = text.split_inclusive('\n').collect();
    let input = Input::from_pages(pages.chunks(100).map(<[_]>::concat));
    let tc = client(perfect_reader(), 500);
    let out = block_on(tc.extract_with_report::<Vec<Row>>(input.clone())).unwrap();

    let evidence = out.report.evidence.iter().find(|e| e.path == "$[350].name").unwrap();
    assert_eq!(&input.text()[evidence.spans[0].bytes()], rows[350].name);
    assert_eq!(evidence.spans[0].page, Some(4));
    let origin = out.origins().into_iter().find(|origin| origin.path == "$[350].name").unwrap();
    let attempt = &out.report.attempts[origin.attempt];
    assert_eq!(&attempt.reply.as_ref().unwrap()[origin.bytes], "\"P350x\"");
    assert!(attempt.excerpt.iter().any(|span| span.bytes().contains(&evidence.spans[0].start)));
    assert!(out.report.render().ends_with("0 retries"));
}

#[test]
fn a_stream_ends_with_every_item() {
    let (text, rows) = lines(200);
    let mut stream = client(perfect_reader(), 500).stream::<Vec<Row>>(&text);
    let items: Vec<_> = block_on(stream.items(FieldPath::root()).collect());
    assert_eq!(items, rows.into_iter().map(Item::Next).collect::<Vec<_>>());
}

#[test]
fn a_retry_shows_only_the_text_around_the_invalid_rows() {
    let (text, rows) = lines(2_000);
    let model = Scripted::from_fn(|request| {
        let (text, ask) = shown(request);
        let mut rows = read_lines(&text);
        if !ask.contains("was wrong") {
            // 40 in all, which is more than one retry asks about.
            let wrong = rows
                .iter_mut()
                .filter(|row| row.name.ends_with("25x") || row.name.ends_with("75x"));
            wrong.for_each(|row| row.count = 950);
            return json!(rows).to_string();
        }
        assert!(text.len() <= 4_000);
        let indices = ask.split("$[").skip(1).map(|rest| rest.split_once(']').unwrap().0);
        let row = |index| json!(rows.iter().find(|row| row.name == format!("P{index}x")).unwrap());
        Value::from_iter(indices.map(|index| (format!("items_{index}"), row(index)))).to_string()
    });
    let tc =
        client(model, 4_000).with_second_look(false).with_retry(typecast::RetryPolicy::targeted(2));
    let out = block_on(tc.extract_with_report::<Vec<Row>>(&text)).unwrap();
    assert_eq!(out.value, rows);
    assert_eq!(out.report.attempts.iter().filter(|attempt| attempt.patch.is_some()).count(), 2);
}

#[test]
fn a_check_sees_the_merged_list_once() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    #[expect(clippy::ptr_arg, reason = "a check takes the field's own type")]
    fn is_complete(rows: &Vec<Row>) -> Option<&'static str> {
        CALLS.fetch_add(1, Ordering::Relaxed);
        (rows.len() != 300).then_some("must have all rows")
    }
    #[derive(Deserialize, Extractable)]
    struct Stock {
        #[extract(length(min = 300), check = is_complete)]
        rows: Vec<Row>,
    }
    let model = reader(|rows| json!({"rows": rows}).to_string().into());
    let stock: Stock = block_on(client(model, 500).extract(&lines(300).0)).unwrap();
    assert_eq!((stock.rows.len(), CALLS.load(Ordering::Relaxed)), (300, 1));
}

/// Reads `text` with a model that `read` stands for.
fn extract(schema: Value, text: &str, read: fn(&str) -> Value) -> Value {
    let schema = Schema::from_json(&schema.to_string()).unwrap();
    let model = Scripted::from_fn(move |request| read(&shown(request).0).to_string());
    let json = block_on(client(model, 600).request_as::<Json>(&schema, text).into_future());
    serde_json::from_str(&json.unwrap().to_string()).unwrap()
}

#[test]
fn equal_strings_are_kept_unless_they_are_mentions_of_one_name() {
    let schema = json!({"type": "array", "items": {"type": "string"}});
    let far_apart =
        ["Signed by Ann.\n\n", "Signed by Bo.\n\n", "Signed by Ann.\n"].join(&filler(20));
    let read = |text: &str| json!(stated(text, "Signed by "));
    assert_eq!(extract(schema.clone(), &far_apart, read), json!(["Ann", "Bo", "Ann"]));

    let mentioned = format!("Ann and Bo agree.\n\n{far_apart}");
    assert_eq!(extract(schema.clone(), &mentioned, read), json!(["Ann", "Bo", "Ann"]));

    let read_names = |text: &str| json!(BTreeSet::from_iter(stated(text, "Signed by ")));
    assert_eq!(extract(schema, &mentioned, read_names), json!(["Ann", "Bo"]));
}

#[test]
fn items_that_share_a_unique_key_are_put_together() {
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    struct Person {
        name: String,
        city: String,
        job: String,
    }
    #[derive(Deserialize, Extractable)]
    struct People(#[extract(unique(by = name))] Vec<Person>);

    let text = ["Ann lives in Oslo.\n\n", "Ann works as a vet.\n"].join(&filler(20));
    let model = Scripted::from_fn(|request| {
        let (text, _) = shown(request);
        let city =
            stated(&text, "lives in ").into_iter().map(|c| json!({"name": "Ann", "city": c}));
        let job =
            stated(&text, "works as a ").into_iter().map(|j| json!({"name": "Ann", "job": j}));
        Value::from_iter(city.chain(job)).to_string()
    });
    let People(people) = block_on(client(model, 600).extract(&text)).unwrap();
    assert_eq!(people, [Person { name: "Ann".into(), city: "Oslo".into(), job: "vet".into() }]);
}

#[test]
fn a_section_that_spans_parts_keeps_its_rows() {
    let (text, rows) = lines(300);
    let (first, second) = text.split_at(text.find("P170x").unwrap());
    let text = format!("Shelf North.\n{first}Shelf South.\n{second}");
    let section = json!({
        "type": "object",
        "properties": {"shelf": {"type": "string"}, "rows": {"type": "array", "items": {"type": "object"}}},
        "required": ["shelf", "rows"],
    });
    let read = |text: &str| {
        let sections = text.split("Shelf ").map(|section| {
            let shelf = ["North", "South"].into_iter().find(|name| section.starts_with(name));
            json!({"shelf": shelf, "rows": read_lines(section)})
        });
        Value::from_iter(sections)
    };
    assert_eq!(
        extract(json!({"type": "array", "items": section}), &text, read),
        json!([{"shelf": "North", "rows": rows[..170]}, {"shelf": "South", "rows": rows[170..]}]),
    );
}

#[test]
fn maps_and_rows_of_cells_are_merged() {
    let (text, rows) = lines(200);
    let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    let as_map =
        |text: &str| Value::from_iter(read_lines(text).into_iter().map(|r| (r.name, r.count)));
    assert_eq!(extract(map, &text, as_map), as_map(&text));

    let table = json!({"type": "array", "items": {"type": "array"}});
    let as_cells = |text: &str| {
        Value::from_iter(read_lines(text).into_iter().map(|row| json!([row.name, "", row.count])))
    };
    let got = extract(table, &text, as_cells);
    assert_eq!((got.as_array().unwrap().len(), &got), (rows.len(), &as_cells(&text)));
}

#[test]
fn a_row_of_data_is_not_repeated_as_a_header() {
    let rows: String = (101..400).map(|n| format!("| Bolt | {n} |\n")).collect();
    let model = Scripted::from_fn(|_| "[]");
    let text = format!("| Nut | 100 |\n|---|---|\n{rows}");
    block_on(client(model.clone(), 500).extract::<Vec<Row>>(&text)).unwrap();
    assert_eq!(model.requests().iter().filter(|r| shown(r).0.contains("Nut")).count(), 1);
}
