//! The page of each value.

use futures_executor::block_on;
use typecast::providers::Scripted;
use typecast::{Input, PageMap, TypeCast};

/// The pages of the spans of each string in `reply`.
fn pages_of(reply: &str, input: Input) -> Vec<Vec<Option<u32>>> {
    let tc = TypeCast::new(Scripted::new([reply]), "test");
    let evidence = block_on(tc.extract_with_report::<Vec<String>>(input)).unwrap().report.evidence;
    evidence.iter().map(|value| value.spans.iter().map(|span| span.page).collect()).collect()
}

#[test]
fn a_span_names_the_page_that_it_starts_on() {
    let input = Input::from_pages(["Zoë lives in New", "York.", "", "Oslo is cold."]);
    let pages = pages_of(r#"["Zoë", "New York", "Oslo"]"#, input);
    assert_eq!(pages, [[Some(1)], [Some(1)], [Some(4)]]);
}

#[test]
fn a_map_may_have_gaps_and_any_order() {
    let map = PageMap::from_iter([(12, 10..999), (11, 0..4), (3, 10..10)]);
    let input = Input::from("Oslo Rome Bern").with_pages(map);
    assert_eq!(pages_of(r#"["Oslo", "Rome", "Bern"]"#, input), [[Some(11)], [None], [Some(12)]]);
}

#[test]
fn plain_text_has_no_pages() {
    assert_eq!(pages_of(r#"["Oslo"]"#, "Oslo".into()), [[None]]);
}
