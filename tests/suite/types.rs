//! The derive describes what serde reads.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Debug;
use std::net::IpAddr;
use std::num::NonZero;
use std::sync::Arc;

use insta::assert_snapshot;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use typecast::report::ChangeKind;
use typecast::{Alignment, Extractable, Parser, Schema, Schemars, parse};

use crate::fixtures::errors;

/// Each reply is valid as it stands, to typecast and to another validator, and reads as in serde.
#[track_caller]
fn reads<T: Extractable + PartialEq + Debug>(replies: &[&str]) {
    let exported: Value = serde_json::from_str(&Schema::of::<T>().unwrap().to_json()).unwrap();
    for reply in replies {
        let ours = Parser::new().with_alignment(Alignment::Strict).parse::<T>(reply);
        assert_eq!(ours.unwrap(), serde_json::from_str::<T>(reply).unwrap());
        assert!(jsonschema::is_valid(&exported, &serde_json::from_str(reply).unwrap()), "{reply}");
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Extractable)]
pub(crate) struct Point(i8, i8);

#[derive(Debug, PartialEq, Serialize, Deserialize, Extractable)]
pub(crate) struct Size {
    w: u16,
    h: u16,
}

#[derive(Debug, PartialEq, Deserialize, Extractable)]
struct Nothing;

macro_rules! shapes {
    ($name:ident $(, $($serde:tt)*)?) => {
        #[derive(Debug, PartialEq, Serialize, Deserialize, Extractable)]
        #[serde(rename_all = "snake_case", rename_all_fields = "camelCase", $($($serde)*)?)]
        pub(crate) enum $name {
            Empty,
            Sized(Size),
            Circle { outer_radius: u8 },
        }
    };
}

shapes!(External);
shapes!(Internal, tag = "kind");
shapes!(Adjacent, tag = "kind", content = "data");
shapes!(Untagged, untagged);

