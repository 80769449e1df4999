//! CPU time beside the peers, and how it grows: `cargo bench --bench speed [SECTION]`.

mod clock;
mod growth;
mod postings;
mod replies;
mod streams;
mod watch;

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let sections: [(&str, fn()); 3] =
        [("replies", replies::run), ("streams", streams::run), ("growth", growth::run)];
    for (name, run) in sections {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            run();
        }
    }
}
