//! Writes anydoc's blocks as text. Its own Markdown has no pages, and has escapes and emphasis that a
//! model would copy into its answer.

use anydoc::model::{
    AssetId, Block, CellSlot, ImageSource, Inline, LinkTarget, List, Table, checkbox_text,
};

use crate::table;

#[derive(Default)]
pub(super) struct Writer {
    pub(super) has_words: bool,
    pub(super) images: Vec<AssetId>,
}

impl Writer {
    pub(super) fn blocks(&mut self, blocks: &[Block]) -> String {
        self.joined(blocks, "\n\n")
    }

    fn joined(&mut self, blocks: &[Block], separator: &str) -> String {
        let texts = blocks.iter().map(|block| self.block(block));
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(separator)
    }

    fn block(&mut self, block: &Block) -> String {
        match block {
            Block::Heading { level, content, .. } => {
                let marks = "#".repeat(usize::from(*level).clamp(1, 6));
                format!("{marks} {}", self.inlines(content).trim())
            }
            Block::Paragraph(content) => self.inlines(content).trim().to_owned(),
            Block::List(list) => self.list(list),
            Block::Table(table) => self.table(table),
            Block::BlockQuote(blocks) => {
                format!("> {}", self.joined(blocks, "\n").replace('\n', "\n> "))
            }
            Block::CodeBlock { text, .. } | Block::Math(text) => self.words(text),
            Block::Rule => "---".to_owned(),
        }
    }

    fn list(&mut self, list: &List) -> String {
        let mut items = Vec::new();
        for (index, item) in (0..).zip(&list.items) {
            let counted = list.marker.label(list.start.saturating_add(index));
            let marker = item.marker_label.as_ref().unwrap_or(&counted);
            items.push(format!(
                "{marker} {}",
                self.joined(&item.blocks, "\n").replace('\n', "\n  ")
            ));
        }
        items.join("\n")
    }

    fn table(&mut self, table: &Table) -> String {
        let mut lines = Vec::new();
        for row in &table.grid {
            let cell = |slot: &CellSlot| match slot {
                CellSlot::Origin(cell) => self.blocks(&cell.blocks),
                CellSlot::Covered { .. } => String::new(),
            };
            lines.push(table::row(&row.iter().map(cell).collect::<Vec<_>>()));
        }
        lines.retain(|line| !line.is_empty());
        lines.join("\n")
    }

    fn inlines(&mut self, inlines: &[Inline]) -> String {
        inlines.iter().map(|inline| self.inline(inline)).collect()
    }

    fn inline(&mut self, inline: &Inline) -> String {
        match inline {
            // What is struck out no longer holds, so the model must see that.
            Inline::Text { text, style } if style.strike => format!("~~{}~~", self.words(text)),
            Inline::Text { text, .. } | Inline::Math(text) => self.words(text),
            Inline::Link { content, target } => match (self.inlines(content), target) {
                (words, LinkTarget::External(url)) if words != *url => format!("[{words}]({url})"),
                (words, _) => words,
            },
            Inline::Image { alt, source } => {
                if let ImageSource::Asset(id) = source {
                    self.images.push(*id);
                }
                match alt.trim() {
                    "" => "[image]".to_owned(),
                    alt => format!("[image: {alt}]"),
                }
            }
            Inline::NoteRef(id) => format!("[^{id}]"),
            Inline::Checkbox(is_checked) => checkbox_text(*is_checked).to_owned(),
            Inline::LineBreak => "\n".to_owned(),
            Inline::Anchor(_) => String::new(),
        }
    }

    fn words(&mut self, text: &str) -> String {
        self.has_words |= !text.trim().is_empty();
        text.to_owned()
    }
}