#[test]
fn structs_of_every_style() {
    reads::<Point>(&["[1, -2]"]);
    reads::<Nothing>(&["null"]);
    assert_snapshot!(errors::<Point>("[1, 200, 3]"), @r"
    $[1]: must be at most 127 (got: 200)
    $: must have at most 2 items, but has 3: remove 1
    ");
}

#[test]
fn enums_in_every_representation() {
    reads::<External>(&[
        r#""empty""#,
        r#"{"sized":{"w":1,"h":2}}"#,
        r#"{"circle":{"outerRadius":3}}"#,
    ]);
    reads::<Internal>(&[
        r#"{"kind":"empty"}"#,
        r#"{"w":1,"h":2,"kind":"sized"}"#,
        r#"{"kind":"circle","outerRadius":3}"#,
    ]);
    reads::<Adjacent>(&[r#"{"kind":"empty"}"#, r#"{"kind":"sized","data":{"w":1,"h":2}}"#]);
    reads::<Untagged>(&["null", r#"{"w":1,"h":2}"#, r#"{"outerRadius":3}"#]);
}

#[test]
fn a_union_gives_the_errors_of_the_arm_that_was_meant() {
    assert_snapshot!(errors::<External>(r#"{"sized":{"w":-1,"h":2}}"#), @"$.sized.w: must be at least 0 (got: -1)");
    assert_snapshot!(errors::<External>(r#""full""#), @r#"$: must be "empty", or {sized}, or {circle} (got: "full")"#);
    assert_snapshot!(errors::<Internal>(r#"{"kind":"circle"}"#), @"$.outerRadius: is missing");
    assert_snapshot!(errors::<Internal>(r#"{"kind":"oval","w":1}"#), @r#"$.kind: must be one of "empty", "sized", "circle" (got: "oval")"#);
    assert_snapshot!(errors::<Untagged>(r#"{"w":1}"#), @"$.h: is missing");
}

#[test]
fn an_untagged_value_is_never_validated_as_one_arm_and_returned_as_another() {
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    #[serde(untagged)]
    enum Who {
        Guest { name: String },
        Staff { name: String, badge: u8 },
    }
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    #[serde(untagged)]
    enum Count {
        Few(#[extract(range(max = 5))] u8),
        Many(u32),
    }
    assert_snapshot!(errors::<Who>(r#"{"name":"Sol","badge":1}"#), @"$: serde would read this as an earlier variant of the untagged enum; put the more specific variant first");
    assert!(parse::<Count>("7").is_err());
    assert_eq!(parse::<Count>("700").unwrap(), Count::Many(700));
}

#[test]
fn generics_have_a_schema_for_each_instance() {
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    struct Page<T, const N: usize = 2> {
        #[extract(length(max = N))]
        items: Vec<T>,
    }
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    struct Note<'a> {
        #[extract(length(max = 3))]
        text: Cow<'a, str>,
    }
    reads::<(Page<u8>, Page<String>, Page<u8>)>(&[
        r#"[{"items":[1]},{"items":["a"]},{"items":[]}]"#,
    ]);
    reads::<Note<'static>>(&[r#"{"text":"abc"}"#]);
    assert!(parse::<Page<bool>>(r#"{"items":[1]}"#).is_err());
    assert!(parse::<Page<u8, 1>>(r#"{"items":[1,2]}"#).is_err());
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Extractable)]
pub(crate) struct Folder {
    name: String,
    #[extract(length(max = 3))]
    entries: Vec<Entry>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Extractable)]
#[serde(tag = "type")]
enum Entry {
    File { bytes: u32 },
    Folder(Folder),
}

#[test]
fn recursion_is_mutual_and_may_pass_through_a_tag() {
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    struct Forest(#[extract(length(max = 2))] Vec<Forest>);
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    struct Chain {
        next: Option<Box<Self>>,
    }
    reads::<Folder>(&[
        r#"{"name":"a","entries":[{"type":"Folder","name":"b","entries":[{"type":"File","bytes":1}]}]}"#,
    ]);
    reads::<Chain>(&[r#"{"next":{"next":null}}"#]);
    assert_snapshot!(errors::<Forest>("[[], [[], [], []]]"), @"$[1]: must have at most 2 items, but has 3: remove 1");
    assert_snapshot!(Schema::of::<Folder>().unwrap(), @r#"
    {name: string, entries: Entry[] (max 3 items)}

    type Entry = {type: "File", bytes: integer (min 0)} | {
      type: "Folder",
      name: string,
      entries: Entry[] (max 3 items)
    }
    "#);
}

#[test]
fn standard_types() {
    type Scores = BTreeMap<u8, [f32; 2]>;
    reads::<Scores>(&[r#"{"1":[0.5,2]}"#]);
    reads::<(char, Arc<str>, Box<[bool]>, BTreeSet<i64>)>(&[r#"["é","x",[true],[1,2]]"#]);
    reads::<(NonZero<u8>, IpAddr, Value, u128)>(&[r#"[1,"::1",{"a":[null]},5]"#]);
    assert_eq!(parse::<u128>(&u128::MAX.to_string()).unwrap(), u128::MAX);
    assert_snapshot!(errors::<Scores>(r#"{"300":[1,2],"x":[1,1e39],"2":[]}"#), @r#"
    $.300: the key is invalid: must be at most 255 (got: "300")
    $.x: the key is invalid: must be an integer in a string (got: "x")
    $.x[1]: must be at most 3.4028235e38 (got: 1e39)
    $.2: must have at least 2 items, but has 0 (got: [])
    "#);
    assert_snapshot!(errors::<(char, NonZero<i8>, NonZero<u8>, IpAddr, u64)>(r#"["ab",0,0,"1.2.3",18446744073709551616]"#), @r#"
    $[0]: must have at most 1 character, but has 2 (got: "ab")
    $[1]: invalid value: integer `0`, expected a nonzero i8 (got: 0)
    $[2]: must be at least 1 (got: 0)
    $[3]: must be a valid ipv4, or a valid ipv6 (got: "1.2.3")
    $[4]: must be at most 18446744073709551615 (got: 18446744073709551616)
    "#);
    assert_eq!(parse::<BTreeSet<u8>>("[1, 1.0, 2]").unwrap().len(), 2);
}

#[derive(Debug, PartialEq, Deserialize, Extractable)]
#[serde(rename_all = "kebab-case")]
struct Order {
    #[serde(rename = "id", alias = "number")]
    order_id: u8,
    #[serde(default = "three")]
    item_count: u8,
    #[serde(skip)]
    cache: Option<std::time::Instant>,
    r#type: Channel,
}

fn three() -> u8 {
    3
}

#[derive(Debug, PartialEq, Deserialize, Extractable)]
enum Channel {
    #[serde(alias = "www")]
    Web,
    #[serde(skip)]
    #[expect(dead_code)]
    Internal,
    #[serde(other)]
    Unknown,
}

#[test]
fn renames_aliases_defaults_and_catch_alls_are_followed_and_recorded() {
    reads::<Order>(&[r#"{"id":1,"item-count":2,"type":"Web"}"#, r#"{"id":1,"type":"Unknown"}"#]);
    let out =
        Parser::new().parse_with_report::<Order>(r#"{"number":1,"type":"Internal"}"#).unwrap();
    assert_eq!(
        out.value,
        Order { order_id: 1, item_count: 3, cache: None, r#type: Channel::Unknown }
    );
    let kinds: Vec<_> =
        out.report.attempts[0].alignments.iter().map(|change| change.kind).collect();
    assert_eq!(kinds, [ChangeKind::Key, ChangeKind::Fallback, ChangeKind::Default]);
    assert_eq!(parse::<Channel>(r#""www""#).unwrap(), Channel::Web);
}

#[test]
fn an_unknown_key_is_dropped_unless_serde_denies_it() {
    #[derive(Debug, Deserialize, Extractable)]
    #[serde(deny_unknown_fields)]
    struct Exact {}
    assert_eq!(parse::<Size>(r#"{"w":1,"h":2,"unit":"cm"}"#).unwrap(), Size { w: 1, h: 2 });
    assert_snapshot!(errors::<Exact>(r#"{"unit":"cm"}"#), @r#"$.unit: is not a key of this object (got: "cm")"#);
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Extractable)]
pub(crate) struct Drawing {
    id: u8,
    #[serde(flatten)]
    shape: Internal,
    #[serde(flatten)]
    origin: Option<Origin>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Extractable)]
#[extract(check = is_off_the_diagonal)]
struct Origin {
    x: i8,
    y: i8,
}

fn is_off_the_diagonal(origin: &Origin) -> Option<&'static str> {
    (origin.x == origin.y).then_some("lies on the diagonal")
}

#[derive(Debug, PartialEq, Serialize, Deserialize, Extractable)]
pub(crate) struct Tally {
    name: String,
    #[serde(flatten)]
    counts: HashMap<String, u8>,
}

#[test]
fn flatten_takes_structs_enums_options_and_maps() {
    reads::<Drawing>(&[
        r#"{"id":1,"kind":"empty"}"#,
        r#"{"id":1,"kind":"sized","w":1,"h":2,"x":3,"y":4}"#,
    ]);
    reads::<Tally>(&[r#"{"name":"a","b":1,"c":2}"#]);
    // serde alone would swallow these, and give `None`.
    assert_snapshot!(errors::<Drawing>(r#"{"id":1,"kind":"empty","x":300,"y":4}"#), @"$.x: must be at most 127 (got: 300)");
    assert_snapshot!(errors::<Drawing>(r#"{"id":1,"kind":"empty","x":3}"#), @"$.y: is missing");
    assert_snapshot!(errors::<Drawing>(r#"{"id":1,"kind":"empty","x":4,"y":4}"#), @"$: lies on the diagonal");
    assert_snapshot!(errors::<Tally>(r#"{"name":"a","b":-1}"#), @"$.b: must be at least 0 (got: -1)");
}

#[test]
fn a_fault_that_the_derive_cannot_see_is_an_error_of_the_schema() {
    #[derive(Deserialize, Extractable)]
    #[expect(dead_code)]
    struct Clash {
        w: u8,
        #[serde(flatten)]
        size: Size,
    }
    assert_snapshot!(Schema::of::<Clash>().unwrap_err(), @"two fields of one object are named `w`; rename one");
    assert_snapshot!(Schema::of::<HashMap<(u8, u8), u8>>().unwrap_err(), @"a map's key cannot be a list in JSON");
}

#[derive(Debug, PartialEq, Deserialize, Extractable)]
#[serde(try_from = "u8")]
#[extract(range(max = 100))]
struct Even(u8);

impl TryFrom<u8> for Even {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        if number.is_multiple_of(2) { Ok(Self(number)) } else { Err("is odd") }
    }
}

fn from_hex<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    u32::from_str_radix(&String::deserialize(input)?, 16).map_err(serde::de::Error::custom)
}

#[test]
fn every_failure_inside_serde_is_found_in_one_round_with_its_path() {
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    #[serde(transparent)]
    struct Label {
        #[extract(length(max = 2))]
        text: String,
    }
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    struct Paint {
        coats: Vec<Even>,
        #[serde(deserialize_with = "from_hex")]
        #[extract(wire = String)]
        colour: u32,
        label: Label,
    }
    reads::<Paint>(&[r#"{"coats":[2],"colour":"ff","label":"ab"}"#]);
    assert_snapshot!(errors::<Paint>(r#"{"coats":[1,2,102],"colour":"red","label":"abc"}"#), @r#"
    $.coats[0]: is odd (got: 1)
    $.coats[2]: must be at most 100 (got: 102)
    $.colour: invalid digit found in string (got: "red")
    $.label: must have at most 2 characters, but has 3 (got: "abc")
    "#);
}

#[test]
fn other_crates_types() {
    use chrono::{DateTime, NaiveDate, NaiveDateTime, Utc};
    reads::<(NaiveDate, NaiveDateTime, DateTime<Utc>)>(&[
        r#"["2031-02-28","2031-02-28T10:00:00","2031-02-28T10:00:00+02:00"]"#,
    ]);
    reads::<(jiff::civil::Date, jiff::civil::Time, jiff::Timestamp)>(&[
        r#"["2031-02-28","10:00:00","2031-02-28T10:00:00Z"]"#,
    ]);
    reads::<(uuid::Uuid, url::Url, indexmap::IndexMap<String, u8>)>(&[
        r#"["67e55044-10b1-426f-9247-bb680e5fe0c8","https://example.org/é",{"b":1,"a":2}]"#,
    ]);
    assert_snapshot!(errors::<(NaiveDate, NaiveDateTime, url::Url)>(r#"["2031-02-29","2031-13-01T10:00:00","example"]"#), @r#"
    $[0]: must be a valid date (YYYY-MM-DD) (got: "2031-02-29")
    $[1]: input is out of range (got: "2031-13-01T10:00:00")
    $[2]: relative URL without a base: "example" (got: "example")
    "#);
}

#[test]
fn a_decimal_never_passes_through_a_float() {
    use rust_decimal::Decimal;
    #[derive(Debug, Deserialize, Extractable)]
    struct Price(#[extract(range(min = 0), multiple_of = 0.01)] Decimal);
    assert_eq!(
        parse::<Price>("12345678901234567890.10").unwrap().0.to_string(),
        "12345678901234567890.10"
    );
    assert_snapshot!(errors::<Vec<Price>>(r#"["-1", 0.001, "$3"]"#), @r#"
    $[0]: must be at least 0 (got: "-1")
    $[1]: must be a multiple of 0.01 (got: "0.001")
    $[2]: must be a decimal number in a string (got: "$3")
    "#);
    assert_snapshot!(errors::<Decimal>("0.12345678901234567890123456789012"), @r#"$: Number has a high precision that can not be represented. (got: "0.12345678901234567890123456789012")"#);
}

#[test]
fn a_schemars_type_is_bridged_with_its_constraints() {
    #[derive(Debug, PartialEq, Deserialize, schemars::JsonSchema)]
    struct Thread {
        #[schemars(length(max = 3))]
        title: Option<String>,
        #[serde(default)]
        replies: Vec<Thread>,
    }
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    struct Forum {
        size: Size,
        #[extract(wire = Schemars<Thread>)]
        pinned: Thread,
    }
    reads::<Forum>(&[r#"{"size":{"w":1,"h":1},"pinned":{"title":"a","replies":[{}]}}"#]);
    assert_snapshot!(errors::<Schemars<Thread>>(r#"{"replies":[{"title":"long"}]}"#), @r#"$.replies[0].title: must have at most 3 characters, but has 4 (got: "long")"#);
    let wrapped = parse::<Schemars<Thread>>(r#"{"Thread":{"title":"a"}}"#).unwrap();
    assert_eq!(wrapped.0.title.as_deref(), Some("a"));
}
