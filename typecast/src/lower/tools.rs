//! Offers the variants of an enum as a provider's tools, and reads calls back as variants.

use std::collections::HashSet;
use std::sync::Arc;

use typecast_providers::{Output, SchemaSubset, ToolCall, WireSchema};

use super::reshape::is_struct;
use super::{Lowered, lower, wire};
use crate::schema::{Object, SchemaError, Shape, Type, TypeGraph, Variant};
use crate::tree::{Kind, list_of, quote, sole};

pub(crate) struct Tools {
    pub(crate) lowered: Arc<Lowered>,
    tools: Vec<(WireSchema, Frame)>,
    /// The root is a list of variants.
    is_parallel: bool,
}

/// How a call's arguments become the variant's JSON.
enum Frame {
    /// The variant is this string, and has no arguments.
    Unit(String),
    /// The arguments go under this key.
    Keyed(String),
    /// The arguments gain this first member.
    Tagged(String),
    /// The arguments are the variant.
    Whole,
}

#[derive(PartialEq)]
struct ToolsFor(SchemaSubset);

pub(crate) fn tools(
    types: &TypeGraph,
    mut subset: SchemaSubset,
) -> Result<Arc<Tools>, SchemaError> {
    subset.any_root = true;
    types.memo.get(ToolsFor(subset), || {
        let lowered = lower(types, subset)?;
        let types = &lowered.types;
        let (variants, is_parallel) = match types.core(&types.root) {
            Shape::List(item) => (&**item, true),
            _ => (&types.root, false),
        };
        let mut tools = Vec::new();
        let mut taken = HashSet::new();
        for Offer { name, description, parameters, frame } in offers(types, variants)? {
            let name = tool_name(&name, &mut taken);
            let schema = wire(types, &parameters, &name, &subset)?;
            tools.push((WireSchema { description, ..schema }, frame));
        }
        Ok(Arc::new(Tools { lowered, tools, is_parallel }))
    })
}

/// A name that every provider takes, and that no other tool has.
fn tool_name(variant: &str, taken: &mut HashSet<String>) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let mut name: String = variant.chars().map(allowed).take(56).collect();
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || taken.contains(&name) {
        name = format!("t{}_{name}", taken.len());
    }
    taken.insert(name.clone());
    name
}

/// One variant as a tool.
struct Offer {
    name: String,
    description: Option<String>,
    parameters: Type,
    frame: Frame,
}

fn offers(types: &TypeGraph, ty: &Type) -> Result<Vec<Offer>, SchemaError> {
    match types.core(ty) {
        Shape::Union(union) => {
            let mut all = Vec::new();
            for arm in &union.arms {
                all.extend(offers(types, arm)?);
            }
            Ok(all)
        }
        Shape::Choice(choice) => Ok(choice.variants.iter().map(unit_offer).collect()),
        Shape::Object(object) if let Some(offer) = object_offer(types, ty, object) => {
            Ok(vec![offer])
        }
        _ => {
            Err(SchemaError::new("tools need an enum whose variants are tagged, or a list of one"))
        }
    }
}

fn unit_offer(variant: &Variant) -> Offer {
    Offer {
        name: variant.text.clone(),
        description: variant.description.clone(),
        parameters: Type::object([]),
        frame: Frame::Unit(variant.json()),
    }
}

/// `None` if the object has no tag, inside it or as its only key.
fn object_offer(types: &TypeGraph, ty: &Type, object: &Object) -> Option<Offer> {
    let description = types.layers(ty).find_map(|layer| layer.description.clone());
    for tag in &object.fields {
        if let Shape::Choice(choice) = types.core(&tag.ty)
            && let [variant] = choice.variants.as_slice()
            && variant.kind == Kind::String
        {
            let mut others = object.clone();
            others.retain(|field| field.name != tag.name);
            return Some(Offer {
                name: variant.text.clone(),
                description,
                parameters: Type::new(Shape::Object(others)),
                frame: Frame::Tagged(format!("{}:{}", quote(&tag.name), variant.json())),
            });
        }
    }
    let field = sole(&object.fields)?;
    let name = field.name.clone();
    // Arguments must be an object, so any other content stays under its key.
    if !is_struct(types, &field.ty) {
        return Some(Offer { name, description, parameters: ty.clone(), frame: Frame::Whole });
    }
    let frame = Frame::Keyed(quote(&name));
    Some(Offer { name, description, parameters: field.ty.clone(), frame })
}

impl Tools {
    pub(crate) fn output(&self) -> Output {
        let tools = self.tools.iter().map(|(tool, _)| tool.clone()).collect();
        Output::Tool { tools, parallel: self.is_parallel }
    }

    /// The calls as the text of a reply.
    pub(crate) fn reply(&self, calls: &[ToolCall]) -> String {
        let variants: Vec<_> = calls.iter().map(|call| self.variant(call)).collect();
        // Several calls where one is wanted fail as a list does, and none is picked.
        if self.is_parallel || variants.len() > 1 { list_of(variants) } else { variants.concat() }
    }

    fn variant(&self, call: &ToolCall) -> String {
        // A tool that was not offered is left for validation to name.
        let Some((_, frame)) = self.tools.iter().find(|(tool, _)| tool.name == call.name) else {
            return quote(&format!("no such tool: {}", call.name));
        };
        let arguments = match call.arguments.trim() {
            "" => "{}",
            arguments => arguments,
        };
        match frame {
            Frame::Unit(json) => json.clone(),
            Frame::Keyed(key) => format!("{{{key}:{arguments}}}"),
            Frame::Tagged(member) => match arguments.strip_prefix('{').map(str::trim_start) {
                Some(rest) if rest.starts_with('}') => format!("{{{member}{rest}"),
                Some(rest) => format!("{{{member},{rest}"),
                None => arguments.to_owned(),
            },
            Frame::Whole => arguments.to_owned(),
        }
    }
}
