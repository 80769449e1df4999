//! The input as serde reads it. This is the only module that knows serde's own parser.

use proc_macro2::Span;
use serde_derive_internals::attr::TagType;
use serde_derive_internals::{Ctxt, Derive, ast as serde};
use syn::{DeriveInput, ExprPath, Ident, Member, Type};

use crate::attr::Attrs;
use crate::errors::Errors;

pub(crate) struct Input<'a> {
    pub(crate) original: &'a DeriveInput,
    pub(crate) name: String,
    pub(crate) attrs: Attrs,
    pub(crate) denies_unknown_fields: bool,
    pub(crate) data: Data<'a>,
}

pub(crate) enum Data<'a> {
    Struct(Body<'a>),
    Enum(Tagging, Vec<Variant<'a>>),
    /// It is read from another type: by `from`, `try_from` or `wire`.
    Converted(Box<Type>, Vec<Field<'a>>),
}

pub(crate) enum Tagging {
    External,
    Internal { tag: String },
    Adjacent { tag: String, content: String },
}

pub(crate) enum Body<'a> {
    Unit,
    Newtype(Box<Field<'a>>),
    Tuple(Vec<Field<'a>>),
    Named(Vec<Field<'a>>),
}

pub(crate) struct Variant<'a> {
    pub(crate) original: &'a syn::Variant,
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) attrs: Attrs,
    pub(crate) is_untagged: bool,
    pub(crate) is_fallback: bool,
    pub(crate) has_decoder: bool,
    pub(crate) body: Body<'a>,
}

pub(crate) struct Field<'a> {
    pub(crate) original: &'a syn::Field,
    pub(crate) member: Member,
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) attrs: Attrs,
    pub(crate) has_default: bool,
    pub(crate) is_flattened: bool,
    pub(crate) is_skipped: bool,
    pub(crate) decoder: Option<ExprPath>,
}

impl<'a> Input<'a> {
    /// `None` if serde refuses the input; it says why itself.
    pub(crate) fn parse(original: &'a DeriveInput, errors: &mut Errors) -> Option<Self> {
        let context = Ctxt::new();
        let private = Ident::new("__private", Span::call_site());
        let container =
            serde::Container::from_ast(&context, original, Derive::Deserialize, &private);
        // A context panics if it is dropped unchecked.
        context.check().ok()?;
        let container = container?;
        let serde = &container.attrs;
        let attrs = Attrs::parse(&original.attrs, errors);
        if let Some(remote) = serde.remote() {
            errors.push_at(remote, "a remote definition has no values; put `#[extract(wire = Type)]` on the field that uses it");
        }

        let has_default = !serde.default().is_none();
        let source = attrs.wire.as_ref().or(serde.type_from()).or(serde.type_try_from());
        let data = match (source, &container.data) {
            (Some(source), data) => {
                let fields: Vec<_> = match data {
                    serde::Data::Struct(_, fields) => fields.iter().collect(),
                    serde::Data::Enum(variants) => {
                        variants.iter().flat_map(|v| &v.fields).collect()
                    }
                };
                let fields = fields.into_iter().map(|field| Field::new(field, false, errors));
                Data::Converted(source.clone().into(), fields.collect())
            }
            (None, serde::Data::Struct(_, fields)) if serde.transparent() => {
                let field = fields.iter().find(|field| field.attrs.transparent())?;
                Data::Struct(Body::Newtype(Field::new(field, false, errors).into()))
            }
            (None, serde::Data::Struct(style, fields)) => {
                Data::Struct(Body::new(*style, fields, has_default, errors))
            }
            (None, serde::Data::Enum(variants)) => {
                let tagging = match serde.tag() {
                    TagType::Internal { tag } => Tagging::Internal { tag: tag.clone() },
                    TagType::Adjacent { tag, content } => {
                        Tagging::Adjacent { tag: tag.clone(), content: content.clone() }
                    }
                    TagType::External | TagType::None => Tagging::External,
                };
                let is_untagged = matches!(serde.tag(), TagType::None);
                let read = variants.iter().filter(|variant| !variant.attrs.skip_deserializing());
                Data::Enum(
                    tagging,
                    read.map(|variant| Variant::new(variant, is_untagged, errors)).collect(),
                )
            }
        };
        let name = serde.name().deserialize_name().to_string();
        Some(Self {
            original,
            name,
            attrs,
            denies_unknown_fields: serde.deny_unknown_fields(),
            data,
        })
    }

    pub(crate) fn fields(&self) -> Vec<&Field<'a>> {
        match &self.data {
            Data::Struct(body) => body.fields().iter().collect(),
            Data::Enum(_, variants) => {
                variants.iter().flat_map(|variant| variant.body.fields()).collect()
            }
            Data::Converted(_, fields) => fields.iter().collect(),
        }
    }
}

impl<'a> Body<'a> {
    fn new(
        style: serde::Style,
        fields: &[serde::Field<'a>],
        has_default: bool,
        errors: &mut Errors,
    ) -> Self {
        let mut fields: Vec<_> =
            fields.iter().map(|field| Field::new(field, has_default, errors)).collect();
        match style {
            serde::Style::Struct => Self::Named(fields),
            serde::Style::Tuple => Self::Tuple(fields),
            serde::Style::Newtype | serde::Style::Unit => match fields.pop() {
                Some(field) if !field.is_skipped => Self::Newtype(field.into()),
                _ => Self::Unit,
            },
        }
    }

    pub(crate) fn fields(&self) -> &[Field<'a>] {
        match self {
            Self::Unit => &[],
            Self::Newtype(field) => std::slice::from_ref(field),
            Self::Tuple(fields) | Self::Named(fields) => fields,
        }
    }
}

impl<'a> Variant<'a> {
    fn new(variant: &serde::Variant<'a>, is_untagged: bool, errors: &mut Errors) -> Self {
        let name = variant.attrs.name().deserialize_name().to_string();
        Self {
            original: variant.original,
            aliases: aliases_of(variant.attrs.aliases(), &name),
            name,
            attrs: Attrs::parse(&variant.original.attrs, errors),
            is_untagged: is_untagged || variant.attrs.untagged(),
            is_fallback: variant.attrs.other(),
            has_decoder: variant.attrs.deserialize_with().is_some(),
            body: Body::new(variant.style, &variant.fields, false, errors),
        }
    }
}

impl<'a> Field<'a> {
    fn new(field: &serde::Field<'a>, has_default: bool, errors: &mut Errors) -> Self {
        let name = field.attrs.name().deserialize_name().to_string();
        Self {
            original: field.original,
            member: field.member.clone(),
            aliases: aliases_of(field.attrs.aliases(), &name),
            name,
            attrs: Attrs::parse(&field.original.attrs, errors),
            has_default: has_default || !field.attrs.default().is_none(),
            is_flattened: field.attrs.flatten(),
            is_skipped: field.attrs.skip_deserializing(),
            decoder: field.attrs.deserialize_with().cloned(),
        }
    }

    /// The type that gives the field its schema.
    pub(crate) fn wire_type(&self) -> &Type {
        self.attrs.wire.as_ref().unwrap_or(&self.original.ty)
    }
}

/// serde lists a name among its own aliases.
fn aliases_of(names: impl IntoIterator<Item: ToString>, own: &str) -> Vec<String> {
    names.into_iter().map(|name| name.to_string()).filter(|name| name != own).collect()
}
