//! The most memory that each kind of work holds: `benches/run memory`. It is a program of its own,
//! since counting allocations would slow the timed ones.

mod inputs;
#[path = "../speed/long.rs"]
mod long;
#[path = "../../tests/suite/multiplying.rs"]
mod multiplying;
#[path = "../speed/samples/mod.rs"]
#[expect(dead_code, unused_imports, reason = "only the postings are streamed")]
mod samples;
mod table;
#[path = "../speed/watch.rs"]
mod watch;

use samples::{Posting, Sample};

fn main() {
    table::head();
    table::row("A stream of 200 KB", 200_000, Posting::reply, |reply| {
        watch::watch(reply, true);
        "valid"
    });
    table::row("A table of 1,000 rows, read in parts", 1_000, long::table, |table| {
        long::read(table);
        "valid"
    });
    inputs::run();
}
