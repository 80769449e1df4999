//! `--fields`: a short way to write a JSON Schema.
//!
//! ```text
//! fields = field { "," field }
//! field  = name [ ":" type ] [ "?" ] [ description ]
//! type   = word | word "|" word { "|" word } | "[" type [ "?" ] "]" | "{" fields "}"
//! ```

use serde::Serialize;
use serde_json::{Value, json};

use crate::members::Members;

/// The parser recurses, so its depth has a limit.
const MAX_DEPTH: usize = 32;

/// What ends a word that is not in quotes.
const PUNCTUATION: [char; 13] = [',', ';', '\n', ':', '|', '?', '"', '(', ')', '[', ']', '{', '}'];

const TYPE_NAMES: &str = "str, int, float, bool, date, time, datetime, email, url, text";

/// The JSON Schema that `fields` stands for.
pub(crate) fn to_json_schema(fields: &str) -> Result<String, String> {
    let mut parser = Parser { rest: fields, depth: 0 };
    let schema = parser.fields()?;
    if !parser.rest.is_empty() {
        return Err(parser.expected("a comma"));
    }
    serde_json::to_string(&schema).map_err(|error| error.to_string())
}

/// The keywords of a JSON Schema, in the order in which people write them.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    r#type: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#enum: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    items: Option<Box<Node>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    properties: Option<Members<Node>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    required: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_properties: Option<bool>,
    #[serde(rename = "x-composed", skip_serializing_if = "Option::is_none")]
    composed: Option<bool>,
}

impl Node {
    fn of_type(name: &str) -> Self {
        Self { r#type: name.into(), ..Self::default() }
    }

    fn named(name: &str) -> Option<Self> {
        let formatted = |format| Self { format: Some(format), ..Self::of_type("string") };
        Some(match name.to_lowercase().as_str() {
            "str" | "string" => Self::of_type("string"),
            "int" | "integer" => Self::of_type("integer"),
            "float" | "number" => Self::of_type("number"),
            "bool" | "boolean" => Self::of_type("boolean"),
            "date" => formatted("date"),
            "time" => formatted("time"),
            "datetime" => formatted("date-time"),
            "email" => formatted("email"),
            "url" => formatted("uri"),
            "text" => Self { composed: Some(true), ..Self::of_type("string") },
            _ => return None,
        })
    }

    fn choice(words: &[Word<'_>]) -> Result<Self, String> {
        // `int|str` is a union in other languages, and would here be a choice of two words.
        let is_union_member = |word: &Word<'_>| {
            let members =
                ["str", "string", "int", "integer", "float", "number", "bool", "boolean", "None"];
            !word.is_quoted && members.contains(&word.text)
        };
        if words.iter().all(is_union_member) {
            return Err("| separates choices, not types; write int? for an optional integer".into());
        }
        let integers: Option<Vec<_>> = words.iter().map(Word::as_integer).collect();
        let (name, values) = match integers {
            Some(integers) => ("integer", integers),
            None => ("string", words.iter().map(|word| word.text.into()).collect()),
        };
        Ok(Self { r#enum: Some(values), ..Self::of_type(name) })
    }

    /// The key stays required, so that the model has to say that the text gives no value.
    fn allow_null(&mut self) {
        if self.r#type.is_array() {
            return;
        }
        self.r#type = json!([self.r#type, "null"]);
        if let Some(values) = &mut self.r#enum {
            values.push(Value::Null);
        }
    }
}

struct Word<'a> {
    text: &'a str,
    is_quoted: bool,
}

