use std::collections::BTreeMap;
use std::io::Write;
use std::sync::mpsc;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::fixtures::{Folder, Server, person};

const BATCH: &str = "batch --schema person.json in --out out.jsonl";

fn people(count: usize) -> String {
    (0..count).map(|n| format!("{}\n", json!({"id": n, "text": format!("Ada {n}")}))).collect()
}

/// Each line by its id, which must stand once.
fn lines(output: &str) -> BTreeMap<String, Value> {
    let lines = output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let by_id: BTreeMap<_, _> = lines.map(|line| (line["id"].to_string(), line)).collect();
    assert_eq!(by_id.len(), output.lines().count(), "{output}");
    by_id
}

#[test]
fn it_filters_json_lines_and_outlives_a_bad_document() {
    let input = "{\"id\":1,\"text\":\"Ada 36\"}\n{\"id\":\"b\",\"text\":\"Ben 360\"}\n{\"id\":3}\n";
    let command = format!(
        "batch --schema person.json - --out - --max-attempts 1 --concurrency 1 {}",
        Server::of_people().flags
    );
    let (code, out, told) = Folder::new().run(&command, input);
    assert_eq!(code, 1);
    assert_snapshot!(out + &told);
}

#[test]
fn files_as_people_save_them_give_one_result() {
    let utf_16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [Vec<u8>; 6] = [
        "id,text\na,\"Åsa, 1\"\nb,Ben 2\n".into(),
        "\u{feff}ID;Text\r\na;Åsa, 1\r\n;\r\n\r\nb;Ben 2".into(),
        "[People of 2026]\n\ntext\tid\tnote\nÅsa, 1\ta\t\nBen 2\tb\tx\n".into(),
        utf_16("\u{feff}id\ttext\r\na\tÅsa, 1\r\nb\tBen 2\r\n"),
        "\u{feff}\r\n{\"Id\":\"a\",\"TEXT\":\"Åsa, 1\"}\r\n\r\n{\"id\":\"b\",\"text\":\"Ben 2\"}"
            .into(),
        utf_16("\u{feff}{\"id\":\"a\",\"text\":\"Åsa, 1\"}\n{\"id\":\"b\",\"text\":\"Ben 2\"}\n"),
    ];
    let command = format!(
        "batch --schema person.json in --out - --concurrency 1 {}",
        Server::of_people().flags
    );
    let expected = "{\"id\":\"a\",\"value\":{\"name\":\"Åsa,\",\"age\":1}}\n{\"id\":\"b\",\"value\":{\"name\":\"Ben\",\"age\":2}}\n";
    for (number, file) in files.iter().enumerate() {
        let folder = Folder::new();
        folder.write("in", file);
        assert_eq!(folder.run(&command, "").1, expected, "file {number}");
    }
    let folder = Folder::new();
    folder.write("in/a.txt", "Åsa, 1");
    folder.write("in/b.md", "Ben 2");
    assert_eq!(folder.run(&command, "").1, expected);
}

#[test]
fn an_error_in_the_input_is_named_before_any_call() {
    let (folder, server) = (Folder::new(), Server::of_people());
    let files: [&[u8]; 16] = [
        b"id,text\na,\"Ada 1\nb,Ben 2\n",
        b"id,text\na,Ada 1\na,Ben 2\n",
        b"id,text\na,Ada, 1\n",
        b"id,text\n,Ada 1\n",
        b"id,text\na,\xc5sa 1\n",
        b"key,body\na,Ada 1\n",
        b"[{\"id\":1,\"text\":\"Ada 1\"}]",
        b"",
        b"id,text\n1,\"Ada is 36\n2,\"Bob is 40\"\n3,\"Cy is 9\"\n",
        b"id;text\n1;Ada 1\n2;\"Good\" she said\n",
        b"id\ttext\n1\t\"Ada is 36\n2\tBob is 12\"\n",
        b"id\ttext\n1\t\"Ada is 36\n2\tA 12\" disc\tx\n",
        b"id,text,Gr\xf6\xdfe\na,Ada 1,2\n",
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0",
        b"\x1f\x8b\x08\0\0\0",
        b"API_KEY=secret\n",
    ];
    let messages = files.map(|file| {
        folder.write("in", file);
        let (code, _, told) = folder.run(&format!("{BATCH} {}", server.flags), "");
        assert_eq!((code, server.requests()), (2, 0), "{told}");
        told
    });
    assert_snapshot!(messages.concat());
}

