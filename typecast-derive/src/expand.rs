//! Writes the `impl`, as calls to the public schema builder.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Generics, Type, WherePredicate, parse_quote};

use crate::ast::{Body, Data, Field, Input, Tagging, Variant};
use crate::attr::Kind;
use crate::check::check;
use crate::decorate::Subject;
use crate::errors::Errors;
use crate::expander::Expander;
use crate::kind::mentions;

pub(crate) fn derive(original: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    // serde's own derive says what is wrong with its attributes.
    let Some(input) = Input::parse(original, &mut errors) else {
        return quote!(::core::compile_error!("`Extractable` needs a type that serde can derive `Deserialize` for"););
    };
    check(&input, &mut errors);
    // The `impl` is written even after an error, so that no second error follows from it.
    let mut tokens = errors.into_compile_errors();
    tokens.extend(Expander::new(&input).implementation());
    tokens
}

impl Expander<'_> {
    fn implementation(&self) -> TokenStream {
        let Self { input, krate, schema, builder } = self;
        let ident = &input.original.ident;
        let name = &input.name;
        let kind = self.own_kind();
        let generics = self.generics();
        let (parameters, arguments, bounds) = generics.split_for_impl();
        // A wrapper has the schema of what it wraps, and no definition of its own.
        let (method, ty, wrapped) = match &input.data {
            Data::Converted(source, _) => {
                let ty = self.type_of(source);
                let decode = self.decode(&quote!(Self));
                (quote!(inline), quote!(#ty.rule(#schema::Rule::decodes(#decode))), Some(&**source))
            }
            Data::Struct(body @ Body::Newtype(field)) => {
                (quote!(inline), self.body(body), Some(field.wire_type()))
            }
            Data::Struct(body) => (quote!(define), self.body(body), None),
            Data::Enum(tagging, variants) => (quote!(define), self.union(tagging, variants), None),
        };
        let subject = Subject {
            kind: wrapped.map_or_else(|| quote!(#schema::Kind::Other), |ty| self.kind_of(ty)),
            rust_type: quote!(Self),
            decode: self.decode(&quote!(Self)),
        };
        let checks = wrapped.map(|ty| self.kind_checks(&input.attrs.settings, ty));
        let decorations = self.decorations(&input.attrs, &subject);
        quote! {
            #[automatically_derived]
            #[allow(unused_variables, clippy::all, clippy::pedantic, clippy::nursery)]
            impl #parameters #krate::Extractable for #ident #arguments #bounds {
                const KIND: #schema::Kind = #kind;

                fn describe(#builder: &mut #schema::Builder) -> #schema::Type {
                    #checks
                    #builder.#method::<Self>(#name, |#builder| #ty #decorations)
                }
            }
        }
    }

    /// A parameter must be `Extractable` only if a field that is read names it.
    fn generics(&self) -> Generics {
        let krate = &self.krate;
        let mut generics = self.input.original.generics.clone();
        if generics.params.is_empty() {
            return generics;
        }
        let read: Vec<_> = match &self.input.data {
            Data::Converted(source, _) => vec![&**source],
            _ => self
                .input
                .fields()
                .into_iter()
                .filter(|field| !field.is_skipped)
                .map(Field::wire_type)
                .collect(),
        };
        let mut bounds: Vec<WherePredicate> =
            vec![parse_quote!(Self: #krate::__private::DeserializeOwned + 'static)];
        for parameter in generics.type_params().map(|parameter| &parameter.ident) {
            for ty in &read {
                if is_phantom(ty) || !mentions(ty.to_token_stream(), &|name| name == parameter) {
                    continue;
                }
                // Of `T::Item`, only the item is read, and `T` need not be `Extractable`.
                if is_projection(ty, parameter) {
                    bounds.push(parse_quote!(#ty: #krate::Extractable));
                } else {
                    bounds.push(parse_quote!(#parameter: #krate::Extractable));
                }
            }
            // The builder tells types apart by `TypeId`.
            bounds.push(parse_quote!(#parameter: 'static));
        }
        for lifetime in generics.lifetimes().map(|parameter| &parameter.lifetime) {
            bounds.push(parse_quote!(#lifetime: 'static));
        }
        generics.make_where_clause().predicates.extend(bounds);
        generics
    }

    fn type_of(&self, ty: &Type) -> TokenStream {
        let krate = self.krate_at(ty.span());
        let builder = &self.builder;
        quote_spanned!(ty.span()=> <#ty as #krate::Extractable>::describe(#builder))
    }

    /// A closure that deserializes a `ty`.
    fn decode(&self, ty: &TokenStream) -> TokenStream {
        let krate = &self.krate;
        quote!(|json| <#ty as #krate::__private::Deserialize>::deserialize(json))
    }

    fn body(&self, body: &Body<'_>) -> TokenStream {
        let schema = &self.schema;
        match body {
            Body::Unit => quote!(#schema::Type::null()),
            Body::Newtype(field) => self.field_type(field),
            Body::Tuple(fields) => {
                let items = fields
                    .iter()
                    .filter(|field| !field.is_skipped)
                    .map(|field| self.field_type(field));
                quote!(#schema::Type::tuple([#(#items),*]))
            }
            Body::Named(fields) => self.object(TokenStream::new(), fields),
        }
    }

    /// `tag` is a first field, with its comma.
    fn object(&self, tag: TokenStream, fields: &[Field<'_>]) -> TokenStream {
        let Self { schema, builder, .. } = self;
        let deny = self.input.denies_unknown_fields.then(|| quote!(.deny_unknown_fields()));
        // A flattened field splits the others into runs, so that all keep their order.
        let mut parts = Vec::new();
        let mut plain = tag;
        for field in fields.iter().filter(|field| !field.is_skipped) {
            let Field { name, aliases, .. } = field;
            let ty = self.field_type(field);
            if field.is_flattened {
                let before = std::mem::take(&mut plain);
                parts.extend([quote!(#schema::Type::object([#before]) #deny), ty]);
            } else {
                let default = field.has_default.then(|| quote!(.defaulted()));
                plain
                    .extend(quote!(#schema::Field::new(#name, #ty) #(.alias(#aliases))* #default,));
            }
        }
        let last = quote!(#schema::Type::object([#plain]) #deny);
        if parts.is_empty() {
            last
        } else {
            quote!({ let parts = [#(#parts,)* #last]; #builder.flatten(parts) })
        }
    }

    fn field_type(&self, field: &Field<'_>) -> TokenStream {
        let wire = field.wire_type();
        let rust_type = field.original.ty.to_token_stream();
        let decode = match &field.decoder {
            Some(decoder) => quote!(|json| #decoder(json)),
            None => self.decode(&rust_type),
        };
        let decoded_by =
            field.attrs.wire.as_ref().map(|_| quote!(.decoded_by::<#rust_type>(#decode)));
        let subject = Subject { kind: self.kind_of(wire), rust_type, decode };
        let ty = self.type_of(wire);
        let checks = self.kind_checks(&field.attrs.settings, wire);
        let decorations = self.decorations(&field.attrs, &subject);
        quote!(({ #checks #ty #decoded_by #decorations }))
    }

    fn union(&self, tagging: &Tagging, variants: &[Variant<'_>]) -> TokenStream {
        let schema = &self.schema;
        // The variants that are written as a bare string make up one choice.
        let mut names = Vec::new();
        let mut others = Vec::new();
        for variant in variants {
            match (tagging, &variant.body) {
                (Tagging::External, Body::Unit) if !variant.is_untagged => {
                    let name = self.choice_variant(variant);
                    let description = description(variant);
                    names.push(quote!(#name #description));
                }
                _ => others.push(variant),
            }
        }
        let mut arms = Vec::new();
        if !names.is_empty() {
            arms.push(quote!(#schema::Type::choice([#(#names),*])));
        }
        for variant in others {
            let mut arm = self.arm(tagging, variant);
            arm.extend(description(variant));
            // serde takes the first variant that reads, which may not be the one that was validated.
            if variant.is_untagged && !arms.is_empty() {
                let ident = &variant.original.ident;
                let is_this_variant = quote!(|value| ::core::matches!(value, Self::#ident { .. }));
                arm.extend(quote!(.rule(#schema::Rule::reads_as::<Self>(#is_this_variant))));
            }
            arms.push(arm);
        }
        quote!(#schema::Type::union([#(#arms),*]))
    }

    /// A `Variant` of a choice: its name, and the other spellings that serde takes.
    fn choice_variant(&self, variant: &Variant<'_>) -> TokenStream {
        let schema = &self.schema;
        let Variant { name, aliases, .. } = variant;
        let fallback = variant.is_fallback.then(|| quote!(.fallback()));
        quote!(#schema::Variant::new(#name) #(.alias(#aliases))* #fallback)
    }

    fn arm(&self, tagging: &Tagging, variant: &Variant<'_>) -> TokenStream {
        let Self { schema, builder, .. } = self;
        let Variant { name, aliases, body, .. } = variant;
        let content = self.body(body);
        let own_name = self.choice_variant(variant);
        let tag_field =
            |tag: &str| quote!(#schema::Field::new(#tag, #schema::Type::choice([#own_name])),);
        match (tagging, body) {
            _ if variant.is_untagged => content,
            (Tagging::External, _) => {
                quote!(#schema::Type::object([#schema::Field::new(#name, #content) #(.alias(#aliases))*]).deny_unknown_fields())
            }
            (Tagging::Internal { tag } | Tagging::Adjacent { tag, .. }, Body::Unit) => {
                self.object(tag_field(tag), &[])
            }
            (Tagging::Internal { tag }, Body::Named(fields)) => self.object(tag_field(tag), fields),
            (Tagging::Internal { tag }, _) => {
                let tag = self.object(tag_field(tag), &[]);
                quote!(({ let parts = [#tag, #content]; #builder.flatten(parts) }))
            }
            (Tagging::Adjacent { tag, content: key }, _) => {
                let tag = tag_field(tag);
                self.object(quote!(#tag #schema::Field::new(#key, #content),), &[])
            }
        }
    }
}

fn description(variant: &Variant<'_>) -> Option<TokenStream> {
    let explicit = variant.attrs.settings.iter().find_map(|setting| match &setting.kind {
        Kind::Description(text) => Some(text.to_token_stream()),
        _ => None,
    });
    explicit
        .or(variant.attrs.doc.as_ref().map(ToTokens::to_token_stream))
        .map(|text| quote!(.describe(#text)))
}

fn is_phantom(ty: &Type) -> bool {
    let Type::Path(ty) = ty else { return false };
    ty.path.segments.last().is_some_and(|segment| segment.ident == "PhantomData")
}

/// Whether `ty` is written as `T::Item` or `<T as Trait>::Item`.
fn is_projection(ty: &Type, parameter: &Ident) -> bool {
    let Type::Path(ty) = ty else { return false };
    let segments = &ty.path.segments;
    ty.qself.is_some() || (segments.len() > 1 && segments[0].ident == *parameter)
}
