use llguidance::toktrie::{TokRxInfo, TokTrie, TokenId, TokenizerEnv};
use tokenizers::{AddedToken, Tokenizer};

use crate::error::{Error, Result};

/// Turns text into tokens and back. No text becomes a control token: those are only looked up.
pub(crate) struct Vocabulary {
    tokenizer: Tokenizer,
    trie: TokTrie,
    controls: Vec<(TokenId, String)>,
}

impl Vocabulary {
    /// Takes the content of a `tokenizer.json`.
    pub(crate) fn new(json: &str) -> Result<Self> {
        let (tokenizer, words) = rayon::join(|| json.parse::<Tokenizer>(), || spellings(json));
        let mut tokenizer = tokenizer.map_err(Error::failed)?;
        let words = words?;
        let mut added: Vec<_> = tokenizer.get_added_tokens_decoder().into_iter().collect();
        added.sort_by_key(|&(id, _)| id);

        // Models often name the wrong token as the end of a turn. Any special one ends the text.
        let stops: Vec<_> = added.iter().filter(|(_, t)| t.special).map(|&(id, _)| id).collect();
        let &stop =
            stops.first().ok_or_else(|| Error::unsupported("a model with no stop token"))?;
        let info = TokRxInfo::new(words.len() as u32, stop);
        let trie = TokTrie::from(&info, &words).with_eos_tokens(&stops);

        // Markers such as `<tool_call>` are not always flagged as special.
        let controls: Vec<_> = (added.into_iter())
            .filter(|(_, token)| token.special || token.content.starts_with(['<', '[']))
            .map(|(id, token)| (id, token.content))
            .collect();
        let special = controls.iter().map(|(_, name)| AddedToken::from(name, true));
        tokenizer.add_special_tokens(special).map_err(Error::failed)?;
        tokenizer.set_encode_special_tokens(true);
        tokenizer.with_padding(None).with_truncation(None).map_err(Error::failed)?;
        Ok(Self { tokenizer, trie, controls })
    }

    pub(crate) fn len(&self) -> usize {
        self.trie.vocab_size()
    }

    /// The token as a chat template writes it.
    pub(crate) fn name(&self, token: TokenId) -> Option<String> {
        self.tokenizer.id_to_token(token)
    }

    pub(crate) fn encode(&self, text: &str) -> Vec<TokenId> {
        match self.tokenizer.encode_fast(text, false) {
            Ok(tokens) if !tokens.get_ids().iter().any(|&id| self.is_special(id)) => {
                tokens.get_ids().to_vec()
            }
            _ => self.trie.greedy_tokenize(text.as_bytes()),
        }
    }

    /// Splits a template's output at its first control token.
    pub(crate) fn split_at_control<'a>(
        &self,
        text: &'a str,
    ) -> Option<(&'a str, TokenId, &'a str)> {
        (self.controls.iter())
            .filter_map(|(id, name)| text.split_once(name).map(|(head, tail)| (head, *id, tail)))
            .min_by_key(|(head, _, tail)| (head.len(), tail.len()))
    }

    pub(crate) fn is_special(&self, token: TokenId) -> bool {
        self.trie.is_special_token(token)
    }

    pub(crate) fn bytes(&self, token: TokenId) -> &[u8] {
        self.trie.token(token)
    }

    /// The tokenizer's own spelling, unless that adds a space or normalises a character.
    fn spell(&self, bytes: &[u8]) -> Option<Vec<TokenId>> {
        let tokens = self.trie.tokenize_with_greedy_fallback(bytes, |text| self.encode(text));
        (self.trie.decode(&tokens) == bytes).then_some(tokens)
    }
}

/// The bytes of each token.
fn spellings(json: &str) -> Result<Vec<Vec<u8>>> {
    let json = serde_json::from_str(json).map_err(Error::failed)?;
    llguidance::token_bytes_from_tokenizer_json(&json)
        .map_err(|_| Error::unsupported("a tokenizer that cannot spell bytes"))
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<TokenId> {
        self.spell(bytes).unwrap_or_else(|| self.trie.greedy_tokenize(bytes))
    }

    /// SentencePiece puts a space before any text, so it cannot be asked how to go on from one.
    fn tokenize_is_canonical(&self) -> bool {
        self.spell(b"{").is_some()
    }
}
