//! Reads a JSON Schema into the type graph.
//!
//! What the graph cannot hold is left to [`ExternalValidator`], so the graph may accept more than the
//! schema does, and never less.

mod chains;
mod combine;
mod extensions;
mod keywords;
mod limits;
mod resolve;
mod shape;
mod standardize;

use std::collections::{BTreeSet, HashMap, HashSet};

use self::limits::{Copies, Patterns};
use self::resolve::{Resolved, Resolver};
use crate::path::{Step, Trail};
use crate::rules::{ExternalValidator, REMOTE_REFERENCE};
use crate::scan::scan;
use crate::schema::{Definition, SchemaError, Shape, Type, TypeGraph};
use crate::tree::{Kind, NodeId, Tree, Value, clip, object_of};

pub(super) fn read(json: &str) -> Result<TypeGraph, SchemaError> {
    let json = json.strip_prefix('\u{feff}').unwrap_or(json);
    let written = parse(json)?;
    keywords::check_is_schema(written.root())?;
    let tree = parse(&standardize::standardize(written.root()))?;
    let document = tree.root();

    let mut reader = Reader::new(document);
    let title = document.get("title").and_then(Value::as_str);
    let root = reader.refer(document, title.as_deref().unwrap_or("Answer"), "#");
    let mut id = 0;
    while id < reader.targets.len() {
        reader.define(id)?;
        id += 1;
    }

    let mut types = TypeGraph::new(root, std::mem::take(&mut reader.definitions), false)?;
    if !reader.unmodelled.is_empty() {
        let keywords: Vec<_> = reader.unmodelled.iter().map(|word| format!("`{word}`")).collect();
        reader.patterns.check_as_written()?;
        let references = reader.resolver.references(document);
        chains::check(document, &references)?;
        let validator = ExternalValidator::new(document, references, &keywords.join(", "));
        types.external = Some(validator.map_err(SchemaError)?);
    }
    Ok(types)
}

fn parse(json: &str) -> Result<Tree, SchemaError> {
    scan(json, 128)
        .map_err(|error| SchemaError(format!("the schema is not JSON: {}", error.describe(json))))
}

struct Reader<'t> {
    /// Up to draft 7, `$ref` hides the keywords beside it.
    is_legacy: bool,
    resolver: Resolver<'t>,
    patterns: Patterns,
    copies: Copies,
    ids: HashMap<NodeId, usize>,
    names: HashSet<String>,
    targets: Vec<Target<'t>>,
    definitions: Vec<Definition>,
    /// How many definitions are being read, one inside another.
    reading: usize,
    unmodelled: BTreeSet<&'static str>,
}

struct Target<'t> {
    schema: Value<'t>,
    reference: String,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Reading,
    Done,
}

/// One schema object, and where it stands.
#[derive(Clone, Copy)]
struct Site<'t, 'a> {
    schema: Value<'t>,
    at: Trail<'a>,
}

impl<'t> Site<'t, '_> {
    fn get(&self, keyword: &str) -> Option<Value<'t>> {
        self.schema.get(keyword)
    }

    fn has_any(&self, keywords: &[&str]) -> bool {
        self.schema.members().any(|(key, _)| keywords.contains(&&*key.text()))
    }

    /// The keyword's value, which must be of this kind if it is there.
    fn expect(&self, keyword: &str, kind: Kind) -> Result<Option<Value<'t>>, SchemaError> {
        match self.get(keyword) {
            Some(value) if value.kind() != kind => {
                Err(self.error(format_args!("`{keyword}` must be {}", kind.noun())))
            }
            value => Ok(value),
        }
    }

    fn flag(&self, keyword: &str) -> Result<bool, SchemaError> {
        Ok(self.expect(keyword, Kind::Boolean)?.is_some_and(|flag| flag.json() == "true"))
    }

    fn error(&self, problem: impl std::fmt::Display) -> SchemaError {
        let steps = self.at.to_path().0.into_iter().map(|step| match step {
            Step::Field(name) | Step::Key(name) => name,
            Step::Index(index) => index.to_string(),
        });
        let pointer = steps.collect::<Vec<_>>().join("/");
        SchemaError(format!("the schema is invalid at {}: {problem}", pointer.escape_debug()))
    }
}

impl<'t> Reader<'t> {
    fn new(document: Value<'t>) -> Self {
        let draft = document.get("$schema").map(Value::text).unwrap_or_default();
        let is_legacy = draft.contains("/draft-0");
        Self {
            is_legacy,
            resolver: Resolver::new(document, is_legacy),
            patterns: Patterns::default(),
            copies: Copies::default(),
            ids: HashMap::new(),
            names: HashSet::new(),
            targets: Vec::new(),
            definitions: Vec::new(),
            reading: 0,
            unmodelled: BTreeSet::new(),
        }
    }

