//! Keeps what a server was sent in confidence out of what it says back.
//!
//! A server may echo a key URL-encoded, JSON-escaped or cut short. So a text is decoded first, and
//! then any long enough piece of a key counts as the key.

use std::collections::{HashSet, VecDeque};
use std::iter;
use std::mem::take;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use secrecy::ExposeSecret;

use super::endpoint::Endpoint;
use crate::{Chunk, Message, Reply, Request};

const REDACTED: &str = "[redacted]";

/// The shortest piece of a key that is removed from an error's message.
const PIECE_IN_MESSAGE: usize = 8;

/// The same for a reply. It is longer, because a piece that matches by chance would change data.
const PIECE_IN_REPLY: usize = 12;

/// A shorter key is a placeholder, and removing it would garble a message.
const SHORTEST_KEY: usize = 4;

/// The words that mark a header or a query parameter as a credential, as in `x-api-key`.
const CREDENTIALS: &[&str] =
    &["apikey", "auth", "authorization", "cookie", "key", "password", "secret", "sig", "token"];

pub(super) fn is_credential(name: &str) -> bool {
    name.split(['-', '_']).any(|word| CREDENTIALS.contains(&word.to_lowercase().as_str()))
}

pub(super) struct Secrets {
    keys: Vec<Vec<u8>>,
    /// The other values of headers and of the query. A reply may hold these for good reasons.
    others: Vec<Vec<u8>>,
}

impl Secrets {
    pub(super) fn of(endpoint: &Endpoint) -> Self {
        let mut secrets = Self { keys: Vec::new(), others: Vec::new() };
        let tokens = endpoint.tokens.iter().flat_map(|source| source.recent());
        secrets.keys.extend(
            tokens.chain(endpoint.key.clone()).map(|key| decoded(key.secret.expose_secret())),
        );
        for (name, value) in &endpoint.headers {
            secrets.add(name, value.expose_secret());
        }
        if let Ok(url) = endpoint.url() {
            url.query_pairs().for_each(|(name, value)| secrets.add(&name, &value));
            // A token is often written as the user's name, with no password.
            let secret = url.password().unwrap_or(url.username());
            if !secret.is_empty() {
                // The two are sent in a header, in Base64.
                let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
                secrets.add("password", &format!("{secret} {}", STANDARD.encode(decoded(&pair))));
            }
        }
        secrets
    }

    fn add(&mut self, name: &str, value: &str) {
        let list = if is_credential(name) { &mut self.keys } else { &mut self.others };
        // A short word, such as `Bearer`, is no secret.
        let words = value.split_whitespace().filter(|word| word.len() >= PIECE_IN_MESSAGE);
        list.extend(words.map(decoded));
    }

    pub(super) fn redact_message(&self, message: &str) -> String {
        let mut message = message.to_owned();
        // All keys at once: two may start alike, and removing one would hide the rest of the other.
        Pieces::of(&self.keys, PIECE_IN_MESSAGE).remove_from(&mut message);
        let is_short = |key: &&Vec<u8>| (SHORTEST_KEY..PIECE_IN_MESSAGE).contains(&key.len());
        for whole in self.keys.iter().filter(is_short).chain(&self.others) {
            Pieces::of([whole], whole.len().max(1)).remove_from(&mut message);
        }
        // OpenAI and DeepSeek quote the ends of a wrong key around a row of stars.
        let words =
            message.split(' ').map(|word| if word.contains("***") { REDACTED } else { word });
        words.collect::<Vec<_>>().join(" ")
    }

    pub(super) fn redact_reply(&self, reply: &mut Reply, request: &Request) {
        let mut pieces = Pieces::of(&self.keys, PIECE_IN_REPLY);
        if !texts(reply).any(|text| pieces.occur_in(text)) {
            return;
        }
        // What the model copies from the user's own text is data.
        for text in request.messages.iter().map(Message::text).chain([request.system.clone()]) {
            pieces.forget_those_in(&text);
        }
        if pieces.occur_in(&reply.text) {
            reply.logprobs.clear();
        }
        texts(reply).for_each(|text| pieces.remove_from(text));
    }
}

/// All of a reply that the server wrote.
fn texts(reply: &mut Reply) -> impl Iterator<Item = &mut String> {
    let calls = reply.tool_calls.iter_mut().flat_map(|call| [&mut call.name, &mut call.arguments]);
    iter::once(&mut reply.text).chain(calls).chain(&mut reply.refusal).chain(&mut reply.served_by)
}

/// Filters the chunks of a stream. Text that may be the start of a key waits for what follows it,
/// and once a key shows, the rest is left to the final reply.
pub(super) struct Echo {
    pieces: Pieces,
    held_text: String,
    held_arguments: String,
    ready: VecDeque<Chunk>,
    is_heard: bool,
}

impl Echo {
    /// Room for a piece of which every byte is escaped.
    const MOST_HELD: usize = 8 * PIECE_IN_REPLY;

    pub(super) fn of(secrets: &Secrets) -> Self {
        Self {
            pieces: Pieces::of(&secrets.keys, PIECE_IN_REPLY),
            held_text: String::new(),
            held_arguments: String::new(),
            ready: VecDeque::new(),
            is_heard: false,
        }
    }

