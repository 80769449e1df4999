use std::collections::VecDeque;
use std::mem;
use std::ops::Add;

use super::logprobs::Tokens;
use super::tuning::Tuning;
use crate::{Chunk, Finish, Reply, Request, ToolCall, Usage};

/// Bounds the requests for one reply. Each is billed for the whole prompt.
const MOST_RESUMPTIONS: u32 = 8;

/// A reply that is being read.
#[derive(Default)]
pub(super) struct Draft {
    pub reply: Reply,
    pub progress: Progress,
    pub tokens: Tokens,
    /// The output limit that the request set.
    pub limit: Option<u64>,
    /// Whether the text now streaming is something other than the answer.
    pub aside: bool,
    /// The first character of the model's reasoning, white space aside.
    first_thought: Option<char>,
    /// What the server gave to resume a reply with, when it paused.
    pub continuation: Option<String>,
    resumptions: u32,
    /// The usage before the last pause.
    earlier: Option<Usage>,
    /// One for each of the reply's tool calls.
    calls: Vec<CallKey>,
    /// What the caller has yet to see, if they asked for a stream.
    chunks: Option<VecDeque<Chunk>>,
    discarded: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Progress {
    /// A stream that ends now has broken.
    #[default]
    Open,
    /// The model has stopped, but usage or an error may follow.
    Finished,
    /// Nothing follows.
    Closed,
}

/// What a fragment says of the call that it belongs to.
#[derive(Default)]
pub(super) struct CallKey {
    pub index: Option<u64>,
    pub id: Option<String>,
}

impl Draft {
    pub(super) fn new(request: &Request, stream: bool) -> Self {
        let limit = request.params.max_output_tokens;
        Self { limit, chunks: stream.then(VecDeque::new), ..Self::default() }
    }

    pub(super) fn push_text(&mut self, text: String) {
        match &mut self.chunks {
            Some(chunks) if !text.is_empty() => {
                self.reply.text.push_str(&text);
                chunks.push_back(Chunk::Text(text));
            }
            _ if self.reply.text.is_empty() => self.reply.text = text,
            _ => self.reply.text.push_str(&text),
        }
    }

    pub(super) fn push_reasoning(&mut self, text: &str) {
        self.first_thought = self.first_thought.or(text.trim_start().chars().next());
    }

    /// Whether the model ended without an answer, after reasoning that starts like one.
    ///
    /// LM Studio and vLLM can hold a model to the schema from its first token. It then never writes
    /// the tag that ends its reasoning, and so the server takes all of it for reasoning.
    pub(super) fn is_answer_in_reasoning(&self) -> bool {
        matches!(self.first_thought, Some('{' | '['))
            && self.reply.finish == Finish::Complete
            && self.reply.text.trim().is_empty()
    }

    /// Starts a tool call.
    pub(super) fn push_call(&mut self, key: CallKey, name: String, arguments: &str) {
        self.calls.push(key);
        self.reply.tool_calls.push(ToolCall { name, arguments: String::new() });
        self.append(self.calls.len() - 1, arguments);
    }

    /// Continues the latest call that agrees with `key`, or else starts one.
    pub(super) fn push_fragment(&mut self, key: CallKey, name: String, arguments: &str) {
        let agrees = |call: &CallKey| {
            (key.index.is_none() || key.index == call.index)
                && (key.id.is_none() || key.id == call.id)
        };
        match self.calls.iter().rposition(agrees) {
            Some(position) => self.append(position, arguments),
            None => self.push_call(key, name, arguments),
        }
    }

    fn append(&mut self, position: usize, arguments: &str) {
        if let Some(call) = self.reply.tool_calls.get_mut(position) {
            call.arguments.push_str(arguments);
        }
        if let (0, false, Some(chunks)) = (position, arguments.is_empty(), &mut self.chunks) {
            chunks.push_back(Chunk::Arguments(arguments.to_owned()));
        }
    }

    pub(super) fn push_refusal(&mut self, words: &str) {
        if !words.is_empty() {
            self.reply.refusal.get_or_insert_default().push_str(words);
        }
    }

    /// Notes why the model stopped. No later reason undoes a cut.
    pub(super) fn finish(&mut self, finish: Finish) {
        if self.reply.finish != Finish::Cut {
            self.reply.finish = finish;
        }
        self.progress = Progress::Finished;
    }

    /// Finishes as a refusal, with `reason` for its words if it has none.
    pub(super) fn refuse(&mut self, reason: &str) {
        self.reply.refusal.get_or_insert_with(|| reason.to_owned());
        self.finish(Finish::Unknown);
    }

    /// Finishes with output that the provider says must not be used.
    pub(super) fn discard(&mut self) {
        self.discarded = true;
        self.finish(Finish::Unknown);
    }

    /// If the reply has paused and may go on, opens it again and sets `tuning` to ask for the rest.
    pub(super) fn resume(&mut self, tuning: &mut Tuning) -> bool {
        let usage = self.usage();
        let written = usage.map_or(0, |usage| usage.output_tokens);
        let room = self.limit.map(|limit| limit.saturating_sub(written));
        if self.continuation.is_none() || room == Some(0) || self.resumptions == MOST_RESUMPTIONS {
            return false;
        }
        tuning.continuation = self.continuation.take();
        tuning.params.max_output_tokens = room;
        self.resumptions += 1;
        self.earlier = usage;
        self.reply.usage = None;
        self.reply.finish = Finish::Unknown;
        self.progress = Progress::Open;
        true
    }

    fn usage(&self) -> Option<Usage> {
        self.earlier.into_iter().chain(self.reply.usage).reduce(Add::add)
    }

    pub(super) fn next_chunk(&mut self) -> Option<Chunk> {
        self.chunks.as_mut()?.pop_front()
    }

    pub(super) fn take_reply(&mut self) -> Reply {
        let mut reply = Reply { usage: self.usage(), ..mem::take(&mut self.reply) };
        if self.discarded {
            reply.text.clear();
            reply.tool_calls.clear();
        }
        reply.logprobs = self.tokens.place_in(&reply.text);
        if reply.refusal.is_some() {
            reply.finish = Finish::Unknown;
        }
        // A call without parameters has an empty object when whole, and no fragments in a stream.
        for call in reply.tool_calls.iter_mut().filter(|call| call.arguments.is_empty()) {
            if reply.finish == Finish::Complete {
                call.arguments.push_str("{}");
            }
        }
        reply
    }
}
