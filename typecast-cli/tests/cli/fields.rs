use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::fixtures::Folder;

/// The exit code, and all that `typecast schema` prints.
fn schema_of(fields: &str) -> (i32, String) {
    let output = Folder::new().command("schema --fields").arg(fields).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

#[test]
fn fields_stand_for_a_json_schema() {
    let (code, schema) = schema_of(
        r#"product, mood: good|not good|"so, so"? (how it (the text) sounds), stars: 1|2|3
           due date?: date "when, at the latest", paid: bool, summary: text,
           lines: [{price: float, codes: [01|02]}],"#,
    );
    assert_eq!(code, 0, "{schema}");
    assert_snapshot!(schema);
}

#[test]
fn a_mistake_in_the_fields_is_named() {
    let deep = format!("a: {}", "[".repeat(10_000));
    let mistakes = [
        "",
        "a, a",
        "a,, b",
        "a: integr",
        "a: the name",
        "a: int|None",
        "a: x|",
        "a: [str",
        "a: {b: int",
        "a (open",
        "a: str[]",
        "a: int b: int",
        &deep,
    ];
    let messages = mistakes.map(|fields| {
        let (code, told) = schema_of(fields);
        assert_eq!(code, 2, "{fields}");
        told
    });
    assert_snapshot!(messages.concat());
}

#[test]
fn fields_judge_a_reply_as_a_schema_does() {
    let folder = Folder::new();
    let parse = |reply| folder.run("parse --fields name,age:int?,tags:[a|b]", reply);
    let (code, out, _) = parse(r#"{"name": "Ada", "age": null, "tags": ["A"]}"#);
    assert_eq!((code, out.trim()), (0, r#"{"name":"Ada","age":null,"tags":["a"]}"#));
    assert_eq!(parse(r#"{"name": "Ada", "age": "old", "tags": []}"#).0, 1);
    assert_eq!(folder.run("schema --fields name --schema person.json", "").0, 2);
}

#[test]
fn a_yaml_schema_keeps_its_order_and_its_words() {
    let folder = Folder::new();
    let yaml = "\u{feff}# Where people live\r\ntype: object\r\nproperties:\r\n  zip: &code {type: string, maxLength: 5}\r\n  country: {enum: [NO, yes, 007]}\r\n  area: *code\r\n";
    folder.write("place.YML", yaml);
    let (code, out, told) = folder.run("schema --schema place.YML", "");
    assert_eq!(code, 0, "{told}");
    assert!(out.find("zip") < out.find("country") && out.find("country") < out.find("area"));
    let schema: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(schema["properties"]["country"]["enum"], json!(["NO", "yes", "007"]));
    assert_eq!(schema["properties"]["area"]["maxLength"], 5);

    folder.write("broken.yaml", "type: object\nproperties: {a: [}\n");
    let (code, _, told) = folder.run("schema --schema broken.yaml", "");
    assert!(code == 2 && told.contains("line 2"), "{told}");
}

#[test]
fn null_among_choices_makes_a_field_optional() {
    let folder = Folder::new();
    let schema = |fields: &str| folder.run(&format!("schema --fields {fields}"), "");
    for (union, marked) in [("date|null", "date?"), ("null|1|2", "1|2?"), ("x|y|null?", "x|y?")] {
        let expected = schema(&format!("a:{marked}"));
        assert!(expected.0 == 0 && schema(&format!("a:{union}")) == expected, "{union}");
    }
    assert!(schema("name;age").2.contains("expected a comma"));
}

#[test]
fn a_bare_null_among_the_types_of_yaml_is_told_to_take_quotes() {
    let folder = Folder::new();
    folder.write("s.yaml", "type: [string, null]");
    assert!(folder.run("schema --schema s.yaml", "").2.contains(r#""null" in quotes"#));
}