    pub(super) fn push(&mut self, chunk: Chunk) {
        let (held, more, kind): (_, _, fn(String) -> Chunk) = match chunk {
            Chunk::Text(more) => (&mut self.held_text, more, Chunk::Text),
            Chunk::Arguments(more) => (&mut self.held_arguments, more, Chunk::Arguments),
            Chunk::End(_) => {
                let (text, arguments) = (take(&mut self.held_text), take(&mut self.held_arguments));
                self.show(text, Chunk::Text);
                self.show(arguments, Chunk::Arguments);
                return self.ready.push_back(chunk);
            }
        };
        let mut text = take(held) + &more;
        self.is_heard |= self.pieces.occur_in(&text);
        let start = self.pieces.possible_start(&text);
        let start = start.max(text.len().saturating_sub(Self::MOST_HELD));
        *held = text.split_off(text.floor_char_boundary(start));
        self.show(text, kind);
    }

    pub(super) fn pop(&mut self) -> Option<Chunk> {
        self.ready.pop_front()
    }

    fn show(&mut self, text: String, kind: fn(String) -> Chunk) {
        if !self.is_heard && !text.is_empty() {
            self.ready.push_back(kind(text));
        }
    }
}

/// Every run of `length` bytes in some secrets.
struct Pieces {
    length: usize,
    set: HashSet<Vec<u8>>,
}

impl Pieces {
    fn of<'a>(secrets: impl IntoIterator<Item = &'a Vec<u8>>, length: usize) -> Self {
        let pieces = secrets.into_iter().flat_map(|secret| secret.windows(length));
        Self { length, set: pieces.map(Vec::from).collect() }
    }

    fn occur_in(&self, text: &str) -> bool {
        !self.set.is_empty() && decoded(text).windows(self.length).any(|run| self.set.contains(run))
    }

    /// Where the end of `text` begins that more text could make into a piece.
    fn possible_start(&self, text: &str) -> usize {
        if self.set.is_empty() {
            return text.len();
        }
        let text = without_open_escape(text);
        let bytes = decoded(text);
        units(text)
            .enumerate()
            .skip(bytes.len().saturating_sub(self.length))
            .find(|(index, _)| self.set.iter().any(|piece| piece.starts_with(&bytes[*index..])))
            .map_or(text.len(), |(_, (place, _))| place.start)
    }

    fn forget_those_in(&mut self, text: &str) {
        for run in decoded(text).windows(self.length) {
            self.set.remove(run);
        }
    }

    fn remove_from(&self, text: &mut String) {
        let bytes = decoded(text);
        let firsts = units(text).map(|(place, _)| place.start);
        let lasts = units(text).skip(self.length - 1).map(|(place, _)| place.end);
        let mut clean = String::new();
        let mut copied = None;
        for ((run, start), end) in bytes.windows(self.length).zip(firsts).zip(lasts) {
            if !self.set.contains(run) {
                continue;
            }
            // Pieces that overlap or touch are one secret.
            let start = text.floor_char_boundary(start);
            if copied.is_none_or(|copied| copied < start) {
                clean.extend([&text[copied.unwrap_or(0)..start], REDACTED]);
            }
            copied = Some(text.ceil_char_boundary(end));
        }
        *text = clean + &text[copied.unwrap_or(0)..];
    }
}

/// `text` without an end such as `%2` or `\u00`, whose meaning depends on what follows.
fn without_open_escape(text: &str) -> &str {
    let run = text.trim_end_matches(|c: char| c.is_ascii_hexdigit() || r"%\u".contains(c)).len();
    text[run..].find(['%', '\\']).map_or(text, |offset| &text[..run + offset])
}

fn decoded(text: &str) -> Vec<u8> {
    units(text).map(|(_, byte)| byte).collect()
}

/// The bytes that `text` stands for, each with its place.
fn units(text: &str) -> impl Iterator<Item = (Range<usize>, u8)> {
    let mut end = 0;
    iter::from_fn(move || {
        let start = end;
        let (byte, rest) = first_unit(&text.as_bytes()[start..])?;
        end = text.len() - rest.len();
        Some((start..end, byte))
    })
}

/// The byte that `text` starts with, however often it was escaped, and what follows it.
fn first_unit(text: &[u8]) -> Option<(u8, &[u8])> {
    let backslashes = text.iter().take_while(|&&byte| byte == b'\\').count();
    let (byte, rest) = match &text[backslashes..] {
        [b'u', b'0', b'0', rest @ ..] if backslashes > 0 && hex(rest).is_some() => hex(rest)?,
        [byte, rest @ ..] => (*byte, rest),
        [] => return None,
    };
    let mut unit = (byte, rest);
    while let (b'%', rest) = unit
        && let Some(escaped) = hex(rest)
    {
        unit = escaped;
    }
    // Decoding a form turns a plus into a space.
    Some(if unit.0 == b' ' { (b'+', unit.1) } else { unit })
}

fn hex(text: &[u8]) -> Option<(u8, &[u8])> {
    let [high, low, rest @ ..] = text else { return None };
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    Some((u8::try_from(digit(high)? * 16 + digit(low)?).ok()?, rest))
}
