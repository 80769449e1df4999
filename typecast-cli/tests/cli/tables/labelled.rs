//! `--labels` and `--examples`, from tables and from a batch's output.

use std::sync::mpsc;

use serde_json::Value;

use crate::fixtures::{Folder, Server, person};

/// The messages that `extract` sends before its document.
fn examples_shown(folder: &Folder, flags: &str) -> Result<String, String> {
    let server = Server::new(|_, _| Ok(person("Zed 9")));
    let command = format!("extract --schema person.json --record tape {flags} {}", server.flags);
    let (code, _, told) = folder.run(&command, "Zed 9");
    if code != 0 {
        return Err(told);
    }
    let tape: Value = serde_json::from_str(&folder.read("tape")).unwrap();
    Ok(tape["exchanges"][0]["request"].to_string().replace('\\', ""))
}

#[test]
fn a_corrected_output_serves_as_labels_and_as_examples() {
    let tables =
        ["key,Body\n1,Ada 1\n2,Ben 300\n3,- Cy 3\n", "Body,age\nAda 1,x\nBen 300,\n- Cy 3,y\n"];
    for (table, id_flag) in tables.into_iter().zip(["--id-field key", "--no-id"]) {
        for out in ["out.jsonl", "out.csv", "out.xlsx"] {
            let folder = Folder::new();
            folder.write("in.csv", table);
            let flags = format!(
                "--schema person.json in.csv --text-field body {id_flag} --max-attempts 1 {}",
                Server::of_people().flags
            );
            assert_eq!(folder.run(&format!("batch {flags} --out {out}"), "").0, 1);
            let eval = format!("eval {flags} --labels {out} --yes --min-accuracy 100");
            let (code, _, told) = folder.run(&eval, "");
            assert_eq!(code, 0, "{out}: {told}");

            let mut name = "Ada";
            if out != "out.xlsx" {
                name = "Eve";
                let text = folder.read(out);
                folder.write(out, text.replace(",Ada,", ",Eve,").replace("\"Ada\"", "\"Eve\""));
                assert_eq!(folder.run(&eval, "").0, 1, "{out}");
            }
            let shown = examples_shown(&folder, &format!("--examples {out}")).unwrap();
            for part in ["Ada 1", &format!(r#"{{"name":"{name}","age":1}}"#), r#""- Cy","age":3"#] {
                assert!(shown.contains(part), "{out} lacks {part}: {shown}");
            }
            assert!(!shown.contains("Ben") && !shown.contains("'- Cy"), "{shown}");
        }
    }
}

#[test]
fn an_output_finds_its_texts_in_the_input_while_that_is_unchanged() {
    for out in ["out.jsonl", "out.csv"] {
        let folder = Folder::new();
        folder.write("a/docs/x.txt", "Ada 1");
        let batch = format!("batch --schema person.json a/docs --out a/{out}");
        assert_eq!(folder.run(&format!("{batch} {}", Server::of_people().flags), "").0, 0);
        std::fs::rename(folder.path("a"), folder.path("b")).unwrap();
        let flag = format!("--examples b/{out}");
        assert!(examples_shown(&folder, &flag).unwrap().contains("Ada 1"));
        folder.write("b/docs/x.txt", "Ben 2");
        assert!(examples_shown(&folder, &flag).unwrap_err().contains("has no text"));
    }
}

#[test]
fn every_kind_of_value_comes_back_from_a_table_as_it_went_in() {
    let values = [
        r#"{"error":"=x","n":1.125,"due":"2031-05-03","home":{"city":"007"},"tags":["a b","c"],"rows":[{"k":true}],"more":[]}"#,
        r#"{"error":null,"n":null,"due":null,"home":null,"tags":[],"rows":[],"more":null}"#,
        r#"{"error":"a\nb","n":-12345678901234567890,"due":"1850-01-02","home":{"city":"null"},"tags":["a;b"," c"],"rows":[],"more":[1,2]}"#,
    ];
    let fields = "error?,n:float?,due:date?,home:{city}?,tags:[str],rows:[{k:bool}],more:[int]?";
    let server = Server::new(move |_, document| Ok(values[document.len() - 1].into()));
    for out in ["out.csv", "out.tsv", "out.xlsx"] {
        let folder = Folder::new();
        folder.write("in.csv", "text;n\na;5\nbb;5\nccc;5\n");
        let flags = format!("--fields {fields} in.csv {}", server.flags);
        assert_eq!(folder.run(&format!("batch {flags} --out {out}"), "").0, 0);
        let (code, shown, told) =
            folder.run(&format!("eval {flags} --labels {out} --yes --min-accuracy 100"), "");
        assert_eq!(code, 0, "{out}: {shown}{told}");
        let saved = format!("eval --fields {fields} --labels {out} --predictions {out}");
        assert_eq!(folder.run(&format!("{saved} --min-accuracy 100"), "").0, 0);
    }
}

#[test]
fn an_eval_takes_its_labels_from_the_columns_of_its_table() {
    let value = r#"{"mood":"good","price":1.5,"is new":true,"tags":["a","b"]}"#;
    let server = Server::new(|_, _| Ok(value.into()));
    let eval = |table: &str, flags: &[&str]| {
        let folder = Folder::new();
        folder.write("in", table);
        let mut command =
            folder.command(&format!("eval in --yes --min-accuracy 100 {}", server.flags));
        command.args(["--fields", "mood: good|bad, price: float?, is new: bool, tags: [str]"]);
        let output = command.args(flags).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    let header = "Text;Mood;Price;Is_New;Tags";
    for (rows, code, message) in [
        ("x;good;1.5;true;\"a;b\"\ny; Good ;1,50;YES;\"b\na\"\nz;;;;", 0, "no label: 1"),
        ("x;bad;1.5;true;\"a;b\"", 1, "below 100%"),
        ("x;good;;true;\"a;b\"", 1, "below 100%"),
        ("x;fine;1.5;true;a", 1, "skipped the label in in, line 2"),
        ("x;good;1.500;true;a", 1, "price: 1.500 may be thousands"),
    ] {
        let (got, told) = eval(&format!("{header}\n{rows}"), &[]);
        assert!(got == code && told.contains(message), "{rows}: {got} {told}");
    }
    let (code, told) = eval("text,mood\nx,good\n", &["--labels", "in"]);
    assert!(code == 2 && told.contains(r#"labels of the field "price""#), "{told}");
    let line = value.replace('{', r#"{"text":"x","#);
    assert_eq!(eval(&line, &["--labels", "in"]).0, 0);
}

#[test]
fn a_bad_example_is_named_by_its_line() {
    let folder = Folder::new();
    let good = r#"{"text":"Ada 1","label":{"name":"Ada","age":1}}"#;
    for (file, message) in [
        (
            format!("{good}\n\n{}", good.replace(":1}", ":200}")),
            "e, line 3: $.age: must be at most",
        ),
        (good.replace("text", "body"), "e, line 1: the example has no text"),
        (format!("{good}\n{{"), "e, line 2: this is not a JSON object"),
        (good.replace("label", "gold"), "e has no examples"),
        ("text,name,age\nAda 1,Ada,1\nBen 2,Ben,two\n".into(), "e, line 3: $.age"),
    ] {
        folder.write("e", file);
        let told = examples_shown(&folder, "--examples e").unwrap_err();
        assert!(told.contains(message), "{told}");
    }
}

#[test]
fn a_run_resumes_only_with_the_same_examples() {
    let (folder, server) = (Folder::new(), Server::new(|_, _| Ok(person("Ada 1"))));
    folder.write("in", "text\nAda 1\n");
    for command in ["batch --out o", "eval --yes"] {
        let run = |flags: &str| {
            let flags = format!("--schema person.json in {} {flags}", server.flags);
            folder.run(format!("{command} {flags}").trim(), "")
        };
        folder.write("e", "text,name,age\nBen 2,Ben,2\n");
        assert_eq!(run("--examples e").0, 0);
        folder.write("e", r#"{"text": "Ben 2", "label": {"name": "Ben", "age": 2}}"#);
        assert_eq!(run("--examples e").0, 0);
        assert!(run("").2.contains("other settings (--examples)"));
        folder.write("e", "text,name,age\nBen 2,Ben,3\n");
        assert!(run("--examples e").2.contains("other settings (--examples)"));
    }
    assert_eq!(server.requests(), 2);
}

#[test]
fn an_eval_shows_no_document_its_own_label() {
    let (sender, first_documents) = mpsc::channel();
    // The server is told the first document of a request, which is that of its first example.
    let server = Server::new(move |_, document| {
        sender.send(document.to_owned()).unwrap();
        Ok(person("Ada 1"))
    });
    let folder = Folder::new();
    folder.write("in", "text,name,age\nAda 1,Ada,1\nBen 2,Ben,2\n");
    let command = "eval --schema person.json in --examples in --yes --concurrency 1";
    assert_eq!(folder.run(&format!("{command} {}", server.flags), "").0, 0);
    assert_eq!(first_documents.try_iter().collect::<Vec<_>>(), ["Ben 2", "Ada 1"]);
}

#[test]
fn numbers_and_dates_are_read_as_typed_unless_they_are_ambiguous() {
    // Each has the type, the cells of a column, and the value of its first cell or the error.
    let cases = [
        ("float", "1,234.5", Ok("1234.5")),
        ("float", "-1.234,5", Ok("-1234.5")),
        ("float", "1\u{a0}234\u{a0}567", Ok("1234567")),
        ("float", "1.500", Ok("1.5")),
        ("float", "0,125", Ok("0.125")),
        ("int", "1,500", Ok("1500")),
        ("bool", "0", Ok("false")),
        ("date", "2031/5/3", Ok(r#""2031-05-03""#)),
        ("date", "May 3, 2031", Ok(r#""2031-05-03""#)),
        ("date", "03-Sept-2031", Ok(r#""2031-09-03""#)),
        ("date", "3.5.2031|23.5.2031", Ok(r#""2031-05-03""#)),
        ("date", "3/5/2031|5/23/2031", Ok(r#""2031-03-05""#)),
        ("float", "1,500", Err("thousands or a fraction")),
        ("float", "1,23,4", Err("$.x")),
        ("float", "1.234.5", Err("$.x")),
        ("date", "3/5/2031", Err("day or its month first")),
        ("date", "3/5/2031|5/23/2031|23/5/2031", Err("day or its month first")),
        ("date", "23/5/31", Err("$.x")),
        ("date", "31/4/2031", Err("$.x")),
    ];
    for (kind, cells, expected) in cases {
        let folder = Folder::new();
        let rows: String =
            cells.split('|').enumerate().map(|(id, cell)| format!("{id}\t{cell}\n")).collect();
        folder.write("labels", format!("id\tx\n{rows}"));
        folder.write("saved/0.json", format!(r#"{{"x":{}}}"#, expected.unwrap_or("null")));
        let command = format!("eval --fields x:{kind} --labels labels --predictions saved");
        let (_, out, told) = folder.run(&command, "");
        match expected {
            Ok(_) => {
                let score = out.lines().find(|line| line.starts_with("$.x"));
                assert!(score.is_some_and(|line| line.ends_with("100.0")), "{cells}: {out}{told}");
            }
            Err(message) => {
                assert!(told.contains("line 2") && told.contains(message), "{cells}: {told}")
            }
        }
    }
}

#[test]
fn a_batchs_own_values_are_labels_only_if_they_are_named() {
    let folder = Folder::new();
    let flags = format!("--schema person.json {}", Server::of_people().flags);
    assert_eq!(folder.run(&format!("batch - --out out.csv {flags}"), "text\nAda 1\n").0, 0);
    let eval = format!("eval out.csv --yes --min-accuracy 100 {flags}");
    let (code, _, told) = folder.run(&eval, "");
    assert!(code == 1 && told.contains("is a batch's output"), "{told}");
    assert_eq!(folder.run(&format!("{eval} --labels out.csv"), "").0, 0);
}

#[test]
fn the_sheet_of_the_documents_need_not_be_in_the_labels() {
    let folder = Folder::new();
    let rows: &[&[&str]] = &[&["text"], &["Ada 1"]];
    folder.write("in", super::workbook(&[("May", rows), ("June", rows)]));
    let flags = format!("--schema person.json in --sheet June {}", Server::of_people().flags);
    assert_eq!(folder.run(&format!("batch {flags} --out out.xlsx"), "").0, 0);
    let eval = format!("eval {flags} --labels out.xlsx --yes --min-accuracy 100");
    assert_eq!(folder.run(&eval, "").0, 0);
}
