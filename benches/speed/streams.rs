//! A reply in 16-byte chunks, with a look at the partial value after each.

use jiter::{JsonValue, PartialMode};

use crate::clock::time;
use crate::samples::{Posting, Sample};
use crate::table;
use crate::watch::watch;

pub(crate) fn run() {
    let reply = Posting::reply(20_000);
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
    table::head(&["A stream of 20 KB", "Time", "Times faster"]);
    table::row(["Re-parsing with jiter".into(), table::duration(jiter), String::new()]);
    for (name, takes_items) in
        [("typecast", false), ("typecast, and each item validated and decoded", true)]
    {
        let ours = time(|| watch(&reply, takes_items));
        table::row([name.into(), table::duration(ours), format!("{:.0}", jiter / ours)]);
    }
}
