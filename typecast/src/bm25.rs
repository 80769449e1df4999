//! Ranks texts by the rare words that they share with a query: Okapi BM25.

use std::collections::{BTreeSet, HashMap};

use crate::spelling::{is_caseless, words};

/// How soon the repeats of a term stop counting, and how much a long text is discounted. These
/// are the usual values.
const K1: f64 = 1.2;
const B: f64 = 0.75;

/// Cutting a word here makes `governed` match `governing`, in most languages and with no stemmer.
const STEM_LETTERS: usize = 5;

#[derive(Clone)]
pub(crate) struct Bm25 {
    /// For each term, the texts that have it, and how often.
    postings: HashMap<String, Vec<(usize, usize)>>,
    /// How many terms each text has.
    lengths: Vec<usize>,
}

impl Bm25 {
    pub(crate) fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut postings = HashMap::<_, Vec<(usize, usize)>>::new();
        let mut lengths = Vec::new();
        for (position, text) in texts.into_iter().enumerate() {
            let terms = terms(text);
            lengths.push(terms.len());
            for term in terms {
                let texts = postings.entry(term).or_default();
                match texts.last_mut() {
                    Some((last, count)) if *last == position => *count += 1,
                    _ => texts.push((position, 1)),
                }
            }
        }
        Self { postings, lengths }
    }

    /// The score of each text. It is 0 for one that shares no term with `query`.
    pub(crate) fn scores(&self, query: &str) -> Vec<f64> {
        let total = self.lengths.len() as f64;
        let mean_length = self.lengths.iter().sum::<usize>() as f64 / total;
        let mut scores = vec![0.0; self.lengths.len()];
        // In a fixed order, so that the sums, and so the ranking, are the same in every run.
        for term in BTreeSet::from_iter(terms(query)) {
            let Some(texts) = self.postings.get(&term) else { continue };
            let having = texts.len() as f64;
            let rarity = (1.0 + (total - having + 0.5) / (having + 0.5)).ln();
            for &(position, count) in texts {
                let count = count as f64;
                let length = 1.0 - B + B * self.lengths[position] as f64 / mean_length;
                scores[position] += rarity * count * (K1 + 1.0) / (count + K1 * length);
            }
        }
        scores
    }

    /// The positions of all texts, the best first. Equal ones keep their order.
    pub(crate) fn ranking(&self, query: &str) -> Vec<usize> {
        let scores = self.scores(query);
        let mut positions: Vec<_> = (0..scores.len()).collect();
        positions.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
        positions
    }
}

fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for word in words(text) {
        let letters: Vec<char> = word.chars().collect();
        // Chinese and Japanese have no spaces, and pairs of characters stand in for their words.
        if letters.len() > 2 && letters.iter().any(|c| is_caseless(*c)) {
            terms.extend(letters.windows(2).map(String::from_iter));
        } else {
            terms.push(letters.iter().take(STEM_LETTERS).collect());
        }
    }
    terms
}
