//! Reads a long document in parts, and merges their answers. Like a conversation, it has no I/O.
//!
//! ```text
//! text ─split, passages─► parts ─► a conversation each ─locate─► answers ─merge, items─► value
//!                           ▲                                                   │
//!                           └───────────────── repeat, conflict ◄───────────────┘
//! ```
//!
//! Parts go out in rounds, and their answers are taken in the order of the round. So no request
//! depends on which reply came first, and a recording replays.

mod conflict;
mod digest;
mod excerpt;
mod fields;
mod headers;
mod items;
mod locate;
mod merge;
mod merged;
mod opening;
mod passages;
mod policy;
mod relax;
mod repeat;
mod reread;
mod split;
mod update;

use std::collections::VecDeque;
use std::ops::Range;

pub(crate) use excerpt::Excerpt;
pub(crate) use merged::{Finder, Merged};
pub use policy::Splitting;
pub(crate) use relax::Relaxed;
use typecast_providers::TransportErrorKind::InputTooLong;
pub(crate) use update::{changes, updated};

use self::fields::{fields, has_list, is_settled, only, query};
use self::locate::Places;
use self::merge::{Merger, Notes, Said};
use self::opening::Opening;
use self::passages::Passages;
use self::policy::Method;
use self::repeat::Repeat;
use self::reread::reread;
use self::split::{SMALLEST_PART, Size, Stretch, joined, stretches};
use crate::conversation::Settings;
use crate::outcome::Cause;
use crate::path::Path;
use crate::prompt;
use crate::report::{Issue, IssueKind};
use crate::schema::TypeGraph;
use crate::source::Source;
use crate::tree::{Edits, Tree};

/// A round has one part at first and after a failure, and then twice as many each time. So a wrong
/// size wastes one request, and a search stops soon after it has found everything.
const LARGEST_ROUND: usize = 32;
/// A document that fits a part is split only if it has more rows, and more bytes, than these.
const MANY_ROWS: usize = 150;
const SHORT_TEXT: usize = 4_000;
pub(crate) const BYTES_A_TOKEN: usize = 4;

/// One extraction from some of the document.
pub(crate) struct Part {
    pub(crate) excerpt: Excerpt,
    pub(crate) schema: Relaxed,
    /// The words that follow the excerpt.
    pub(crate) ask: String,
    /// Whether the user's examples fit the schema.
    pub(crate) has_all_fields: bool,
    /// The offsets of the scanned pages and pictures that go with it.
    pub(crate) gaps: Vec<usize>,
    purpose: Purpose,
}

enum Purpose {
    /// The beginning and the best passages.
    Digest,
    /// The few best passages for the fields that are still null.
    CloseReading,
    Stretch(Stretch),
    /// Settles the conflict at this position.
    Conflict(usize),
    Repeat(Repeat),
}

impl Part {
    /// Whether images and PDFs go with it. They are read once, with the start of the text.
    pub(crate) fn has_attachments(&self) -> bool {
        match &self.purpose {
            Purpose::Stretch(stretch) => stretch.bytes.start == 0,
            Purpose::Digest | Purpose::Conflict(_) => true,
            Purpose::CloseReading | Purpose::Repeat(_) => false,
        }
    }

    fn length(&self) -> usize {
        match &self.purpose {
            Purpose::Stretch(stretch) => stretch.bytes.len(),
            _ => self.excerpt.len(),
        }
    }
}

struct PartAnswer {
    /// Where it goes among the others.
    offset: usize,
    excerpt: Excerpt,
    gaps: Vec<usize>,
    tree: Tree,
}

/// The state of one document's reading.
pub(crate) struct Reading<'a> {
    types: &'a TypeGraph,
    source: &'a Source<'a>,
    passages: Passages<'a>,
    method: Method,
    size: Size,
    fields: Vec<Path>,
    /// The fields that no part has given. With a list in the schema, all are asked of every part.
    missing: Vec<Path>,
    needs_digest: bool,
    needs_close_reading: bool,
    /// What is shown again with each later stretch.
    opening: Option<Opening>,
    unread: VecDeque<Stretch>,
    /// The offsets of the scanned pages and pictures that no part has taken.
    gaps: Vec<usize>,
    /// The size has shrunk since `unread` was cut.
    has_shrunk: bool,
    round: usize,
    answers: Vec<PartAnswer>,
    places: Places,
    /// The repeats that are still to be asked about. Set by the first merge.
    repeats: Option<Vec<Repeat>>,
    /// The lists in which the model has counted a repeat as a further item.
    counted: Vec<Path>,
    /// Set once all is read.
    merged: Option<(Tree, Notes<'a>)>,
    /// How many of its conflicts have been asked about.
    asked: usize,
}

