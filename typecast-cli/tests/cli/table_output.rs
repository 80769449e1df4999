use calamine::{Data, Reader, Xlsx};
use insta::assert_snapshot;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::fixtures::{Folder, Server, person};

const BATCH: &str = "batch --schema person.json --max-attempts 1";

fn sheet(folder: &Folder, name: &str) -> Vec<Vec<Data>> {
    let mut workbook: Xlsx<_> = calamine::open_workbook(folder.path(name)).unwrap();
    workbook.worksheet_range_at(0).unwrap().unwrap().rows().map(<[_]>::to_vec).collect()
}

/// The rows of a CSV file that has no quoted line break.
fn rows(folder: &Folder, name: &str) -> Vec<String> {
    folder.read(name).strip_prefix('\u{feff}').unwrap().lines().map(str::to_owned).collect()
}

/// Gives Ben a name that is not in his text, which is then doubtful.
fn doubting() -> Server {
    Server::new(|_, document| Ok(person(&document.replace("Ben", "Zed"))))
}

#[test]
fn a_table_keeps_its_rows_and_columns_and_gains_the_results() {
    let folder = Folder::new();
    folder.write(
        "in.csv",
        "zip,Age,text\n007,?,=Åsa 1\n-5,@x,Ben 2\n'+1,\"a,b\",Cy 300\n,,=Åsa 1\n9,,\n",
    );
    let (code, _, told) =
        folder.run(&format!("{BATCH} in.csv --out out.csv {}", doubting().flags), "");
    assert!(code == 1 && told.contains("leading zeros or many digits: 1"), "{told}");
    assert_snapshot!(rows(&folder, "out.csv").join("\n"));
}

#[test]
fn each_kind_of_input_becomes_a_table() {
    let (folder, server) = (Folder::new(), Server::of_people());
    let run = |input: &str, out: &str, pipe: &str| {
        let (code, _, told) =
            folder.run(&format!("{BATCH} {input} --out {out} {}", server.flags), pipe);
        assert_eq!(code, 0, "{told}");
        rows(&folder, out).join("\n").replace("error", "e").replace("needs_review", "r")
    };
    folder.write("docs/a.txt", "Ada 1");
    assert_eq!(run("docs", "a.TSV", ""), "id\tname\tage\te\tr\na\tAda\t1\t\t");
    assert_eq!(run("-", "b.csv", "text;x\nAda 1;1,5\n"), "text;x;name;age;e;r\nAda 1;1,5;Ada;1;;");
    assert_eq!(
        run("-", "c.csv", "{\"text\":\"Ada 1\",\"b\":null}\n{\"a\":[1.50],\"text\":\"Ben 2\"}"),
        "text,b,a,name,age,e,r\nAda 1,,,Ada,1,,\nBen 2,,[1.50],Ben,2,,"
    );
}

#[test]
fn a_workbook_has_numbers_dates_and_text_as_what_they_are() {
    let folder = Folder::new();
    let mut workbook = Workbook::new();
    let input = workbook.add_worksheet();
    let day = ExcelDateTime::from_ymd(2031, 5, 3).unwrap();
    input.write_row(0, 0, ["text", "zip", "day"]).unwrap();
    input.write_row(1, 0, ["=1+1\u{1}", "007"]).unwrap();
    input.write_with_format(1, 2, &day, &Format::new().set_num_format("d/m/yy")).unwrap();
    input.write(1, 3, "é".repeat(20_000)).unwrap();
    folder.write("in.xlsx", workbook.save_to_buffer().unwrap());
    let value = r#"{"n":1.5,"long":1234567890123456789,"ok":true,"due":"2031-05-03","home":{"city":"=A1"},"tags":["a","b"],"odd":["a;b"],"big":"BIG"}"#;
    let server = Server::new(move |_, _| Ok(value.replace("BIG", &"ab😀".repeat(9000))));
    let fields = "n:float,long:int,ok:bool,due:date,home:{city},tags:[str],odd:[str],big";
    let command = format!("batch --fields {fields} in.xlsx --out out.xlsx {}", server.flags);
    let (code, _, told) = folder.run(&command, "");
    assert!(code == 0 && told.contains("32,767 characters: 1"), "{told}");

    let rows = sheet(&folder, "out.xlsx");
    let show = |(name, cell): (&Data, &Data)| match cell {
        Data::DateTime(date) => format!("{name}: day {}", date.as_f64()),
        Data::String(text) if text.len() > 100 => {
            format!("{name}: {} units", text.encode_utf16().count())
        }
        cell => format!("{name}: {cell:?}"),
    };
    assert_snapshot!(rows[0].iter().zip(&rows[1]).map(show).collect::<Vec<_>>().join("\n"));
}

