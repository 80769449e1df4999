//! What each decoder takes. A keyword whose support is in doubt is left out.

use crate::{Mode, Patterns, References, SchemaSubset, SizeLimits};

/// For tools whose schema the model only reads, and the server may rewrite.
pub(super) const PLAIN_ADVICE: SchemaSubset = SchemaSubset::default_for(Mode::Tool);

pub(super) const OPENAI: SchemaSubset = SchemaSubset {
    // Ollama serves this API too, and longer counts crash it.
    min_items: LLAMA_CPP.min_items,
    max_items: LLAMA_CPP.max_items,
    patterns: Patterns::Plain,
    ..OPENAI_FINE_TUNED
};

pub(super) const OPENAI_FINE_TUNED: SchemaSubset = SchemaSubset {
    references: References::Recursive,
    size: SizeLimits { properties: 5000, depth: 10, enum_values: 1000, ..SizeLimits::NONE },
    ..SchemaSubset::MINIMAL
};

pub(super) const AZURE: SchemaSubset = SchemaSubset {
    size: SizeLimits { properties: 100, depth: 5, ..OPENAI.size },
    ..SchemaSubset::MINIMAL
};

pub(super) const ANTHROPIC: SchemaSubset = SchemaSubset {
    optional_properties: true,
    references: References::Acyclic,
    patterns: Patterns::Plain,
    ..SchemaSubset::MINIMAL
};

/// Anthropic documents 24 and 16, and has refused a schema at each of them as too complex.
pub(super) const ANTHROPIC_SIZE: SizeLimits =
    SizeLimits { optional_properties: 12, unions: 12, ..SizeLimits::NONE };

/// It gets no counts for lists: when they add up, it refuses the request and gives no reason.
pub(super) const GEMINI: SchemaSubset = SchemaSubset {
    optional_properties: true,
    maps: true,
    tuples: true,
    // It unrolls a cycle only a few levels deep.
    references: References::Acyclic,
    ..SchemaSubset::MINIMAL
};

/// llama.cpp's grammars, which Ollama uses too.
///
/// A count near 2,000 crashes Ollama's runner and makes llama-server drop the whole grammar.
pub(super) const LLAMA_CPP: SchemaSubset = SchemaSubset {
    any_root: true,
    optional_properties: true,
    maps: true,
    references: References::Recursive,
    string_length: 1000,
    min_items: 1000,
    max_items: 1000,
    patterns: Patterns::Plain,
    ..SchemaSubset::MINIMAL
};

pub(super) const VLLM: SchemaSubset =
    SchemaSubset { patterns: Patterns::Plain, ..SchemaSubset::MINIMAL };
