//! Web pages, through htmd.

use std::cell::Cell;

use encoding_rs::{Encoding, UTF_8};
use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::options::{BulletListMarker, Options};
use htmd::{Element, HtmlToMarkdown};
use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::{Tracer, TreeSink};
use scraper::{Html, HtmlTreeSink};

use crate::limits::{HTML_BYTES, HTML_DEPTH, HTML_NODES};
use crate::{Document, ReadErrorKind, Result, decode, table};

pub(crate) fn read(bytes: &[u8]) -> Result<Document> {
    // An editor that saves a page as UTF-8 leaves its old declaration in it.
    let html = decode(bytes, UTF_8).or_else(|_| decode(bytes, declared_encoding(bytes)))?;
    to_text(&html).map(Document::from)
}

/// A browser's default is Windows-1252.
fn declared_encoding(bytes: &[u8]) -> &'static Encoding {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]).to_ascii_lowercase();
    let declared = start.split("charset=").nth(1).unwrap_or_default();
    let label = declared.split(['"', '\'', ' ', ';', '/', '>']).find(|word| !word.is_empty());
    label
        .and_then(|label| Encoding::for_label(label.as_bytes()))
        .unwrap_or(encoding_rs::WINDOWS_1252)
}

pub(crate) fn to_text(html: &str) -> Result<String> {
    check_size(html)?;
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    let converter = HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(vec!["script", "style", "noscript", "template", "iframe"])
        .add_handler(vec!["table", "thead", "tbody", "tfoot"], rows)
        .add_handler(vec!["tr"], row)
        .add_handler(vec!["a"], link)
        .add_handler(vec!["img"], image)
        .add_handler(vec!["pre", "code"], code)
        .build();
    let markdown = converter.convert(html);
    Ok(unescape(markdown.map_err(|_| ReadErrorKind::Broken("it is not valid HTML"))?.trim()))
}

/// The parser takes time in the square of the depth, and each tag can make it repeat all unclosed
/// formatting elements. htmd cannot be stopped midway, so the page is first parsed piece by piece.
fn check_size(html: &str) -> Result<()> {
    const PIECE_BYTES: usize = 2048;
    /// The document, `html`, `head` and `body`.
    const ALWAYS_HELD: usize = 4;

    HTML_BYTES.check(html.len())?;
    let tree = HtmlTreeSink::new(Html::new_document());
    let mut parser = html5ever::parse_document(tree, Default::default());
    let mut rest = html;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.ceil_char_boundary(PIECE_BYTES));
        rest = after;
        parser.process(piece.into());
        let builder = &parser.tokenizer.sink;
        let held = HeldElements::default();
        builder.trace_handles(&held);
        HTML_DEPTH.check(held.0.get().saturating_sub(ALWAYS_HELD))?;
        HTML_NODES.check(builder.sink.0.borrow().tree.values().len())?;
    }
    Ok(())
}

/// Counts the elements that the parser holds open.
#[derive(Default)]
struct HeldElements(Cell<usize>);

impl Tracer for HeldElements {
    type Handle = <HtmlTreeSink as TreeSink>::Handle;

    fn trace_handle(&self, _: &Self::Handle) {
        self.0.update(|count| count + 1);
    }
}

/// htmd keeps rows only in a table that has a header, and the tables of receipts seldom have one.
fn rows(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let mut lines = Vec::new();
    for child in element.node.children().iter() {
        let content = handlers.handle(&child, Context::BLOCK).map(|result| result.content);
        lines.extend(content.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()));
    }
    Some(format!("\n\n{}\n\n", lines.join("\n")).into())
}

fn row(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let mut cells = Vec::new();
    let mut is_layout = false;
    for cell in element.node.children().iter().filter(|child| child.tag_name().is_some()) {
        let content = handlers.walk_children_content(&cell, Context::BLOCK);
        is_layout |= cell.find(|inner| inner.tag_name() == Some("table")).is_some();
        cells.push(content.trim().to_owned());
        // Empty cells keep the later ones in their columns.
        let columns = cell.attr("colspan").and_then(|span| span.parse::<u8>().ok());
        cells.extend((1..columns.unwrap_or(1).min(32)).map(|_| String::new()));
    }
    // Mails use tables to lay out whole paragraphs.
    if is_layout || cells.len() < 2 {
        cells.retain(|cell| !cell.is_empty());
        return Some(cells.join("\n\n").into());
    }
    Some(table::row(&cells).into())
}

/// A target is kept only if it means something outside the page.
fn link(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let target = element.node.attr("href");
    let target = target.as_deref().unwrap_or_default().trim();
    let is_absolute = ["http:", "https:", "mailto:", "tel:"].iter().any(|s| target.starts_with(s));
    if is_absolute {
        return handlers.fallback(element);
    }
    Some(handlers.walk_children(element.node, element.context))
}

/// Its source may be megabytes of base64.
fn image(_: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let description = element.node.attr("alt").filter(|alt| !alt.trim().is_empty())?;
    Some(format!("[image: {}]", description.trim()).into())
}

/// Code comes with no escapes, so its backslashes are doubled for [`unescape`].
fn code(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let content = handlers.fallback(element)?.content;
    Some(if element.context.literal { content } else { content.replace('\\', r"\\") }.into())
}

/// Removes Markdown's escapes. A model would copy the backslash of `ann\_lee` into its answer.
fn unescape(markdown: &str) -> String {
    let mut text = String::with_capacity(markdown.len());
    let mut characters = markdown.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && next.is_ascii_punctuation());
        text.push(escaped.unwrap_or(character));
    }
    text
}