impl<'a> Reading<'a> {
    /// `None` if the document is short enough for one request.
    pub(crate) fn if_long(
        types: &'a TypeGraph,
        source: &'a Source<'a>,
        settings: &Settings,
    ) -> Option<Self> {
        let text = source.text();
        let bytes = part_bytes(settings);
        if settings.splitting.method == Method::Whole || text.len() <= bytes.min(SHORT_TEXT) {
            return None;
        }
        let size = Size::new(bytes, has_list(types));
        let whole = Size { rows: size.rows.map(|rows| rows.max(MANY_ROWS)), ..size };
        (whole.fitting(text) < text.len()).then(|| Self::new(types, source, settings, bytes))
    }

    /// The reading of a document that fits one request, for when it may leave any field out.
    pub(crate) fn of_one_part(
        types: &'a TypeGraph,
        source: &'a Source<'a>,
        settings: &Settings,
    ) -> Self {
        let end = source.text().len();
        let reading = Self::new(types, source, settings, part_bytes(settings).max(end));
        let method = if reading.method == Method::Skim { Method::Parts } else { reading.method };
        let unread = [Stretch { bytes: 0..end, next: end }].into();
        Self { method, needs_digest: false, needs_close_reading: false, unread, ..reading }
    }

    /// `None` unless the whole document failed for its length, or for that of its answer.
    pub(crate) fn after(
        cause: &Cause,
        types: &'a TypeGraph,
        source: &'a Source<'a>,
        settings: &Settings,
    ) -> Option<Self> {
        let length = source.text().trim().len();
        let helps = settings.splitting.method != Method::Whole
            && splitting_helps(cause, length, has_list(types));
        helps.then(|| Self::new(types, source, settings, halved(length)))
    }

    fn new(
        types: &'a TypeGraph,
        source: &'a Source<'a>,
        settings: &Settings,
        bytes: usize,
    ) -> Self {
        let text = source.text();
        let method = settings.splitting.method;
        let size = Size::new(bytes, has_list(types));
        let fields = fields(types);
        let unread = match method {
            Method::Skim => Vec::new(),
            _ => stretches(text, 0..text.len(), size),
        };
        Self {
            types,
            source,
            passages: Passages::new(text, bytes),
            method,
            size,
            missing: fields.clone(),
            fields,
            needs_digest: method == Method::Skim || size.rows.is_none(),
            needs_close_reading: text.len() > SHORT_TEXT,
            opening: None,
            unread: unread.into(),
            gaps: Vec::new(),
            has_shrunk: false,
            round: 1,
            answers: Vec::new(),
            places: Places::default(),
            repeats: None,
            counted: Vec::new(),
            merged: None,
            asked: 0,
        }
    }

    /// Says where the scanned pages and pictures belong. Each is shown with one part.
    pub(crate) fn set_gaps(&mut self, offsets: Vec<usize>) {
        self.gaps = offsets;
    }

    pub(crate) fn part_bytes(&self) -> usize {
        self.size.bytes
    }

    /// How many parts may still have to be read.
    pub(crate) fn parts_left(&self) -> usize {
        let conflicts = self.merged.as_ref().map_or(0, |(_, notes)| notes.conflicts.len());
        usize::from(self.needs_digest) + self.unread.len() + conflicts - self.asked
    }

    /// How many requests a budget must have room for: those parts, and perhaps a close reading.
    pub(crate) fn requests_left(&self) -> usize {
        self.parts_left() + usize::from(self.needs_close_reading && !self.nulls().is_empty())
    }

    /// How much text may still have to be read.
    pub(crate) fn bytes_left(&self) -> usize {
        self.unread.iter().map(|stretch| stretch.bytes.len()).sum()
    }

    /// Whether `part` is to be read again in smaller parts after `cause`.
    pub(crate) fn splits(&self, part: &Part, cause: &Cause) -> bool {
        matches!(part.purpose, Purpose::Digest | Purpose::CloseReading | Purpose::Stretch(_))
            && self.method != Method::Whole
            && self.size.bytes > SMALLEST_PART
            && splitting_helps(cause, part.length(), self.size.rows.is_some())
    }

