//! What each kind of model is given of a file.

use futures_executor::block_on;
use typecast::providers::{Answer, Media, Part, Request, Scripted};
use typecast::{
    Extraction, ExtractionError, Input, RetryPolicy, TransportError, TransportErrorKind, TypeCast,
};

use crate::build::{SCAN, attachment, mail, pdf, png, words, zip};

fn lease(pages: &[&str]) -> Vec<u8> {
    let content = |page: &&str| if *page == SCAN { SCAN.to_owned() } else { words(page) };
    pdf(&Vec::from_iter(pages.iter().map(content)))
}

fn input(bytes: impl AsRef<[u8]>) -> Input {
    Input::from_bytes(bytes.as_ref(), "").unwrap()
}

const FIRST: &str = "This lease is for one year.";
const SECOND: &str = "The flat is in Ghent.";

fn model(media: Media) -> Scripted {
    Scripted::from_fn(|_| r#""Ghent""#).with_media(media)
}

fn extract(tc: &TypeCast, input: Input) -> Result<Extraction<String>, ExtractionError> {
    block_on(tc.extract_with_report(input))
}

/// The request's text, with the media type of each attachment in its place.
fn shown(request: &Request) -> String {
    let parts = request.messages.last().unwrap().parts.iter().map(|part| match part {
        Part::Text(text) => text,
        Part::Attachment(file) => file.media_type(),
    });
    Vec::from_iter(parts).join("\n")
}

/// What a model is shown in the one request that it takes, and the value's page.
fn run(media: Media, input: Input) -> (String, Option<u32>) {
    let model = model(media);
    let out = extract(&TypeCast::new(model.clone(), "test"), input).unwrap();
    let [request] = &model.requests()[..] else { panic!("one request is enough") };
    (shown(request), out.report.evidence[0].spans.first().and_then(|span| span.page))
}

#[test]
fn a_model_gets_the_pdf_or_its_text_and_the_evidence_has_pages_either_way() {
    for media in [Media::Text, Media::Images, Media::Pdfs] {
        let (shown, page) = run(media, input(lease(&[FIRST, "", SECOND])));
        assert_eq!(shown.contains("application/pdf"), media == Media::Pdfs);
        assert_eq!(shown.contains(SECOND), media != Media::Pdfs);
        assert!(!shown.contains("image"));
        assert_eq!(page, Some(3));
    }
}

#[test]
fn a_mail_is_sent_as_text_beside_its_pdf() {
    let parts = [
        attachment("a.pdf", "application/pdf", &lease(&[SECOND, SCAN])),
        attachment("b.png", "image/png", &png(9, 9)),
    ];
    let mail = input(mail("Please sign.", &parts));
    let gaps = ["page 2 of attachment 1 has no text layer", "attachment 2 is an image"];
    assert_eq!(mail.gaps(), gaps);
    insta::assert_snapshot!(
        [Media::Pdfs, Media::Images].map(|media| run(media, mail.clone()).0).join("\n=====\n")
    );
}

#[test]
fn a_pdf_with_too_many_pages_goes_as_text() {
    let mut pages = vec![FIRST; 100];
    pages.push(SECOND);
    let model = model(Media::Pdfs);
    let out = extract(&TypeCast::new(model.clone(), "test"), input(lease(&pages))).unwrap();
    assert_eq!(out.report.evidence[0].spans[0].page, Some(101));
    assert!(model.requests().iter().all(|request| !shown(request).contains("application/pdf")));
}

fn refusal() -> Answer {
    TransportError::new(TransportErrorKind::InvalidRequest, "no such input").into()
}

#[test]
fn a_pdf_that_is_refused_goes_as_text() {
    let model = Scripted::new([refusal(), r#""Ghent""#.into()]).with_media(Media::Pdfs);
    let out = extract(&TypeCast::new(model.clone(), "test"), input(lease(&[SECOND]))).unwrap();
    assert!(shown(&model.requests()[1]).contains(SECOND));
    assert_eq!(out.report.waits[0].cause.to_string(), "no such input");
}

#[test]
fn what_a_model_cannot_be_shown_is_an_error_of_that_document_alone() {
    let mixed = || input(lease(&[SCAN, SECOND, SCAN, SCAN, SCAN]));
    let archive = attachment("a.zip", "application/zip", &zip(&[("a", "b")]));
    let cases = [
        (model(Media::Text), mixed(), 0),
        (Scripted::new([refusal()]).with_media(Media::Images), input(lease(&[SECOND, SCAN])), 1),
        (model(Media::Pdfs), input(lease(&[SCAN; 101])), 0),
        (model(Media::Pdfs), input(mail(SECOND, &[archive])), 0),
    ];
    let errors = cases.map(|(model, input, requests)| {
        let error = extract(&TypeCast::new(model.clone(), "test"), input).unwrap_err();
        assert!(!error.ends_batch() && model.requests().len() == requests, "{error}");
        error.to_string()
    });
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn a_scan_goes_on_to_a_model_with_vision() {
    let (blind, seeing) = (model(Media::Text), model(Media::Images));
    let retry = RetryPolicy::targeted(2).escalate_via(seeing.clone(), "large", 1);
    let tc = TypeCast::new(blind.clone(), "small").with_retry(retry);
    assert_eq!(extract(&tc, input(lease(&[SCAN]))).unwrap().value, "Ghent");
    assert!(blind.requests().is_empty());
    assert!(shown(&seeing.requests()[0]).starts_with("An image of page 1:\nimage/jpeg"));
}

#[test]
fn the_text_alone_can_be_asked_for() {
    let model = model(Media::Pdfs);
    let tc = TypeCast::new(model.clone(), "test").with_text_only(true);
    extract(&tc, input(lease(&[SCAN, SECOND]))).unwrap();
    assert!(shown(&model.requests()[0]).starts_with("<document>"));
    assert!(extract(&tc, input(lease(&[SCAN]))).unwrap_err().to_string().contains("is empty"));
}

#[test]
fn files_can_be_joined() {
    let joined = Input::from("A note.").join(input(lease(&[FIRST, SCAN, SECOND])));
    assert_eq!(joined.gaps(), ["page 2 has no text layer"]);
    let (shown, page) = run(Media::Pdfs, joined);
    assert!(shown.contains("<document>\nA note.\n</document>") && page == Some(3), "{shown}");
}
