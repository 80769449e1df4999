//! The embedded model beside Ollama, on the same weights, cores, prompts and documents. Run it
//! through `benches/run`.

use std::time::Instant;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use typecast::eval::{Eval, Match};
use typecast::providers::{Embedded, Ollama};
use typecast::{Batch, Extractable, Params, Schema, TypeCast};

const DOCUMENTS: usize = 20;

/// An order, as a customer's message places it.
#[derive(Serialize, Deserialize, Extractable)]
struct Order {
    /// The person who wrote the message.
    customer_name: String,
    company: String,
    #[extract(length(min = 1, max = 6))]
    items: Vec<Item>,
    delivery_city: String,
    payment: Payment,
    /// The purchase order number; null if none is given.
    purchase_order: Option<String>,
}

#[derive(Serialize, Deserialize, Extractable)]
struct Item {
    product: String,
    #[extract(range(min = 1, max = 999))]
    quantity: u16,
}

#[derive(Clone, Copy, Serialize, Deserialize, Extractable)]
#[serde(rename_all = "lowercase")]
enum Payment {
    Card,
    Invoice,
    Cash,
}

/// A message, and the order that it was written from.
fn document(rng: &mut Rng) -> (String, Order) {
    let mut pick = |options: &[&str]| options[rng.usize(..options.len())].to_owned();
    let first_name = pick(&["Ines", "Tomas", "Priya", "Jon", "Mei", "Kofi"]);
    let name = format!("{first_name} {}", pick(&["Calloway", "Lind", "Raman", "Bekker", "Osei"]));
    let company = pick(&["Marlow Paper", "Tideway Freight", "Oakhollow Grocers", "Finch Labs"]);
    let city = pick(&["Lyon", "Uppsala", "Pune", "Leeds", "Porto", "Denver"]);
    let opening = pick(&[
        "Hello, thanks for the catalogue that you sent last week.",
        "Good morning. Our new office opens next month and we are short of supplies.",
        "Hi! The last delivery arrived in good order, so here is another request.",
    ]);
    let mut products = ["desk lamps", "staplers", "office chairs", "whiteboards", "USB cables"];
    rng.shuffle(&mut products);
    let items: Vec<_> = products[..rng.usize(1..4)]
        .iter()
        .map(|&product| Item { product: product.into(), quantity: rng.u16(2..60) })
        .collect();
    let (payment, terms) = [
        (Payment::Card, "We will pay by card."),
        (Payment::Invoice, "Please bill us by invoice."),
        (Payment::Cash, "We pay cash on arrival."),
    ][rng.usize(..3)];
    let purchase_order = rng.bool().then(|| format!("PO-{}", rng.u16(1000..10_000)));

    let list: Vec<_> =
        items.iter().map(|item| format!("{} {}", item.quantity, item.product)).collect();
    let number = purchase_order.as_ref().map(|number| format!(" Our purchase order is {number}."));
    let text = format!(
        "{opening}\nWe would like {}, delivered to our site in {city}. {terms}{}\n\
         Kind regards,\n{name}\n{company}",
        list.join(" and "),
        number.unwrap_or_default(),
    );
    let order =
        Order { customer_name: name, company, items, delivery_city: city, payment, purchase_order };
    (text, order)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let variable = |name| std::env::var(name).map_err(|_| format!("`benches/run` sets {name}"));
    let runners = [
        ("Embedded", TypeCast::new(Embedded::new(), variable("TYPECAST_TEST_GGUF")?)),
        ("Ollama", TypeCast::new(Ollama::from_env(), variable("TYPECAST_TEST_MODEL")?)),
    ];
    let mut eval = Eval::new(&Schema::of::<Order>()?).compare("$.items", Match::IgnoreCase)?;
    let (mut rng, mut documents) = (Rng::with_seed(7), Vec::new());
    for id in 0..DOCUMENTS {
        let (text, order) = document(&mut rng);
        eval.label(id.to_string(), &serde_json::to_string(&order)?)?;
        documents.push((id.to_string(), text));
    }

    println!("\n| {DOCUMENTS} orders | Documents a minute | Output tokens | End-to-end accuracy |");
    println!("|---|---|---|---|");
    for (name, tc) in runners {
        let params = Params::default().with_temperature(0.0).with_max_output_tokens(300);
        let tc = tc.with_params(params);
        // This loads the model, and has nothing in common with the prompts that are timed.
        tc.extract::<bool>("True.").await?;
        let started = Instant::now();
        let predictions = eval.run(&tc, documents.clone(), Batch::new(1)).await;
        let rate = DOCUMENTS as f64 * 60.0 / started.elapsed().as_secs_f64();
        let usage = predictions.iter().filter_map(|p| p.report.as_ref()?.totals.usage);
        let tokens: u64 = usage.map(|usage| usage.output_tokens).sum();
        let accuracy = eval.score(&predictions).end_to_end.ok_or("no document was scored")?;
        println!("| {name} | {rate:.1} | {tokens} | {accuracy} |");
    }
    Ok(())
}
