use insta::assert_snapshot;

use crate::fixtures::{Folder, Server, person};

/// Of four documents, one fails and one has a doubtful name. Each costs 0.11 dollars if priced.
fn folder_after_batch(flags: &str) -> Folder {
    let folder = Folder::new();
    let server = Server::new(|_, document| Ok(person(&document.replace("Ben", "Zed"))));
    let command = format!("batch --schema person.json - --max-attempts 1 {flags} {}", server.flags);
    assert_eq!(folder.run(&command, "text\nAda 1\nBen 2\nCy 300\nDi 4\n").0, 1);
    folder
}

#[test]
fn each_gate_passes_at_its_limit_and_fails_beyond_it() {
    let folder = folder_after_batch("--out o --reports --price 1000,1000");
    for (gate, at_limit, beyond) in [
        ("--min-documents", "4", "5"),
        ("--min-validity", "75", "76"),
        ("--max-review", "50%", "49"),
        ("--max-calls", "1", "0.9"),
        ("--max-cost", "0.44", "0.43"),
    ] {
        for form in ["", " --json", " --html"] {
            let code = |limit| folder.run(&format!("report o {gate} {limit}{form}"), "").0;
            assert_eq!([code(at_limit), code(beyond)], [0, 1], "{gate}{form}");
        }
    }
    assert_eq!(folder.run("report o --min-validity 0.9", "").0, 2);
    assert_snapshot!(folder.run("report o --json --max-review 10", "").1);
}

#[test]
fn no_gate_passes_on_what_is_not_known() {
    assert_eq!(folder_after_batch("--out o --reports").run("report o --max-cost 9", "").0, 1);

    let folder = folder_after_batch("--out o.csv --price 1000,1000");
    let code = |gate: &str| folder.run(&format!("report o.csv {gate}"), "").0;
    assert_eq!([code("--min-validity 75 --max-review 50"), code("--max-review 49")], [0, 1]);
    assert_eq!([code("--max-cost 9"), code("--max-calls 9"), code("--html")], [1, 1, 2]);
    for file in ["", "{\"id\":1}\n"] {
        folder.write("o.results.jsonl", file);
        assert_eq!(code("--max-review 100"), 2);
    }
}

#[test]
fn no_gate_passes_on_a_stopped_batch_or_on_rows_that_are_gone() {
    let folder = Folder::new();
    let server = Server::new(|_, text| if text == "x" { Err(401) } else { Ok(person(text)) });
    let gate_after = |rows: &str, flags: &str| {
        let batch = format!("batch --schema person.json - --out o.csv --concurrency 1{flags}");
        folder.run(&format!("{batch} {}", server.flags), &format!("text\n{rows}"));
        assert_eq!(folder.run("report o.csv", "").0, 0);
        folder.run("report o.csv --min-validity 50", "").0
    };
    assert_eq!(gate_after("Ada 1\nx", ""), 1);
    assert_eq!(gate_after("Ada 1\nBen 2", ""), 0);
    assert_eq!(gate_after("Cy 300", ""), 1);
    assert_eq!(gate_after("Ada 1", " --prune"), 0);
}

#[test]
fn a_bad_line_is_named_with_its_own_fault() {
    let folder = Folder::new();
    folder.write("o", "{\"id\":1,\"value\":1}\n\n{\"id\":2,\"value\":1,\"review\":7}\n");
    let told = folder.run("report o", "").2;
    assert!(told.contains("starts on line 3: invalid type: integer `7`"), "{told}");
}