impl Word<'_> {
    /// `01` is a code, and not the number 1.
    fn as_integer(&self) -> Option<Value> {
        let integer: i64 = self.text.parse().ok()?;
        (!self.is_quoted && integer.to_string() == self.text).then(|| integer.into())
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn fields(&mut self) -> Result<Node, String> {
        let mut names = Vec::new();
        let mut properties = Vec::new();
        self.rest = self.rest.trim_start();
        loop {
            let name = self.word("a field's name")?.text.to_owned();
            if names.contains(&name) {
                return Err(format!("the field {name:?} is there twice"));
            }
            let node = self.field().map_err(|error| format!("{name}: {error}"))?;
            names.push(name.clone());
            properties.push((name, node));

            let has_separator = self.eat(',') || self.eat('\n');
            self.rest = self.rest.trim_start();
            if !has_separator || self.rest.is_empty() || self.rest.starts_with('}') {
                break;
            }
        }
        Ok(Node {
            properties: Some(Members(properties)),
            required: Some(names),
            additional_properties: Some(false),
            ..Node::of_type("object")
        })
    }

    /// All that follows a field's name.
    fn field(&mut self) -> Result<Node, String> {
        // TypeScript marks the name, and Kotlin the type.
        let is_name_marked = self.eat('?');
        let mut node = if self.eat(':') { self.any_type()? } else { Node::of_type("string") };
        if self.eat('?') || is_name_marked {
            node.allow_null();
        }
        node.description = self.description()?.map(|text| text.trim().to_owned());
        Ok(node)
    }

    fn any_type(&mut self) -> Result<Node, String> {
        if self.depth == MAX_DEPTH {
            return Err(format!("types are nested more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let node = if self.eat('[') {
            self.list()?
        } else if self.eat('{') {
            let object = self.fields()?;
            self.close('}')?;
            object
        } else {
            self.name_or_choice()?
        };
        self.depth -= 1;
        Ok(node)
    }

    fn list(&mut self) -> Result<Node, String> {
        let mut item = self.any_type()?;
        if self.eat('?') {
            item.allow_null();
        }
        self.close(']')?;
        Ok(Node { items: Some(Box::new(item)), ..Node::of_type("array") })
    }

    fn name_or_choice(&mut self) -> Result<Node, String> {
        let mut words = vec![self.word("a type")?];
        while self.eat('|') {
            words.push(self.word("a choice")?);
        }
        // `date|null` is how TypeScript writes `date?`.
        let is_null = |word: &Word<'_>| !word.is_quoted && word.text == "null";
        let null = words.iter().position(is_null).filter(|_| words.len() > 1);
        let is_nullable = null.map(|position| words.remove(position)).is_some();
        let mut node = match words.as_slice() {
            [Word { text, .. }] => Node::named(text).ok_or_else(|| {
                format!(
                    "{text:?} is no type; use {TYPE_NAMES}, choices as a|b, or a list as [str], \
                     and put a description in parentheses"
                )
            })?,
            words => Node::choice(words)?,
        };
        if is_nullable {
            node.allow_null();
        }
        Ok(node)
    }

    fn description(&mut self) -> Result<Option<&'a str>, String> {
        if self.eat('"') {
            return self.quoted().map(Some);
        }
        if !self.eat('(') {
            return Ok(None);
        }
        let mut open = 1;
        for (at, character) in self.rest.char_indices() {
            match character {
                '(' => open += 1,
                ')' => open -= 1,
                _ => {}
            }
            if open == 0 {
                let description = &self.rest[..at];
                self.rest = &self.rest[at + 1..];
                return Ok(Some(description));
            }
        }
        Err("a parenthesis is never closed".into())
    }

    fn word(&mut self, what: &str) -> Result<Word<'a>, String> {
        if self.eat('"') {
            return Ok(Word { text: self.quoted()?, is_quoted: true });
        }
        let end = self.rest.find(PUNCTUATION).unwrap_or(self.rest.len());
        let (text, rest) = self.rest.split_at(end);
        if text.trim().is_empty() {
            return Err(self.expected(what));
        }
        self.rest = rest;
        Ok(Word { text: text.trim(), is_quoted: false })
    }

    /// The text up to the closing quote.
    fn quoted(&mut self) -> Result<&'a str, String> {
        let (text, rest) = self.rest.split_once('"').ok_or("a double quote is never closed")?;
        self.rest = rest;
        Ok(text)
    }

    fn close(&mut self, bracket: char) -> Result<(), String> {
        if self.eat(bracket) { Ok(()) } else { Err(self.expected(&bracket.to_string())) }
    }

    fn eat(&mut self, mark: char) -> bool {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
        let Some(rest) = self.rest.strip_prefix(mark) else { return false };
        self.rest = rest;
        true
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} before {:?}", &rest[..rest.floor_char_boundary(20)]),
        }
    }
}
