//! The client's CPU time for a whole call to a server on loopback.

use rstructor::{Instructor, LLMClient, OpenAIClient};
use serde::{Deserialize, Serialize};
use serde_json::json;
use typecast::providers::Compatible;
use typecast::{Extractable, Schema, TypeCast, blocking};

use crate::clock::cpu_time;
use crate::python::Python;
use crate::samples::{Posting, SIZES, Sample};
use crate::{server, table};

pub(crate) const DOCUMENT: &str =
    include_str!("../../examples/job_posting/postings/data-engineer.txt");

#[derive(Serialize, Deserialize, Extractable, Instructor)]
pub(crate) struct Page {
    postings: Vec<Posting>,
}

impl Page {
    pub(crate) fn reply(bytes: usize) -> String {
        format!(r#"{{"postings":{}}}"#, Posting::reply(bytes))
    }
}

pub(crate) fn run() {
    let ours = ["typecast", "Blocking", "Streamed"];
    table::head(
        &[&["Call", "reqwest and serde_json"][..], &ours, &["rstructor", "Instructor"]].concat(),
    );
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let (runtime, mut python) = (runtime.expect("a runtime"), Python::start());
    let schema = Schema::of::<Page>().expect("a derived schema").to_json();
    for bytes in SIZES {
        let url = server::serve(&Page::reply(bytes));
        let http = reqwest::Client::new();
        // The server has one reply, and so no answer to a second look.
        let tc = TypeCast::new(Compatible::new(&url), "test").with_second_look(false);
        let blocking = blocking::TypeCast::from(tc.clone());
        let rstructor = OpenAIClient::new("none").expect("a client").base_url(&url);
        let streamed = async || {
            let mut stream = tc.stream::<Page>(DOCUMENT);
            while stream.next().await.is_some() {}
            stream.finish().await
        };
        let base = cpu_time(|| runtime.block_on(by_hand(&http, &url)).expect("a page"));
        let times = [
            Some(cpu_time(|| runtime.block_on(tc.extract::<Page>(DOCUMENT)).expect("a page"))),
            Some(cpu_time(|| blocking.extract::<Page>(DOCUMENT).expect("a page"))),
            Some(cpu_time(|| runtime.block_on(streamed()).expect("a page"))),
            Some(cpu_time(|| {
                runtime.block_on(rstructor.extract::<Page>(DOCUMENT)).expect("a page")
            })),
            python.time("instructor", &schema, &format!("{url} {DOCUMENT}")).map(|timed| timed.0),
        ];
        table::ratios("Postings", bytes, base, &times);
    }
}

/// It sends no schema and validates nothing.
async fn by_hand(http: &reqwest::Client, url: &str) -> Option<Page> {
    let body = json!({"model": "test", "messages": [{"role": "user", "content": DOCUMENT}]});
    let response = http.post(format!("{url}/chat/completions")).json(&body).send().await.ok()?;
    let completion: serde_json::Value = response.json().await.ok()?;
    serde_json::from_str(completion["choices"][0]["message"]["content"].as_str()?).ok()
}
