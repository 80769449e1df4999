//! Writes the `impl`, as calls to the public schema builder.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Generics, Type, parse_quote};

use crate::Errors;
use crate::ast::{Body, Data, Field, Input, Tagging, Variant};
use crate::attr::Kind;
use crate::check::check;
use crate::decorate::Subject;
use crate::kind::mentions;

pub(crate) fn derive(original: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    // serde's own derive says what is wrong with its attributes.
    let Some(input) = Input::parse(original, &mut errors) else {
        return quote!(::core::compile_error!("`Extractable` needs a type that serde can derive `Deserialize` for"););
    };
    check(&input, &mut errors);
    // The `impl` is written even after a mistake, so that no second error follows from it.
    let krate =
        input.attrs.krate.as_ref().map_or_else(|| quote!(::typecast), ToTokens::to_token_stream);
    let expander = Expander {
        input: &input,
        schema: quote!(#krate::schema),
        krate,
        builder: Ident::new("builder", Span::mixed_site()),
    };
    let errors = errors.0.iter().map(syn::Error::to_compile_error);
    errors.chain([expander.implementation()]).collect()
}

pub(crate) struct Expander<'a> {
    pub(crate) input: &'a Input<'a>,
    krate: TokenStream,
    pub(crate) schema: TokenStream,
    builder: Ident,
}

impl Expander<'_> {
    fn implementation(&self) -> TokenStream {
        let Self { input, krate, schema, builder } = self;
        let (ident, name, kind) = (&input.original.ident, &input.name, self.own_kind());
        let generics = self.generics();
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let (method, ty, wrapped) = match &input.data {
            Data::Converted(source, _) => {
                let (ty, decode) = (self.type_of(source), self.decode(&quote!(Self)));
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
        let mut bounds: Vec<syn::WherePredicate> =
            vec![parse_quote!(Self: #krate::__private::DeserializeOwned + 'static)];
        for parameter in generics.type_params().map(|parameter| &parameter.ident) {
            for ty in read.iter().filter(|ty| {
                !is_phantom(ty) && mentions(ty.to_token_stream(), &|name| name == parameter)
            }) {
                let is_projection = matches!(ty, Type::Path(path) if path.qself.is_some() || path.path.segments.len() > 1 && path.path.segments[0].ident == *parameter);
                let bounded =
                    if is_projection { ty.to_token_stream() } else { parameter.to_token_stream() };
                bounds.push(parse_quote!(#bounded: #krate::Extractable));
            }
            bounds.push(parse_quote!(#parameter: 'static));
        }
        bounds.extend(
            generics
                .lifetimes()
                .map(|parameter| &parameter.lifetime)
                .map(|lifetime| -> syn::WherePredicate { parse_quote!(#lifetime: 'static) }),
        );
        generics.make_where_clause().predicates.extend(bounds);
        generics
    }

    /// The crate's path, placed so that an error in what follows it points at the user's code.
    pub(crate) fn krate_at(&self, span: Span) -> TokenStream {
        let place = |mut token: proc_macro2::TokenTree| {
            token.set_span(token.span().located_at(span));
            token
        };
        self.krate.clone().into_iter().map(place).collect()
    }

    fn type_of(&self, ty: &Type) -> TokenStream {
        let (krate, builder) = (self.krate_at(ty.span()), &self.builder);
        quote_spanned!(ty.span()=> <#ty as #krate::Extractable>::describe(#builder))
    }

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
        let (schema, builder) = (&self.schema, &self.builder);
        let deny = self.input.denies_unknown_fields.then(|| quote!(.deny_unknown_fields()));
        let (mut parts, mut plain) = (Vec::new(), tag);
        for field in fields.iter().filter(|field| !field.is_skipped) {
            let (Field { name, aliases, .. }, ty) = (field, self.field_type(field));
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
        let (wire, rust_type) = (field.wire_type(), field.original.ty.to_token_stream());
        let decode = field
            .decoder
            .as_ref()
            .map_or_else(|| self.decode(&rust_type), |decoder| quote!(|json| #decoder(json)));
        let decoded_by =
            field.attrs.wire.as_ref().map(|_| quote!(.decoded_by::<#rust_type>(#decode)));
        let subject = Subject { kind: self.kind_of(wire), rust_type, decode };
        let (ty, checks) = (self.type_of(wire), self.kind_checks(&field.attrs.settings, wire));
        let decorations = self.decorations(&field.attrs, &subject);
        quote!(({ #checks #ty #decoded_by #decorations }))
    }

    fn union(&self, tagging: &Tagging, variants: &[Variant<'_>]) -> TokenStream {
        let schema = &self.schema;
        let is_name = |variant: &&Variant<'_>| {
            matches!((tagging, &variant.body), (Tagging::External, Body::Unit))
                && !variant.is_untagged
        };
        let (names, others): (Vec<_>, Vec<_>) = variants.iter().partition(is_name);
        let names: Vec<_> = names
            .iter()
            .map(|variant| {
                let (name, description) = (self.name(variant), description(variant));
                quote!(#name #description)
            })
            .collect();
        let mut arms: Vec<_> = (!names.is_empty())
            .then(|| quote!(#schema::Type::choice([#(#names),*])))
            .into_iter()
            .collect();
        for variant in others {
            let (ident, arm, description) =
                (&variant.original.ident, self.arm(tagging, variant), description(variant));
            let guard = (variant.is_untagged && !arms.is_empty())
                .then(|| quote!(.rule(#schema::Rule::reads_as::<Self>(|value| ::core::matches!(value, Self::#ident { .. })))));
            arms.push(quote!(#arm #description #guard));
        }
        quote!(#schema::Type::union([#(#arms),*]))
    }

    fn name(&self, variant: &Variant<'_>) -> TokenStream {
        let (schema, Variant { name, aliases, .. }) = (&self.schema, variant);
        let fallback = variant.is_fallback.then(|| quote!(.fallback()));
        quote!(#schema::Variant::new(#name) #(.alias(#aliases))* #fallback)
    }

    fn arm(&self, tagging: &Tagging, variant: &Variant<'_>) -> TokenStream {
        let (schema, builder, Variant { name, aliases, body, .. }) =
            (&self.schema, &self.builder, variant);
        let (content, own_name) = (self.body(body), self.name(variant));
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
    matches!(ty, Type::Path(path) if path.path.segments.last().is_some_and(|segment| segment.ident == "PhantomData"))
}
