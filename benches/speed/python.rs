//! The peers that are Python packages, which `python/peers.py` runs.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub(crate) struct Python {
    child: Child,
    answers: BufReader<ChildStdout>,
}

#[derive(Deserialize)]
struct Answer {
    micros: f64,
    /// `None` if the peer raised an error.
    json: Option<String>,
}

impl Python {
    pub(crate) fn start() -> Self {
        let python =
            std::env::var_os("TYPECAST_PYTHON").expect("`benches/run` sets TYPECAST_PYTHON");
        let mut child = Command::new(python)
            .args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/python/peers.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("Python starts");
        let answers = BufReader::new(child.stdout.take().expect("a pipe"));
        Self { child, answers }
    }

    /// What `peer` makes of `input`, unless it refuses.
    pub(crate) fn value(&mut self, peer: &str, schema: &RawValue, input: &str) -> Option<Value> {
        serde_json::from_str(&self.ask(peer, schema.get(), input, 0.0).json?).ok()
    }

    /// The CPU time of `peer` in microseconds, and the JSON of what it gave.
    pub(crate) fn time(&mut self, peer: &str, schema: &str, input: &str) -> Option<(f64, String)> {
        let Answer { micros, json } = self.ask(peer, schema, input, 0.25);
        Some((micros, json?))
    }

    fn ask(&mut self, peer: &str, schema: &str, input: &str, seconds: f64) -> Answer {
        let question = json!({"peer": peer, "schema": schema, "input": input, "seconds": seconds});
        let pipe = self.child.stdin.as_mut().expect("a pipe");
        pipe.write_all(format!("{question}\n").as_bytes()).expect("Python listens");
        let mut line = String::new();
        self.answers.read_line(&mut line).expect("Python answers");
        serde_json::from_str(&line).expect("Python answers")
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // This closes its input first, which ends it.
        let _ = self.child.wait();
    }
}