#[test]
fn a_killed_run_resumes_and_pays_only_for_what_was_in_flight() {
    let (folder, (reached, has_reached), (go_on, may_go_on)) =
        (Folder::new(), mpsc::channel(), mpsc::channel());
    let server = Server::new(move |number, document| {
        if number == 20 {
            reached.send(()).unwrap();
            may_go_on.recv().unwrap()
        }
        Ok(person(document))
    });
    folder.write("in", people(50));
    let command = format!("{BATCH} --concurrency 4 {}", server.flags);
    let mut first = folder.start(&command);
    has_reached.recv().unwrap();
    assert!(folder.run(&command, "").2.contains("another run is writing out.jsonl"));
    first.kill().unwrap();
    first.wait().unwrap();
    go_on.send(()).unwrap();
    folder.write("out.jsonl", folder.read("out.jsonl") + r#"{"id":49,"value":{"na"#);

    assert_eq!(folder.run(&command, "").0, 0);
    let lines = lines(&folder.read("out.jsonl"));
    assert!((0..50).all(|n| lines[&n.to_string()]["value"]["age"] == n));
    assert!(server.requests() <= 54, "{}", server.requests());

    assert!(
        folder
            .run(&command.replace("/m ", "/other "), "")
            .2
            .contains("with the model compatible/m")
    );
    folder.write("person.json", r#"{"type":"string"}"#);
    assert!(folder.run(&command, "").2.contains("under another schema"));
    let run_into = |out: &str| folder.run(&command.replace("out.jsonl", out), "").2;
    assert!(run_into("person.json").contains("not the output of a batch"));
    assert!(run_into("./in").contains("it is the input"));
}

#[test]
fn only_documents_that_got_no_reply_are_tried_again() {
    let folder = Folder::new();
    folder.write("in", "id,text\na,Ada 1\nb,Ben 2\nc,Cy 300\n");
    let failing = Server::new(
        |_, document| if document == "Ben 2" { Err(503) } else { Ok(person(document)) },
    );
    let (code, _, told) = folder.run(&format!("{BATCH} {}", failing.flags), "");
    assert!(code == 2 && told.contains("run the same command again"), "{told}");

    let server = Server::of_people();
    assert_eq!((folder.run(&format!("{BATCH} {}", server.flags), "").0, server.requests()), (1, 1));
    assert_eq!(lines(&folder.read("out.jsonl"))["\"b\""]["value"]["age"], 2);
}

#[test]
fn bad_credentials_and_the_cost_cap_stop_it() {
    let (folder, refusing) = (Folder::new(), Server::new(|_, _| Err(401)));
    folder.write("in", people(100));
    assert_eq!(folder.run(&format!("{BATCH} --concurrency 2 {}", refusing.flags), "").0, 2);
    assert!(refusing.requests() <= 2 && folder.read("out.jsonl").is_empty());

    // A reply costs 0.11 dollars.
    let server = Server::of_people();
    let (code, _, told) =
        folder.run(&format!("{BATCH} --price 1000,1000 --max-cost 2 {}", server.flags), "");
    assert!(code != 0 && (10..=18).contains(&server.requests()), "{}: {told}", server.requests());
    assert_eq!(lines(&folder.read("out.jsonl")).len(), server.requests());
}

#[test]
fn documents_that_the_server_rejects_in_different_ways_are_no_outage() {
    let folder = Folder::new();
    let server = Server::new(|number, document| match document {
        "Ada 69" => Ok(person(document)),
        _ => Err([400, 422][number % 2]),
    });
    folder.write("in", people(70));
    folder.run(&format!("{BATCH} {}", server.flags), "");
    assert_eq!(lines(&folder.read("out.jsonl"))["69"]["value"]["age"], 69);
}

#[test]
fn a_document_that_has_changed_is_extracted_again() {
    let (folder, server) = (Folder::new(), Server::of_people());
    let command = format!("{BATCH} {}", server.flags);
    folder.write("in", "id,text\na,Ada 1\nb,Ben 200\nc,Cy 3\n");
    assert_eq!(folder.run(&format!("{command} --max-attempts 1"), "").0, 1);

    folder.write("in", "id,text\r\na,Ada 1\r\nb,Ben 2\r\nc,Cy 30\r\nd,Di 4\r\n");
    for _ in 0..2 {
        assert_eq!((folder.run(&command, "").0, server.requests()), (0, 6));
        let lines = lines(&folder.read("out.jsonl"));
        let ages: Vec<_> = lines.values().map(|line| line["value"]["age"].as_u64()).collect();
        assert_eq!(ages, [1, 2, 30, 4].map(Some));
    }
    let told = folder.run(&format!("{command} --instructions Other --strict"), "").2;
    assert!(told.contains("other settings (--instructions, --strict)"), "{told}");
}

#[test]
fn a_pipe_is_read_on_past_lines_that_are_no_documents() {
    let input = format!("{}{{broken\n{{}}\n{{\"id\":9,\"text\":\"Ben 9\"}}\n", people(2));
    let command = format!("batch --schema person.json - --out - {}", Server::of_people().flags);
    let (code, out, told) = Folder::new().run(&command, &input);
    assert_eq!((code, lines(&out).len()), (2, 3));
    assert!(told.contains("line 3") && told.contains("line 4"), "{told}");
}

#[test]
fn earlier_lines_go_only_when_that_is_asked_for() {
    let (folder, server) = (Folder::new(), Server::of_people());
    let run = |flags: &str| folder.run(&format!("{BATCH} {flags} {}", server.flags), "");
    for (name, text) in [("a", "Ada 1"), ("b", "Ben 200"), ("c", "Cy 3")] {
        folder.write(&format!("in/{name}.txt"), text);
    }
    assert_eq!((run("--max-attempts 1").0, server.requests()), (1, 3));
    assert_eq!((run("--max-attempts 1 --retry-failed").0, server.requests()), (1, 4));

    folder.write("in/a.txt", b"\xff");
    folder.remove("in/b.txt");
    let (code, _, told) = run("--reports");
    assert!(code == 0 && told.contains("no longer in the input: 1"), "{told}");
    assert_eq!(lines(&folder.read("out.jsonl")).len(), 3);
    assert_eq!((run("--prune").0, server.requests()), (0, 4));
    let lines = lines(&folder.read("out.jsonl"));
    assert_eq!((lines.len(), &lines["\"a\""]["value"]["age"]), (2, &json!(1)));
}

#[test]
fn a_recording_is_whole_and_a_replay_is_never_stale() {
    let (folder, server) = (Folder::new(), Server::of_people());
    let run = |flags: &str| folder.run(&format!("batch --schema person.json in {flags}"), "");
    let record =
        |out: &str, file: &str| run(&format!("--out {out} --record {file} {}", server.flags));
    folder.write("in", people(3));
    assert!(record("x", "person.json").2.contains("is not a recording"));
    assert_eq!(record("first", "tape").0, 0);
    assert!(record("first", "tape").2.contains("not recorded"));

    assert_eq!((run("--out second --replay tape --reports").0, server.requests()), (0, 3));
    assert!(folder.run("report second", "").1.starts_with("3 extractions: 3 ok"));
    folder.write("tape", folder.read("tape") + " ");
    assert!(run("--out second --replay tape").2.contains("other settings (--replay)"));
}

#[test]
fn an_error_is_named_at_its_line_whatever_ends_the_lines() {
    for end in ["\n", "\r\n"] {
        let folder = Folder::new();
        folder.write("in", ["Title", "id,text", "a,Ada 1", ",Ben 2", ""].join(end));
        let told = folder.run(&format!("{BATCH} {}", Server::of_people().flags), "").2;
        assert!(told.contains("line 4"), "{told}");
    }
}

#[cfg(unix)]
#[test]
fn resuming_keeps_the_outputs_permissions_and_its_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    let command = format!("{BATCH} {}", Server::of_people().flags);
    let target = folder.path("kept/people");
    folder.write("kept/people", "");
    std::fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&target, folder.path("out.jsonl")).unwrap();
    for age in [1, 2] {
        folder.write("in", format!("id,text\na,Ada {age}\n"));
        assert_eq!(folder.run(&command, "").0, 0);
    }
    assert_eq!(lines(&folder.read("kept/people"))["\"a\""]["value"]["age"], 2);
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(folder.path("kept").read_dir().unwrap().count(), 1);
}

