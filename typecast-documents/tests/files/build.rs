//! Builds the smallest files of each format.

use std::io::{Cursor, Write};

use base64::Engine;
use lopdf::{Document, Object, Stream, dictionary};
use zip::write::SimpleFileOptions;

/// The content of a page that is one large image.
pub(crate) const SCAN: &str = "q 612 0 0 792 0 0 cm /Scan Do Q\n";

/// The content of a page with these lines.
pub(crate) fn words(text: &str) -> String {
    let lines: String = text.lines().map(|line| format!("({line}) Tj 0 -14 Td ")).collect();
    format!("BT /F1 11 Tf 72 700 Td {lines}ET\n")
}

pub(crate) fn pdf(pages: &[impl AsRef<str>]) -> Vec<u8> {
    save(pdf_objects(pages))
}

pub(crate) fn pdf_objects(pages: &[impl AsRef<str>]) -> Document {
    let mut pdf = Document::with_version("1.5");
    let tree = pdf.new_object_id();
    let font = pdf.add_object(
        dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica" },
    );
    let scan = dictionary! {
        "Subtype" => "Image", "Width" => 800, "Height" => 1000, "ColorSpace" => "DeviceGray", "BitsPerComponent" => 1,
    };
    let scan = pdf.add_object(Stream::new(scan, [[0; 5000], [255; 5000]].concat().repeat(10)));
    let mut kids = Vec::new();
    for content in pages.iter().map(AsRef::as_ref) {
        let mut resources = dictionary! { "Font" => dictionary! { "F1" => font } };
        if content.contains("/Scan") {
            resources.set("XObject", dictionary! { "Scan" => scan });
        }
        let content = pdf.add_object(Stream::new(dictionary! {}, content.into()));
        kids.push(Object::from(pdf.add_object(dictionary! {
            "Type" => "Page", "Parent" => tree, "Contents" => content, "Resources" => resources,
            "MediaBox" => [0, 0, 612, 792].map(Object::from).to_vec(),
        })));
    }
    let pages = dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids };
    pdf.objects.insert(tree, pages.into());
    let root = pdf.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
    pdf.trailer.set("Root", root);
    pdf.trailer.set("ID", vec![Object::string_literal("id"); 2]);
    pdf.compress();
    pdf
}

pub(crate) fn save(mut pdf: Document) -> Vec<u8> {
    let mut bytes = Vec::new();
    pdf.save_to(&mut bytes).unwrap();
    bytes
}

/// The start of a PNG file, which is all that is looked at.
pub(crate) fn png(width: u32, height: u32) -> Vec<u8> {
    [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &width.to_be_bytes(), &height.to_be_bytes(), &[8; 16]]
        .concat()
}

