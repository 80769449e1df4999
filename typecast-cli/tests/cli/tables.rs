mod labelled;
mod report_gates;

use insta::assert_snapshot;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::Value;

use crate::fixtures::{Folder, Server};

/// Answers with the document itself.
fn echo() -> Server {
    Server::new(|_, document| Ok(format!(r#"{{"seen":"{document}"}}"#)))
}

/// The documents that a batch makes of a file, or its error.
fn documents_of(file: impl AsRef<[u8]>, flags: &str) -> Result<Vec<String>, String> {
    let folder = Folder::new();
    folder.write("in", file);
    let command =
        format!("batch --fields seen in --out - --concurrency 1 {} {flags}", echo().flags);
    let (code, out, told) = folder.run(command.trim(), "");
    let seen = |line| serde_json::from_str::<Value>(line).unwrap()["value"]["seen"].to_string();
    if code == 0 {
        Ok(out.lines().map(seen).map(|json| json.replace('"', "")).collect())
    } else {
        Err(told)
    }
}

fn workbook(sheets: &[(&str, &[&[&str]])]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    for (name, rows) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        sheet.write_row_matrix(0, 0, rows.iter().map(|row| row.iter().copied())).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_table_needs_no_id_column() {
    let files: [Vec<u8>; 7] = [
        "my_review\n\"Good, cheap\"\nBad\n".into(),
        "My Review\r\nGood, cheap\r\n\r\nBad".into(),
        "sep=;\nshop;my-review\nA;Good, cheap\nshop;my-review\nB;Bad\n".into(),
        "\"Shop\n(name)\",My review\nA,\"Good, cheap\"\nB,Bad\n".into(),
        "my_review\tshop\rGood, cheap\tA\rBad\tB\r".into(),
        "{\"my_review\":\"Good, cheap\"}\n{\"my_review\":\"Bad\"}".into(),
        workbook(&[
            ("Notes", &[&["Read me"]]),
            ("Data", &[&["Q3"], &[], &["", "My review"], &["", "Good, cheap"], &[], &["", "Bad"]]),
        ]),
    ];
    for (number, file) in files.iter().enumerate() {
        let documents = documents_of(file, "--text-field my_review");
        assert_eq!(documents.unwrap(), ["Good, cheap", "Bad"], "file {number}");
    }
    assert_eq!(documents_of("id,text\n1,a\n1,b\n,c\n", "--no-id").unwrap(), ["a", "b", "c"]);
}

#[test]
fn several_columns_make_one_document() {
    let csv = "title,body\nHi,There\n,Alone\n";
    let json = "{\"title\":\"Hi\",\"body\":\"There\"}\n{\"body\":\"Alone\"}\n";
    for (file, flags) in
        [(csv, "--text-field title --text-field body"), (json, "--text-field title,body")]
    {
        assert_eq!(documents_of(file, flags).unwrap(), ["title: Hi  body: There", "body: Alone"]);
    }
    assert_eq!(documents_of("\"so,why\",so\na,b\n", "--text-field so,why").unwrap(), ["a"]);
}

#[test]
fn a_workbooks_numbers_and_dates_are_read_as_people_see_them() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let format = |code| Format::new().set_num_format(code);
    let date = ExcelDateTime::from_ymd(2031, 5, 3).unwrap();
    sheet.write(0, 0, "text").unwrap();
    sheet.write(1, 0, 0.1 + 0.2).unwrap();
    sheet.write(2, 0, 4_006_381_333_931.0).unwrap();
    sheet.write_with_format(3, 0, 501, &format("00000")).unwrap();
    sheet.write_with_format(4, 0, &date, &format("d/m/yy")).unwrap();
    sheet.write_with_format(5, 0, 0.75, &format("h:mm")).unwrap();
    assert_eq!(
        documents_of(workbook.save_to_buffer().unwrap(), "").unwrap(),
        ["0.3", "4006381333931", "00501", "2031-05-03", "18:00:00"]
    );
}

#[test]
fn an_ambiguous_or_oversized_table_is_refused() {
    let two_sheets = workbook(&[("May", &[&["text"], &["a"]]), ("June", &[&["text"], &["b"]])]);
    assert_eq!(documents_of(&two_sheets, "--sheet june").unwrap(), ["b"]);
    let long = "a".repeat(17 << 20);
    let cases: [(Vec<u8>, &str); 10] = [
        (two_sheets.clone(), ""),
        (two_sheets.clone(), "--sheet July"),
        (two_sheets[..500].into(), ""),
        ("text,text\na,b\n".into(), ""),
        ("{\"title\":\"a\"}\n".into(), "--text-field title,bdy"),
        ("{\"id\":1,\"text\":\"a\"}\n{\"text\":\"b\"}\n".into(), ""),
        (format!("text\na{}\n", ",".repeat(20_000)).replace("text", "text,b").into(), ""),
        (format!("text\na\n\"{long}").into(), ""),
        (format!("{{\"text\":\"a\"}}\n{{\"text\":\"{long}\"}}\n").into(), ""),
        (long.into(), ""),
    ];
    assert_snapshot!(cases.map(|(file, flags)| documents_of(file, flags).unwrap_err()).concat());
}

#[test]
fn an_encoding_applies_only_to_a_file_that_does_not_show_its_own() {
    let excel = b"n\xb0,text\r\n1,caf\xe9 \x80\r\n";
    assert!(documents_of(excel, "").unwrap_err().contains("--encoding windows-1252"));
    assert!(documents_of(b"text\n\xe9", "--encoding utf-8").is_err());
    let files: [Vec<u8>; 5] = [
        excel.into(),
        "\u{feff}text\ncafé €".into(),
        "\u{feff}text\ncafé €".encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "{\"text\":\"café €\"}".into(),
        workbook(&[("A", &[&["text"], &["café €"]])]),
    ];
    for file in files {
        assert_eq!(documents_of(file, "--encoding cp1252").unwrap(), ["café €"]);
    }
    assert_eq!(documents_of(b"text\n\x83\x7c", "--encoding shift_jis").unwrap(), ["ポ"]);
}

#[test]
fn a_title_with_the_name_of_a_column_is_not_taken_for_the_header() {
    let files: [Vec<u8>; 3] = [
        "Text,\n\nid,text\n1,a\n".into(),
        "Text\nMay\nid;text\n1;a\n".into(),
        workbook(&[("A", &[&["Text"], &[], &["id", "text"], &["1", "a"]])]),
    ];
    for file in files {
        assert!(documents_of(file, "").unwrap_err().contains("3: this looks like a header"));
    }
}
