//! `check` and `--fallback`, on the servers that `tests/local-model` starts and on the embedded
//! model.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::fixtures::Folder;
use crate::production::verdicts;

/// The smallest model often runs on where no grammar holds it.
const SAMPLING: &str = "--temperature 0 --max-output-tokens 100";

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run tests/local-model start"))
}

fn check(model: &str, also_expected: &[&str]) {
    let folder = Folder::new();
    let mut command = folder.command(&format!("check --model {model} {SAMPLING}"));
    let output = command.envs(std::env::vars_os()).output().unwrap();
    let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    println!("{shown}");
    assert!(output.status.success());
    let verdicts = verdicts(&shown);
    let expected = ["native mode ok", "streaming ok", "retry ok", "usage ok", "price ok"];
    for verdict in expected.iter().chain(also_expected) {
        assert!(verdicts.iter().any(|line| line == verdict), "{verdict}");
    }
}

#[test]
#[ignore = "needs the servers of tests/local-model"]
fn check_on_ollama() {
    check(&format!("ollama/{}", variable("TYPECAST_TEST_MODEL")), &["probabilities ok"]);
}

#[test]
#[ignore = "needs the servers of tests/local-model"]
fn check_on_llama_server() {
    check(&format!("llamacpp/{}", variable("TYPECAST_TEST_MODEL")), &["probabilities ok"]);
}

#[cfg(feature = "embedded")]
#[test]
#[ignore = "downloads a model, and needs a release build"]
fn check_on_the_embedded_model() {
    check("embedded/HuggingFaceTB/SmolLM2-135M-Instruct", &["tool mode no", "probabilities ok"]);
}

/// An Ollama of the test's own, which is killed when this is dropped.
struct Ollama {
    process: Child,
    address: String,
}

impl Ollama {
    fn start(home: &Folder) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let mut command = Command::new(variable("TYPECAST_TEST_OLLAMA"));
        command.arg("serve").env("HOME", home.path("")).env("OLLAMA_HOST", &address);
        command.env("OLLAMA_MODELS", variable("TYPECAST_TEST_OLLAMA_MODELS"));
        command.env("OLLAMA_NOPRUNE", "1").env("OLLAMA_NO_CLOUD", "1");
        // A group of its own, which includes the process that runs the model.
        command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
        let mut ollama = Self { process: command.spawn().unwrap(), address };
        while TcpStream::connect(&ollama.address).is_err() {
            assert!(ollama.process.try_wait().unwrap().is_none(), "Ollama has exited");
            std::thread::sleep(Duration::from_millis(100));
        }
        ollama
    }
}

impl Drop for Ollama {
    fn drop(&mut self) {
        let kill = format!("kill -KILL -- -{}", self.process.id());
        let _ = Command::new("bash").args(["-c", &kill]).status();
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs the servers of tests/local-model"]
fn llama_server_takes_over_from_an_ollama_that_stops() {
    let (folder, model) = (Folder::new(), variable("TYPECAST_TEST_MODEL"));
    let ollama = Ollama::start(&folder);
    let mut batch = folder.start(&format!(
        "batch --schema person.json - --out - --reports --no-second-look {SAMPLING} \
         --model ollama/{model} --base-url {} --fallback llamacpp/{model} \
         --fallback-base-url {} --fallback-cooldown 600",
        ollama.address,
        variable("LLAMA_CPP_BASE_URL"),
    ));
    let mut input = batch.stdin.take().unwrap();
    let mut lines = BufReader::new(batch.stdout.take().unwrap()).lines();
    let mut report_of = |id: u8| {
        writeln!(input, "{}", json!({"id": id, "text": "Maria is 34 years old."})).unwrap();
        let line: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        assert_eq!(line["value"]["age"], 34, "{line}");
        line["report"].clone()
    };

    assert_eq!(report_of(1)["attempts"][0]["provider"], "ollama");
    drop(ollama);
    for (id, is_skip) in [(2, Value::Null), (3, true.into())] {
        let report = report_of(id);
        assert_eq!(report["attempts"][0]["provider"], "llamacpp");
        assert_eq!(
            (&report["fallbacks"][0]["is_skip"], &report["waits"]),
            (&is_skip, &Value::Null)
        );
    }
    drop(input);
    assert!(batch.wait().unwrap().success());
}
