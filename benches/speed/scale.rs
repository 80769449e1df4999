//! All else that a user calls, at a large size and at a tenth of it.

use std::path::Path;
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde_json::{Map, json};
use typecast::eval::Eval;
use typecast::providers::{OpenAi, Recorder, Replay, Scripted};
use typecast::{Cited, Extractable, Parser, Schema, TypeCast, blocking};

use crate::calls::{DOCUMENT, Page};
use crate::clock::{cpu_time, time};
use crate::samples::{Article, Posting, Sample};
use crate::{long, server, table};

#[derive(Deserialize, Extractable)]
#[expect(dead_code, reason = "only the judging is timed")]
struct Names(#[extract(unique(ignore_case))] Vec<String>);

#[derive(Deserialize, Extractable)]
#[expect(dead_code, reason = "only the judging is timed")]
struct Claim {
    #[extract(verbatim)]
    words: String,
    #[extract(verbatim)]
    number: u32,
    cited: Cited<u32>,
}

#[derive(Deserialize, Extractable)]
#[expect(dead_code, reason = "only the judging is timed")]
struct Phrases(#[extract(inner(verbatim))] Vec<String>);

pub(crate) fn run() {
    table::head(&["Work", "A tenth of it", "All of it", "Growth"]);
    row("`unique` on 100,000 items", 100_000, unique);
    row("`verbatim` and `Cited`, 1,000 times on a 2 MB source", 2_000_000, verbatim);
    row("`verbatim`, 1,000 times on 2 MB of only two different words", 2_000_000, two_words);
    row("Evidence for 1,000 values in a 2 MB source", 2_000_000, evidence);
    row("A table of 10,000 rows over 300 pages, read in parts", 10_000, parts);
    row("Reading and lowering a schema of 1,000 fields", 1_000, lower);
    row("Scoring 10,000 documents", 10_000, score);
    row("Recording and replaying 2,000 calls", 2_000, record);
    row("`typecast parse` of 2 MB", 2_000_000, parse);
    row("`typecast batch` of 20,000 documents, 256 at a time", 20_000, batch);
    let start = time(|| command(Path::new("."), &["--version"]));
    println!("\nThe command line starts in {}.", table::duration(start));
}

fn row(work: &str, size: usize, measure: impl Fn(usize) -> f64) {
    table::growth(work, [size / 10, size].map(measure));
}

fn parts(rows: usize) -> f64 {
    let table = long::table(rows);
    time(|| long::read(&table))
}

fn unique(items: usize) -> f64 {
    let reply = json!((0..items).map(|n| format!("Name {n}")).collect::<Vec<_>>()).to_string();
    time(|| typecast::parse::<Names>(&reply).expect("valid"))
}

/// Each row has a name that stands once, a count and a unit that stand everywhere, and a date in
/// another spelling.
fn evidence(bytes: usize) -> f64 {
    let filler = "A ferry leaves with 1 box at dawn, and the count is 12 by noon. ".repeat(125);
    let mut source = String::new();
    let mut rows = Vec::new();
    for row in 0..bytes / filler.len() {
        let day = row % 28 + 1;
        source += &format!("{filler}\nPart P{row}X, count 1 box, due {day} May 2031.\n");
        let due = format!("2031-05-{day:02}");
        rows.push(json!({"name": format!("P{row}X"), "count": 1, "unit": "box", "due": due}));
    }
    let reply = json!(rows).to_string();
    let parser = Parser::new().with_source(&source);
    time(|| parser.parse_with_report::<serde_json::Value>(&reply).expect("valid"))
}

fn verbatim(bytes: usize) -> f64 {
    let (mut source, mut claims) = (String::new(), Vec::new());
    let filler = Article::reply(2_000);
    for number in 0..bytes / 2_000 {
        let quote = format!("the bridge {number} opened");
        source += &format!("{filler} Then {quote}.\n");
        let cited = json!({"quote": quote, "value": number});
        claims.push(json!({"words": format!("Bridge {number}"), "number": number, "cited": cited}));
    }
    let reply = json!(claims).to_string();
    cpu_time(|| Parser::new().with_source(&source).parse::<Vec<Claim>>(&reply).expect("valid"))
}

fn two_words(bytes: usize) -> f64 {
    let mut rng = fastrand::Rng::with_seed(7);
    let words: Vec<_> =
        (0..bytes / 6).map(|_| if rng.bool() { "north" } else { "south" }).collect();
    let phrases: Vec<_> = words.chunks_exact(333).map(|chunk| chunk[..20].join(" ")).collect();
    let source = words.join(" ");
    let reply = json!(phrases).to_string();
    cpu_time(|| Parser::new().with_source(&source).parse::<Phrases>(&reply).expect("valid"))
}

fn lower(fields: usize) -> f64 {
    let kinds = [
        json!({"type": "string", "maxLength": 40, "description": "A name."}),
        json!({"type": ["integer", "null"], "minimum": 0}),
        json!({"type": "array", "items": {"type": "number"}}),
        json!({"type": "object", "additionalProperties": {"type": "boolean"}}),
    ];
    let properties: Map<_, _> =
        (0..fields).map(|n| (format!("field_{n}"), kinds[n % kinds.len()].clone())).collect();
    let required: Vec<_> = properties.keys().step_by(2).collect();
    let json =
        json!({"type": "object", "properties": properties, "required": required}).to_string();
    let tc = TypeCast::new(OpenAi::new("none"), "gpt-6-luna");
    time(|| tc.lowering(&Schema::from_json(&json).expect("a schema")).expect("a lowering"))
}

fn score(documents: usize) -> f64 {
    let mut eval = Eval::new(&Schema::of::<Posting>().expect("a derived schema"));
    let mut rng = fastrand::Rng::with_seed(7);
    let mut posting = || json!(Posting::random(&mut rng)).to_string();
    let predict = |id: usize| {
        eval.label(id.to_string(), &posting()).expect("a valid label");
        eval.prediction(id.to_string(), &posting())
    };
    let predictions: Vec<_> = (0..documents).map(predict).collect();
    time(|| eval.score(&predictions))
}

fn record(calls: usize) -> f64 {
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join("recording.json");
    let call = |tc: blocking::TypeCast| {
        (0..calls).for_each(|n| _ = tc.extract::<bool>(format!("{n} {DOCUMENT}")).expect("valid"));
    };
    time(|| {
        let model = Scripted::new(vec!["true"; calls]);
        call(blocking::TypeCast::new(Recorder::new(model, &path), "test"));
        call(blocking::TypeCast::new(Replay::open(&path).expect("a recording"), "test"));
    })
}

fn parse(bytes: usize) -> f64 {
    let folder = folder_with("reply.json", &Page::reply(bytes));
    time(|| command(folder.path(), &["parse", "--schema", "schema.json", "reply.json"]))
}

fn batch(documents: usize) -> f64 {
    let lines = (0..documents).map(|id| format!("{}\n", json!({"id": id, "text": DOCUMENT})));
    let folder = folder_with("in.jsonl", &lines.collect::<String>());
    let arguments = format!(
        "batch --schema schema.json in.jsonl --out - --concurrency 256 --model compatible/test \
         --no-second-look --base-url {}",
        server::serve(&Page::reply(1_000))
    );
    time(|| command(folder.path(), &arguments.split(' ').collect::<Vec<_>>()))
}

fn folder_with(name: &str, content: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a folder");
    let schema = Schema::of::<Page>().expect("a derived schema").to_json();
    for (name, content) in [("schema.json", &*schema), (name, content)] {
        std::fs::write(folder.path().join(name), content).expect("a file");
    }
    folder
}

fn command(folder: &Path, arguments: &[&str]) {
    let program =
        std::env::var_os("TYPECAST_COMMAND").expect("`benches/run` sets TYPECAST_COMMAND");
    let mut command = Command::new(program);
    let output = command.current_dir(folder).args(arguments).stdout(Stdio::null()).output();
    let output = output.expect("the command starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
