//! Loads everything that answering needs from a GGUF file.

use std::path::Path;
use std::sync::Arc;

use llguidance::ParserFactory;
use llguidance::toktrie::TokEnv;

use crate::architecture::Architecture;
use crate::decoder::{Decoder, Pages};
use crate::error::{Error, Result};
use crate::gguf::Gguf;
use crate::memory;
use crate::text::{self, Template, Vocabulary};

/// Beyond this, a CPU takes too long and the pages take too much memory.
const LONGEST_CONTEXT: usize = 32_768;

pub(crate) struct Model {
    pub(crate) decoder: Decoder,
    pub(crate) pages: Pages,
    pub(crate) vocabulary: Arc<Vocabulary>,
    pub(crate) template: Template,
    pub(crate) grammars: ParserFactory,
    /// The most tokens that a prompt and its answer may have together.
    pub(crate) context: usize,
    /// The memory that the model needs before it has read anything.
    fixed_bytes: u64,
    available_bytes: u64,
}

impl Model {
    pub(crate) fn load(path: &Path, memory_limit: Option<u64>) -> Result<Self> {
        let mut file = Gguf::open(path)?;
        let architecture = Architecture::read(&file)?;
        let fixed_bytes = file.loaded_bytes() + memory::WORKING_BYTES;
        let available_bytes = memory::available(memory_limit);
        memory::require(fixed_bytes, available_bytes)?;

        let (vocabulary, template) = text::metadata::read(&file)?;
        let decoder = Decoder::load(&mut file, architecture)?;
        if vocabulary.len() > decoder.logits_a_row {
            return Err(file.damaged("it has more tokens than embeddings"));
        }
        let vocabulary = Arc::new(vocabulary);
        let tokens: TokEnv = vocabulary.clone();
        let mut grammars = ParserFactory::new_simple(&tokens).map_err(Error::failed)?;
        grammars.quiet();
        Ok(Self {
            decoder,
            pages: Pages::new(&architecture),
            vocabulary,
            template,
            grammars,
            context: architecture.context.min(LONGEST_CONTEXT),
            fixed_bytes,
            available_bytes,
        })
    }

    /// Fails unless there is memory for this many more bytes of pages.
    pub(crate) fn require_pages(&self, bytes: u64) -> Result<()> {
        memory::require(self.fixed_bytes + self.pages.bytes_in_use() + bytes, self.available_bytes)
    }
}
