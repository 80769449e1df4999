//! Reads files that the tests build, and checks what a model is given of them.

mod build;
mod html;
mod mail;
mod models;
mod office;
mod outside;
mod pdf;

use typecast_documents::{Document, read};

/// Each page's number and text.
fn pages(document: &Document) -> Vec<(u32, &str)> {
    document.pages.iter().map(|(number, bytes)| (*number, &document.text[bytes.clone()])).collect()
}

fn error(bytes: impl AsRef<[u8]>, name: &str) -> String {
    read(bytes.as_ref(), name).err().expect("an error").to_string()
}

#[test]
fn content_decides_before_the_name() {
    let pdf = build::pdf(&[build::words("Lease")]);
    let mail = "From: a@example.com\nMIME-Version: 1.0\n\nHello";
    let cases: [(&[u8], _, _); 9] = [
        (&pdf, "scan.txt", "Lease"),
        (&[b"\r\n", &pdf[..]].concat(), "", "Lease"),
        (&build::docx(&build::paragraph("Lease"), &[]), "lease.pdf", "Lease"),
        (b"<!DOCTYPE HTML><p>Lease", "export.xls", "Lease"),
        (b"<p>Lease", "LEASE.HTM", "Lease"),
        (b"<html><p>Lease", "source.txt", "<html><p>Lease"),
        (mail.as_bytes(), "", "From: a@example.com\n\nHello"),
        (b"From: Ann\nTo: Bo\n\nA note", "", "From: Ann\nTo: Bo\n\nA note"),
        (b"GIF89a and %PDF-1.4 are signatures", "", "GIF89a and %PDF-1.4 are signatures"),
    ];
    for (bytes, name, text) in cases {
        assert_eq!(read(bytes, name).unwrap().text.trim_start_matches(['#', ' ']), text, "{name}");
    }
}

#[test]
fn a_file_without_a_document_is_an_error() {
    let archive = build::zip(&[("notes.bin", "1")]);
    let errors = [
        error("", "a.pdf"),
        error(" \n", "a.txt"),
        error("<script>load()</script>", "a.html"),
        error(b"caf\xE9", "a.txt"),
        error(archive, "a.zip"),
        error("Not found", "a.pdf"),
        typecast_documents::open("no-such-file".as_ref()).err().unwrap().to_string(),
    ];
    insta::assert_snapshot!(errors.join("\n"));
}

/// Whatever is cut off or overwritten, the result is an error or a consistent document.
#[test]
fn damage_never_panics() {
    let pdf = build::pdf(&[build::words("One"), build::words("Two")]);
    let mail = build::mail("See it.", &[build::attachment("a.pdf", "application/pdf", &pdf)]);
    for file in [build::pptx(&["One", "Two"]), mail.into_bytes(), pdf] {
        for at in (0..file.len()).step_by(37) {
            let mut changed = file.clone();
            changed[at] ^= 0x55;
            for document in [&file[..at], &changed].into_iter().flat_map(|bytes| read(bytes, "")) {
                let mut ranges = document.pages.iter().map(|(_, bytes)| bytes.clone());
                assert!(ranges.all(|bytes| document.text.get(bytes).is_some()));
            }
        }
    }
}