#[test]
fn quotes_that_belong_to_the_text_stay_in_it() {
    let server = Server::new(|_, document| Ok(person(&document.replace("\\\"", "'"))));
    let command = format!("batch --schema person.json in --out - {}", server.flags);
    let files = [
        "id\ttext\na\t\"Good\" Ada 1\n",
        "id\ttext\r\na\t\"\"\"Good\"\"\nAda 1\"\r\n",
        "id,text\na,\"\"\"Good\"\" Ada 1\" \n",
        "id,text\ra,\"\"\"Good\"\" Ada 1\"\r",
    ];
    for file in files {
        let folder = Folder::new();
        folder.write("in", file);
        let (_, out, told) = folder.run(&command, "");
        assert!(out.contains(r#""name":"'Good' Ada""#), "{file:?}: {out}{told}");
    }
}

#[test]
fn a_line_whose_digest_was_not_written_is_not_trusted() {
    let folder = Folder::new();
    let command = format!("{BATCH} {}", Server::of_people().flags);
    let extract = |age: u8| {
        folder.write("in", format!("id,text\na,Ada {age}\n"));
        assert_eq!(folder.run(&command, "").0, 0);
        assert_eq!(lines(&folder.read("out.jsonl"))["\"a\""]["value"]["age"], age);
    };
    extract(1);
    // As a full disk leaves it: first with no digest at all, then with that of an older text.
    for age in [2, 3, 2] {
        if age != 3 {
            let run_file = folder.read("out.jsonl.run");
            folder.write("out.jsonl.run", &run_file[..run_file.len() - 5]);
        }
        extract(age);
    }
}

#[test]
fn an_empty_pipe_prunes_nothing() {
    let folder = Folder::new();
    let command = format!("batch --schema person.json - --out out {}", Server::of_people().flags);
    assert_eq!(folder.run(&command, &people(2)).0, 0);
    assert_eq!(folder.run(&command, "").0, 0);
    assert_eq!(folder.run(&format!("{command} --prune"), "\n").0, 2);
    assert_eq!(lines(&folder.read("out")).len(), 2);
}

#[test]
fn a_closed_output_is_an_error() {
    let command = format!("batch --schema person.json - --out - {}", Server::of_people().flags);
    let folder = Folder::new();
    let mut batch = folder.start(&command);
    drop(batch.stdout.take());
    batch.stdin.take().unwrap().write_all(people(30).as_bytes()).unwrap();
    assert_eq!(batch.wait().unwrap().code(), Some(2));
}

#[test]
fn a_repeated_id_gets_a_line_in_a_pipe_and_costs_none_in_a_file() {
    let folder = Folder::new();
    let command = format!("batch --schema person.json - {} --out", Server::of_people().flags);
    let input = people(1).repeat(2);
    let (code, out, _) = folder.run(&format!("{command} -"), &input);
    assert_eq!((code, out.lines().count()), (2, 2));
    assert!(out.contains(r#"{"id":0,"error":{"kind":"invalid_request""#), "{out}");

    assert_eq!(folder.run(&format!("{command} out"), &input).0, 2);
    assert_eq!(lines(&folder.read("out"))["0"]["value"]["age"], 0);
}

#[cfg(unix)]
#[test]
fn the_output_is_refused_only_where_it_would_be_read() {
    use std::os::unix::fs::symlink;

    let folder = Folder::new();
    let server = Server::of_people();
    folder.write("in/a.txt", "Ada 1");
    folder.write("in/.b.txt", "Ben 2");
    folder.write("more/c.txt", "Cy 3");
    symlink("in", folder.path("alias")).unwrap();
    symlink("../more", folder.path("in/more")).unwrap();
    let run = |out: &str| {
        let command = format!("batch --schema ../person.json . --out {out} {}", server.flags);
        let output = folder.command(&command).current_dir(folder.path("in")).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    for out in ["o", "../in/o", "../alias/o", "../more/o"] {
        assert!(run(out).contains("would be read as a document"), "{out}");
    }
    for out in ["../o", "-"] {
        let told = run(out);
        assert!(told.contains("skipped: 1, such as ./.b.txt\n2 extractions: 2 ok"), "{told}");
    }
}

#[test]
fn an_id_cannot_forge_a_line() {
    let command =
        format!("batch --schema person.json - --out - {}", Server::new(|_, _| Err(400)).flags);
    let told = Folder::new().run(&command, r#"{"id":"a\nall ok","text":"Ada 1"}"#).2;
    assert!(told.starts_with(r"no reply for a\nall ok: "), "{told}");
}

#[test]
fn a_document_too_long_for_the_cost_cap_blocks_no_other() {
    let folder = Folder::new();
    let server = Server::of_people();
    folder.write("in", format!("id,text\na,{}1\nb,Ben 2\n", "Ada ".repeat(3000)));
    let run = |cap: &str| {
        folder.run(&format!("{BATCH} --price 1000,1000 --max-cost {cap} {}", server.flags), "").0
    };
    // A cap that pays for nothing is no document's doing.
    assert_eq!((run("0.01"), folder.read("out.jsonl").as_str()), (2, ""));
    assert_eq!((run("2"), server.requests()), (1, 1));
    assert!(folder.read("out.jsonl").contains("this document alone would cost more"));
    assert_eq!((run("20"), server.requests()), (0, 2));
}

#[test]
fn a_document_that_uses_up_the_cost_cap_does_so_once() {
    let folder = Folder::new();
    // Each age is wrong in another way, so that the retries go on.
    let server = Server::new(|number, document| match document {
        "Ada 1" => Ok(person(&format!("Ada {}", 200 + number))),
        _ => Ok(person(document)),
    });
    folder.write("in", "id,text\na,Ada 1\nb,Ben 2\n");
    let limits = "--price 1000,1000 --max-cost 1 --max-attempts 50 --concurrency 1";
    let command = format!("{BATCH} {limits} {}", server.flags);
    let (code, _, told) = folder.run(&command, "");
    assert!(code == 2 && told.contains("a: this document used up --max-cost"), "{told}");
    let paid = server.requests();
    assert_eq!((folder.run(&command, "").0, server.requests()), (1, paid + 1));
    assert_eq!(lines(&folder.read("out.jsonl"))["\"b\""]["value"]["age"], 2);
}

#[test]
fn a_second_look_is_taken_by_default_and_a_run_resumes_only_under_the_same_setting() {
    let folder = Folder::new();
    folder.write("person.json", r#"{"properties": {"town": {"type": ["string", "null"]}}}"#);
    folder.write("in.jsonl", r#"{"id": 1, "text": "Ada 36"}"#);
    let server = Server::in_turn(&[r#"{"town": "Paris"}"#, r#"{"town": "invented"}"#]);
    let without = format!("batch --schema person.json in.jsonl --out out.jsonl {}", server.flags);
    let (code, _, told) = folder.run(&without.replace(" --no-second-look", ""), "");
    assert!(code == 0 && told.contains("220 tokens"), "{told}");
    assert!(folder.read("out.jsonl").contains(r#""value":{"town":null}"#));

    let (code, _, told) = folder.run(&without, "");
    assert!(code == 2 && told.contains("other settings (--no-second-look)"), "{told}");
}