pub(crate) fn zip(entries: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(name.as_ref(), SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

const SCHEMAS: &str = "http://schemas.openxmlformats.org";

/// An XML part whose root declares every prefix that the tests use.
pub(crate) fn part(root: &str, content: &str) -> Vec<u8> {
    let prefixes = [
        ("", "spreadsheetml/2006/main"),
        (":w", "wordprocessingml/2006/main"),
        (":p", "presentationml/2006/main"),
        (":a", "drawingml/2006/main"),
        (":r", "officeDocument/2006/relationships"),
    ];
    let prefixes =
        prefixes.map(|(prefix, path)| format!(r#" xmlns{prefix}="{SCHEMAS}/{path}""#)).concat();
    format!("<{root}{prefixes}>{content}</{root}>").into_bytes()
}

/// Links with the ids `r1`, `r2` and so on.
fn links(kind: &str, targets: impl IntoIterator<Item = String>) -> Vec<u8> {
    let link = |(id, target)| {
        format!(
            r#"<Relationship Id="r{id}" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
        )
    };
    let links: String = (1..).zip(targets).map(link).collect();
    format!(
        r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>"#
    )
    .into_bytes()
}

pub(crate) fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")
}

pub(crate) fn docx(body: &str, others: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let document = ("word/document.xml", part("w:document", &format!("<w:body>{body}</w:body>")));
    zip(&[&[document], others].concat())
}

/// A slide whose text is `picture` has only a picture.
pub(crate) fn pptx(slides: &[&str]) -> Vec<u8> {
    zip(&pptx_parts(slides))
}

pub(crate) fn pptx_parts(slides: &[&str]) -> Vec<(String, Vec<u8>)> {
    let numbers = 1..=slides.len();
    let list: String = numbers.clone().map(|n| format!(r#"<p:sldId r:id="r{n}"/>"#)).collect();
    // The files' names are not in the slides' order, as after slides have been moved.
    let file = |number: usize| format!("slide{}.xml", slides.len() + 1 - number);
    let mut parts = vec![
        (
            "ppt/presentation.xml".into(),
            part("p:presentation", &format!("<p:sldIdLst>{list}</p:sldIdLst>")),
        ),
        (
            "ppt/_rels/presentation.xml.rels".into(),
            links("slide", numbers.map(|n| format!("slides/{}", file(n)))),
        ),
        ("ppt/media/photo.png".into(), png(800, 600)),
    ];
    for (number, text) in (1..).zip(slides) {
        let mut shape =
            format!("<p:sp><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>");
        if *text == "picture" {
            shape = r#"<p:pic><p:blipFill><a:blip r:embed="r1"/></p:blipFill></p:pic>"#.into();
            parts.push((
                format!("ppt/slides/_rels/{}.rels", file(number)),
                links("image", ["../media/photo.png".into()]),
            ));
        }
        let slide = part("p:sld", &format!("<p:cSld><p:spTree>{shape}</p:spTree></p:cSld>"));
        parts.push((format!("ppt/slides/{}", file(number)), slide));
    }
    parts
}

/// Each sheet's name and rows, whose cells may refer to `strings`.
pub(crate) fn xlsx_parts(sheets: &[(&str, &str)], strings: &[&str]) -> Vec<(String, Vec<u8>)> {
    let numbered = || (1..).zip(sheets);
    let list: String =
        numbered().map(|(n, (name, _))| format!(r#"<sheet name="{name}" r:id="r{n}"/>"#)).collect();
    let strings: String = strings.iter().map(|text| format!("<si><t>{text}</t></si>")).collect();
    let mut parts = vec![
        ("xl/workbook.xml".into(), part("workbook", &format!("<sheets>{list}</sheets>"))),
        (
            "xl/_rels/workbook.xml.rels".into(),
            links("worksheet", numbered().map(|(n, _)| format!("worksheets/sheet{n}.xml"))),
        ),
        ("xl/sharedStrings.xml".into(), part("sst", &strings)),
    ];
    for (number, (_, rows)) in numbered() {
        parts.push((
            format!("xl/worksheets/sheet{number}.xml"),
            part("worksheet", &format!("<sheetData>{rows}</sheetData>")),
        ));
    }
    parts
}

pub(crate) fn mail(body: &str, parts: &[String]) -> String {
    // An attached mail is encoded, so it may have the same boundary.
    let parts: String = parts.iter().map(|part| format!("--next\n{part}\n")).collect();
    format!(
        "From: Ann Lee <ann@example.com>\nSubject: Order\nMIME-Version: 1.0\n\
         Content-Type: multipart/mixed; boundary=next\n\n--next\nContent-Type: text/plain\n\n{body}\n{parts}--next--\n"
    )
}

pub(crate) fn attachment(name: &str, media_type: &str, bytes: &[u8]) -> String {
    encoded(
        &format!("Content-Type: {media_type}\nContent-Disposition: attachment; filename={name}"),
        bytes,
    )
}

pub(crate) fn encoded(headers: &str, bytes: &[u8]) -> String {
    let base64 = base64::engine::general_purpose::STANDARD.encode(bytes);
    format!("{headers}\nContent-Transfer-Encoding: base64\n\n{base64}")
}
