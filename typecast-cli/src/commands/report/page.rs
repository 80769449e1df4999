//! Results as one web page, with no script and no other file.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use base64::prelude::{BASE64_STANDARD, Engine};
use html_escape::{encode_double_quoted_attribute, encode_text};
use sha2::{Digest, Sha256};
use typecast::report::{Outcome, escape_controls};

use super::fields::{self, Field};
use super::highlight;
use super::saved::Saved;

const STYLE: &str = include_str!("page.css");

pub(super) struct Page<'a> {
    sections: Vec<Section<'a>>,
}

/// One document.
pub(super) struct Section<'a> {
    saved: &'a Saved,
    /// Every span of `fields` lies in it.
    text: Option<&'a str>,
    fields: Vec<Field<'a>>,
    doubtful: usize,
}

impl<'a> Page<'a> {
    /// Failures come first, and then the documents with the most doubtful values.
    pub(super) fn new(mut sections: Vec<Section<'a>>) -> Self {
        sections.sort_by_key(|section| (section.is_ok(), Reverse(section.doubtful)));
        Self { sections }
    }

    fn write_totals(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let all = self.sections.len();
        let failed = self.sections.iter().filter(|section| !section.is_ok()).count();
        let doubtful = self.sections.iter().filter(|section| section.doubtful > 0).count();
        writeln!(f, "<p>{all} documents: {failed} failed, {doubtful} with doubtful values</p>")
    }
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // A browser turns CRLF into LF before it takes the hash, and a checkout may have CRLF.
        let style = STYLE.replace('\r', "");
        let hash = BASE64_STANDARD.encode(Sha256::digest(&style));
        write!(
            f,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{hash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>typecast report</title>
<style>{style}</style>
<h1>typecast report</h1>
"#
        )?;
        if self.sections.len() > 1 {
            self.write_totals(f)?;
        }
        for (number, section) in self.sections.iter().enumerate() {
            section.write(number, f)?;
        }
        writeln!(f, "</html>")
    }
}

impl<'a> Section<'a> {
    pub(super) fn new(saved: &'a Saved, text: Option<&'a str>) -> Self {
        let fields = fields::of(saved);
        let doubtful = fields.iter().filter(|field| field.is_doubtful()).count();
        Self { saved, text, fields, doubtful }
    }

    fn is_ok(&self) -> bool {
        self.saved.report.outcome == Outcome::Ok
    }

    /// `number` keeps its anchors apart from those of other sections.
    fn write(&self, number: usize, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "<section>\n<h2><bdi>{}</bdi>", inline(&self.saved.name))?;
        if !self.is_ok() {
            write!(f, r#" <span class="failed">{}</span>"#, self.saved.report.outcome)?;
        } else if self.doubtful > 0 {
            write!(f, r#" <span class="doubtful">{} doubtful</span>"#, self.doubtful)?;
        }
        writeln!(f, "</h2>\n<div class=\"fields\">\n<table>")?;
        for position in 0..self.fields.len() {
            self.write_field(number, position, f)?;
        }
        // Without fields, the transcript is all that there is to see.
        let open = if self.fields.is_empty() { " open" } else { "" };
        writeln!(
            f,
            "</table>\n<details{open}><summary>Transcript</summary><pre>{}</pre></details>\n</div>",
            encode_text(&self.saved.report.render())
        )?;
        if let Some(text) = self.text {
            self.write_text(number, text, f)?;
        }
        writeln!(f, "</section>")
    }

    fn write_field(&self, number: usize, position: usize, f: &mut Formatter<'_>) -> fmt::Result {
        let field = &self.fields[position];
        let json = field.json.unwrap_or_default();
        let value = serde_json::from_str::<String>(json).unwrap_or_else(|_| json.to_owned());
        let class = if field.is_doubtful() {
            "doubtful"
        } else if field.is_null() {
            "null"
        } else {
            "supported"
        };
        write!(
            f,
            r#"<tr id="d{number}-f{position}" class="{class}"><th><bdi>{}</bdi><td><bdi>{}</bdi><td>{}"#,
            inline(field.name()),
            inline(&value),
            field.evidence.support
        )?;
        // Its support alone would not say why it is doubtful.
        if field.needs_review && !field.lacks_wording() {
            f.write_str(", needs review")?;
        }
        if self.text.is_some() {
            for (rank, span) in (1..).zip(&field.evidence.spans) {
                write!(f, r##" <a href="#d{number}-at{}">{rank}</a>"##, span.start)?;
            }
        }
        writeln!(f)
    }

    fn write_text(&self, number: usize, text: &str, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, r#"<div class="text">"#)?;
        for segment in highlight::segments(text, &self.fields) {
            let start = segment.bytes.start;
            // A browser draws nothing for a form feed, which would join two pages' words.
            let words = encode_text(&text[segment.bytes]).replace('\x0c', "\n\n");
            let Some(first) = segment.fields.first() else {
                f.write_str(&words)?;
                continue;
            };
            let names: Vec<_> = segment.fields.iter().map(|&at| self.fields[at].name()).collect();
            let class = if segment.is_likeliest { "likeliest" } else { "other" };
            write!(
                f,
                r##"<a id="d{number}-at{start}" href="#d{number}-f{first}" title="{}"><mark class="{class}">{words}</mark></a>"##,
                inline(&names.join(", "))
            )?;
        }
        writeln!(f, "</div>")
    }
}

/// One line for an element or an attribute, in which a control character shows and has no effect.
fn inline(text: &str) -> String {
    encode_double_quoted_attribute(&escape_controls(text)).into_owned()
}
