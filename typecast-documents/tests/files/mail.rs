use typecast_documents::read;

use crate::build::{SCAN, attachment, docx, encoded, mail, paragraph, pdf, png, words, zip};
use crate::{error, pages};

#[test]
fn attachments_follow_the_body() {
    let invoice =
        pdf(&[words("The invoice is for two desks."), words("The total is $180."), SCAN.into()]);
    let forwarded = mail(
        "First mail.",
        &[attachment("terms.docx", "application/octet-stream", &docx(&paragraph("Net 30"), &[]))],
    );
    let parts = [
        attachment("invoice.pdf", "application/pdf", &invoice),
        attachment("first.eml", "message/rfc822", forwarded.as_bytes()),
        attachment("list.csv", "text/csv; charset=iso-8859-1", b"caf\xE9,2"),
    ];
    let mail = mail("Please pay.", &parts);
    let document = read(mail.as_bytes(), "").unwrap();
    insta::assert_snapshot!(document.text);
    assert!(matches!(pages(&document)[1], (2, text) if text.ends_with("The total is $180.")));
    assert!(document.text[document.pdfs[0].text.clone()].contains("two desks"));
    assert_eq!((document.gaps[0].page, &document.gaps[0].attachment[..]), (Some(3), &[1][..]));

    for saved in [
        mail.replace('\n', "\r\n"),
        mail.replace('\n', "\r"),
        format!("\u{feff}{mail}"),
        format!("\n{mail}"),
    ] {
        assert_eq!(read(saved.as_bytes(), "a.EML").unwrap().text, document.text);
    }
}

#[test]
fn of_two_forms_of_the_body_the_html_is_read() {
    let html = encoded("Content-Type: text/html", b"<table><tr><td>Tea<td>3</table>");
    let mail = mail("View this in a browser.", &[html]).replace("/mixed", "/alternative");
    assert!(read(mail.as_bytes(), "").unwrap().text.ends_with("Subject: Order\n\n| Tea | 3 |"));
}

#[test]
fn all_that_is_not_read_is_a_gap_but_logos_and_signatures() {
    let parts = [
        encoded("Content-Type: image/png\nContent-ID: <logo>", &png(600, 80)),
        attachment("smime.p7s", "application/pkcs7-signature", b"\0\xFF"),
        encoded("Content-Type: image/png\nContent-ID: <screenshot>", &png(900, 500)),
        attachment("stamp.png", "image/png", &png(90, 90)),
        attachment("more.zip", "application/zip", &zip(&[("a", "b")])),
        attachment("cut.pdf", "application/pdf", b"%PDF-1.5\n1 0 obj"),
    ];
    let document = read(mail("See these.", &parts).as_bytes(), "").unwrap();
    let gaps = document.gaps.iter().map(|gap| gap.picture.as_ref().err().map(String::as_str));
    let unknown = "is not in a format that typecast reads; save it as a PDF or as text";
    assert_eq!(
        Vec::from_iter(gaps),
        [None, None, Some(unknown), Some("is broken: it is not a whole, valid PDF")]
    );
}

#[test]
fn base64_never_passes_for_text() {
    let whole = mail("Hello.", &[attachment("a.txt", "text/plain", &[b'a'; 300])]);
    let document = read(&whole.as_bytes()[..whole.len() - 100], "").unwrap();
    assert!(document.text.ends_with("a.txt") && document.gaps.len() == 1, "{}", document.text);
}

#[test]
fn an_encrypted_or_endless_mail_is_an_error() {
    let nested = |depth| {
        "From: a@example.com\nContent-Type: message/rfc822\n\n".repeat(depth) + "Subject: Hi\n\nHi"
    };
    assert!(read(nested(16).as_bytes(), "").unwrap().text.ends_with("Hi"));
    let cases = [
        (nested(17), "is past the limit of 16 levels of attached mails"),
        (nested(100_000), "is past the limit of 5,000 parts in a mail"),
        (mail("", &[]).replace("/mixed", "/encrypted"), "is encrypted"),
        (
            encoded("From: a@example.com\nContent-Type: application/pkcs7-mime", b"\0"),
            "is encrypted",
        ),
        ("Just words: no mail.".to_owned(), "is broken: it has no mail headers"),
    ];
    for (mail, cause) in cases {
        assert!(error(mail, "a.eml").contains(cause), "{cause}");
    }
}

#[test]
fn attachments_share_the_limits() {
    let part = attachment("a.pdf", "application/pdf", &pdf(&[words("A page of the long report.")]));
    let long = attachment("b.pdf", "application/pdf", &pdf(&[""; 2000]));
    assert!(error(mail("", &[part, long]), "a.eml").ends_with("2,000 PDF pages"));
}
