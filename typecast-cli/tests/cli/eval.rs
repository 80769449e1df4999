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
    3 documents, 2 runs each of A, B, C, D, default, on compatible/m
    that takes 30 to 66 calls, less any that eval holds already
    error: there is no terminal to ask on; add --yes to go ahead
    ");
    for _ in 0..2 {
        assert_eq!((folder.run(&format!("{command} --yes"), "").0, server.requests()), (0, 30));
    }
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
