//! Ten times the input must cost about ten times the time, whatever the input is.

use serde::Deserialize;
use typecast::{Extractable, Parser};

use crate::clock::time;
use crate::samples::{Posting, Sample};
use crate::table;

#[derive(Deserialize, Extractable)]
#[serde(untagged)]
#[expect(dead_code, reason = "only the judging is timed")]
enum Nested {
    Number(u8),
    Pair(Box<Nested>, Box<Nested>),
    List(Vec<Nested>),
}

#[derive(Deserialize, Extractable)]
#[expect(dead_code, reason = "only the judging is timed")]
struct Names(#[extract(unique(ignore_case), inner(verbatim))] Vec<String>);

fn row(name: &str, input: impl Fn(usize) -> String, work: impl Fn(&str)) {
    table::growth(name, [200_000, 2_000_000].map(input).map(|input| time(|| work(&input))));
}

fn numbered(bytes: usize, item: impl Fn(usize) -> String) -> String {
    (0..bytes / item(99_999).len()).map(item).collect::<Vec<_>>().join(",")
}

pub(crate) fn run() {
    table::head(&["Input", "200 KB", "2 MB", "Growth"]);
    row("stream of postings", Posting::reply, |reply| _ = crate::watch::watch(reply, true));
    let faults = [
        ("\"", "'"),
        ("\"", ""),
        ("\"", "“"),
        ("\"", "\\\""),
        (",\"", " \""),
        (",\"", ", /* a */ \""),
        (",\"", ", # a\n\""),
        ("\":", "\" = "),
        ("\"Rust\"", "`Rust`"),
        ("Rust", "the \"Rust\" book"),
        ("Rust", "C:\\data"),
        ("Rust", "Ru\" + \"st"),
        ("null", "None"),
        ("true", "\"yes\""),
        ("},{\"title", "}\n{\"title"),
    ];
    for (from, to) in faults {
        let name = format!("each `{}` as `{}`", from, to.replace('\n', "\\n"));
        row(
            &name,
            |bytes| Posting::reply(bytes).replace(from, to),
            |reply| _ = typecast::parse::<Vec<Posting>>(reply),
        );
    }
    let parse = |reply: &str| _ = typecast::parse::<Posting>(reply);
    let units = [
        "{",
        "[",
        "{ x",
        "{\"",
        "\"",
        "\"\n",
        "```\n",
        "```\n1\n```\n",
        "<think>",
        "</think>",
        "<think></think>",
        "<",
        "[1]",
        "{}",
        "{\"title\":1}",
        "{title: x",
        "{a:(}",
        "{'a':'b\n",
        "{// ...",
        "{/*",
        "{\"a\":1}}",
        "{\"a\":\"\\q\\n\"}",
        "<a>\"",
    ];
    for unit in units {
        row(
            &format!("`{}` repeated", unit.escape_debug()),
            |bytes| unit.repeat(bytes / unit.len()) + "\n?",
            parse,
        );
    }
    for (name, filler) in [
        ("inner quotes", "\"a\" "),
        ("backslashes", "\\"),
        ("escaped quotes", "\\d\\\""),
        ("spaces", " "),
    ] {
        row(
            name,
            |bytes| format!("{{title: \"x {} y\",}}", filler.repeat(bytes / filler.len())),
            parse,
        );
    }
    row("keys", |bytes| format!("{{{}}}", numbered(bytes, |n| format!("\"k{n}\":1"))), parse);
    row(
        "one key repeated",
        |bytes| format!("{{{}}}", numbered(bytes, |_| "\"Title\":\"ab\"".into())),
        parse,
    );
    let nested = |bytes| format!("[{}]", numbered(bytes, |_| "[[[[\"1\",2,3]]]]".into()));
    row("nested unions", nested, |reply| assert!(typecast::parse::<Nested>(reply).is_ok()));
    let names = |bytes| format!("[{}]", numbered(bytes, |n| format!("\"the name{n}\"")));
    row("`unique` and `verbatim`", names, |reply| {
        assert!(Parser::new().with_source(reply).parse::<Names>(reply).is_ok())
    });
}
