//! CPU time beside the peers, and how it grows. Run it through `benches/run`.

mod calls;
mod clock;
mod growth;
mod long;
mod python;
mod recovery;
mod replies;
mod samples;
mod scale;
mod server;
mod streams;
mod table;
mod watch;

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let sections: [(&str, fn()); _] = [
        ("recovery", recovery::run),
        ("clean", replies::clean),
        ("broken", replies::broken),
        ("tokens", replies::tokens),
        ("calls", calls::run),
        ("streams", streams::run),
        ("scale", scale::run),
        ("growth", growth::run),
    ];
    for (name, run) in sections {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            run();
        }
    }
}
