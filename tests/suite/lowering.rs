//! Lowering sends only what a provider takes, and loses nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use insta::assert_snapshot;
use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use typecast::providers::{Output, Patterns, Provider, References, SchemaSubset, Scripted};
use typecast::schema::{Constraint, Field, Format, Pattern, Type, Unit, Variant};
use typecast::{Alignment, Enforcer, Extractable, ExtractionError, Mode, Schema, Transport};

use crate::fixtures::{Resume, TEXT, client_named};
use crate::generate::{config, schema_and_value};

/// Each provider that needs no feature, with a model of its strongest modes.
fn providers() -> Vec<(Arc<dyn Transport>, &'static str)> {
    // The clouds add nothing: they serve other providers' formats.
    let skipped = [Provider::Embedded, Provider::Bedrock, Provider::Vertex, Provider::OllamaCloud];
    let http = Provider::ALL.iter().filter(|provider| !skipped.contains(provider));
    let model = |provider| if provider == Provider::Groq { "openai/gpt-oss-20b" } else { "" };
    http.map(|&provider| (provider.transport(Some("http://localhost")).unwrap(), model(provider)))
        .collect()
}

fn subsets() -> Vec<SchemaSubset> {
    let mut subsets = Vec::new();
    for (transport, model) in providers() {
        for subset in transport.modes(model).iter().map(|&mode| transport.subset(model, mode)) {
            subsets.extend((!subsets.contains(&subset)).then_some(subset));
        }
    }
    subsets
}

fn assert_within(schema: &Value, subset: &SchemaSubset) {
    let schema = schema.as_object().expect("a schema is an object");
    assert!(
        subset.any_value || ["type", "anyOf", "$ref"].iter().any(|key| schema.contains_key(*key))
    );
    for (keyword, value) in schema {
        let count = value.as_u64().unwrap_or_default();
        let is_allowed = match keyword.as_str() {
            "type" => value.is_string(),
            "description" | "enum" | "items" | "anyOf" => true,
            "properties" => schema.contains_key("additionalProperties"),
            "required" => {
                subset.optional_properties
                    || value.as_array().unwrap().len()
                        == schema["properties"].as_object().unwrap().len()
            }
            "additionalProperties" => subset.maps || value == false,
            "prefixItems" => subset.tuples,
            "$ref" | "$defs" => subset.references != References::None,
            "maxLength" => count <= subset.string_length,
            "minItems" | "maxItems" if schema.contains_key("prefixItems") => true,
            "minItems" => count <= subset.min_items && *value == schema["maxItems"],
            "maxItems" => count <= subset.max_items,
            "pattern" => match (subset.patterns, value.as_str().unwrap()) {
                (Patterns::Plain, pattern) => {
                    pattern.starts_with('^') && !pattern.contains('\\') && !pattern.contains("(?")
                }
                (patterns, _) => patterns == Patterns::Any,
            },
            _ => false,
        };
        assert!(is_allowed, "{keyword}: {value} under {subset:?}");
        match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(schemas)) => {
                schemas.values().for_each(|s| assert_within(s, subset))
            }
            ("anyOf" | "prefixItems", Value::Array(schemas)) => {
                schemas.iter().for_each(|s| assert_within(s, subset))
            }
            ("items" | "additionalProperties", Value::Object(_)) => assert_within(value, subset),
            _ => {}
        }
    }
}

/// Shows `value` to a model as an example, has the model say it back, and returns what arrives.
fn there_and_back<T: Serialize + serde::de::DeserializeOwned + Send + 'static>(
    schema: &Schema,
    value: T,
    subset: SchemaSubset,
) -> Option<T> {
    let model = Scripted::from_fn(|request| request.messages[1].text())
        .with_modes([Mode::Native])
        .with_subset(subset);
    let mut examples = typecast::ExampleSet::new(schema);
    examples.add("Text.", &value).unwrap();
    let tc = client_named(model.clone(), "m")
        .with_alignment(Alignment::Strict)
        .with_example_set(examples);
    let value = match futures_executor::block_on(tc.request_as::<T>(schema, TEXT).with_report()) {
        Ok(out) => out.value,
        Err(ExtractionError::InvalidRequest { report }) if !report.downgrades.is_empty() => {
            return None;
        }
        Err(error) => panic!("{}", error.report().render()),
    };
    let request = &model.requests()[0];
    let Output::Native(wire) = &request.output else { panic!() };
    let wire: Value = serde_json::from_str(wire.schema.get()).unwrap();
    assert_within(&wire, &subset);
    assert!(subset.any_root || wire["properties"].is_object());
    assert!(
        jsonschema::is_valid(&wire, &serde_json::from_str(&request.messages[1].text()).unwrap()),
        "{wire}"
    );
    Some(value)
}

