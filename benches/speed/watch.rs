use futures_util::stream;
use typecast::{Parser, field};

use crate::samples::Posting;

/// Reads the newest posting's title after each chunk. With `takes_items`, it also validates and
/// decodes each posting as it closes.
pub(crate) fn watch(reply: &str, takes_items: bool) -> usize {
    futures_executor::block_on(async {
        let mut stream =
            Parser::new().stream::<Vec<Posting>>(stream::iter(reply.as_bytes().chunks(16)));
        let mut closed = 0;
        while stream.next().await.is_some() {
            let postings = stream.partial();
            let newest = postings.item(postings.item_count().saturating_sub(1));
            std::hint::black_box(newest.at(field!(Posting.title)).unfinished_text());
            closed += usize::from(takes_items && postings.item(closed).value().is_some());
        }
        let count = stream.finish().await.expect("valid").value.len();
        assert!(!takes_items || closed == count);
        count
    })
}
