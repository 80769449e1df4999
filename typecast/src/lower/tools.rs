//! Offers the variants of an enum as a provider's tools, and reads calls back as variants.

use std::collections::HashSet;
use std::sync::Arc;

use typecast_providers::{Output, SchemaSubset, ToolCall, WireSchema};

use super::reshape::is_struct;
use super::{Lowered, lower, wire};
use crate::schema::{Extra, Object, SchemaError, Shape, Type, TypeGraph};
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
        let (mut tools, mut names) = (Vec::new(), HashSet::new());
        for (name, description, parameters, frame) in offers(types, variants)? {
            let mut name: String = name
                .chars()
                .map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' })
                .take(56)
                .collect();
            if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || names.contains(&name) {
                name = format!("t{}_{name}", names.len());
            }
            tools.push((
                WireSchema { description, ..wire(types, &parameters, &name, &subset)? },
                frame,
            ));
            names.insert(name);
        }
        Ok(Arc::new(Tools { lowered, tools, is_parallel }))
    })
}

type Offer = (String, Option<String>, Type, Frame);

fn offers(types: &TypeGraph, ty: &Type) -> Result<Vec<Offer>, SchemaError> {
    let unnamed =
        || SchemaError("tools need an enum whose variants are tagged, or a list of one".into());
    let description = types.layers(ty).find_map(|layer| layer.description.clone());
    let object = match types.core(ty) {
        Shape::Union(union) => {
            let arms = union.arms.iter().map(|arm| offers(types, arm));
            return Ok(arms.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect());
        }
        Shape::Choice(choice) => {
            let unit = |v: &crate::schema::Variant| {
                (v.text.clone(), v.description.clone(), Type::object([]), Frame::Unit(v.json()))
            };
            return Ok(choice.variants.iter().map(unit).collect());
        }
        Shape::Object(object) => object,
        _ => return Err(unnamed()),
    };
    let tag = object.fields.iter().find_map(|field| match types.core(&field.ty) {
        Shape::Choice(choice) => {
            Some((field, sole(&choice.variants).filter(|v| v.kind == Kind::String)?))
        }
        _ => None,
    });
    let (name, parameters, frame) = match (tag, sole(&object.fields)) {
        (Some((tag, variant)), _) => {
            let others =
                object.fields.iter().filter(|field| field.name != tag.name).cloned().collect();
            let parameters =
                Type::new(Shape::Object(Object::new(others, Extra::clone(&object.extra))));
            (
                &variant.text,
                parameters,
                Frame::Tagged(format!("{}:{}", quote(&tag.name), variant.json())),
            )
        }
        (_, Some(field)) if is_struct(types, &field.ty) => {
            (&field.name, field.ty.clone(), Frame::Keyed(quote(&field.name)))
        }
        (_, Some(field)) => (&field.name, ty.clone(), Frame::Whole),
        _ => return Err(unnamed()),
    };
    Ok(vec![(name.clone(), description, parameters, frame)])
}

impl Tools {
    pub(crate) fn output(&self) -> Output {
        let tools = self.tools.iter().map(|(tool, _)| tool.clone()).collect();
        Output::Tool { tools, parallel: self.is_parallel }
    }

    /// The calls as the text of a reply. A tool that was not offered is left for validation to name.
    pub(crate) fn reply(&self, calls: &[ToolCall]) -> String {
        let variants = calls.iter().map(|call| {
            let arguments =
                Some(call.arguments.trim()).filter(|text| !text.is_empty()).unwrap_or("{}");
            match self.tools.iter().find(|(tool, _)| tool.name == call.name).map(|(_, frame)| frame)
            {
                Some(Frame::Unit(json)) => json.clone(),
                Some(Frame::Keyed(key)) => format!("{{{key}:{arguments}}}"),
                Some(Frame::Tagged(member)) => {
                    match arguments.strip_prefix('{').map(str::trim_start) {
                        Some(rest) => format!(
                            "{{{member}{}{rest}",
                            if rest.starts_with('}') { "" } else { "," }
                        ),
                        None => arguments.to_owned(),
                    }
                }
                Some(Frame::Whole) => arguments.to_owned(),
                None => quote(&format!("no such tool: {}", call.name)),
            }
        });
        let variants: Vec<_> = variants.collect();
        // Several calls where one is wanted fail as a list does, and none is picked.
        if self.is_parallel || variants.len() > 1 { list_of(variants) } else { variants.concat() }
    }
}
