//! Parses `#[extract(…)]` and doc comments.

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Expr, ExprLit, ExprPath, Ident, Lit, LitStr, Meta, Path, Token, Type};

use crate::Errors;

const NAMES: &[&str] = &[
    "assert",
    "check",
    "crate",
    "cut",
    "description",
    "example",
    "format",
    "hint",
    "inner",
    "length",
    "multiple_of",
    "pattern",
    "range",
    "tidy",
    "trim",
    "unique",
    "verbatim",
    "wire",
];

#[derive(Default)]
pub(crate) struct Attrs {
    pub(crate) doc: Option<String>,
    pub(crate) settings: Vec<Setting>,
    pub(crate) wire: Option<Type>,
    pub(crate) krate: Option<Path>,
}

/// One attribute, with the name that it was given by.
pub(crate) struct Setting {
    pub(crate) name: Ident,
    pub(crate) kind: Kind,
}

pub(crate) enum Kind {
    /// Its bounds, by the names `min`, `max`, `exclusive_min` and `exclusive_max`.
    Range(Vec<(Ident, Expr)>),
    /// Its bounds, by the names `min`, `max` and `equal`.
    Length(Vec<(Ident, Expr)>),
    MultipleOf(Expr),
    Pattern(Expr),
    Format(LitStr),
    Unique {
        by: Option<Ident>,
        ignore_case: bool,
        keep_first: bool,
    },
    Verbatim,
    Trim,
    Cut(Option<ExprPath>),
    Description(Expr),
    Hint(Expr),
    Example(Expr),
    Check(ExprPath),
    Tidy(ExprPath),
    Inner(Vec<Setting>),
    Assert(Vec<Setting>),
    Wire,
    Crate,
}

impl Attrs {
    pub(crate) fn parse(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let mut attrs = Self { doc: doc(attributes), ..Self::default() };
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("extract"))
        {
            let parsed = attribute
                .parse_args_with(|input: ParseStream<'_>| Ok(attrs.settings(input, errors)));
            attrs.settings.extend(errors.keep(parsed).into_iter().flatten());
        }
        attrs
    }

    /// A mistake spoils only its own setting.
    fn settings(&mut self, input: ParseStream<'_>, errors: &mut Errors) -> Vec<Setting> {
        each(input, errors, |name, input, errors| {
            Ok(Setting { kind: self.kind(&name, input, errors)?, name })
        })
    }

    fn kind(
        &mut self,
        name: &Ident,
        input: ParseStream<'_>,
        errors: &mut Errors,
    ) -> syn::Result<Kind> {
        Ok(match name.to_string().as_str() {
            "range" => Kind::Range(bounds(
                name,
                input,
                errors,
                &["min", "max", "exclusive_min", "exclusive_max"],
            )?),
            "length" => Kind::Length(bounds(name, input, errors, &["min", "max", "equal"])?),
            "multiple_of" => Kind::MultipleOf(value(name, input)?),
            "pattern" => Kind::Pattern(value(name, input)?),
            "format" => Kind::Format(value(name, input)?),
            "unique" => unique(name, input, errors)?,
            "verbatim" => Kind::Verbatim,
            "trim" => Kind::Trim,
            "cut" if !input.peek(syn::token::Paren) => Kind::Cut(None),
            "cut" => Kind::Cut(
                list(name, input, errors, |name, input, _| {
                    known(&name, &["by"]).and_then(|()| function(&name, input))
                })?
                .pop(),
            ),
            "description" => Kind::Description(value(name, input)?),
            "hint" => Kind::Hint(value(name, input)?),
            "example" => Kind::Example(value(name, input)?),
            "check" => Kind::Check(function(name, input)?),
            "tidy" => Kind::Tidy(function(name, input)?),
            "inner" => {
                Kind::Inner(parenthesized(name, input, |input| self.settings(input, errors))?)
            }
            "assert" => {
                Kind::Assert(parenthesized(name, input, |input| self.settings(input, errors))?)
            }
            "wire" => {
                self.wire = Some(maybe_quoted(name, input)?);
                Kind::Wire
            }
            "crate" => {
                self.krate = Some(maybe_quoted(name, input)?);
                Kind::Crate
            }
            _ => return Err(unknown(name, NAMES)),
        })
    }
}

