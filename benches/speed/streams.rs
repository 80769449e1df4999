//! A reply in 16-byte chunks, with a look at the partial value after each.

use jiter::{JsonValue, PartialMode};

use crate::clock::time;
use crate::postings::reply;
use crate::watch::watch;

pub(crate) fn run() {
    let reply = reply(20_000);
    let ours = time(|| watch(&reply));
    let jiter = time(|| {
        let ends = (16..reply.len()).step_by(16).chain([reply.len()]);
        let parse = |end| {
            JsonValue::parse_with_config(
                &reply.as_bytes()[..end],
                false,
                PartialMode::TrailingStrings,
            )
        };
        ends.filter(|&end| parse(end).is_ok()).count()
    });
    println!(
        "20 KB: typecast {ours:.0} µs, re-parsing with jiter {jiter:.0} µs: {:.0} times faster",
        jiter / ours
    );
}