    /// Up to `most` parts that can be read side by side. There are none once the reading is done.
    pub(crate) fn next_round(&mut self, most: usize) -> Vec<Part> {
        if std::mem::take(&mut self.has_shrunk) {
            self.cut_again();
        }
        let count = self.round.min(most);
        self.round = (self.round * 2).min(LARGEST_ROUND);
        if std::mem::take(&mut self.needs_digest) {
            self.round = 1;
            return vec![self.digest()];
        }
        // With no list, it may save reading the rest. With one, the rest may make it needless.
        if (self.size.rows.is_none() || self.unread.is_empty())
            && std::mem::take(&mut self.needs_close_reading)
            && let Some(part) = self.close_reading()
        {
            self.round = 1;
            return vec![part];
        }
        if self.unread.is_empty() {
            let most = most.min(LARGEST_ROUND);
            let repeats = self.repeat_round(most);
            return if repeats.is_empty() { self.conflict_round(most) } else { repeats };
        }
        let has_all_fields = self.missing.len() == self.fields.len();
        let schema = match has_all_fields {
            true => Relaxed::of(self.types),
            false => Relaxed::new(&only(self.types, &self.missing)),
        };
        let mut parts = Vec::new();
        while parts.len() < count
            && let Some(stretch) = self.unread.pop_front()
        {
            let is_last = self.unread.is_empty();
            let opening = self.opening.as_ref().map(|opening| opening.bytes.clone());
            parts.push(Part {
                excerpt: self.passages.excerpt(opening.into_iter().chain([stretch.bytes.clone()])),
                schema: schema.clone(),
                ask: prompt::PART.to_owned(),
                has_all_fields,
                gaps: self.gaps.extract_if(.., |gap| *gap < stretch.next || is_last).collect(),
                purpose: Purpose::Stretch(stretch),
            });
        }
        parts
    }

    /// Takes the answer to a part of the last round, in the order of that round.
    pub(crate) fn receive(&mut self, part: Part, answer: Tree) {
        if let (Purpose::Conflict(position), Some((_, notes))) = (&part.purpose, &mut self.merged) {
            return notes.conflicts[*position].settle(&answer);
        }
        if let Purpose::Repeat(repeat) = &part.purpose {
            if repeat.is_listed_twice(&answer) {
                self.counted.push(repeat.path.clone());
                self.merged = None;
            }
            return;
        }
        let (own, opening) = match &part.purpose {
            Purpose::Stretch(stretch) => {
                (self.passages.excerpt([stretch.bytes.clone()]), self.opening.as_ref())
            }
            _ => (part.excerpt.clone(), None),
        };
        let runs = self.places.add(self.source, &own, opening, answer.root());
        if self.size.rows.is_none() {
            self.missing.retain(|field| !answer.root().at(field).is_some_and(is_settled));
            if self.missing.is_empty() {
                self.unread.clear();
            }
        }
        match &part.purpose {
            Purpose::Stretch(stretch) => {
                if stretch.bytes.start == 0 {
                    self.opening = Opening::find(self, stretch, answer.root());
                }
                if let Some(again) = reread(self.passages.text, &runs, stretch) {
                    self.unread.push_front(again);
                }
            }
            _ => self.rank_unread(),
        }
        let offset = match &part.purpose {
            Purpose::Stretch(stretch) => stretch.bytes.start,
            _ => part.excerpt.ranges().last().map_or(0, |range| range.start),
        };
        let Part { excerpt, gaps, .. } = part;
        self.answers.push(PartAnswer { offset, excerpt, gaps, tree: answer });
    }

    /// Takes back a part for which [`splits`](Self::splits) holds. All parts from now on are
    /// smaller, since what was too long once will be again.
    pub(crate) fn split(&mut self, part: Part) {
        self.size.bytes = match part.purpose {
            // Several stretches of one round may fail, and must not halve the size each.
            Purpose::Stretch(_) => self.size.bytes.min(halved(part.length())),
            // These show one passage however small the size is, which must still come to an end.
            _ => halved(self.size.bytes.min(part.length())),
        };
        self.gaps.extend(part.gaps);
        self.opening.take_if(|opening| opening.bytes.len() > self.size.bytes / 2);
        self.has_shrunk = true;
        self.round = 1;
        match part.purpose {
            Purpose::Stretch(stretch) => self.unread.push_back(stretch),
            Purpose::CloseReading => self.needs_close_reading = true,
            _ => self.needs_digest = true,
        }
    }

    fn cut_again(&mut self) {
        let ranges = joined(self.unread.drain(..).map(|stretch| stretch.bytes));
        let text = self.passages.text;
        self.unread.extend(ranges.into_iter().flat_map(|range| stretches(text, range, self.size)));
        if self.size.rows.is_none() {
            self.rank_unread();
        }
    }

