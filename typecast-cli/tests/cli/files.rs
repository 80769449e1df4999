//! Files other than plain text.

use crate::fixtures::Folder;

#[test]
fn plain_text_is_printed_as_it_is() {
    let folder = Folder::new();
    folder.write("a.txt", "\u{feff}Ada\t36\r\n\u{1b}");
    assert_eq!(
        folder.run("text a.txt -", "Ben"),
        (0, "Ada\t36\r\n\u{1b}\n\nBen".into(), "".into())
    );
}

#[test]
#[cfg(not(feature = "documents"))]
fn a_build_without_the_readers_names_their_feature() {
    let folder = Folder::new();
    for (name, content) in [("a.docx", "PK\x03\x04"), ("a.EML", "Subject: Ada 36")] {
        folder.write(name, content);
        let (code, _, told) = folder.run(&format!("text {name}"), "");
        assert!(code == 2 && told.contains("the feature `documents`"), "{told}");
    }
}

#[cfg(feature = "documents")]
mod with_readers {
    use serde_json::{Value, json};

    use crate::fixtures::{Folder, Server, person};
    use crate::page::page;

    fn contract() -> Vec<u8> {
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/samples/contract.pdf"))
            .unwrap()
    }

    const MAIL_WITH_ARCHIVE: &str = "Subject: Hi\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nCy 7\n\
        --b\nContent-Type: application/zip\nContent-Transfer-Encoding: base64\n\nAP8A/w==\n--b--\n";

    /// Answers with the last two words of a document, or with a person from the contract.
    fn server() -> Server {
        Server::new(|_, document| {
            let words: Vec<_> = document.split_whitespace().collect();
            Ok(match words[..] {
                _ if document.contains("Oregon") => person("Oregon 60"),
                [.., name, age, "##", "Attachment", "1"] | [.., name, age] => {
                    person(&format!("{name} {age}"))
                }
                _ => String::new(),
            })
        })
    }

    #[test]
    fn spans_index_the_printed_text() {
        let folder = Folder::new();
        folder.write("a.pdf", contract());
        let command =
            format!("extract --schema person.json a.pdf --report r.json {}", server().flags);
        assert_eq!(folder.run(&command, "").0, 0);
        let report: Value = serde_json::from_str(&folder.read("r.json")).unwrap();
        let (_, text, _) = folder.run("text a.pdf", "");
        for (index, words, page) in [(0, "Oregon", 3), (1, "60", 2)] {
            let span = &report["evidence"][index]["spans"][0];
            let at = |end: &str| span[end].as_u64().unwrap() as usize;
            assert_eq!((&text[at("start")..at("end")], &span["page"]), (words, &json!(page)));
        }
        let listed: Value = serde_json::from_str(&folder.run("text --json a.pdf", "").1).unwrap();
        assert_eq!(
            (&listed["text"], &listed["pages"][2]["end"]),
            (&json!(text), &json!(text.len()))
        );
        assert!(page(&folder, "report r.json --html --source a.pdf").contains(">Oregon</mark>"));
    }

    #[test]
    fn a_folder_mixes_formats_and_a_bad_file_ends_nothing() {
        let (folder, server) = (Folder::new(), server());
        folder.write("in/a.pdf", &contract()[..900]);
        folder.write("in/b.html", "<div>".repeat(9999));
        folder.write("in/c.eml", MAIL_WITH_ARCHIVE);
        folder.write("in/d.pdf", contract());
        folder.write("in/e.html", "<script>x</script><p>Ada <span>36</span>");
        folder.write("in/f.eml", "Subject: Hi\nContent-Transfer-Encoding: base64\n\nQmVuIDU=");
        let command =
            format!("batch --schema person.json in --out out.jsonl --reports {}", server.flags);
        for _ in 0..2 {
            assert_eq!((folder.run(&command, "").0, server.requests()), (1, 3));
        }
        let summary = |line| {
            let line: Value = serde_json::from_str(line).unwrap();
            format!("{} {}", line["id"], line.get("error").unwrap_or(&line["value"]))
        };
        let mut lines: Vec<_> = folder.read("out.jsonl").lines().map(summary).collect();
        lines.sort();
        insta::assert_snapshot!(lines.join("\n"));
        assert!(page(&folder, "report out.jsonl --html --source in").contains(">Ben</mark>"));

        folder.write("labels/d.json", person("Oregon 60"));
        folder.write("labels/f.json", person("Ben 5"));
        let (_, out, told) = folder.run(
            &format!("eval --schema person.json in --labels labels --yes {}", server.flags),
            "",
        );
        assert!(out.contains("100"), "{out}{told}");
    }

    #[test]
    fn a_gap_is_told_and_can_be_left_out() {
        let folder = Folder::new();
        folder.write("a.eml", MAIL_WITH_ARCHIVE);
        let (code, _, told) = folder.run("text a.eml", "");
        assert!(
            code == 0 && told.starts_with("not in the text: attachment 1 is not in a format"),
            "{told}"
        );
        let command = format!("extract --schema person.json a.eml {}", server().flags);
        assert_eq!(folder.run(&command, "").0, 2);
        assert_eq!(folder.run(&format!("{command} --text-only"), "").1, person("Cy 7") + "\n");
    }

    #[test]
    fn a_report_on_the_markup_of_a_page_still_opens() {
        let folder =
            crate::page::parsed("<p>Åsa lives in <b>Ghent</b>.", &json!({"city": "Ghent"}));
        folder.write("text.html", folder.read("text.txt"));
        assert!(
            page(&folder, "report report.json --html --source text.html").contains(">Ghent</mark>")
        );
    }
}
