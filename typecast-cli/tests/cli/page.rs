//! `typecast report --html`.

use serde_json::{Value, json};

use crate::fixtures::{Folder, Server};

pub(crate) const PAGE: &str = "report report.json --html --source text.txt";

/// A folder with `text.txt`, and the `report.json` of reading `value` from it.
pub(crate) fn parsed(text: &str, value: &Value) -> Folder {
    let folder = Folder::new();
    let schema = r#"{"type":"object","additionalProperties":{"type":["string","null"]}}"#;
    folder.write("strings.json", schema);
    folder.write("text.txt", text);
    let command = "parse --schema strings.json --source text.txt --report report.json";
    let (code, _, told) = folder.run(command, &value.to_string());
    assert_eq!(code, 0, "{told}");
    folder
}

#[track_caller]
pub(crate) fn page(folder: &Folder, command: &str) -> String {
    let (code, page, told) = folder.run(command, "");
    assert_eq!(code, 0, "{told}");
    page
}

/// What stands between each `start` and the next `end`.
fn between<'p>(page: &'p str, start: &str, end: &str) -> Vec<&'p str> {
    page.split(start).skip(1).map(|rest| rest.split_once(end).unwrap().0).collect()
}

fn highlights(page: &str) -> Vec<&str> {
    between(page, r#"<mark class="likeliest">"#, "</mark>")
}

#[test]
fn doubtful_values_come_first_and_nulls_last() {
    let value = json!({"a": null, "b c": "Ghent", "d": "Hamburger"});
    let page = page(&parsed("Åsa lives in Ghent.", &value), PAGE);
    assert_eq!(between(&page, "<td><bdi>", "</bdi>"), ["Hamburger", "Ghent", "null"]);
    assert_eq!(highlights(&page), ["Ghent"]);
    assert!(page.contains(">1 doubtful<"));
}

#[test]
fn a_found_value_that_needs_review_is_doubtful() {
    let folder = Folder::new();
    folder.write("text.txt", "Ada 36");
    let replies = &[r#"{"name":"Ada","age":36}"#, r#"{"name":"right","age":"wrong"}"#];
    let server = Server::in_turn(replies);
    let extract = "extract --schema person.json text.txt --report report.json --thorough";
    assert_eq!(folder.run(&format!("{extract} {}", server.flags), "").0, 0);
    let page = page(&folder, PAGE);
    assert_eq!(between(&page, "<td><bdi>", "</bdi>"), ["36", "Ada"]);
    assert!(page.contains(">1 doubtful<") && page.contains("found, needs review"), "{page}");
}

#[test]
fn overlapping_values_share_a_highlight() {
    let value = json!({"a": "Bank of New", "b": "New York"});
    let page = page(&parsed("Bank of New York", &value), PAGE);
    assert_eq!(highlights(&page), ["Bank of ", "New", " York"]);
    assert_eq!(between(&page, "title=\"", "\""), ["a", "a, b", "b"]);
}

#[test]
fn markup_stays_text() {
    let value = json!({"\"><img src=x>": "Ghent", "b": "</table><img src=y>"});
    let page = page(&parsed("<img src=z> &amp; Ghent", &value), PAGE);
    assert!(!page.contains("<img") && page.contains("&lt;img src=z&gt; &amp;amp; "), "{page}");
}

#[test]
fn pages_stay_apart() {
    assert!(page(&parsed("one\x0ctwo", &json!({})), PAGE).contains("one\n\ntwo"));
}

#[test]
fn another_text_is_refused() {
    let folder = parsed("Hello,\nGhent", &json!({"city": "Ghent"}));
    for other in ["Hello,\nLiege", "Hello,\r\nGhent"] {
        folder.write("other.txt", other);
        let (code, page, told) = folder.run(&PAGE.replace("text.txt", "other.txt"), "");
        assert!(code == 2 && page.is_empty() && told.contains("not in --source"), "{told}");
    }

    let report = folder.read("report.json");
    for (from, to, message) in [
        ("text_digest", "other_key", "does not say what text"),
        (r#""end": 12"#, r#""end": 13"#, "a span outside its text"),
    ] {
        folder.write("report.json", report.replace(from, to));
        let (code, _, told) = folder.run(PAGE, "");
        assert!(code == 2 && told.contains(message), "{told}");
    }
}

#[test]
fn without_a_source_the_fields_are_shown() {
    let folder = parsed("In Ghent", &json!({"city": "Ghent"}));
    let (code, page, told) = folder.run("report report.json --html", "");
    assert!(code == 0 && told.contains("add --source"), "{told}");
    assert!(page.contains("Ghent") && !page.contains("<a "));
}

#[test]
fn an_extractions_inputs_are_joined_as_they_were() {
    let folder = Folder::new();
    folder.write("a.txt", "Ada");
    folder.write("b.txt", "36");
    let server = Server::in_turn(&[r#"{"name":"Ada","age":36}"#]);
    let extract = "extract --schema person.json a.txt b.txt --report report.json";
    assert_eq!(folder.run(&format!("{extract} {}", server.flags), "").0, 0);
    let page = page(&folder, "report report.json --html --source a.txt --source b.txt");
    assert_eq!(highlights(&page), ["Ada", "36"]);
}

#[test]
fn a_batch_shows_its_failures_first() {
    let folder = Folder::new();
    folder.write("people.csv", "id,body\n<a>,Ada 36\nb,Ben 7\nempty,\n");
    let batch = "batch --schema person.json people.csv --text-field body --out out --reports";
    folder.run(&format!("{batch} {}", Server::of_people().flags), "");
    let command = "report out --html --source people.csv --text-field body";
    let page = page(&folder, command);
    assert!(page.contains("3 documents: 1 failed"));
    let mut names = between(&page, "<h2><bdi>", "</bdi>");
    // A batch writes its lines as the replies come.
    names[1..].sort_unstable();
    assert_eq!(names, ["empty", "&lt;a&gt;", "b"]);
    assert_eq!(highlights(&page).len(), 4);

    folder.write("people.csv", "id,body\n<a>,Ada 36\nb,Ben 8\n");
    let (code, _, told) = folder.run(command, "");
    assert!(code == 2 && told.contains(r#"the report "b" was made from"#), "{told}");
}