    /// Puts the stretches first that best match what is missing.
    fn rank_unread(&mut self) {
        let queries: Vec<_> = self.missing.iter().map(|path| query(self.types, path)).collect();
        let scores = self.passages.scores(&queries.join(" "));
        let score = |stretch: &Stretch| scores.best_in(&stretch.bytes).1;
        self.unread.make_contiguous().sort_by(|a, b| score(b).total_cmp(&score(a)));
    }

    fn repeat_round(&mut self, most: usize) -> Vec<Part> {
        let mut repeats = self.repeats.take().unwrap_or_else(|| {
            let (tree, mut notes) = self.merge();
            let mut repeats = std::mem::take(&mut notes.repeats);
            // A list inside an item is merged only from two readings of that same item.
            repeats.retain(|repeat| self.fields.contains(&repeat.path));
            self.merged = Some((tree, notes));
            repeats
        });
        let asked = repeats.drain(..most.min(repeats.len()));
        let parts = asked.map(|repeat| repeat.question(self)).collect();
        self.repeats = Some(repeats);
        parts
    }

    fn conflict_round(&mut self, most: usize) -> Vec<Part> {
        let (tree, mut notes) = self.merged.take().unwrap_or_else(|| self.merge());
        let most = if notes.errors.is_empty() { most } else { 0 };
        let open = notes.conflicts.iter_mut().enumerate().skip(self.asked).take(most);
        let parts: Vec<_> =
            open.map(|(at, conflict)| conflict.question(at, self, tree.root())).collect();
        self.asked += parts.len();
        self.merged = Some((tree, notes));
        parts
    }

    fn merge(&mut self) -> (Tree, Notes<'a>) {
        self.answers.sort_by_key(|answer| answer.offset);
        let said: Vec<_> = self
            .answers
            .iter()
            .enumerate()
            .map(|(part, answer)| Said {
                part,
                end: answer.excerpt.end(),
                value: answer.tree.root(),
            })
            .collect();
        let merger = Merger::new(self.types, self.source, &self.places);
        merger.keeping_repeats_in(&self.counted).merge(Some(&self.types.root), &said)
    }

    /// The merged value, once [`next_round`](Self::next_round) has no more parts.
    pub(crate) fn finish(mut self) -> Result<Merged<'a>, Cause> {
        let (tree, notes) = self.merged.take().unwrap_or_else(|| self.merge());
        let Notes { conflicts, changes, mut unchecked, errors, .. } = notes;
        if !errors.is_empty() {
            return Err(Cause::Invalid(errors));
        }
        let mut edits = Edits::default();
        for conflict in &conflicts {
            conflict.apply(&self, tree.root(), &mut edits);
        }
        let tree = if edits.is_empty() { tree } else { edits.apply(tree.root()) };
        if self.method == Method::Skim {
            unchecked.extend(self.skimmed(&tree));
        }
        let conflicts = conflicts.iter().map(|conflict| conflict.record(&self)).collect();
        let Self { types, passages, places, size, .. } = self;
        let finder = Finder { types, passages, places, part_bytes: size.bytes };
        Ok(Merged { tree, conflicts, changes, unchecked, finder })
    }

    /// Names each field that the text which was not read may have more for.
    fn skimmed(&self, tree: &Tree) -> Vec<Issue> {
        let shown = self.answers.iter().flat_map(|answer| answer.excerpt.ranges()).cloned();
        let read: usize = joined(shown).iter().map(Range::len).sum();
        let percent = read * 100 / self.passages.text.len();
        let message = format!("may be incomplete: {percent}% of the document was read");
        let is_whole = |path: &&Path| {
            tree.root().at(path).is_some_and(|value| is_settled(value) && !value.is_container())
        };
        let open = self.fields.iter().filter(|path| !is_whole(path));
        open.map(|path| Issue::new(path, IssueKind::Limit, &message)).collect()
    }
}

fn part_bytes(settings: &Settings) -> usize {
    settings.splitting.part_bytes.unwrap_or_else(|| {
        let tokens = usize::try_from(settings.transport.part_tokens(&settings.model));
        tokens.unwrap_or(usize::MAX).saturating_mul(BYTES_A_TOKEN).max(SMALLEST_PART)
    })
}

fn halved(length: usize) -> usize {
    (length / 2).max(SMALLEST_PART)
}

/// Less text makes for a shorter answer only if that holds a list.
fn splitting_helps(cause: &Cause, length: usize, has_list: bool) -> bool {
    let is_about_length = match cause {
        Cause::Transport(error) => error.kind() == InputTooLong,
        Cause::Truncated => has_list,
        _ => false,
    };
    is_about_length && length > SMALLEST_PART
}
