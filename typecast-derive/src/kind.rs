//! What the compiler is told, and asked, about the kinds of types.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{GenericParam, Member, Type};

use crate::ast::{Body, Data};
use crate::attr::{Kind, Setting};
use crate::expander::Expander;

impl Expander<'_> {
    /// The value of `Extractable::KIND`.
    pub(crate) fn own_kind(&self) -> TokenStream {
        let schema = &self.schema;
        let inherited = |ty: &Type| {
            // A constant cannot be defined by itself.
            let is_recursive = mentions(ty.to_token_stream(), &|name| {
                name == "Self" || *name == self.input.original.ident
            });
            if is_recursive { quote!(#schema::Kind::Other) } else { self.kind_of(ty) }
        };
        match &self.input.data {
            Data::Struct(Body::Newtype(field)) => inherited(field.wire_type()),
            Data::Converted(source, _) => {
                let kind = inherited(source);
                // The other type's fields are not this one's.
                quote!(match #kind { #schema::Kind::Struct(_) => #schema::Kind::Other, kind => kind })
            }
            Data::Struct(Body::Named(fields)) => {
                let names = fields.iter().filter(|field| !field.is_skipped).filter_map(|field| {
                    let Member::Named(rust) = &field.member else { return None };
                    let wire = &field.name;
                    let rust = rust.unraw().to_string();
                    Some(if field.is_flattened {
                        quote!((#rust, ::core::option::Option::None))
                    } else {
                        quote!((#rust, ::core::option::Option::Some(#wire)))
                    })
                });
                quote!(#schema::Kind::Struct(&[#(#names),*]))
            }
            Data::Struct(_) | Data::Enum(..) => quote!(#schema::Kind::Other),
        }
    }

    pub(crate) fn kind_of(&self, ty: &Type) -> TokenStream {
        let krate = self.krate_at(ty.span());
        quote_spanned!(ty.span()=> <#ty as #krate::Extractable>::KIND)
    }

    /// Statements that fail to compile if a setting does not apply to `ty`, or names no format.
    pub(crate) fn kind_checks(&self, settings: &[Setting], ty: &Type) -> TokenStream {
        let mut assertions = Vec::new();
        self.collect_assertions(settings, &self.kind_of(ty), &mut assertions);
        let generics = &self.input.original.generics;
        let is_parameter = |name: &Ident| {
            (name == "Self" && !generics.params.is_empty())
                || generics.params.iter().any(|parameter| match parameter {
                    GenericParam::Type(parameter) => parameter.ident == *name,
                    GenericParam::Const(parameter) => parameter.ident == *name,
                    GenericParam::Lifetime(parameter) => parameter.lifetime.ident == *name,
                })
        };
        // An item is evaluated by `cargo check` already, but cannot name a parameter.
        if mentions(ty.to_token_stream(), &is_parameter) {
            return quote!(#(const { #assertions };)*);
        }
        let assertions = assertions
            .into_iter()
            .map(|assertion| replace_self(assertion, &self.input.original.ident));
        quote!(#(const _: () = #assertions;)*)
    }

    fn collect_assertions(
        &self,
        settings: &[Setting],
        kind: &TokenStream,
        all: &mut Vec<TokenStream>,
    ) {
        let schema = &self.schema;
        let text = quote!(#schema::Kind::Text);
        let number = quote!(#schema::Kind::Number);
        let list = quote!(#schema::Kind::List(_));
        let map = quote!(#schema::Kind::Map(_));
        for Setting { name, kind: setting } in settings {
            let (kinds, applies_to) = match setting {
                Kind::Range(_) | Kind::MultipleOf(_) => {
                    (number.clone(), "numbers; for the items of a list, write `inner(…)`")
                }
                Kind::Pattern(_) | Kind::Format(_) | Kind::Trim => {
                    (text.clone(), "strings; for the items of a list, write `inner(…)`")
                }
                Kind::Verbatim => (
                    quote!(#text | #number),
                    "strings and numbers; for the items of a list, write `inner(…)`",
                ),
                Kind::Length(_) => (
                    quote!(#text | #list | #map),
                    "strings, lists and maps; for a number, write `range(…)`",
                ),
                Kind::Unique { .. } | Kind::Cut(_) => (list.clone(), "lists"),
                Kind::Inner(_) => (
                    quote!(#list | #map),
                    "lists and maps; for the value of a `Cited`, constrain a newtype",
                ),
                Kind::Assert(inner) => {
                    self.collect_assertions(inner, kind, all);
                    continue;
                }
                _ => continue,
            };
            let message = format!("`{name}` applies to {applies_to}");
            all.push(quote_spanned!(name.span()=> ::core::assert!(::core::matches!(#kind, #kinds), #message)));
            match setting {
                Kind::Inner(inner) => self.collect_assertions(inner, &quote!(#kind.inner()), all),
                Kind::Format(format) => {
                    let krate = self.krate_at(format.span());
                    all.push(quote_spanned!(format.span()=> ::core::assert!(
                        #krate::__private::is_known_format(#format),
                        "{}",
                        #krate::__private::UNKNOWN_FORMAT,
                    )));
                }
                Kind::Unique { by: Some(by), .. } => {
                    let field = by.unraw().to_string();
                    let message = format!("the items have no field `{by}`");
                    all.push(quote_spanned!(by.span()=> ::core::assert!(#kind.inner().key(#field).is_some(), #message)));
                }
                _ => {}
            }
        }
    }
}

pub(crate) fn mentions(tokens: TokenStream, is_wanted: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => is_wanted(&name),
        TokenTree::Group(group) => mentions(group.stream(), is_wanted),
        _ => false,
    })
}

/// A `const` item inside a function cannot name `Self`.
fn replace_self(tokens: TokenStream, own: &Ident) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(name) if name == "Self" => own.clone().into(),
        TokenTree::Group(old) => {
            let mut group = Group::new(old.delimiter(), replace_self(old.stream(), own));
            group.set_span(old.span());
            group.into()
        }
        other => other,
    };
    tokens.into_iter().map::<TokenTree, _>(replace).collect()
}