/// Parses `name …, name …`, and goes on after a mistake.
fn each<T>(
    input: ParseStream<'_>,
    errors: &mut Errors,
    mut parse: impl FnMut(Ident, ParseStream<'_>, &mut Errors) -> syn::Result<T>,
) -> Vec<T> {
    let mut items = Vec::new();
    while !input.is_empty() {
        let item = input.call(Ident::parse_any).and_then(|name| parse(name, input, errors));
        let is_ended = input.is_empty() || input.peek(Token![,]);
        let item = item
            .and_then(|item| if is_ended { Ok(item) } else { Err(input.error("expected `,`")) });
        items.extend(errors.keep(item));
        while input.parse::<Token![,]>().is_err() && input.parse::<TokenTree>().is_ok() {}
    }
    items
}

fn parenthesized<T>(
    name: &Ident,
    input: ParseStream<'_>,
    parse: impl FnOnce(ParseStream<'_>) -> T,
) -> syn::Result<T> {
    if !input.peek(syn::token::Paren) {
        return Err(syn::Error::new(name.span(), format!("write `{name}(…)`")));
    }
    let content;
    syn::parenthesized!(content in input);
    if content.is_empty() {
        return Err(syn::Error::new(
            name.span(),
            format!("`{name}()` says nothing; fill it in or remove it"),
        ));
    }
    Ok(parse(&content))
}

fn list<T>(
    name: &Ident,
    input: ParseStream<'_>,
    errors: &mut Errors,
    parse: impl FnMut(Ident, ParseStream<'_>, &mut Errors) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    parenthesized(name, input, |input| each(input, errors, parse))
}

fn bounds(
    name: &Ident,
    input: ParseStream<'_>,
    errors: &mut Errors,
    names: &[&str],
) -> syn::Result<Vec<(Ident, Expr)>> {
    list(name, input, errors, |bound, input, _| {
        known(&bound, names)?;
        value(&bound, input).map(|value| (bound, value))
    })
}

fn unique(name: &Ident, input: ParseStream<'_>, errors: &mut Errors) -> syn::Result<Kind> {
    let (mut by, mut ignore_case, mut keep_first) = (None, false, false);
    if input.peek(syn::token::Paren) {
        list(name, input, errors, |option, input, _| {
            match option.to_string().as_str() {
                "by" => by = Some(maybe_quoted(&option, input)?),
                "ignore_case" => ignore_case = true,
                "keep_first" => keep_first = true,
                _ => return Err(unknown(&option, &["by", "ignore_case", "keep_first"])),
            }
            Ok(())
        })?;
    }
    Ok(Kind::Unique { by, ignore_case, keep_first })
}

fn equals(name: &Ident, input: ParseStream<'_>) -> syn::Result<()> {
    input
        .parse::<Token![=]>()
        .map(drop)
        .map_err(|_| syn::Error::new(name.span(), format!("write `{name} = …`")))
}

fn value<T: Parse>(name: &Ident, input: ParseStream<'_>) -> syn::Result<T> {
    equals(name, input).and_then(|()| input.parse())
}

/// serde's habit is to quote code, so that is taken too.
fn maybe_quoted<T: Parse>(name: &Ident, input: ParseStream<'_>) -> syn::Result<T> {
    equals(name, input)?;
    if input.peek(LitStr) { input.parse::<LitStr>()?.parse() } else { input.parse() }
}

fn function(name: &Ident, input: ParseStream<'_>) -> syn::Result<ExprPath> {
    maybe_quoted(name, input).map_err(|error| {
        syn::Error::new(
            error.span(),
            format!("write `{name} = function`, with the path of a function"),
        )
    })
}

fn known(name: &Ident, names: &[&str]) -> syn::Result<()> {
    if names.iter().any(|known| name == known) { Ok(()) } else { Err(unknown(name, names)) }
}

fn unknown(name: &Ident, names: &[&str]) -> syn::Error {
    syn::Error::new(
        name.span(),
        format!("unknown attribute `{name}`; use one of: {}", names.join(", ")),
    )
}

/// The doc comment's prose, one paragraph a line. Code blocks are for Rust's readers.
fn doc(attributes: &[Attribute]) -> Option<String> {
    let texts = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => string(&doc.value).map(LitStr::value),
        _ => None,
    });
    let (mut doc, mut is_code, mut is_new_line) = (String::new(), false, false);
    for line in texts.collect::<Vec<_>>().join("\n").lines().map(str::trim) {
        let is_fence = line.starts_with("```");
        is_code ^= is_fence;
        if line.is_empty() || is_code || is_fence {
            is_new_line = true;
            continue;
        }
        if !doc.is_empty() {
            doc.push(if is_new_line || line.starts_with("- ") { '\n' } else { ' ' });
        }
        doc += line;
        is_new_line = false;
    }
    Some(doc).filter(|doc| !doc.is_empty())
}

pub(crate) fn string(expr: &Expr) -> Option<&LitStr> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        Expr::Group(group) => string(&group.expr),
        _ => None,
    }
}

/// The digits of a number that is written out, with its sign.
pub(crate) fn digits(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => Some(number.base10_digits().to_owned()),
        Expr::Lit(ExprLit { lit: Lit::Float(number), .. }) => {
            Some(number.base10_digits().to_owned())
        }
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => {
            Some(format!("-{}", digits(expr)?))
        }
        Expr::Group(group) => digits(&group.expr),
        _ => None,
    }
}
