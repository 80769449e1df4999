//! What the model remembers of the tokens that it has read: their keys and values.
//!
//! These are kept in pages, so memory grows with use, and sequences that start alike share the
//! pages of that start. A shared page is copied when one of them writes to it.

use std::sync::Arc;

use llguidance::toktrie::TokenId;

use super::line::{self, Line};
use crate::architecture::Architecture;

/// A line of a page holds one dimension of all its keys, or a part of one value.
pub(crate) const PAGE_TOKENS: usize = line::WIDTH;

/// Where things are in a page: by layer, then by head, the keys and then the values.
#[derive(Clone, Copy)]
struct Layout {
    layers: usize,
    heads: usize,
    head_size: usize,
}

impl Layout {
    fn head_lines(self) -> usize {
        self.head_size + self.head_size.next_multiple_of(PAGE_TOKENS)
    }

    fn lines(self) -> usize {
        self.layers * self.heads * self.head_lines()
    }

    fn start(self, layer: usize, head: usize) -> usize {
        (layer * self.heads + head) * self.head_lines()
    }
}

#[derive(Clone)]
struct Page {
    lines: Box<[Line]>,
    /// Each page holds a clone, so the count of references is the count of pages.
    _census: Arc<()>,
}

/// Makes the pages of one model, and counts those that exist.
pub(crate) struct Pages {
    layout: Layout,
    census: Arc<()>,
}

impl Pages {
    pub(crate) fn new(model: &Architecture) -> Self {
        let layout =
            Layout { layers: model.layers, heads: model.key_heads, head_size: model.head_size };
        Self { layout, census: Arc::default() }
    }

    pub(crate) fn empty_sequence(&self) -> Sequence {
        Sequence { layout: self.layout, tokens: Vec::new(), pages: Vec::new() }
    }

    pub(crate) fn bytes_each(&self) -> u64 {
        (self.layout.lines() * size_of::<Line>()) as u64
    }

    pub(crate) fn bytes_in_use(&self) -> u64 {
        (Arc::strong_count(&self.census) - 1) as u64 * self.bytes_each()
    }

    /// The memory that [`reserve`](Self::reserve) would take.
    pub(crate) fn bytes_to_reserve(&self, sequence: &Sequence, length: usize) -> u64 {
        let written = sequence.len() / PAGE_TOKENS..length.div_ceil(PAGE_TOKENS);
        let is_own = |page: &Arc<Page>| Arc::strong_count(page) == 1;
        let new = written.filter(|&index| !sequence.pages.get(index).is_some_and(is_own));
        new.count() as u64 * self.bytes_each()
    }

    /// Gives `sequence` pages of its own in which to grow to `length` tokens.
    pub(crate) fn reserve(&self, sequence: &mut Sequence, length: usize) {
        for index in sequence.len() / PAGE_TOKENS..length.div_ceil(PAGE_TOKENS) {
            if let Some(page) = sequence.pages.get_mut(index) {
                Arc::make_mut(page);
            } else {
                let lines = vec![Line::ZERO; self.layout.lines()].into();
                sequence.pages.push(Arc::new(Page { lines, _census: self.census.clone() }));
            }
        }
    }
}

pub(crate) struct Sequence {
    layout: Layout,
    pub(super) tokens: Vec<TokenId>,
    pages: Vec<Arc<Page>>,
}

impl Sequence {
    pub(crate) fn tokens(&self) -> &[TokenId] {
        &self.tokens
    }

    pub(crate) fn len(&self) -> usize {
        self.tokens.len()
    }

    /// A sequence of the first `length` tokens, which shares their pages.
    pub(crate) fn prefix(&self, length: usize) -> Self {
        Self {
            layout: self.layout,
            tokens: self.tokens[..length].to_vec(),
            pages: self.pages[..length.div_ceil(PAGE_TOKENS)].to_vec(),
        }
    }

    /// Forgets the tokens from `length` on, and keeps their pages to write over.
    pub(crate) fn truncate(&mut self, length: usize) {
        self.tokens.truncate(length);
    }

    /// Stores the keys and values of all heads for one position, which must have been reserved.
    pub(super) fn store(&mut self, layer: usize, position: usize, keys: &[f32], values: &[f32]) {
        let size = self.layout.head_size;
        let page = Arc::make_mut(&mut self.pages[position / PAGE_TOKENS]);
        let slot = position % PAGE_TOKENS;
        for (head, (key, value)) in keys.chunks(size).zip(values.chunks(size)).enumerate() {
            let lines = &mut page.lines[self.layout.start(layer, head)..];
            for (line, &number) in lines.iter_mut().zip(key) {
                line.0[slot] = number;
            }
            for (index, part) in value.chunks(PAGE_TOKENS).enumerate() {
                lines[size + index * PAGE_TOKENS + slot].0[..part.len()].copy_from_slice(part);
            }
        }
    }

    /// A line for each dimension of a head's keys, with a number for each token of the page.
    pub(super) fn keys(&self, layer: usize, head: usize, page: usize) -> &[Line] {
        &self.pages[page].lines[self.layout.start(layer, head)..][..self.layout.head_size]
    }

    /// A line for each token of the page, with one part of its value.
    pub(super) fn values(&self, layer: usize, head: usize, page: usize, part: usize) -> &[Line] {
        let start = self.layout.start(layer, head) + self.layout.head_size + part * PAGE_TOKENS;
        &self.pages[page].lines[start..][..PAGE_TOKENS]
    }
}
