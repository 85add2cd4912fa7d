//! Writes the code that each macro expands to.

mod checks;
mod definition;
pub(crate) mod input;
pub(crate) mod list;
mod registry;
mod rustdoc;
pub(crate) mod shape;
pub(crate) mod tool;
pub(crate) mod toolset;
mod untagged;
mod values;

use proc_macro_crate::FoundCrate;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// The support module of `tool-runtime`, under the name that the user's manifest gives the crate.
fn support() -> TokenStream {
    let name = match proc_macro_crate::crate_name("tool-runtime") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "tool_runtime".to_owned(),
    };
    let name = Ident::new(&name, Span::call_site());
    quote!(::#name::__private)
}

/// Imports the support module as `__rt`, with the traits that stand in where a type lacks
/// something. Every generated block starts with it.
fn preamble() -> TokenStream {
    let support = support();
    quote! {
        use #support as __rt;
        use __rt::fallbacks::*;
    }
}

/// A span that points at the user's tokens, yet is ours for hygiene and lints.
fn at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// A variable that no name of the user's can meet.
fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// Stops the build on the guilty tokens if `verdict`, a constant `Option<Message>`, is a message.
fn refuse_if(verdict: TokenStream, guilty: impl ToTokens) -> TokenStream {
    let message = local("message");
    let refusal = panic_at(guilty, quote!(#message.as_str()));
    quote!(if let ::core::option::Option::Some(#message) = #verdict { #refusal })
}

/// An error covers a macro call from its first token to its last, so these take the guilty ones'
/// first and last spans.
fn panic_at(guilty: impl ToTokens, message: TokenStream) -> TokenStream {
    let mut spans = guilty.into_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    let last = spans.last().unwrap_or(first);
    let panic = quote_spanned!(first=> ::core::panic!);
    quote_spanned!(last=> #panic("{}", #message))
}
