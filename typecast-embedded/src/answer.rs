/// What happens to a request that goes well.
#[derive(Clone, Debug)]
pub enum Event {
    /// More of the answer's text, in whole characters.
    Text(String),
    /// The whole answer. This is the last event.
    End(Answer),
}

/// What a model wrote.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// All of the text.
    pub text: String,
    /// Its tokens, in order.
    pub tokens: Vec<Token>,
    /// Whether a limit ended it.
    pub is_cut: bool,
    /// How many of its lists were ended because they had begun to repeat their items.
    pub ended_lists: u32,
    /// The tokens of the prompt.
    pub prompt_tokens: usize,
    /// Those of them that the model had already read.
    pub cached_tokens: usize,
}

/// One token of an [`Answer`].
#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// Where it ends in the text, in bytes. A character belongs to the token that completes it.
    pub end: usize,
    /// The logarithm of its probability among the tokens that were allowed; 0 if it was forced.
    pub masked_logprob: f32,
    /// The logarithm of its probability among all tokens.
    pub logprob: f32,
}
