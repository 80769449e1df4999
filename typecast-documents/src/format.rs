//! Which reader a file needs.

use std::path::Path;

use crate::picture::is_image;

pub(crate) enum Format {
    Pdf,
    Office(anydoc::Format),
    Html,
    Mail,
    Image,
    Text,
}

/// Word, Excel and PowerPoint wrap an encrypted file in this container, whatever it holds.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

impl Format {
    /// Names mislead: a web page may be exported as `report.xls`, and standard input has no name.
    /// So a signature comes first, then the name of a text file, and then how the text starts.
    pub(crate) fn of(bytes: &[u8], name: &str) -> Self {
        let extension = Path::new(name).extension().unwrap_or_default();
        let extension = extension.to_string_lossy().to_ascii_lowercase();
        let named = anydoc::Format::from_extension(&extension);
        let start = start_of(bytes);
        if start.starts_with("%pdf-") {
            return Self::Pdf;
        }
        if is_image(bytes) {
            return Self::Image;
        }
        // The library takes any text that mentions a PDF's signature for a PDF.
        if let Some(format) =
            anydoc::Format::from_bytes(bytes).filter(|f| *f != anydoc::Format::Pdf)
        {
            return Self::Office(format);
        }
        match (&*extension, named) {
            ("html" | "htm" | "xhtml", _) => Self::Html,
            ("eml" | "mht" | "mhtml", _) => Self::Mail,
            ("txt" | "md" | "csv", _) => Self::Text,
            _ if is_html(&start) => Self::Html,
            _ if is_mail(&start) => Self::Mail,
            ("pdf", _) => Self::Pdf,
            // Its reader will say whether it is broken or encrypted.
            (_, Some(format)) if bytes.contains(&0) => Self::Office(format),
            ("", _) if bytes.starts_with(COMPOUND_FILE) => Self::Office(anydoc::Format::Docx),
            _ => Self::Text,
        }
    }
}

/// The first lines, in lower case. A mail's headers can be this long.
fn start_of(bytes: &[u8]) -> String {
    let (start, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(64 << 10)]);
    start.trim_start().to_ascii_lowercase()
}

fn is_html(start: &str) -> bool {
    start.starts_with("<!doctype html") || start.starts_with("<html")
}

/// A note may start with `From:` too. Only a mail program writes a MIME header beside it.
fn is_mail(start: &str) -> bool {
    let headers = start.lines().take_while(|line| !line.is_empty());
    let has = |name: &str| headers.clone().any(|line| line.starts_with(name));
    has("from:") && (has("mime-version:") || has("content-type:"))
}
