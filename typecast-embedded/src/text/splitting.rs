//! The rules that split text into words before it is tokenised. GGUF only names them.

use serde_json::{Value, json};

const LLAMA_3: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}",
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);
const QWEN_2: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}",
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);
const TEKKEN: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+",
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}",
    r"| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Splitting {
    SmolLm2,
    /// Also SmolLM3's.
    Llama3,
    Qwen2,
    /// That of Mistral's later models.
    Tekken,
}

impl Splitting {
    pub(super) fn from_name(name: &str) -> Option<Self> {
        match name {
            "smollm" => Some(Self::SmolLm2),
            "llama-bpe" | "llama3" | "llama-v3" | "smaug-bpe" => Some(Self::Llama3),
            "qwen2" => Some(Self::Qwen2),
            "tekken" => Some(Self::Tekken),
            _ => None,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::SmolLm2 => "smollm",
            Self::Llama3 => "llama-bpe",
            Self::Qwen2 => "qwen2",
            Self::Tekken => "tekken",
        }
    }

    /// Knows a rule by the first step of a `tokenizer.json`'s pre-tokenizer.
    pub(super) fn recognize(pre_tokenizer: &Value) -> Option<Self> {
        let found = &pre_tokenizer["pretokenizers"][0];
        [Self::SmolLm2, Self::Llama3, Self::Qwen2, Self::Tekken].into_iter().find(|rule| {
            let step = rule.first_step();
            step["type"] == found["type"] && step["pattern"] == found["pattern"]
        })
    }

    pub(super) fn pre_tokenizer(self) -> Value {
        let bytes = byte_level(self == Self::SmolLm2);
        json!({ "type": "Sequence", "pretokenizers": [self.first_step(), bytes] })
    }

    pub(super) fn normalizer(self) -> Value {
        if self == Self::Qwen2 { json!({ "type": "NFC" }) } else { Value::Null }
    }

    /// Whether a word that is a token is taken as it is, whatever the merges would make of it.
    pub(super) fn ignores_merges(self) -> bool {
        matches!(self, Self::Llama3 | Self::Tekken)
    }

    fn first_step(self) -> Value {
        let regex = match self {
            Self::SmolLm2 => return json!({ "type": "Digits", "individual_digits": true }),
            Self::Llama3 => LLAMA_3,
            Self::Qwen2 => QWEN_2,
            Self::Tekken => TEKKEN,
        };
        let pattern = json!({ "Regex": regex });
        json!({ "type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": false })
    }
}

/// The step that spells bytes as printable characters, and may split words as GPT-2 does.
pub(super) fn byte_level(splits: bool) -> Value {
    json!({
        "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": splits,
    })
}
