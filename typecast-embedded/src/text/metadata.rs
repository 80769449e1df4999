//! A tokenizer and a chat template, to and from a GGUF file's metadata.
//!
//! The files that we write hold the tokenizer twice: as the lists that llama.cpp reads, and as the
//! whole `tokenizer.json`, which loses nothing. Other files have only the lists.

use std::collections::HashMap;
use std::error::Error as StdError;

use candle_core::quantized::gguf_file::Value as Entry;
use serde_json::{Map, Value, json};
use tokenizers::Tokenizer;

use super::splitting::{Splitting, byte_level};
use super::{Template, Vocabulary};
use crate::error::{Error, Result};
use crate::gguf::{Gguf, Metadata};

const WHOLE: &str = "tokenizer.huggingface.json";
const TEMPLATE: &str = "tokenizer.chat_template";
const MODEL: &str = "tokenizer.ggml.model";
const SPLITTING: &str = "tokenizer.ggml.pre";
const TOKENS: &str = "tokenizer.ggml.tokens";
const KINDS: &str = "tokenizer.ggml.token_type";
const MERGES: &str = "tokenizer.ggml.merges";
const SCORES: &str = "tokenizer.ggml.scores";
const BOS_TOKEN: &str = "tokenizer.ggml.bos_token_id";
const EOS_TOKEN: &str = "tokenizer.ggml.eos_token_id";
const ADDS_BOS: &str = "tokenizer.ggml.add_bos_token";

// GGUF's names for the two models.
const BYTE_LEVEL: &str = "gpt2";
const SENTENCE_PIECE: &str = "llama";

// GGUF's kinds of token.
const NORMAL: i32 = 1;
const UNKNOWN: i32 = 2;
const CONTROL: i32 = 3;
const ADDED: i32 = 4;
const UNUSED: i32 = 5;
const BYTE: i32 = 6;

pub(crate) fn read(file: &Gguf) -> Result<(Vocabulary, Template)> {
    let vocabulary = match file.text(WHOLE) {
        Some(json) => Vocabulary::new(json)?,
        None => Vocabulary::new(&rebuild(file)?.to_string())?,
    };
    let Some(source) = file.text(TEMPLATE) else {
        return Err(Error::unsupported("a model without a chat template"));
    };
    let token = |key| vocabulary.name(file.number(key)? as u32);
    let template = Template::new(source, token(BOS_TOKEN), token(EOS_TOKEN))?;
    Ok((vocabulary, template))
}

/// Makes a `tokenizer.json` from the lists.
fn rebuild(file: &Gguf) -> Result<Value> {
    let unsupported = |name| Error::unsupported(format!("a GGUF file with the tokenizer {name:?}"));
    let mut json = match file.text(MODEL).unwrap_or_default() {
        SENTENCE_PIECE => sentence_piece(file)?,
        BYTE_LEVEL => {
            let name = file.text(SPLITTING).unwrap_or("default");
            let splitting = Splitting::from_name(name).ok_or_else(|| unsupported(name))?;
            let merges = file.list(MERGES, Entry::to_string)?;
            json!({
                "normalizer": splitting.normalizer(),
                "pre_tokenizer": splitting.pre_tokenizer(),
                "decoder": byte_level(false),
                "model": {
                    "type": "BPE", "merges": merges, "ignore_merges": splitting.ignores_merges(),
                },
            })
        }
        other => return Err(unsupported(other)),
    };

    let mut vocabulary = Map::new();
    let mut added = Vec::new();
    let kinds = file.list(KINDS, Entry::to_i32)?;
    for (id, (token, kind)) in file.list(TOKENS, Entry::to_string)?.iter().zip(kinds).enumerate() {
        vocabulary.insert(token.to_string(), id.into());
        if matches!(kind, UNKNOWN | CONTROL | ADDED | UNUSED) {
            added.push(json!({
                "id": id, "content": token, "special": kind != ADDED,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
            }));
        }
    }
    json["model"]["vocab"] = vocabulary.into();
    json["added_tokens"] = added.into();
    Ok(json)
}

