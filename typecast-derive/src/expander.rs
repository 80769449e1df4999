//! What all the modules that write code share.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use crate::ast::Input;

pub(crate) struct Expander<'a> {
    pub(crate) input: &'a Input<'a>,
    /// The path of `typecast`.
    pub(crate) krate: TokenStream,
    /// The path of `typecast::schema`.
    pub(crate) schema: TokenStream,
    /// The parameter of `describe`. It is hygienic, since attributes hold the user's expressions.
    pub(crate) builder: Ident,
}

impl<'a> Expander<'a> {
    pub(crate) fn new(input: &'a Input<'a>) -> Self {
        let krate = match &input.attrs.krate {
            Some(path) => path.to_token_stream(),
            None => quote!(::typecast),
        };
        let schema = quote!(#krate::schema);
        Self { input, krate, schema, builder: Ident::new("builder", Span::mixed_site()) }
    }

    /// The crate's path, placed so that an error in what follows it points at the user's code.
    pub(crate) fn krate_at(&self, span: Span) -> TokenStream {
        let place = |mut token: proc_macro2::TokenTree| {
            token.set_span(token.span().located_at(span));
            token
        };
        self.krate.clone().into_iter().map(place).collect()
    }
}