    fn refer(&mut self, schema: Value<'t>, name: &str, reference: &str) -> Type {
        let id = *self.ids.entry(schema.id()).or_insert_with(|| {
            let reference = reference.to_owned();
            self.targets.push(Target { schema, reference, progress: Progress::Waiting });
            self.definitions.push(Definition::reserve(name, &mut self.names));
            self.targets.len() - 1
        });
        Type::new(Shape::Ref(id))
    }

    /// Reads a definition unless that is done. False if it cannot be read from here.
    fn define(&mut self, id: usize) -> Result<bool, SchemaError> {
        if self.targets[id].progress == Progress::Waiting && self.reading < 8 {
            self.targets[id].progress = Progress::Reading;
            self.reading += 1;
            let reference = self.targets[id].reference.clone();
            self.definitions[id].body =
                self.read(self.targets[id].schema, Trail::Root.field(&reference))?;
            self.reading -= 1;
            self.targets[id].progress = Progress::Done;
        }
        Ok(self.targets[id].progress == Progress::Done)
    }

    fn read(&mut self, schema: Value<'t>, at: Trail<'_>) -> Result<Type, SchemaError> {
        let site = Site { schema, at };
        match schema.json() {
            "true" => return Ok(Type::any()),
            "false" => return Ok(Type::new(Shape::Never)),
            _ if schema.kind() == Kind::Object => {
                keywords::check_spelling(site)?;
                // A property's own `"required": true` would otherwise be ignored.
                site.expect("required", Kind::List)?;
            }
            _ => {
                return Err(
                    site.error("a schema must be an object, such as {\"type\": \"string\"}")
                );
            }
        }
        let mut left = Vec::new();
        let ty = if self.is_legacy && site.has_any(&["$ref"]) {
            self.reference(site, &mut left)?.unwrap_or_else(Type::any)
        } else if site.get("not").is_some_and(|not| matches!(not.json(), "{}" | "true")) {
            // zod 3 writes `undefined` so.
            Type::new(Shape::Never)
        } else {
            left.extend(keywords::UNMODELLED.iter().filter(|word| site.get(word).is_some()));
            let ty = self.combine(site, &mut left)?;
            keywords::constrain(ty, site, &mut left, &mut self.patterns)?
        };
        let ty = self.extend(ty, site, &left)?;
        self.unmodelled.extend(&left);
        let unmodelled = (!left.is_empty()).then(|| excerpt(site, &left)).or(ty.unmodelled.clone());
        Ok(keywords::annotate(Type { unmodelled, ..ty }, site))
    }

    fn child(&mut self, site: Site<'t, '_>, keyword: &str) -> Result<Option<Type>, SchemaError> {
        site.get(keyword).map(|schema| self.read(schema, site.at.field(keyword))).transpose()
    }

    fn children(
        &mut self,
        site: Site<'t, '_>,
        keyword: &str,
    ) -> Result<Option<Vec<Type>>, SchemaError> {
        let at = site.at.field(keyword);
        let read = |list: Value<'t>| {
            list.items().enumerate().map(|(index, item)| self.read(item, at.index(index))).collect()
        };
        site.expect(keyword, Kind::List)?.map(read).transpose()
    }

    fn reference(
        &mut self,
        site: Site<'t, '_>,
        left: &mut Left,
    ) -> Result<Option<Type>, SchemaError> {
        let Some(reference) = site.expect("$ref", Kind::String)? else { return Ok(None) };
        let reference = reference.text();
        match self.resolver.resolve(site.schema, &reference) {
            Resolved::Local(target, name) => Ok(Some(self.refer(target, &name, &reference))),
            // The external validator has the meta-schemas built in.
            Resolved::Remote if reference.contains("://json-schema.org/") => {
                left.push("$ref");
                Ok(None)
            }
            Resolved::Remote => {
                Err(site.error(format_args!("`{}`: {REMOTE_REFERENCE}", clip(&reference))))
            }
            Resolved::Missing => {
                Err(site.error(format_args!("`{}` names nothing in this file", clip(&reference))))
            }
        }
    }
}

/// The keywords of one schema object that are left to the external validator.
type Left = Vec<&'static str>;

/// Those keywords with their values, for the model to read.
fn excerpt(site: Site<'_, '_>, keywords: &[&str]) -> String {
    let members = site.schema.members().map(|(key, value)| (key.text(), value.compact()));
    object_of(members.filter(|(key, _)| keywords.contains(&&**key)))
}
