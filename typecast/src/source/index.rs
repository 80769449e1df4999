//! Finds a phrase by binary search, in a sparse suffix array of the text's key.
//!
//! The array has one entry for each token. It is sorted by what follows the token too, so a search
//! stays short even where every single word is frequent.

use std::ops::Range;
use std::sync::OnceLock;

use super::compare::Phrase;
use super::gap::Gap;
use super::plain::Plain;
use super::tokens::{Kind, Tokens};

/// How many bytes of each suffix are sorted. Without a limit, a repetitive text would make each
/// comparison as long as the text.
const DEPTH: usize = 64;
/// So few places are tried faster than a rarer part of the phrase is looked up.
const FEW: usize = 16;

pub(super) struct Index {
    tokens: Tokens,
    /// One for each first byte.
    buckets: Vec<Bucket>,
}

/// Offsets in the key. They are sorted when a search first needs them.
#[derive(Clone, Default)]
struct Bucket {
    offsets: Vec<usize>,
    sorted: OnceLock<Vec<usize>>,
}

impl Index {
    pub(super) fn new(plain: Plain) -> Self {
        let tokens = Tokens::new(plain);
        let mut buckets = vec![Bucket::default(); 256];
        for token in &tokens.list {
            buckets[usize::from(tokens.key.as_bytes()[token.offset])].offsets.push(token.offset);
        }
        Self { tokens, buckets }
    }

    pub(super) fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    /// The first place of `phrase`, in the original text.
    pub(super) fn find(&self, phrase: &Phrase<'_>) -> Option<Range<usize>> {
        let mut first = None;
        let mut limit = usize::MAX;
        for offset in self.candidates(phrase) {
            if offset < limit
                && let Some(place) = phrase.matches(&self.tokens, offset)
            {
                first = Some(place);
                limit = offset;
            }
        }
        first.map(|place| self.original(place))
    }

    /// The first `most` places of `phrase`, in the original text's order.
    pub(super) fn places(&self, phrase: &Phrase<'_>, most: usize) -> Vec<Range<usize>> {
        let mut offsets: Vec<_> = self.candidates(phrase).collect();
        offsets.sort_unstable();
        let places = offsets.into_iter().filter_map(|offset| phrase.matches(&self.tokens, offset));
        places.take(most).map(|place| self.original(place)).collect()
    }

    /// The bytes of the original text that the tokens in `place` come from.
    pub(super) fn original(&self, place: Range<usize>) -> Range<usize> {
        let Tokens { plain, list, .. } = &self.tokens;
        plain.original(list[place.start].span.start..list[place.end - 1].span.end)
    }

    /// The offsets at which the key may have `phrase`, in no order.
    fn candidates(&self, phrase: &Phrase<'_>) -> impl Iterator<Item = usize> {
        let Tokens { key, list, .. } = &phrase.tokens;
        let mut anchor = 0;
        let mut places = self.starting_with(key.as_bytes());
        // A long phrase may be rare only further on. Where it has a space before a word, the text
        // must have a token too.
        for word in list.iter().filter(|token| token.kind == Kind::Word && token.gap == Gap::Space)
        {
            if key.len() <= DEPTH || places.len() <= FEW {
                break;
            }
            let others = self.starting_with(&key.as_bytes()[word.offset..]);
            if others.len() < places.len() {
                anchor = word.offset;
                places = others;
            }
        }
        places.iter().filter_map(move |offset| offset.checked_sub(anchor))
    }

    fn starting_with(&self, wanted: &[u8]) -> &[usize] {
        let key = self.tokens.key.as_bytes();
        let wanted = cut(wanted, DEPTH);
        let bucket = &self.buckets[usize::from(wanted[0])];
        let sorted = bucket.sorted.get_or_init(|| {
            let mut sorted = bucket.offsets.clone();
            sorted.sort_by_key(|&offset| cut(&key[offset..], DEPTH));
            sorted
        });
        let start = sorted.partition_point(|&offset| cut(&key[offset..], wanted.len()) < wanted);
        let count = sorted[start..].partition_point(|&offset| key[offset..].starts_with(wanted));
        &sorted[start..start + count]
    }
}

fn cut(bytes: &[u8], length: usize) -> &[u8] {
    bytes.get(..length).unwrap_or(bytes)
}