/// Arms that differ in little but what reshaping changes, and a value of one of them.
fn union_of_lookalikes() -> impl Strategy<Value = (Value, Value)> {
    let map = |value: Value| json!({"type": "object", "additionalProperties": value});
    let list = |item: Value| json!({"type": "array", "items": item});
    let text = || json!({"type": "string"});
    let record = |properties: Value, required: Value| json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    let pair = record(json!({"key": text(), "value": text()}), json!(["key", "value"]));
    let tuple = json!({"type": "array", "prefixItems": [text()], "items": false, "minItems": 1});
    let plain = vec![
        (json!({}), json!([1])),
        (text(), json!("[1]")),
        (map(text()), json!({})),
        (map(text()), json!({"a": "b"})),
        (map(text()), json!({"option_1": "b"})),
        (list(text()), json!([])),
        (list(pair), json!([{"key": "a", "value": "b"}])),
        (tuple, json!(["a"])),
        (record(json!({"item_1": text()}), json!(["item_1"])), json!({"item_1": "a"})),
        (record(json!({"option_2": text()}), json!(["option_2"])), json!({"option_2": "a"})),
    ];
    let plain = prop::sample::select(plain);
    let others = vec![
        ("b", text(), "x"),
        ("c", text(), "x"),
        ("b", json!({"const": "x"}), "x"),
        ("b", json!({"const": "y"}), "y"),
    ];
    let parts = (plain.clone(), prop::sample::select(others), 0..3);
    let object = parts.prop_map(move |((schema, value), (name, other, word), presence)| {
        let required = if presence == 0 { json!(["a", name]) } else { json!(["a"]) };
        let value =
            if presence == 2 { json!({"a": value}) } else { json!({"a": value, name: word}) };
        (record(json!({"a": schema, name: other}), required), value)
    });
    let arms = prop::collection::vec(prop_oneof![plain, object], 2..4);
    (arms, any::<prop::sample::Index>()).prop_map(|(arms, chosen)| {
        let (schemas, values): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
        (json!({"anyOf": schemas}), chosen.get(&values).clone())
    })
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn any_schema_lowers_into_every_subset_and_any_value_survives((json, value) in prop_oneof![schema_and_value(), union_of_lookalikes()]) {
        static SUBSETS: std::sync::LazyLock<Vec<SchemaSubset>> = std::sync::LazyLock::new(subsets);
        let schema = Schema::from_json(&json.to_string()).unwrap();
        // A chat template's tokens are altered in a prompt, on purpose.
        prop_assume!(!value.to_string().contains("</think>"));
        for subset in SUBSETS.iter() {
            match there_and_back(&schema, value.clone(), *subset) {
                Some(back) => prop_assert_eq!(&back, &value, "{} under {:?}", json, subset),
                // Only a limit on size sends a schema to a weaker mode.
                None => prop_assert!(subset.size != typecast::providers::SizeLimits::NONE),
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Extractable)]
struct Awkward {
    by_floor: BTreeMap<u8, (String, f64)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    extra: Value,
    #[extract(pattern = r"^\d{3}$", length(max = 3000))]
    r#type: String,
}

#[test]
fn awkward_types_get_a_form_that_the_smallest_subset_takes() {
    let value = Awkward {
        by_floor: [(1, ("a".into(), 0.5))].into(),
        notes: Vec::new(),
        extra: json!(["1"]),
        r#type: "123".into(),
    };
    let schema = Schema::of::<Vec<Awkward>>().unwrap();
    assert_eq!(
        there_and_back(&schema, vec![value.clone()], SchemaSubset::MINIMAL),
        Some(vec![value])
    );
    let lowering = schema.lowering(&Scripted::new([""]).with_modes([Mode::Native]), "m").unwrap();
    assert_snapshot!(format!("{}\n\n{lowering}", lowering.definitions));
}

#[test]
fn the_wire_schema_keeps_the_order_of_declaration_and_describes_what_it_strips() {
    let lowering = Schema::of::<Resume>()
        .unwrap()
        .lowering(&*Provider::Anthropic.transport(None).unwrap(), "claude-sonnet-5-6")
        .unwrap();
    assert_snapshot!(format!("{lowering}\n\n{}", lowering.wire_schema.as_ref().unwrap()));
}

#[test]
fn a_decoder_gets_no_constraint_that_could_bend_a_value() {
    #[derive(Deserialize, Extractable)]
    #[expect(dead_code)]
    struct Bounded {
        #[extract(range(min = 1, max = 99), multiple_of = 3)]
        age: u8,
        #[extract(pattern = "^[A-Z]{2}$")]
        country: String,
        at: jiff::Timestamp,
        #[extract(length(min = 2, max = 10))]
        title: String,
        #[extract(length(min = 1, max = 3))]
        tags: Vec<bool>,
        #[extract(length(max = 900))]
        many: Vec<bool>,
        corner: [bool; 2],
    }
    let ollama = Provider::Ollama.transport(None).unwrap();
    let lowering = Schema::of::<Bounded>().unwrap().lowering(&*ollama, "m").unwrap();
    let mut wire: Value = serde_json::from_str(lowering.wire_schema.as_ref().unwrap()).unwrap();
    for property in wire["properties"].as_object_mut().unwrap().values_mut() {
        let keywords = property.as_object_mut().unwrap();
        keywords.retain(|keyword, _| !["type", "items", "description"].contains(&keyword.as_str()));
    }
    let sent = json!({
        "age": {}, "country": {}, "at": {}, "title": {"maxLength": 84}, "tags": {"maxItems": 22},
        "many": {}, "corner": {"minItems": 2, "maxItems": 2},
    });
    assert_eq!(wire["properties"], sent);
    assert!(lowering.definitions.contains("1..99") && lowering.definitions.contains("2-10 chars"));
    for constraint in lowering.constraints {
        assert_eq!(constraint.by == Enforcer::Provider, constraint.path == "$.corner");
    }
}

fn matrix() -> String {
    let at_most = |most| Type::list(Type::string()).with(Constraint::MaxLength(most, Unit::Items));
    let constraints = [
        ("Enum", Type::choice(["a", "b"].map(Variant::new))),
        ("Fixed-size array", at_most(2).with(Constraint::MinLength(2, Unit::Items))),
        ("Other list length", at_most(9)),
        ("String length", Type::string().with(Constraint::MaxLength(9, Unit::Characters))),
        ("Range", Type::integer().with(Constraint::Maximum(9.into()))),
        ("`pattern`", Type::string().with(Constraint::Pattern(Pattern::new(r"^\d+$")))),
        ("`format`", Type::string().with(Constraint::Format(Format::Date))),
    ];
    let field = |field: Field| Schema::build(|_| Type::object([field])).unwrap();
    let shapes = [
        ("Root list", Schema::of::<Vec<u8>>().unwrap()),
        ("Optional field", field(Field::new("a", Type::string()).optional())),
        ("Map", field(Field::new("a", Type::map(Type::string(), Type::string())))),
        ("Tuple", field(Field::new("a", Type::tuple([Type::string()])))),
        ("Any value", field(Field::new("a", Type::any()))),
        ("Recursion", Schema::of::<crate::types::Folder>().unwrap()),
    ];
    let providers = providers();
    let row = |label: &str, cell: &dyn Fn(&dyn Transport, &str) -> String| {
        let cells: Vec<_> =
            providers.iter().map(|(transport, model)| cell(&**transport, model)).collect();
        format!("| {label} | {} |\n", cells.join(" | "))
    };
    let mut table = row("", &|transport, _| transport.name().into())
        + &"|---".repeat(providers.len() + 1)
        + "|\n";
    for (label, ty) in constraints {
        let schema = field(Field::new("a", ty));
        table += &row(label, &|transport, model| {
            let by = schema.lowering(transport, model).unwrap().constraints[0].by;
            if by == Enforcer::Provider { "provider" } else { "typecast" }.into()
        });
    }
    for (label, schema) in shapes {
        table +=
            &row(label, &|transport, model| match schema.lowering(transport, model).unwrap() {
                lowering if !lowering.skipped.is_empty() => format!("{} mode", lowering.mode),
                lowering => if lowering.steps.is_empty() { "as it is" } else { "reshaped" }.into(),
            });
    }
    table
}

#[test]
fn the_matrix_in_the_docs_is_current() {
    let matrix = matrix();
    assert!(
        include_str!("../../docs/lowering.md").contains(&matrix),
        "put this in docs/lowering.md:\n{matrix}"
    );
}
