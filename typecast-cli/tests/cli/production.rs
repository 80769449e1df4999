//! `--fallback`, `--cache`, `--choices` and `check`, against servers on loopback.

use std::io::Write;

use serde_json::Value;

use crate::fixtures::{Folder, Server, person};

const EXTRACT: &str = "extract --schema person.json";
const ADA: &str = "{\"name\":\"Ada\",\"age\":36}\n";

fn with_people(count: usize) -> Folder {
    let folder = Folder::new();
    (0..count).for_each(|n| folder.write(&format!("people/{n:02}.txt"), format!("Ada {n}")));
    folder
}

fn batch(out: &str, flags: &str) -> String {
    format!("batch --schema person.json people --concurrency 1 --out {out} {flags}")
}

fn backed(first: &Server, second: &Server) -> String {
    format!("{} --fallback llamacpp/m --fallback-base-url {}", first.flags, second.url())
}

#[test]
fn a_fallback_finishes_a_batch_at_its_own_price_and_the_run_replays() {
    let first = Server::new(|number, text| if number < 2 { Ok(person(text)) } else { Err(503) });
    let (second, folder) = (Server::of_people(), with_people(6));
    let flags = backed(&first, &second) + " --price 100,0 --record run.json";
    let (code, _, summary) = folder.run(&batch("out.jsonl", &flags), "");
    assert_eq!((code, first.requests(), second.requests()), (0, 3, 4), "{summary}");
    assert!(summary.contains("4  fell back to llamacpp/m from compatible/m"), "{summary}");
    assert!(summary.contains("$0.0200"), "{summary}");

    let flags = "--no-second-look --price 100,0 --replay run.json";
    let (code, _, summary) = folder.run(&batch("again.jsonl", flags), "");
    assert!(code == 0 && summary.contains("$0.0200"), "{summary}");
    assert_eq!(folder.read("again.jsonl"), folder.read("out.jsonl"));
}

#[test]
fn a_run_replays_although_its_first_provider_never_answered() {
    let (first, second, folder) =
        (Server::new(|_, _| Err(500)), Server::of_people(), Folder::new());
    let flags = backed(&first, &second) + " --fallback-price 100,0 --stream --record run.json";
    let (_, value, transcript) = folder.run(&format!("{EXTRACT} {flags}"), "Ada 36");
    assert!(value == ADA && transcript.contains("$0.0100"), "{transcript}");
    assert_eq!(folder.run(&format!("{EXTRACT} --replay run.json"), "Ada 36").1, ADA);
}

#[test]
fn a_fallback_of_another_provider_is_not_sent_to_the_base_url() {
    let (first, second, folder) =
        (Server::new(|_, _| Err(503)), Server::of_people(), with_people(1));
    let mut command =
        folder.command(&format!("{EXTRACT} people/00.txt {} --fallback vllm/m", first.flags));
    assert!(command.env("VLLM_BASE_URL", second.url()).output().unwrap().status.success());
    assert_eq!((first.requests(), second.requests()), (1, 1));

    let flags = backed(&first, &second) + " --fallback vllm/m";
    let (code, _, error) = folder.run(&format!("{EXTRACT} {flags}"), "Ada 36");
    assert!(code == 2 && error.contains("once for each --fallback"), "{error}");
}

#[test]
fn a_fallback_without_its_key_is_named_before_any_outage() {
    let (server, folder) = (Server::of_people(), with_people(3));
    let flags = format!("{} --fallback groq/m --fallback-base-url {}", server.flags, server.url());
    let output =
        folder.command(&batch("out.jsonl", &flags)).env_remove("GROQ_API_KEY").output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(error.contains("groq/m cannot be a fallback: no key for groq"), "{error}");
    assert_eq!((output.status.code(), server.requests()), (Some(2), 0));
}

