use insta::assert_snapshot;

use crate::fixtures::{Folder, Server, person};

const EVAL: &str = "eval --schema person.json documents --labels labels";

fn folder() -> Folder {
    let folder = Folder::new();
    for n in 0..12 {
        folder.write(&format!("documents/{n}.txt"), format!("Ada {n}"));
        folder.write(&format!("labels/{n}.json"), person(&format!("Ada {n}")));
    }
    folder.write("documents/unlabelled.txt", "Ben 1");
    folder
}

#[test]
fn it_asks_first_and_resumes() {
    let (folder, server) = (folder(), Server::of_people());
    let command = format!("{EVAL} --setup all --runs 2 --limit 3 {}", server.flags);
    let (code, _, told) = folder.run(&command, "y\n");
    assert_eq!((code, server.requests()), (2, 0));
    assert_snapshot!(told, @r"
    documents: 3; runs: 2 of prompt (A), prompt-retry (B), native (C), native-retry (D), default; model: compatible/m
    short documents take 30 to 66 calls and long ones more, less any that the folder `eval` holds already
    error: there is no terminal to ask on; add --yes to go ahead
    ");
    for _ in 0..2 {
        assert_eq!((folder.run(&format!("{command} --yes"), "").0, server.requests()), (0, 30));
    }
    for setups in ["a,D", "native-retry,Prompt"] {
        let (_, out, _) = folder.run(&format!("{command} --yes").replace("all", setups), "");
        assert_eq!(out.split_whitespace().take(3).collect::<Vec<_>>(), ["A", "D", "Documents"]);
    }
    assert_eq!(server.requests(), 30);
}

#[test]
fn gates_fail_the_job() {
    let folder = folder();
    let run = |server: &Server, flags: &str| {
        folder.run(&format!("{EVAL} --yes {flags} {}", server.flags), "").0
    };
    let (right, wrong) = (Server::of_people(), Server::new(|_, _| Ok(person("Ada 99"))));
    assert_eq!(run(&right, "--out right --min-validity 100 --min-accuracy 100"), 0);
    assert_eq!(run(&right, "--out again --baseline right/results.json"), 0);
    assert_eq!(run(&wrong, "--out wrong --min-validity 100 --min-accuracy 50"), 0);
    assert_eq!(run(&wrong, "--out wrong --min-accuracy 51"), 1);
    assert_eq!(run(&wrong, "--out wrong --baseline right/results.json"), 1);
    assert_eq!(run(&wrong, "--out wrong --compare age=100 --min-accuracy 100"), 0);
    assert_eq!(run(&wrong, "--out wrong --compare age=100 --baseline right/results.json"), 1);
    assert_eq!(run(&right, "--out none --limit 0"), 1);
}

#[test]
fn saved_values_are_scored_and_their_text_stays_text() {
    let folder = folder();
    let name = "<script>|[a](b)\u{1b}[2J";
    folder.write(
        "saved.jsonl",
        format!(
            "{{\"id\":0,\"value\":{}}}\n{{\"id\":1,\"value\":{}}}\n",
            person(&format!("{name} 0")),
            person("Ada 1")
        ),
    );
    let (code, out, told) =
        folder.run("eval --schema person.json --labels labels --predictions saved.jsonl", "");
    assert_eq!(code, 0, "{told}");
    assert_snapshot!(out + &folder.read("eval/results.md"));
    let html = folder.read("eval/results.html");
    assert!(html.contains("&lt;script&gt;") && !html.contains("<script>"));

    let agreement =
        "eval --schema person.json --labels labels --predictions labels --min-accuracy 100";
    assert_eq!(folder.run(agreement, "").0, 0);
}

#[test]
fn no_gate_passes_on_stale_or_partial_results() {
    let (folder, server) = (folder(), Server::of_people());
    let run = |flags: &str| folder.run(&format!("{EVAL} --yes {flags} {}", server.flags), "");
    assert_eq!(run("--min-accuracy 100").0, 0);
    assert!(run("--baseline eval/results.json").2.contains("replace their baseline"));
    assert!(run("--instructions Other").2.contains("other settings (--instructions)"));
    folder.write("documents/0.txt", "Ben 0");
    assert_eq!(run("--min-accuracy 100").0, 1);

    // The same rejection each time would end the run before its gate.
    let mostly_down = Server::new(|number, document| match document {
        "Ada 1" => Ok(person(document)),
        _ => Err([400, 422][number % 2]),
    });
    assert_eq!(
        folder
            .run(&format!("{EVAL} --yes --out down --min-validity 99 {}", mostly_down.flags), "")
            .0,
        1
    );

    let score = |lines: &str, flags: &str| {
        folder.write("saved.jsonl", lines);
        folder
            .run(
                &format!(
                    "eval --schema person.json --predictions saved.jsonl --min-validity 100{flags}"
                ),
                "",
            )
            .0
    };
    let line = format!("{{\"id\":1,\"value\":{}}}\n", person("Ada 1"));
    assert_eq!([score(&line, ""), score(&line, " --labels labels")], [0, 1]);
    assert_eq!([score("{\"id\":1,\"value\":{}}\n", ""), score(&line.repeat(2), "")], [1, 2]);
}

#[test]
fn no_gate_passes_on_the_answers_of_another_server_or_text() {
    let folder = folder();
    let first = Server::of_people();
    let command = format!("{EVAL} --yes --min-accuracy 100");
    assert_eq!(folder.run(&format!("{command} {}", first.flags), "").0, 0);

    let second = Server::of_people();
    let (code, _, told) = folder.run(&format!("{command} {}", second.flags), "");
    assert!(code == 2 && told.contains("other settings (--base-url)"), "{told}");
    for (server, code) in [(&first, 0), (&second, 2)] {
        let mut eval = folder.command(&format!("{command} --no-second-look --model compatible/m"));
        eval.env("TYPECAST_BASE_URL", server.url());
        assert_eq!(eval.output().unwrap().status.code(), Some(code));
    }

    folder.write("documents/0.txt", b"\xff");
    assert_eq!(folder.run(&format!("{command} {}", first.flags), "").0, 1);
}

#[test]
fn a_gate_needs_a_document_for_each_label() {
    let folder = folder();
    let server = Server::of_people();
    let run = |flags: &str| folder.run(&format!("{EVAL} --yes {flags} {}", server.flags), "");
    assert_eq!(run("--min-accuracy 90 --limit 2").0, 0);
    folder.write("labels/001.json", person("Ada 1"));
    assert_eq!(run("--runs 1").0, 0);
    for flags in ["--min-accuracy 90", "--min-accuracy 90 --limit 2"] {
        let (code, _, told) = run(flags);
        assert!(code == 1 && told.contains(r#"no document: 1, such as "001""#), "{told}");
    }
}

#[test]
fn a_saved_value_is_validated_whatever_its_report_says() {
    let folder = folder();
    let batch = "batch --schema person.json documents --out saved --reports";
    assert_eq!(folder.run(&format!("{batch} {}", Server::of_people().flags), "").0, 0);
    let score = "eval --schema person.json --predictions saved --min-validity 100";
    assert_eq!(folder.run(score, "").0, 0);
    folder.write("person.json", folder.read("person.json").replace("130", "10"));
    assert_eq!(folder.run(score, "").0, 1);
}

#[test]
fn a_fraction_is_not_taken_for_a_percentage() {
    let folder = folder();
    let score = "eval --schema person.json --labels labels --predictions labels --min-accuracy";
    let codes = ["0.9", "1.0", "1", "1%", "0.5%", "0", "100"]
        .map(|least| folder.run(&format!("{score} {least}"), "").0);
    assert_eq!(codes, [2, 2, 2, 0, 0, 0, 0]);
}

#[test]
fn a_baseline_is_not_passed_on_too_few_documents() {
    let folder = folder();
    // The first `wrong` of these ids miss both fields.
    let score = |ids: std::ops::Range<usize>, wrong: usize, flags: &str| {
        let name = format!("{ids:?}-{wrong}");
        for (position, id) in ids.enumerate() {
            folder.write(&format!("{name}/labels/{id}.json"), person("Ada 1"));
            let value = person(if position < wrong { "Ben 2" } else { "Ada 1" });
            folder.write(&format!("{name}/values/{id}.json"), value);
        }
        let files = format!("--labels {name}/labels --predictions {name}/values");
        folder.run(&format!("eval --schema person.json {files} {flags}"), "")
    };
    assert_eq!(score(10..30, 0, "--out before").0, 0);
    let against = |ids, wrong| score(ids, wrong, "--baseline before/results.json");
    assert_eq!(against(10..30, 1).0, 0);
    assert_eq!(against(11..31, 0).0, 0);
    assert!(against(10..30, 2).2.contains("over 5 points below"));
    assert!(against(1..11, 9).2.contains("only 1 of 29"));
    assert!(against(10..11, 0).2.contains("only 1 of 20"));
}

#[test]
fn one_file_serves_as_documents_and_labels() {
    let folder = Folder::new();
    let server = Server::of_people();
    let lines = [
        r#"{"id":1,"text":"A.D.A. 1","label":{"name":"Ada","age":1}}"#,
        r#"{"id":"b","text":"Ben 2","label":{"name":"Benjamin","age":2},"accepted":{"name":["Ben"]}}"#,
        "",
        r#"{"id":"unlabelled","text":"Cy 3"}"#,
    ];
    folder.write("set.jsonl", format!("\u{feff}{}", lines.join("\r\n")));
    let command = "eval --schema person.json set.jsonl --labels set.jsonl --yes --min-accuracy 100";
    let (code, out, told) = folder.run(&format!("{command} --compare loose {}", server.flags), "");
    assert_eq!(code, 0, "{out}{told}");
    assert_eq!(folder.run(&format!("{command} {}", server.flags), "").0, 1);
}

#[test]
fn a_mistake_in_a_file_of_labels_is_named() {
    let folder = Folder::new();
    folder.write("values/1.json", person("Ada 1"));
    let good = r#"{"id":1,"label":{"name":"Ada","age":1}}"#;
    let with_accepted = |json: &str| good.replace("}}", &format!(r#"}},"accepted":{json}}}"#));
    for (lines, expected_code, message) in [
        (format!("{good}\n{good}"), 2, "line 2: the id \"1\" is there twice"),
        (format!("[{good}]"), 2, "line 1: this is not a JSON object"),
        (good.replace("id", "key"), 2, "name the key with --id-field"),
        (good.replace("label", "gold"), 2, "has no labels"),
        (good.replace("1}}", "200}}"), 1, "skipped the label in set.jsonl, line 1"),
        (with_accepted(r#"{"name":"A"}"#), 1, "a list of values for each field"),
        (with_accepted(r#"{"nam":["A"]}"#), 1, "nam is not a scored field"),
    ] {
        folder.write("set.jsonl", lines);
        let command =
            "eval --schema person.json --labels set.jsonl --predictions values --min-validity 100";
        let (code, _, told) = folder.run(command, "");
        assert!(code == expected_code && told.contains(message), "{code} {told}");
    }
}
