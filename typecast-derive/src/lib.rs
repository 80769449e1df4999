//! `#[derive(Extractable)]`. Depend on `typecast`, which re-exports it.
//!
//! `ast` and `attr` parse, `check` finds the mistakes that need no types, and `expand` writes calls
//! to typecast's public schema builder. `kind` writes the checks that only the compiler can make.

mod ast;
mod attr;
mod check;
mod decorate;
mod expand;
mod kind;

use proc_macro::TokenStream;

/// Implements `typecast::Extractable` for a type that derives `serde::Deserialize`.
#[proc_macro_derive(Extractable, attributes(extract, serde))]
pub fn derive_extractable(input: TokenStream) -> TokenStream {
    expand::derive(&syn::parse_macro_input!(input)).into()
}

/// Collects mistakes, so that one build shows them all.
#[derive(Default)]
struct Errors(Vec<syn::Error>);

impl Errors {
    fn at(&mut self, tokens: impl quote::ToTokens, message: impl std::fmt::Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }
}
