//! Parses `#[extract(…)]` and doc comments.

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Expr, ExprLit, ExprPath, Ident, Lit, LitStr, Meta, Path, Token, Type};

use crate::errors::Errors;

const NAMES: &[&str] = &[
    "assert",
    "check",
    "composed",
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
    Composed,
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
        let mut attrs = Self { doc: doc_text(attributes), ..Self::default() };
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("extract"))
        {
            let parsed = attribute
                .parse_args_with(|input: ParseStream<'_>| Ok(attrs.parse_settings(input, errors)));
            match parsed {
                Ok(settings) => attrs.settings.extend(settings),
                Err(error) => errors.push(error),
            }
        }
        attrs
    }

    /// An error spoils only its own setting.
    fn parse_settings(&mut self, input: ParseStream<'_>, errors: &mut Errors) -> Vec<Setting> {
        parse_each(input, errors, |name, input, errors| {
            Ok(Setting { kind: self.parse_kind(&name, input, errors)?, name })
        })
    }

    fn parse_kind(
        &mut self,
        name: &Ident,
        input: ParseStream<'_>,
        errors: &mut Errors,
    ) -> syn::Result<Kind> {
        Ok(match name.to_string().as_str() {
            "range" => Kind::Range(parse_bounds(
                name,
                input,
                errors,
                &["min", "max", "exclusive_min", "exclusive_max"],
            )?),
            "length" => Kind::Length(parse_bounds(name, input, errors, &["min", "max", "equal"])?),
            "multiple_of" => Kind::MultipleOf(parse_value(name, input)?),
            "pattern" => Kind::Pattern(parse_value(name, input)?),
            "format" => Kind::Format(parse_value(name, input)?),
            "unique" => parse_unique(name, input, errors)?,
            "verbatim" => Kind::Verbatim,
            "composed" => Kind::Composed,
            "trim" => Kind::Trim,
            "cut" if !input.peek(syn::token::Paren) => Kind::Cut(None),
            "cut" => {
                let mut priorities = parse_list(name, input, errors, |option, input, _| {
                    check_known(&option, &["by"])?;
                    parse_function(&option, input)
                })?;
                Kind::Cut(priorities.pop())
            }
            "description" => Kind::Description(parse_value(name, input)?),
            "hint" => Kind::Hint(parse_value(name, input)?),
            "example" => Kind::Example(parse_value(name, input)?),
            "check" => Kind::Check(parse_function(name, input)?),
            "tidy" => Kind::Tidy(parse_function(name, input)?),
            "inner" => {
                Kind::Inner(parenthesized(name, input, |input| self.parse_settings(input, errors))?)
            }
            "assert" => Kind::Assert(parenthesized(name, input, |input| {
                self.parse_settings(input, errors)
            })?),
            "wire" => {
                self.wire = Some(parse_maybe_quoted(name, input)?);
                Kind::Wire
            }
            "crate" => {
                self.krate = Some(parse_maybe_quoted(name, input)?);
                Kind::Crate
            }
            _ => return Err(unknown_attribute(name, NAMES)),
        })
    }
}

