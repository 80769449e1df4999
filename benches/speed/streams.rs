//! A reply in 16-byte chunks, with a look at the partial value after each.

use jiter::{JsonValue, PartialMode};

use crate::clock::time;
use crate::postings::reply;
use crate::watch::watch;

pub(crate) fn run() {
    let reply = reply(20_000);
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
        "| 20 KB | Time | Times faster |\n|---|---|---|\n| Re-parsing with jiter | {jiter:.0} µs | |"
    );
    for (name, takes_items) in
        [("typecast", false), ("typecast, and each item validated and decoded", true)]
    {
        let ours = time(|| watch(&reply, takes_items));
        println!("| {name} | {ours:.0} µs | {:.0} |", jiter / ours);
    }
}
