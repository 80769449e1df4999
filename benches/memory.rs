//! The most memory that a stream holds: `cargo bench --bench memory`. It is a program of its own,
//! since counting allocations would slow the timed ones.

#[path = "speed/samples/mod.rs"]
#[expect(dead_code, unused_imports, reason = "only the postings are streamed")]
mod samples;
#[path = "speed/watch.rs"]
mod watch;

use samples::{Posting, Sample};

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

fn main() {
    let [small, large] = [200_000, 2_000_000].map(|bytes| {
        let reply = Posting::reply(bytes);
        let before = MEMORY.current_usage();
        MEMORY.reset_peak_usage();
        watch::watch(&reply, true);
        (MEMORY.peak_usage() - before) as f64 / 1e6
    });
    println!(
        "A stream of 200 KB holds {small:.1} MB, and one of 2 MB {large:.1} MB: {:.1}×",
        large / small
    );
}
