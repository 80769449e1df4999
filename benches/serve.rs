//! Requests a second and memory of `typecast serve`, against a model that answers at once. The
//! server, the model and the callers share this machine's cores. It reads `/proc`, so it needs Linux.

#[path = "speed/server.rs"]
mod model;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const CONNECTIONS: usize = 32;
const ROUNDS: usize = 5;

const TEXT: &str = "Invoice from Marlow Paper Ltd\nIssued on 14 March 2031\n\nCopy paper 42.50\n\
                    Envelopes 18.20\nDelivery 7.00\n\nTotal due 67.70";
const REPLY: &str = r#"{"vendor": "Marlow Paper Ltd", "issued": "2031-03-14", "lines": [
    {"item": "Copy paper", "amount": 42.50}, {"item": "Envelopes", "amount": 18.20},
    {"item": "Delivery", "amount": 7.00}], "total": 67.70}"#;

fn main() {
    let seconds = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(5.0);
    let round = Duration::from_secs_f64(seconds);
    println!("{ROUNDS} rounds of {seconds} s, on {CONNECTIONS} connections.\n");
    println!(
        "| Requests | Median a second | Median latency | 99th percentile | MiB after each round |"
    );
    println!("|---|---|---|---|---|");
    measure("One schema", round, |_| request(0));
    measure("A new schema each", round, request);
}

/// Requests with different numbers have different schemas.
fn request(number: u64) -> Value {
    let object = |properties: Value| {
        let required: Vec<_> = properties.as_object().expect("an object").keys().collect();
        json!({"type": "object", "required": required, "properties": properties})
    };
    let line = object(json!({"item": {"type": "string"}, "amount": {"type": "number"}}));
    let schema = object(json!({
        "vendor": {"type": "string"},
        "issued": {"type": "string", "format": "date"},
        "lines": {"type": "array", "items": line},
        "total": {"type": "number", "maximum": 1000 + number},
    }));
    json!({"schema": schema, "text": TEXT})
}

fn measure(name: &str, round: Duration, body: fn(u64) -> Value) {
    let server = Server::start();
    let (mut rates, mut latencies, mut memory) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let times: Vec<_> = thread::scope(|scope| {
            let call = || call_until(&server.address, started + round, body).expect("a response");
            let callers: Vec<_> = (0..CONNECTIONS).map(|_| scope.spawn(call)).collect();
            callers.into_iter().flat_map(|caller| caller.join().expect("no failure")).collect()
        });
        rates.push(times.len() as f64 / started.elapsed().as_secs_f64());
        latencies.extend(times);
        memory.push(format!("{:.1}", server.resident_mib()));
    }
    rates.sort_by(f64::total_cmp);
    latencies.sort();
    let latency = |percentile: usize| latencies[latencies.len() * percentile / 100];
    println!(
        "| {name} | {:.0} | {:.1?} | {:.1?} | {} |",
        rates[ROUNDS / 2],
        latency(50),
        latency(99),
        memory.join(", ")
    );
}

/// Sends one request after another, checks each response, and gives the time that each took.
fn call_until(address: &str, end: Instant, body: fn(u64) -> Value) -> io::Result<Vec<Duration>> {
    let mut socket = BufReader::new(TcpStream::connect(address)?);
    socket.get_ref().set_nodelay(true)?;
    let mut times = Vec::new();
    while Instant::now() < end {
        let body = body(fastrand::u64(..1 << 40)).to_string();
        let request = format!(
            "POST /v1/extract HTTP/1.1\r\nhost: {address}\r\ncontent-type: application/json\r\n\
             content-length: {}\r\n\r\n{body}",
            body.len()
        );
        let sent = Instant::now();
        socket.get_mut().write_all(request.as_bytes())?;
        let head = (&mut socket).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let lengths = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let length = lengths.last().expect("a length");
        let response = io::read_to_string((&mut socket).take(length))?;
        times.push(sent.elapsed());
        assert!(response.starts_with(r#"{"value":"#), "{response}");
    }
    Ok(times)
}

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start() -> Self {
        let command = std::env::var_os("TYPECAST_COMMAND").expect("run this through benches/run");
        let mut process = Command::new(command)
            .args(["serve", "--listen", "127.0.0.1:0", "--model", "compatible/test"])
            .args(["--base-url", &model::serve(REPLY)])
            .env_clear()
            .stderr(Stdio::piped())
            .spawn()
            .expect("the typecast command");
        let mut log = BufReader::new(process.stderr.take().expect("a pipe"));
        let mut line = String::new();
        log.read_line(&mut line).expect("a first line");
        let address = line.trim().strip_prefix("listening on http://").expect(&line).to_owned();
        thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        Self { process, address }
    }

    fn resident_mib(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()));
        let status = status.expect("Linux's /proc");
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        let kib = resident.and_then(|size| size.trim_end_matches("kB").trim().parse::<f64>().ok());
        kib.expect("a size in kB") / 1024.0
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
