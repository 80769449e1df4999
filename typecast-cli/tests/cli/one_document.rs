use std::net::TcpListener;

use insta::assert_snapshot;

use crate::fixtures::{Folder, SCHEMA, Server};

#[test]
fn parse_prints_the_value_and_tells_the_rest() {
    let (folder, reply) = (Folder::new(), "```json\n{name: 'Ada\u{9b}', age: '36'}\n```");
    let (code, out, told) = folder.run("parse --schema person.json --report r.json", reply);
    assert_eq!((code, out.as_str()), (0, "{\"name\":\"Ada\\u009b\",\"age\":36}\n"));
    assert_snapshot!(told, @r#"
    attempt 1
      repaired  took the JSON out of a code fence
      repaired  put quotes around bare text (2 times)
      repaired  read other quotes as double quotes (2 times)
      aligned   $.age: "36" → 36
      ok
    "#);
    assert_eq!(folder.run("report r.json", "").1, told);

    let (code, out, told) =
        folder.run("parse --schema person.json --strict --report s.json", reply);
    assert_eq!((code, out.as_str()), (1, ""));
    assert_snapshot!(told, @"invalid: $: expected a value, at line 1, column 1 (got: ```json {name: 'Ada ', age: '36'} ```)");
    assert_snapshot!(folder.run("report r.json s.json", "").1, @r"
    2 extractions: 1 ok, 1 parse_failed
    2 attempts, 5 repairs, 1 alignment, tokens unknown, cost unknown
         1  $: unreadable
    need review: 1 of 2
    ");
}

#[test]
fn extract_retries_and_streams() {
    const REPLIES: &[&str] = &[r#"{"name":"Ada","age":360}"#, r#"{"age":36}"#];
    let folder = Folder::new();
    let (code, out, told) = folder.run(
        &format!("extract --schema person.json --stream {}", Server::in_turn(REPLIES).flags),
        "Ada, 36",
    );
    assert_eq!((code, out.as_str()), (0, "{\"name\":\"Ada\",\"age\":36}\n"));
    assert!(told.starts_with("$.name = \"Ada\"\n$.age = 36\nattempt 1"), "{told}");

    let (code, out, told) = folder.run(
        &format!(
            "extract --schema person.json --max-attempts 1 {}",
            Server::in_turn(REPLIES).flags
        ),
        "Ada, 36",
    );
    assert_eq!((code, out.as_str()), (1, ""));
    assert!(told.contains("$.age: must be at most 130 (got: 360)"), "{told}");
}

#[test]
fn a_byte_order_mark_and_utf_16_change_nothing() {
    let folder = Folder::new();
    folder.write("person.json", format!("\u{feff}{SCHEMA}\r\n"));
    let reply =
        "\u{feff}{\"name\": \"Åsa\",\r\n\"age\": 1}".encode_utf16().flat_map(u16::to_le_bytes);
    folder.write("reply.txt", reply.collect::<Vec<_>>());
    assert_eq!(
        folder.run("parse --strict --schema person.json reply.txt", "").1,
        "{\"name\":\"Åsa\",\"age\":1}\n"
    );
}

#[test]
fn schema_shows_what_a_provider_is_sent() {
    let folder = Folder::new();
    assert!(
        folder
            .run("schema --schema person.json --provider openai", "")
            .1
            .contains("Must be at most 130.")
    );
    assert_snapshot!(folder.run("schema --schema person.json --provider anthropic --explain", "").1, @r"
    mode: native
    typecast  $.age must be at most 130
    ");
}

#[test]
fn each_mistake_gets_one_line_that_says_what_to_do() {
    let folder = Folder::new();
    folder.write("bad.json", r#"{"type":"person"}"#);
    folder.write("empty.txt", "\n");
    folder.write("latin.txt", b"\xc5sa");
    folder.write(".env", "OPENAI_API_KEY=unread");
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mistakes = [
        "parse --schema gone.json".into(),
        "parse --schema bad.json".into(),
        "parse --schema person.json latin.txt".into(),
        "parse --schema person.json --report gone/r.json".into(),
        "extract --schema person.json --model ollama/m gone.txt".into(),
        "extract --schema person.json --model ollama/m empty.txt".into(),
        "extract --schema person.json --model gpt".into(),
        format!("extract --schema person.json --model openai/m --base-url http://{closed}/v1"),
        format!("extract --schema person.json --model ollama/m --base-url http://{closed}"),
        "report person.json".into(),
    ];
    let lines = mistakes.map(|args: String| {
        let (code, out, told) = folder.run(&args, "Ada, 36");
        assert_eq!((code, out.as_str(), told.lines().count()), (2, "", 1), "{args}: {told}");
        told.replace(&closed, "ADDRESS")
    });
    assert_snapshot!(lines.concat());
}

#[test]
fn a_usage_error_cannot_move_the_cursor_or_forge_a_line() {
    let (code, _, told) =
        Folder::new().run("parse --schema person.json a \u{1b}]0;b\u{9b}\nok", "");
    assert!(code == 2 && told.contains(r"'\u001b]0;b\u009b\nok'"), "{told}");
}