#[test]
fn rows_without_ids_are_matched_after_they_were_sorted_and_added_to() {
    for out in ["out.csv", "out.xlsx"] {
        let (folder, server) = (Folder::new(), Server::of_people());
        let command = format!("{BATCH} in.csv --out {out} {}", server.flags);
        folder.write("in.csv", "n,text\n1,Ada 1\n2,Ben 2\n3,Ada 1\n4,Cy 3\n");
        assert_eq!((folder.run(&command, "").0, server.requests()), (0, 4));
        folder.write("in.csv", "n,text\n5,Di 4\n4,Cy 30\n3,Ada 1\n2,Ben 2\n1,Ada 1\n6,Ada 1\n");
        assert_eq!((folder.run(&command, "").0, server.requests()), (0, 7));

        let cells = |row: &[Data]| row.iter().map(Data::to_string).collect::<Vec<_>>().join(",");
        let rows = match out {
            "out.csv" => rows(&folder, out),
            _ => sheet(&folder, out).iter().map(|row| cells(row)).collect(),
        };
        let expected = "5,Di 4,Di,4,,|4,Cy 30,Cy,30,,|3,Ada 1,Ada,1,,|2,Ben 2,Ben,2,,|1,Ada 1,Ada,1,,|6,Ada 1,Ada,1,,";
        assert_eq!(rows[1..].join("|"), expected);
    }
}

#[test]
fn a_stopped_run_shows_what_it_has_and_no_stale_value() {
    let folder = Folder::new();
    let run = |server: Server| {
        folder.run(&format!("{BATCH} in.csv --out out.csv --concurrency 1 {}", server.flags), "").0
    };
    folder.write("in.csv", "id,text\na,Ada 1\nb,Ben 2\n");
    assert_eq!(run(Server::of_people()), 0);
    folder.write("in.csv", "id,text\na,Ada 1\nb,Ben 20\n");
    assert_eq!(run(Server::new(|_, _| Err(401))), 2);
    let unfinished = "b,Ben 20,,,not extracted yet; run the same command again,";
    assert_eq!(rows(&folder, "out.csv")[1..], ["a,Ada 1,Ada,1,,", unfinished]);
    assert_eq!(run(Server::new(|_, _| Err(400))), 2);
    assert_eq!(run(Server::of_people()), 0);
    assert_eq!(rows(&folder, "out.csv")[2], "b,Ben 20,Ben,20,,");
}

#[test]
fn no_edit_and_no_other_file_is_overwritten() {
    let (folder, server) = (Folder::new(), Server::of_people());
    let run = |files: &str| folder.run(&format!("{BATCH} {files} {}", server.flags), "");
    folder.write("in.csv", "text\nAda 1\n");
    folder.write("other.csv", "mine");
    for (files, message) in [
        ("in.csv --out ./in.csv", "it is the input"),
        ("in.csv --out a.csv --review a.csv", "another output"),
        ("in.csv --out a.jsonl --review a.jsonl", "another output"),
        ("in.csv --out other.csv", "is not replaced"),
        ("in.csv --out a.csv --review other.csv", "is not replaced"),
        ("in.csv --out a.csv --review missing/r.csv", "cannot write missing/r.csv"),
        ("in.csv --out a.xls", "ends in .csv"),
    ] {
        let (code, _, told) = run(files);
        assert!(code == 2 && told.contains(message) && server.requests() == 0, "{files}: {told}");
    }

    assert_eq!(run("in.csv --out out.csv").0, 0);
    assert_eq!(run("out.csv --out out.csv").0, 2);
    let written = folder.read("out.csv");
    let edited = written.replace(",Ada,", ",Eve,");
    folder.write("out.csv", &edited);
    assert!(run("in.csv --out out.csv").2.contains("has been edited"));
    assert_eq!(folder.read("out.csv"), edited);
    folder.remove("out.csv");
    assert_eq!((run("in.csv --out out.csv").0, server.requests()), (0, 1));
    assert_eq!(folder.read("out.csv"), written);
}

#[test]
fn a_table_that_is_saved_during_the_run_is_not_overwritten() {
    let folder = Folder::new();
    let out = folder.path("out.csv");
    let server = Server::new(move |_, document| {
        std::fs::write(&out, "mine").unwrap();
        Ok(person(document))
    });
    let command = format!("{BATCH} - --out out.csv {}", server.flags);
    assert_eq!((folder.run(&command, "text\nAda 1\n").0, &*folder.read("out.csv")), (2, "mine"));
}

#[test]
fn a_persons_edits_to_json_lines_outlast_a_resumed_run() {
    let (folder, server) = (Folder::new(), Server::of_people());
    let command = format!("{BATCH} - --out out.jsonl {}", server.flags);
    folder.run(&command, "id,text\na,Ada 1\n");
    let edited = "{\"id\":\"a\",\"value\":{\"name\":\"Eve\",\"age\":1},\"checked_by\":\"me\"}\n";
    folder.write("out.jsonl", edited);
    folder.run(&command, "id,text\na,Ada 1\nb,Ben 2\n");
    assert!(folder.read("out.jsonl").starts_with(edited));
}