/// Parses `name …, name …`, and goes on after an error.
fn parse_each<T>(
    input: ParseStream<'_>,
    errors: &mut Errors,
    mut parse: impl FnMut(Ident, ParseStream<'_>, &mut Errors) -> syn::Result<T>,
) -> Vec<T> {
    let mut items = Vec::new();
    while !input.is_empty() {
        let item = input.call(Ident::parse_any).and_then(|name| parse(name, input, errors));
        match item {
            Ok(item) if input.is_empty() || input.peek(Token![,]) => items.push(item),
            Ok(_) => errors.push(input.error("expected `,`")),
            Err(error) => errors.push(error),
        }
        // Skips to the next item: past the comma, and whatever an error has left before it.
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

fn parse_list<T>(
    name: &Ident,
    input: ParseStream<'_>,
    errors: &mut Errors,
    parse: impl FnMut(Ident, ParseStream<'_>, &mut Errors) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    parenthesized(name, input, |input| parse_each(input, errors, parse))
}

fn parse_bounds(
    name: &Ident,
    input: ParseStream<'_>,
    errors: &mut Errors,
    names: &[&str],
) -> syn::Result<Vec<(Ident, Expr)>> {
    parse_list(name, input, errors, |bound, input, _| {
        check_known(&bound, names)?;
        parse_value(&bound, input).map(|value| (bound, value))
    })
}

fn parse_unique(name: &Ident, input: ParseStream<'_>, errors: &mut Errors) -> syn::Result<Kind> {
    let mut by = None;
    let mut ignore_case = false;
    let mut keep_first = false;
    if input.peek(syn::token::Paren) {
        parse_list(name, input, errors, |option, input, _| {
            match option.to_string().as_str() {
                "by" => by = Some(parse_maybe_quoted(&option, input)?),
                "ignore_case" => ignore_case = true,
                "keep_first" => keep_first = true,
                _ => return Err(unknown_attribute(&option, &["by", "ignore_case", "keep_first"])),
            }
            Ok(())
        })?;
    }
    Ok(Kind::Unique { by, ignore_case, keep_first })
}

fn parse_equals(name: &Ident, input: ParseStream<'_>) -> syn::Result<()> {
    input
        .parse::<Token![=]>()
        .map(drop)
        .map_err(|_| syn::Error::new(name.span(), format!("write `{name} = …`")))
}

fn parse_value<T: Parse>(name: &Ident, input: ParseStream<'_>) -> syn::Result<T> {
    parse_equals(name, input)?;
    input.parse()
}

/// serde's habit is to quote code, so that is taken too.
fn parse_maybe_quoted<T: Parse>(name: &Ident, input: ParseStream<'_>) -> syn::Result<T> {
    parse_equals(name, input)?;
    if input.peek(LitStr) { input.parse::<LitStr>()?.parse() } else { input.parse() }
}

fn parse_function(name: &Ident, input: ParseStream<'_>) -> syn::Result<ExprPath> {
    parse_maybe_quoted(name, input).map_err(|error| {
        syn::Error::new(
            error.span(),
            format!("write `{name} = function`, with the path of a function"),
        )
    })
}

fn check_known(name: &Ident, names: &[&str]) -> syn::Result<()> {
    if names.iter().any(|known| name == known) {
        Ok(())
    } else {
        Err(unknown_attribute(name, names))
    }
}

fn unknown_attribute(name: &Ident, names: &[&str]) -> syn::Error {
    syn::Error::new(
        name.span(),
        format!("unknown attribute `{name}`; use one of: {}", names.join(", ")),
    )
}

/// The doc comment's prose, one paragraph a line. Code blocks are for Rust's readers.
fn doc_text(attributes: &[Attribute]) -> Option<String> {
    let texts = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => {
            as_string_literal(&doc.value).map(LitStr::value)
        }
        _ => None,
    });
    let mut doc = String::new();
    let mut is_code = false;
    let mut is_new_line = false;
    for line in texts.collect::<Vec<_>>().join("\n").lines().map(str::trim) {
        let is_fence = line.starts_with("```");
        if is_fence {
            is_code = !is_code;
        }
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
    if doc.is_empty() { None } else { Some(doc) }
}

pub(crate) fn as_string_literal(expr: &Expr) -> Option<&LitStr> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        Expr::Group(group) => as_string_literal(&group.expr),
        _ => None,
    }
}

/// The digits of a number that is written out, with its sign.
pub(crate) fn literal_digits(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => Some(number.base10_digits().to_owned()),
        Expr::Lit(ExprLit { lit: Lit::Float(number), .. }) => {
            Some(number.base10_digits().to_owned())
        }
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => {
            Some(format!("-{}", literal_digits(expr)?))
        }
        Expr::Group(group) => literal_digits(&group.expr),
        _ => None,
    }
}
