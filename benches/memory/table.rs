//! One row for each input, at its usual size and at ten times that.

use cpu_time::ProcessTime;

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

pub(crate) fn head() {
    println!("| Input | At this size | At ten times the size |\n|---|---|---|");
}

/// `work` says how it ended. The time is CPU time, and the input's own memory is not counted.
pub(crate) fn row<T>(
    name: &str,
    size: usize,
    input: impl Fn(usize) -> T,
    work: impl Fn(&T) -> &'static str,
) {
    let [usual, large] = [size, size * 10].map(|size| {
        let input = input(size);
        let before = MEMORY.current_usage();
        MEMORY.reset_peak_usage();
        let start = ProcessTime::now();
        let outcome = work(&input);
        let seconds = start.elapsed().as_secs_f64();
        let megabytes = (MEMORY.peak_usage() - before) as f64 / 1e6;
        format!("{megabytes:.1} MB, {seconds:.2} s, {outcome}")
    });
    println!("| {name} | {usual} | {large} |");
}