#[test]
fn documents_that_need_review_get_a_file_and_a_gate() {
    let (folder, server) = (Folder::new(), doubting());
    for (id, text) in [("a", "Ada 1"), ("b", "Ben 2"), ("c", "Cy 300"), ("d", "Di 4")] {
        folder.write(&format!("docs/{id}.txt"), text);
    }
    let run =
        |flags: &str| folder.run(&format!("{BATCH} docs --out o {flags} {}", server.flags), "");
    assert_eq!(run("--review r.jsonl --max-review 50").0, 0);
    let (code, _, told) = run("--review r.csv --max-review 49");
    assert!(code == 1 && told.contains("2 of 4 documents need review"), "{told}");
    assert_eq!(server.requests(), 4);
    assert_snapshot!(folder.read("r.jsonl") + &rows(&folder, "r.csv").join("\n"));
}

#[test]
fn failures_can_be_allowed_and_faults_of_the_run_cannot() {
    let server = Server::new(|_, document| match document.parse() {
        Ok(status) => Err(status),
        Err(_) => Ok(person(document)),
    });
    let command = format!("{BATCH} - --out - --allow-failures {}", server.flags);
    let cases = [
        ("", 0),
        ("text\nAda 300\n", 0),
        ("text\nAda 1\n400\n", 0),
        ("text\n400\n", 2),
        ("text\nAda 1\n503\n", 2),
        ("text\nAda 1\n401\n", 2),
        ("{\"text\":\"Ada 1\"}\n{broken\n", 2),
    ];
    for (input, code) in cases {
        assert_eq!(Folder::new().run(&command, input).0, code, "{input}");
    }
}

#[test]
fn another_format_of_a_table_costs_no_call() {
    let (folder, server) = (Folder::new(), Server::of_people());
    for out in ["out.csv", "out.xlsx", "out.csv"] {
        let command = format!("{BATCH} - --out {out} {}", server.flags);
        assert_eq!((folder.run(&command, "id,text\n007,Ada 1\n").0, server.requests()), (0, 1));
    }
    assert_eq!(sheet(&folder, "out.xlsx")[1][..3], ["007", "Ada 1", "Ada"]);
}

#[test]
fn a_text_that_has_become_null_loses_its_value() {
    let (folder, server) = (Folder::new(), Server::of_people());
    let command = format!("{BATCH} - --out out.csv {}", server.flags);
    assert_eq!(folder.run(&command, r#"{"id":1,"text":"Ada 1"}"#).0, 0);
    assert_eq!(folder.run(&command, r#"{"id":1,"text":null}"#).0, 1);
    assert!(rows(&folder, "out.csv")[1].starts_with("1,,,,the input is empty"));
}

#[test]
fn a_csv_column_of_plain_numbers_or_dates_has_them_in_a_workbook() {
    let folder = Folder::new();
    let table = "id;price;day;zip;ean;size;text\n1.10;-2,50;2031-05-03;75001;4006381333931;1.500;A 1\n2;;;01067;1;2;B 2\n";
    folder.run(&format!("{BATCH} - --out out.xlsx {}", Server::of_people().flags), table);
    let row = &sheet(&folder, "out.xlsx")[1];
    assert_eq!(row[1], Data::Float(-2.5));
    assert!(matches!(&row[2], Data::DateTime(day) if day.as_f64() == 47_971.0), "{row:?}");
    assert_eq!(row[0], "1.10");
    assert_eq!(row[3..6], ["75001", "4006381333931", "1.500"]);
}

#[test]
fn semicolons_bring_decimal_commas_unless_the_input_has_points() {
    let server = Server::new(|_, _| Ok(r#"{"n":-1.5}"#.into()));
    for (input, expected) in [("a;2", "a;2;-1,5;"), ("a;2.5", "a;2.5;-1.5;")] {
        let folder = Folder::new();
        let command = format!("batch --fields n:float - --out out.csv {}", server.flags);
        folder.run(&command, &format!("text;x\n{input}\n"));
        assert!(rows(&folder, "out.csv")[1].starts_with(expected), "{}", folder.read("out.csv"));
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_writes_its_table() {
    for signal in ["INT", "TERM"] {
        let (sender, is_stuck) = std::sync::mpsc::channel();
        let server = Server::new(move |number, document| {
            if number == 1 {
                sender.send(()).unwrap();
                std::thread::sleep(std::time::Duration::MAX);
            }
            Ok(person(document))
        });
        let folder = Folder::new();
        folder.write("in", "text\nAda 1\nBen 2\n");
        let mut child =
            folder.start(&format!("{BATCH} in --out out.csv --concurrency 1 {}", server.flags));
        is_stuck.recv().unwrap();
        let kill = format!("kill -{signal} {}", child.id());
        std::process::Command::new("sh").args(["-c", &kill]).status().unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(2));
        let unfinished = "Ben 2,,,not extracted yet; run the same command again,";
        assert_eq!(rows(&folder, "out.csv")[1..], ["Ada 1,Ada,1,,", unfinished]);
    }
}
