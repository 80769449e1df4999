//! Which page each byte of a text is on.

use std::ops::Range;

/// The page boundaries of a text, which give each [`Span`](crate::report::Span) its page number.
///
/// Text need not be on any page, and numbers may repeat: an e-mail's body has no pages, and each of
/// its attachments counts from 1.
///
/// ```
/// use typecast::PageMap;
///
/// let pages = PageMap::from_iter([(7, 0..120), (8, 120..300)]);
/// assert_eq!(pages.page_at(120), Some(8));
/// assert_eq!(pages.page_at(300), None);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PageMap {
    /// In the order of the text.
    pages: Vec<(u32, Range<usize>)>,
}

impl PageMap {
    /// The number of the page that holds the byte at `offset`.
    pub fn page_at(&self, offset: usize) -> Option<u32> {
        let started = self.pages.partition_point(|(_, bytes)| bytes.start <= offset);
        let (number, bytes) = self.pages[..started].last()?;
        bytes.contains(&offset).then_some(*number)
    }

    /// Iterates over each page's number and byte range, in the order of the text.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (u32, Range<usize>)> {
        self.pages.iter().cloned()
    }

    /// Whether the text has no pages.
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }
}

/// Takes each page's number and bytes, in any order. A page ends where the next one starts, if not
/// before.
impl FromIterator<(u32, Range<usize>)> for PageMap {
    fn from_iter<I: IntoIterator<Item = (u32, Range<usize>)>>(pages: I) -> Self {
        let mut pages = Vec::from_iter(pages);
        // An empty page must come before the page that starts at the same byte, or it would hide it.
        pages.sort_by_key(|(_, bytes)| (bytes.start, bytes.end));
        Self { pages }
    }
}
