//! The embedded model, Ollama or llama-server on the same GGUF file, cores and real documents. Run
//! it through `benches/run`.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use futures_util::TryStreamExt;
use serde::Deserialize;
use typecast::eval::Eval;
use typecast::providers::{Chunk, Compatible, Embedded, Message, Ollama, Output, Request, Usage};
use typecast::{Batch, Params, RetryPolicy, Schema, Transport, TypeCast};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SETS: [&str; 4] = ["bookings", "entities", "products", "receipts"];

/// How many documents of each set are timed one at a time, and how many others with all slots.
const ALONE: usize = 3;
const TOGETHER: usize = 8;

struct Runner {
    transport: Arc<dyn Transport>,
    model: &'static str,
    slots: usize,
}

#[derive(Deserialize)]
struct Document {
    id: String,
    text: String,
}

struct Timing {
    usage: Usage,
    to_first_chunk: Duration,
    to_end: Duration,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    documents: usize,
    valid: usize,
    output_tokens: u64,
    seconds: f64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    // Cargo adds `--bench`.
    let mut arguments = env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let name = arguments.next().ok_or("name a runner")?;
    let chosen: Vec<_> = arguments.collect();
    let runner = Runner::new(&name)?;

    let (prompt_rate, generation_rate) = runner.token_rates().await?;
    println!("\n{name} reads {prompt_rate:.0} tokens a second, and writes {generation_rate:.1}.\n");
    println!("| Set | At a time | Documents | Valid | Output tokens | Seconds | A minute |");
    println!("|---|---|---|---|---|---|---|");
    let mut totals = [Tally::default(); 2];
    for set in SETS.into_iter().filter(|&set| chosen.is_empty() || chosen.iter().any(|c| c == set))
    {
        let folder = Path::new(&variable("TYPECAST_OUTSIDE")?).join("labelled").join(set);
        let [alone, together] = runner.time_set(&folder).await?;
        alone.print(set, 1);
        together.print(set, runner.slots);
        totals[0].add(alone);
        totals[1].add(together);
    }
    totals[0].print("All", 1);
    totals[1].print("All", runner.slots);
    Ok(())
}

impl Runner {
    fn new(name: &str) -> Result<Self> {
        let url = variable("TYPECAST_BENCH_URL")?;
        let (transport, model): (Arc<dyn Transport>, _) = match name {
            "embedded" => (Arc::new(Embedded::new()), Embedded::DEFAULT_MODEL),
            "ollama" => (Arc::new(Ollama::new(url)), "smollm3"),
            "llama-server" => (Arc::new(Compatible::llamacpp().with_base_url(url + "/v1")), "any"),
            _ => return Err("the runners are embedded, ollama and llama-server".into()),
        };
        Ok(Self { transport, model, slots: variable("TYPECAST_BENCH_SLOTS")?.parse()? })
    }

    /// Tokens a second in reading a prompt, and in writing free text, where drafts are of no use.
    async fn token_rates(&self) -> Result<(f64, f64)> {
        // This loads the model, and has it read the start of every prompt.
        let start = self.chat("Hello.", 1).await?;
        let text = "A ferry leaves the harbour at dawn, and is back by noon. ".repeat(30);
        let reading = self.chat(&text, 1).await?;
        let read = reading.usage.input_tokens.saturating_sub(start.usage.input_tokens);
        let writing = self.chat("Tell a long story.", 60).await?;
        let written = writing.usage.output_tokens.saturating_sub(1);
        Ok((
            read as f64 / reading.to_end.as_secs_f64(),
            written as f64 / (writing.to_end - writing.to_first_chunk).as_secs_f64(),
        ))
    }

    async fn chat(&self, text: &str, max_tokens: u64) -> Result<Timing> {
        let messages = vec![Message::user(text)];
        let mut request = Request::new(self.model, "Help.", messages, Output::Prompt);
        request.params = greedy(max_tokens);
        let started = Instant::now();
        let mut first = None;
        let mut chunks = self.transport.stream(&request);
        while let Some(chunk) = chunks.try_next().await? {
            let to_first_chunk = *first.get_or_insert(started.elapsed());
            if let Chunk::End(reply) = chunk {
                let usage = reply.usage.ok_or("the reply has no usage")?;
                return Ok(Timing { usage, to_first_chunk, to_end: started.elapsed() });
            }
        }
        Err("the stream broke off".into())
    }

    async fn time_set(&self, folder: &Path) -> Result<[Tally; 2]> {
        let schema = Schema::from_json(&fs::read_to_string(folder.join("schema.json"))?)?;
        let eval = Eval::new(&schema);
        let mut documents = Vec::new();
        for line in fs::read_to_string(folder.join("docs.jsonl"))?.lines().take(ALONE + TOGETHER) {
            let Document { id, text } = serde_json::from_str(line)?;
            documents.push((id, text));
        }
        let client = |max_tokens| {
            TypeCast::new(self.transport.clone(), self.model)
                .with_retry(RetryPolicy::targeted(1))
                .with_second_look(false)
                .with_params(greedy(max_tokens))
        };

        // Every slot of a server reads the schema before the clock starts, as in a long batch.
        let greetings = (0..self.slots).map(|slot| (slot.to_string(), format!("Hello, {slot}.")));
        eval.run(&client(1), greetings, Batch::new(self.slots)).await;

        let together = documents.split_off(ALONE);
        let mut tallies = [Tally::default(); 2];
        for (tally, (documents, at_a_time)) in
            tallies.iter_mut().zip([(documents, 1), (together, self.slots)])
        {
            let started = Instant::now();
            let predictions = eval.run(&client(400), documents, Batch::new(at_a_time)).await;
            tally.seconds = started.elapsed().as_secs_f64();
            for prediction in predictions {
                let usage = prediction.report.and_then(|report| report.totals.usage);
                tally.documents += 1;
                tally.valid += usize::from(prediction.value.is_some());
                tally.output_tokens += usage.ok_or("a request failed")?.output_tokens;
            }
        }
        Ok(tallies)
    }
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.documents += other.documents;
        self.valid += other.valid;
        self.output_tokens += other.output_tokens;
        self.seconds += other.seconds;
    }

    fn print(self, set: &str, at_a_time: usize) {
        let Self { documents, valid, output_tokens, seconds } = self;
        let rate = documents as f64 * 60.0 / seconds;
        println!(
            "| {set} | {at_a_time} | {documents} | {valid} | {output_tokens} | {seconds:.1} | {rate:.1} |"
        );
    }
}

fn greedy(max_tokens: u64) -> Params {
    Params::default().with_temperature(0.0).with_max_output_tokens(max_tokens)
}

fn variable(name: &str) -> Result<String> {
    Ok(env::var(name).map_err(|_| format!("`benches/run` sets {name}"))?)
}
