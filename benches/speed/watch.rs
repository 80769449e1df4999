use futures_util::stream;
use typecast::{Parser, field};

use crate::postings::Posting;

/// Takes each posting as it closes, and reads the open one's title.
pub(crate) fn watch(reply: &str) -> usize {
    futures_executor::block_on(async {
        let mut stream =
            Parser::new().stream::<Vec<Posting>>(stream::iter(reply.as_bytes().chunks(16)));
        let mut closed = 0;
        while stream.next().await.is_some() {
            let next = stream.partial().item(closed);
            std::hint::black_box(next.at(field!(Posting.title)).unfinished_text());
            closed += usize::from(next.value().is_some());
        }
        assert_eq!(stream.finish().await.expect("valid").value.len(), closed);
        closed
    })
}
