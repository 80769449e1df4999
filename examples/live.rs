//! Fills in a value on one terminal line as the model writes it:
//! `cargo run --release --example live [FILE]`.

use std::io::Write;

use serde::Deserialize;
use typecast::{Extractable, field};

#[derive(Debug, Deserialize, Extractable)]
struct Recipe {
    dish: String,
    serves: u8,
    #[extract(length(max = 20))]
    ingredients: Vec<String>,
}

const SAMPLE: &str = "Red lentil soup serves 4. You need red lentils, an onion, cumin and a lemon.";

fn main() -> std::process::ExitCode {
    typecast_examples::run(SAMPLE, async |tc, text| {
        let mut stream = tc.stream::<Recipe>(text);
        // The line is drawn anew each time, so a revision needs no care of its own.
        while stream.next().await.is_some() {
            let recipe = stream.partial();
            let dish = recipe.at(field!(Recipe.dish)).unfinished_text().unwrap_or_default();
            let serves =
                recipe.at(field!(Recipe.serves)).value().map_or("?".into(), |n| n.to_string());
            let list = recipe.at(field!(Recipe.ingredients));
            let items: Vec<_> =
                (0..list.item_count()).filter_map(|i| list.item(i).value()).collect();
            print!("\r\x1b[K{dish:?} for {serves}: {items:?}");
            std::io::stdout().flush()?;
        }
        println!();
        eprintln!("{}", stream.finish().await?.report.render());
        Ok(())
    })
}
