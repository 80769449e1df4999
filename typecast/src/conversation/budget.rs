//! What one extraction may spend.

use std::time::Duration;

use typecast_providers::{Output, Part, Price, Reply, Request, Usage};

use super::Outgoing;
use crate::outcome::{BudgetKind, Cause};

/// Providers refuse a lower limit, and no answer fits in one.
const FEWEST_OUTPUT_TOKENS: u64 = 16;

/// The first limit that a budget sets. A higher one is over some models' own maximum.
pub(super) const FIRST_OUTPUT_LIMIT: u64 = 8192;

/// Unless the user sets another limit. It allows several megabytes of text for the smallest model.
const MOST_REQUESTS: usize = 2_000;

/// What is set aside for a part of a long document: more than its retries and second looks need.
const REQUESTS_A_PART: usize = 16;
const FULL_REQUESTS_A_PART: u64 = 4;

/// Limits on one extraction, over all its attempts and parts. The default is 2,000 requests, with
/// no limit on tokens, dollars or time.
///
/// Before each request, its input tokens are estimated and its output is limited to the remaining
/// budget. If none remains, the extraction fails with `BudgetExhausted`.
///
/// ```
/// use std::time::Duration;
///
/// let budget = typecast::Budget::tokens(20_000).with_deadline(Duration::from_secs(30));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Budget {
    tokens: Option<u64>,
    dollars: Option<f64>,
    requests: Option<usize>,
    pub(crate) deadline: Option<Duration>,
}

impl Budget {
    /// At most this many tokens, input and output together.
    pub fn tokens(tokens: u64) -> Self {
        Self::default().with_tokens(tokens)
    }

    /// At most this many US dollars. The model must have a price.
    pub fn dollars(dollars: f64) -> Self {
        Self::default().with_dollars(dollars)
    }

    /// At most this many requests.
    pub fn requests(requests: usize) -> Self {
        Self::default().with_requests(requests)
    }

    /// At most this long, from the start of the extraction.
    pub fn deadline(deadline: Duration) -> Self {
        Self::default().with_deadline(deadline)
    }

    /// Adds a limit on tokens.
    pub fn with_tokens(self, tokens: u64) -> Self {
        Self { tokens: Some(tokens), ..self }
    }

    /// Adds a limit on US dollars.
    pub fn with_dollars(self, dollars: f64) -> Self {
        Self { dollars: Some(dollars), ..self }
    }

    /// Sets the limit on requests.
    pub fn with_requests(self, requests: usize) -> Self {
        Self { requests: Some(requests), ..self }
    }

    /// Adds a limit on time.
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    pub(super) fn needs_price(&self) -> bool {
        self.dollars.is_some()
    }

    pub(super) fn is_metered(&self) -> bool {
        self.tokens.is_some() || self.dollars.is_some()
    }

    fn requests_left(&self, spent: Spent) -> usize {
        self.requests.unwrap_or(MOST_REQUESTS).saturating_sub(spent.requests)
    }

    /// The limit that `needed` would pass.
    pub(super) fn shortfall(&self, spent: Spent, needed: Spent) -> Option<BudgetKind> {
        if needed.requests > self.requests_left(spent) {
            Some(BudgetKind::Requests)
        } else if self.tokens.is_some_and(|most| spent.tokens.saturating_add(needed.tokens) > most)
        {
            Some(BudgetKind::Tokens)
        } else if self.dollars.is_some_and(|most| spent.dollars + needed.dollars > most) {
            Some(BudgetKind::Dollars)
        } else {
            None
        }
    }

    /// How many parts can each have an ample [`share`](Self::share). Near its end, a budget goes
    /// to one part at a time, so that no part fails while another leaves some over.
    pub(super) fn affordable_parts(
        &self,
        spent: Spent,
        part_bytes: usize,
        price: Option<Price>,
    ) -> usize {
        // No tokenizer makes more than a token of a byte.
        let request = Usage::new(part_bytes.min(1 << 30) as u64, FIRST_OUTPUT_LIMIT);
        let tokens = self.tokens.map(|most| most.saturating_sub(spent.tokens) / request.total());
        let dollars = self.dollars.zip(price);
        let dollars =
            dollars.map(|(most, price)| ((most - spent.dollars) / price.cost(&request)) as u64);
        let full_requests = tokens.into_iter().chain(dollars).min().unwrap_or(u64::MAX);
        let parts = usize::try_from(full_requests / FULL_REQUESTS_A_PART).unwrap_or(usize::MAX);
        parts.min(self.requests_left(spent) / REQUESTS_A_PART).max(1)
    }

    /// What each of `parts` gets of what is left.
    pub(super) fn share(self, spent: Spent, parts: usize) -> Self {
        Self {
            tokens: self.tokens.map(|most| most.saturating_sub(spent.tokens) / parts as u64),
            dollars: self.dollars.map(|most| (most - spent.dollars) / parts as f64),
            requests: Some(self.requests_left(spent) / parts),
            ..self
        }
    }

