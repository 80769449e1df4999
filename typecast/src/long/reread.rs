//! Finds the text of a stretch that must be read again, because its lists may lack something.

use super::locate::{Run, line_around};
use super::split::{Stretch, surroundings};

/// A model may have tired of a list that is this long.
pub(super) const LONG_LIST: usize = 10;

/// What to read again of `stretch`, whose lists were found in `runs`.
pub(super) fn reread(text: &str, runs: &[Run], stretch: &Stretch) -> Option<Stretch> {
    let again = |run| across_cut(text, run, stretch).or_else(|| left_out(text, run, stretch));
    runs.iter().filter_map(again).min_by_key(|again| again.bytes.start)
}

/// The text on both sides of a stretch's end, if that may have cut a record which is longer than
/// the overlap. Neither stretch then has it whole, and its halves would pass for two items.
fn across_cut(text: &str, run: &Run, stretch: &Stretch) -> Option<Stretch> {
    let record = run.unfinished?;
    let start = line_around(text, &(record..record)).start;
    let end = stretch.bytes.end;
    let reach = stretch.bytes.len() / 3;
    let is_cut = end < text.len() && (end - reach..stretch.next).contains(&start);
    let bytes = start..surroundings(text, &(end..end), reach).end;
    // With no overlap of its own, it leads to no further stretch.
    is_cut.then_some(Stretch { bytes, next: start })
}

/// The rest of a stretch, if a long list ended with room for more items after it.
/// Models end a long list early and say nothing, so that rest is read again.
fn left_out(text: &str, run: &Run, stretch: &Stretch) -> Option<Stretch> {
    let line = line_around(text, &(run.bytes.end..run.bytes.end));
    let start = if text[..line.end].ends_with('\n') { line.end } else { run.bytes.end };
    let rest = text.get(start..stretch.bytes.end)?.trim();
    // An item may have been read from a heading far above.
    let listed = run.bytes.end.saturating_sub(run.bytes.start.max(stretch.bytes.start));
    let has_room = rest.len() > listed / run.items / 2;
    let is_inside = stretch.bytes.start < start && start < stretch.next;
    let rest = Stretch { bytes: start..stretch.bytes.end, ..*stretch };
    (run.items >= LONG_LIST && has_room && is_inside).then_some(rest)
}
