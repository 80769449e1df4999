//! Turns `#[extract(…)]` into calls on a `Type`.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath};

use crate::attr::{Attrs, Kind, Setting, literal_digits};
use crate::expander::Expander;

/// The value that settings are about.
pub(crate) struct Subject {
    /// A constant expression of its `Kind`.
    pub(crate) kind: TokenStream,
    pub(crate) rust_type: TokenStream,
    /// A closure that decodes it.
    pub(crate) decode: TokenStream,
}

impl Expander<'_> {
    /// A chain of method calls, each with its dot.
    pub(crate) fn decorations(&self, attrs: &Attrs, subject: &Subject) -> TokenStream {
        // A `description` takes the place of the doc comment.
        let is_described = attrs.settings.iter().any(|s| matches!(s.kind, Kind::Description(_)));
        let doc = attrs.doc.iter().filter(|_| !is_described);
        let calls = self.calls(&attrs.settings, subject, &quote!(with));
        quote!(#(.describe(#doc))* #calls)
    }

    fn calls(&self, settings: &[Setting], subject: &Subject, add: &TokenStream) -> TokenStream {
        settings.iter().map(|setting| self.call(&setting.kind, subject, add)).collect()
    }

    /// `add` is the method that adds a constraint.
    fn call(&self, setting: &Kind, subject: &Subject, add: &TokenStream) -> TokenStream {
        let schema = &self.schema;
        let Subject { kind, rust_type, decode } = subject;
        let constrain = |constraint: TokenStream| quote!(.#add(#schema::Constraint::#constraint));
        match setting {
            Kind::Range(bounds) => bounds
                .iter()
                .map(|(name, bound)| {
                    let bound = self.number(bound);
                    constrain(match name.to_string().as_str() {
                        "min" => quote!(Minimum(#bound)),
                        "max" => quote!(Maximum(#bound)),
                        "exclusive_min" => quote!(ExclusiveMinimum(#bound)),
                        _ => quote!(ExclusiveMaximum(#bound)),
                    })
                })
                .collect(),
            Kind::Length(bounds) => {
                let mut calls = TokenStream::new();
                for (name, bound) in bounds {
                    let count = count(bound);
                    if name == "min" || name == "equal" {
                        calls.extend(constrain(quote!(MinLength(#count, #kind.unit()))));
                    }
                    if name == "max" || name == "equal" {
                        calls.extend(constrain(quote!(MaxLength(#count, #kind.unit()))));
                    }
                }
                calls
            }
            Kind::MultipleOf(divisor) => {
                let divisor = self.number(divisor);
                constrain(quote!(MultipleOf(#divisor)))
            }
            Kind::Pattern(pattern) => constrain(quote!(Pattern(#schema::Pattern::new(#pattern)))),
            Kind::Format(format) => constrain(quote!(Format(#schema::Format::named(#format)))),
            Kind::Unique { by, ignore_case, keep_first } => {
                let key = match by.as_ref().map(|by| by.unraw().to_string()) {
                    Some(by) => quote!(#kind.inner().key(#by).map(::std::string::String::from)),
                    None => quote!(::core::option::Option::None),
                };
                let unique = constrain(quote!(Unique { key: #key, ignore_case: #ignore_case }));
                let fix = keep_first.then(|| quote!(.fix(#schema::Fix::keep_first())));
                quote!(#unique #fix)
            }
            Kind::Verbatim => constrain(quote!(Verbatim)),
            Kind::Composed => quote!(.composed()),
            Kind::Trim => quote!(.fix(#schema::Fix::trim())),
            Kind::Cut(None) => quote!(.fix(#schema::Fix::cut())),
            Kind::Cut(Some(priority)) => quote!(.fix(#schema::Fix::cut_by(#priority))),
            Kind::Description(text) => quote!(.describe(#text)),
            Kind::Hint(text) => quote!(.hint(#text)),
            Kind::Example(example) => quote!(.example(#example)),
            Kind::Check(check) => {
                let name = function_name(check);
                let call = quote_spanned!(check.span()=> |value| #check(value));
                quote!(.rule(#schema::Rule::check::<#rust_type, _>(#name, #decode, #call)))
            }
            Kind::Tidy(tidy) => {
                let name = function_name(tidy);
                let call = quote_spanned!(tidy.span()=> |value, context| #tidy(value, context));
                quote!(.rule(#schema::Rule::tidy::<#rust_type>(#name, #call)))
            }
            Kind::Inner(settings) => {
                let item = Subject {
                    kind: quote!(#kind.inner()),
                    rust_type: quote!(()),
                    decode: decode.clone(),
                };
                // `check` has refused these, and an item has no Rust type to call them with.
                let settings =
                    settings.iter().filter(|s| !matches!(s.kind, Kind::Check(_) | Kind::Tidy(_)));
                let calls = settings.map(|setting| self.call(&setting.kind, &item, add));
                quote!(.inner(|item| item #(#calls)*))
            }
            Kind::Assert(settings) => self.calls(settings, subject, &quote!(assert)),
            Kind::Wire | Kind::Crate => TokenStream::new(),
        }
    }

    fn number(&self, number: &Expr) -> TokenStream {
        let schema = &self.schema;
        match widest_literal(number) {
            Some(literal) => quote!(#schema::Number::from(#literal)),
            None => quote!(#schema::Number::from(#number)),
        }
    }
}

/// A literal gets the widest type that holds it, since it is not a value of the field's.
fn widest_literal(number: &Expr) -> Option<Literal> {
    let digits = literal_digits(number)?;
    if let Ok(integer) = digits.parse() {
        return Some(Literal::i128_suffixed(integer));
    }
    if let Ok(integer) = digits.parse() {
        return Some(Literal::u128_suffixed(integer));
    }
    // `Literal` panics on an infinite float.
    match digits.parse::<f64>() {
        Ok(float) if float.is_finite() => Some(Literal::f64_suffixed(float)),
        _ => None,
    }
}

/// An expression of type `u64`. `check` has refused a literal that is no count.
fn count(bound: &Expr) -> TokenStream {
    match literal_digits(bound) {
        Some(digits) => {
            Literal::u64_suffixed(digits.parse().unwrap_or_default()).into_token_stream()
        }
        None => quote!((#bound) as u64),
    }
}

fn function_name(function: &ExprPath) -> String {
    function.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}