    /// The most output that `request` can have, and which limit says so.
    pub(super) fn room(
        &self,
        spent: Spent,
        request: &Request,
        price: Option<Price>,
    ) -> Result<Option<(u64, BudgetKind)>, Cause> {
        if self.requests_left(spent) == 0 {
            return Err(Cause::Budget(BudgetKind::Requests));
        }
        if !self.is_metered() {
            return Ok(None);
        }
        let input = estimate_input(request);
        let tokens = self.tokens.map(|most| {
            (most.saturating_sub(spent.tokens).saturating_sub(input), BudgetKind::Tokens)
        });
        let dollars = self.dollars.zip(price).map(|(most, price)| {
            (price.max_output_tokens(most - spent.dollars, input), BudgetKind::Dollars)
        });
        match tokens.into_iter().chain(dollars).min() {
            Some((..FEWEST_OUTPUT_TOKENS, what)) => Err(Cause::Budget(what)),
            room => Ok(room),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    pub(super) tokens: u64,
    pub(crate) dollars: f64,
    pub(super) requests: usize,
}

impl Spent {
    pub(super) fn add(&mut self, more: Self) {
        self.tokens = self.tokens.saturating_add(more.tokens);
        self.dollars += more.dollars;
        self.requests += more.requests;
    }
}

pub(super) fn missing_price(model: &str) -> Cause {
    Cause::Request(format!(
        "a limit in dollars needs a price for {model}; give one with `with_pricing`, or `--price` or `--fallback-price` on the command line"
    ))
}

impl Outgoing<'_> {
    /// Limits the output so that the request costs `dollars` at most, and says what it can cost.
    /// `None` if it would have to be shortened, and `may_shorten` is false.
    pub(crate) fn fit_into(
        &mut self,
        dollars: f64,
        may_shorten: bool,
    ) -> Result<Option<f64>, Cause> {
        let price = self.price.ok_or_else(|| missing_price(&self.request.model))?;
        let input = estimate_input(&self.request);
        let wanted = self.request.params.max_output_tokens.unwrap_or(FIRST_OUTPUT_LIMIT);
        match price.max_output_tokens(dollars, input) {
            room if room >= wanted => self.request.params.max_output_tokens = Some(wanted),
            _ if !may_shorten => return Ok(None),
            ..FEWEST_OUTPUT_TOKENS => return Err(Cause::Budget(BudgetKind::Batch)),
            room => {
                self.request.params.max_output_tokens = Some(room);
                self.capped_by = Some(BudgetKind::Batch);
            }
        }
        let dearest = Usage::new(input, self.request.params.max_output_tokens.unwrap_or(wanted))
            .with_cache_write(input);
        Ok(Some(price.cost(&dearest)))
    }

    /// Whether `dollars` would pay for a request with a shorter document, but not for this one.
    pub(crate) fn is_too_long_for(&self, dollars: f64) -> bool {
        let Some(price) = self.price else { return false };
        let fits = |input| price.max_output_tokens(dollars, input) >= FEWEST_OUTPUT_TOKENS;
        fits(estimate_tokens(&self.request.system)) && !fits(estimate_input(&self.request))
    }

    /// What `reply` is charged, by its usage or else by the estimate.
    pub(crate) fn charge(&self, reply: &Reply) -> Spent {
        let usage = reply.usage.unwrap_or_else(|| estimate_usage(&self.request, reply));
        let dollars = reply.cost.or_else(|| self.price?.cost_of(reply, &usage));
        Spent { tokens: usage.total(), dollars: dollars.unwrap_or_default(), requests: 0 }
    }
}

/// What is charged for a reply whose provider gave no counts.
fn estimate_usage(request: &Request, reply: &Reply) -> Usage {
    let arguments = reply.tool_calls.iter().map(|call| estimate_tokens(&call.arguments));
    let output = estimate_tokens(&reply.text) + arguments.sum::<u64>();
    let output = output.min(request.params.max_output_tokens.unwrap_or(u64::MAX));
    Usage::new(estimate_input(request), output)
}

fn estimate_input(request: &Request) -> u64 {
    const PER_MESSAGE: u64 = 8;
    const PER_IMAGE: u64 = 2_000;
    let parts = request.messages.iter().flat_map(|message| &message.parts).map(|part| match part {
        Part::Text(text) => estimate_tokens(text),
        Part::Attachment(file) if file.is_pdf() => PER_IMAGE + file.bytes().len() as u64 / 20,
        Part::Attachment(_) => PER_IMAGE,
    });
    let schemas = match &request.output {
        Output::Native(schema) => std::slice::from_ref(schema),
        Output::Tool { tools, .. } => tools,
        Output::Json | Output::Prompt => &[],
    };
    let schemas = schemas.iter().map(|wire| wire.schema.get().len() as u64 / 3);
    estimate_tokens(&request.system)
        + parts.chain(schemas).sum::<u64>()
        + PER_MESSAGE * (request.messages.len() as u64 + 1)
}

/// On the high side of common tokenizers: a token for three letters or spaces, for each other
/// ASCII character, and for two bytes of anything else.
pub(crate) fn estimate_tokens(text: &str) -> u64 {
    let sixths = text.bytes().map(|byte| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b' ' => 2,
        0x80.. => 3,
        _ => 6,
    });
    sixths.sum::<u64>().div_ceil(6)
}
