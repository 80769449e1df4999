//! How long a server asks its client to wait.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

/// What comes before a delay that is written out in a message.
const LEADS: &[&str] = &["try again in ", "try again after ", "retry in ", "retry after "];

pub(super) fn in_headers(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let number = |name: &str| header(name)?.trim().parse::<f64>().ok();
    let date = || {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        date.duration_since(SystemTime::now()).ok()
    };
    number("retry-after-ms")
        .and_then(|millis| duration(millis / 1000.0))
        .or_else(|| duration(number("retry-after")?))
        .or_else(date)
}

/// Gemini gives it as a detail of the error.
pub(super) fn in_details(error: &Value) -> Option<Duration> {
    error["details"].as_array()?.iter().find_map(|detail| spelled(detail["retryDelay"].as_str()?))
}

pub(super) fn in_message(message: &str) -> Option<Duration> {
    let message = message.to_lowercase();
    LEADS.iter().find_map(|lead| spelled(message.split_once(lead)?.1))
}

/// Reads the start of a text such as `12 seconds`, `250ms` or `1m2.5s`.
fn spelled(mut text: &str) -> Option<Duration> {
    let mut seconds = 0.0;
    loop {
        let (number, rest) = split_while(text, |c| c.is_ascii_digit() || c == '.');
        let (unit, rest) = split_while(rest, char::is_alphabetic);
        let (Ok(number), Some(unit)) = (number.parse::<f64>(), seconds_in(unit)) else {
            return duration(seconds);
        };
        seconds += number * unit;
        text = rest;
    }
}

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

fn seconds_in(unit: &str) -> Option<f64> {
    match unit {
        "ms" | "millisecond" | "milliseconds" => Some(0.001),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hour" | "hours" => Some(3600.0),
        _ => None,
    }
}

/// Azure sends zero where it means nothing.
fn duration(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|delay| !delay.is_zero())
}
