//! `#[derive(Extractable)]`. Depend on `typecast`, which re-exports it.
//!
//! `ast` and `attr` parse, `check` finds the errors that need no types, and `expand` writes calls
//! to typecast's public schema builder: through `decorate` for the attributes, and `kind` for the
//! checks that only the compiler can make.

mod ast;
mod attr;
mod check;
mod decorate;
mod errors;
mod expand;
mod expander;
mod kind;
mod manual;

use proc_macro::TokenStream;

/// Implements `typecast::Extractable` for a type that derives `serde::Deserialize`.
#[proc_macro_derive(Extractable, attributes(extract, serde))]
pub fn derive_extractable(input: TokenStream) -> TokenStream {
    expand::derive(&syn::parse_macro_input!(input)).into()
}

/// Expands to the pages of `typecast::manual`. It is not public API.
#[doc(hidden)]
#[proc_macro]
pub fn manual_pages(_: TokenStream) -> TokenStream {
    manual::modules().into()
}