#[test]
fn one_name_on_two_servers_cannot_have_two_prices() {
    let (first, second) = (Server::new(|_, _| Err(503)), Server::of_people());
    let flags = backed(&first, &second).replace("llamacpp", "compatible");
    let run = |prices| Folder::new().run(&format!("{EXTRACT} {flags} {prices}"), "Ada 36");
    for prices in ["--price 0,0 --fallback-price 100,0", "--fallback-price 100,0"] {
        let (code, _, error) = run(prices);
        assert!(code == 2 && error.contains("only one price"), "{error}");
    }
    for prices in ["--price 100,0 --fallback-price 100,0", "--price 100,0"] {
        assert!(run(prices).2.contains("$0.0100"));
    }
}

#[test]
fn processes_that_share_a_cache_pay_once() {
    let (server, folder) = (Server::of_people(), Folder::new());
    let command = format!("{EXTRACT} {} --cache cache --price 1,1", server.flags);
    let mut children: Vec<_> = (0..4).map(|_| folder.start(&command)).collect();
    for child in &mut children {
        child.stdin.take().unwrap().write_all(b"Ada 36").unwrap();
    }
    for child in children {
        assert_eq!(child.wait_with_output().unwrap().stdout, ADA.as_bytes());
    }
    folder.run(&format!("{command} --report report.json"), "Ada 36");
    let report: Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    assert!(report["attempts"][0]["is_cached"] == true && report["totals"]["cost"] == 0.0);
    assert_eq!(server.requests(), 1);

    folder.run(&format!("{command} --temperature 0.5"), "Ada 36");
    assert_eq!(server.requests(), 2);
}

#[test]
fn one_rejection_many_times_over_ends_a_batch_but_cannot_block_it() {
    let server = Server::new(|_, text| if text == "Ada 14" { Ok(person(text)) } else { Err(400) });
    let folder = with_people(15);
    let (code, _, error) = folder.run(&batch("out.jsonl", &server.flags), "");
    assert_eq!((code, server.requests()), (2, 10), "{error}");
    folder.run(&batch("out.jsonl", &server.flags), "");
    assert!(folder.read("out.jsonl").contains(r#""age":14"#));
}

#[test]
fn choices_come_from_a_file_however_it_was_saved() {
    let folder = Folder::new();
    let parse = "parse --schema person.json --choices name=names.txt";
    for names in ["Ada\nBob\n", "\u{feff}Ada \r\n\r\nBob\tThe builder\r\n", "Ada\rBob\rAda"] {
        folder.write("names.txt", names);
        assert_eq!(folder.run(parse, r#"{"name":"ada","age":36}"#).1, ADA);
        assert_eq!(folder.run(parse, r#"{"name":"Cy","age":36}"#).0, 1);
    }
    let (code, _, error) = folder.run(&parse.replace("name=", "age="), "{}");
    assert!(code == 2 && error.contains("no string or enum"), "{error}");
}

fn sample(text: &str) -> String {
    match text.contains("lamps") {
        true => r#"{"date":null,"status":"paid","items":[]}"#.into(),
        false => r#"{"name":"Maria","age":34}"#.into(),
    }
}

/// The name and the verdict of each line.
pub(crate) fn verdicts(output: &str) -> Vec<String> {
    let words = |line: &str| line.chars().take(22).collect::<String>();
    output
        .lines()
        .skip(1)
        .map(|line| words(line).split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn check_says_what_works_and_its_exit_code_whether_the_model_can_be_used() {
    let check = |server: Server| Folder::new().run(&format!("check {}", server.flags), "");
    // The third request is the one in tool mode.
    let (code, output, _) =
        check(Server::new(|n, text| if n == 2 { Err(400) } else { Ok(sample(text)) }));
    assert_eq!(code, 0, "{output}");
    let expected = "extraction ok, native mode ok, tool mode failed, json mode ok, prompt mode ok, \
                    nested schema ok, streaming no, retry ok, usage ok, probabilities no, price no";
    assert_eq!(verdicts(&output).join(", "), expected, "{output}");

    let (code, output, _) = check(Server::new(|_, _| Ok("I would rather not.".into())));
    assert!(code == 1 && verdicts(&output)[0] == "extraction failed", "{output}");

    let (code, _, error) = check(Server::new(|_, _| Err(401)));
    assert!(code == 2 && error.contains("credentials"), "{error}");
}
