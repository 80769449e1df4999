use typecast_documents::read;

use crate::build::{docx, paragraph, part, pptx, pptx_parts, xlsx_parts, zip};
use crate::{error, pages};

#[test]
fn a_text_keeps_its_tables_headers_and_deletions() {
    let cell = |text| format!("<w:tc>{}</w:tc>", paragraph(text));
    let body = [
        paragraph("Write to ann_lee@example.com *today*."),
        format!("<w:tbl><w:tr>{}{}{}</w:tr></w:tbl>", cell("Desk"), cell(""), cell("$90")),
        "<w:p><w:r><w:rPr><w:strike/></w:rPr><w:t>30 days</w:t></w:r></w:p>".into(),
    ];
    let header = part("w:hdr", &paragraph("Lee &amp; Sons, invoice 77"));
    let others = [
        ("word/header1.xml", header.clone()),
        ("word/header2.xml", header),
        ("word/footer1.xml", part("w:ftr", &paragraph("VAT 123"))),
    ];
    let document = read(&docx(&body.concat(), &others), "").unwrap();
    let text = "Lee & Sons, invoice 77\n\nWrite to ann_lee@example.com *today*.\n\n\
                | Desk | | $90 |\n\n~~30 days~~\n\nVAT 123";
    assert_eq!((&*document.text, pages(&document)), (text, Vec::new()));
}

#[test]
fn rich_text_is_read() {
    assert_eq!(read(br"{\rtf1\ansi Caf\'e9 \b open\b0\par}", "").unwrap().text, "Café open");
}

#[test]
fn slides_are_pages() {
    let document = read(&pptx(&["Plan", "", "picture", "Costs"]), "").unwrap();
    assert_eq!(pages(&document), [(1, "Plan"), (2, ""), (3, ""), (4, "Costs")]);
    let [gap] = &document.gaps[..] else { panic!("one slide has only a picture") };
    assert!(gap.page == Some(3) && gap.picture.is_ok());
}

const ROW: &str = r#"<row><c t="s"><v>0</v></c><c><v>12.5</v></c></row>"#;

#[test]
fn sheets_are_pages() {
    let sheets = [("May", ROW), ("Empty", ""), ("R&amp;D", ROW)];
    let document = read(&zip(&xlsx_parts(&sheets, &["Tea"])), "").unwrap();
    assert_eq!(
        pages(&document),
        [(1, "## May\n\n| Tea | 12.5 |"), (3, "## R&D\n\n| Tea | 12.5 |")]
    );
}

#[test]
fn a_damaged_slide_or_sheet_is_not_skipped() {
    for mut parts in [pptx_parts(&["One", "Two"]), xlsx_parts(&[("A", ROW), ("B", ROW)], &["Tea"])]
    {
        let last = &mut parts.last_mut().unwrap().1;
        last.truncate(last.len() - 30);
        assert!(error(zip(&parts), "a").starts_with("a is broken"));
        parts.pop();
        assert!(error(zip(&parts), "a").contains("is missing"));
    }
    let whole = docx(&paragraph("Lease"), &[]);
    assert!(error(&whole[..whole.len() - 40], "a.docx").starts_with("a.docx is broken"));
}

#[test]
fn an_encrypted_file_is_named_so() {
    let mut container = cfb::CompoundFile::create(std::io::Cursor::new(Vec::new())).unwrap();
    container.create_stream("EncryptedPackage").unwrap();
    let bytes = container.into_inner().into_inner();
    for name in ["a.docx", "a.xlsx", "a.pptx", "a"] {
        assert_eq!(
            error(&bytes, name),
            format!("{name} is encrypted; save a copy without the password")
        );
    }
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let mut bomb = docx(&paragraph("Lease"), &[]);
    let entry = bomb.windows(4).position(|word| word == b"PK\x01\x02").unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    let repeats = zip(&xlsx_parts(&[("A", &ROW.repeat(300))], &[&"a".repeat(1 << 20)]));
    let corners = r#"<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#;
    let deep = docx(&("<w:sdt>".repeat(300) + &"</w:sdt>".repeat(300)), &[]);
    let cases = [
        (bomb, "256 MiB when unpacked"),
        (repeats, "256 MiB when unpacked"),
        (zip(&xlsx_parts(&[("A", corners)], &[])), "4 million cells"),
        (deep, "256 levels of XML elements"),
    ];
    for (bytes, limit) in cases {
        assert_eq!(error(bytes, "a"), format!("a is past the limit of {limit}"));
    }
}