/// SentencePiece joins the two neighbours that make the token with the best score. As a list of
/// merges, that is every way to cut a token into two others, the best token first.
fn sentence_piece(file: &Gguf) -> Result<Value> {
    let tokens = file.list(TOKENS, Entry::to_string)?;
    let ids: HashMap<_, _> = tokens.iter().map(|token| token.as_str()).zip(0..).collect();
    let mut merges = Vec::new();
    for (token, score) in tokens.iter().zip(file.list(SCORES, Entry::to_f32)?) {
        for (at, _) in token.char_indices().skip(1) {
            let (left, right) = token.split_at(at);
            if let (Some(&left_id), true) = (ids.get(left), ids.contains_key(right)) {
                merges.push((score, left_id, [left, right]));
            }
        }
    }
    merges.sort_by(|a: &(f32, u32, _), b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let merges: Vec<_> = merges.into_iter().map(|(_, _, pair)| pair).collect();
    Ok(json!({
        "pre_tokenizer": {
            "type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": false,
        },
        "decoder": { "type": "Sequence", "decoders": [
            { "type": "Replace", "pattern": { "String": "▁" }, "content": " " },
            { "type": "ByteFallback" },
        ] },
        "model": { "type": "BPE", "merges": merges, "byte_fallback": true },
    }))
}

/// What a checkpoint says of its tokenizer.
pub(crate) struct Source<'a> {
    /// The content of `tokenizer.json`.
    pub(crate) tokenizer: &'a Value,
    pub(crate) template: String,
    pub(crate) bos_token: Option<&'a str>,
    pub(crate) eos_token: Option<&'a str>,
    /// The rows of the embeddings. llama.cpp wants a token for each.
    pub(crate) size: usize,
}

pub(crate) fn write(
    source: Source<'_>,
) -> std::result::Result<Metadata, Box<dyn StdError + Send + Sync>> {
    let json = source.tokenizer.to_string();
    let tokenizer: Tokenizer = json.parse()?;
    let model = &source.tokenizer["model"];
    let is_sentence_piece = model["byte_fallback"] == true;
    let mut metadata = Metadata::new();
    let mut put = |key: &str, entry| metadata.insert(key.to_owned(), entry);

    let added = tokenizer.get_added_tokens_decoder();
    let mut tokens = Vec::new();
    let mut kinds = Vec::new();
    for id in 0..source.size as u32 {
        let token = tokenizer.id_to_token(id);
        kinds.push(Entry::I32(match (&token, added.get(&id)) {
            (None, _) => UNUSED,
            (_, Some(added)) if added.special => CONTROL,
            (_, Some(_)) => ADDED,
            (Some(token), _) if is_sentence_piece && token.starts_with("<0x") => BYTE,
            _ => NORMAL,
        }));
        tokens.push(token.unwrap_or_else(|| format!("[PAD{id}]")));
    }

    let merges = model["merges"].as_array().into_iter().flatten().filter_map(merge);
    if is_sentence_piece {
        // An earlier merge is a better score.
        let mut scores = HashMap::new();
        for (rank, (left, right)) in merges.enumerate() {
            scores.entry(format!("{left}{right}")).or_insert(-(rank as f32));
        }
        let score = |token| Entry::F32(scores.get(token).copied().unwrap_or(-1e9));
        put(MODEL, Entry::String(SENTENCE_PIECE.into()));
        put(SCORES, Entry::Array(tokens.iter().map(score).collect()));
    } else {
        let splitting = Splitting::recognize(&source.tokenizer["pre_tokenizer"]);
        let merges = merges.map(|(left, right)| Entry::String(format!("{left} {right}")));
        put(MODEL, Entry::String(BYTE_LEVEL.into()));
        put(SPLITTING, Entry::String(splitting.map_or("default", Splitting::name).into()));
        put(MERGES, Entry::Array(merges.collect()));
    }
    put(TOKENS, Entry::Array(tokens.into_iter().map(Entry::String).collect()));
    put(KINDS, Entry::Array(kinds));

    for (key, token) in [(BOS_TOKEN, source.bos_token), (EOS_TOKEN, source.eos_token)] {
        if let Some(id) = token.and_then(|token| tokenizer.token_to_id(token)) {
            put(key, Entry::U32(id));
        }
    }
    put(ADDS_BOS, Entry::Bool(!tokenizer.encode_fast("", true)?.is_empty()));
    put(TEMPLATE, Entry::String(source.template));
    put(WHOLE, Entry::String(json));
    Ok(metadata)
}

/// A merge is a pair, or in older files one string with a space in it.
fn merge(merge: &Value) -> Option<(&str, &str)> {
    match merge {
        Value::String(both) => both.split_once(' '),
        pair => Some((pair[0].as_str()?, pair[1].as_str()?)),
    }
}
