//! Literals, bounds and rules as constant expressions.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use super::{at, panic_at};
use crate::parse::arg::{Arg, Bound, Fallback};
use crate::parse::literal::{Entry, Literal, Value};

impl ToTokens for Literal {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match &self.value {
            Value::Null => quote!(__rt::Literal::Null),
            Value::Bool(flag) => quote!(__rt::Literal::Bool(#flag)),
            Value::Integer(number) => quote!(__rt::Literal::Integer(#number)),
            Value::Float(number) => quote!(__rt::Literal::Float(#number)),
            Value::Text(text) => quote!(__rt::Literal::Text(#text)),
            Value::List(items) => quote!(__rt::Literal::List(&[#(#items),*])),
            Value::Object(entries) => object(entries),
            Value::Named(path) => named(path),
        });
    }
}

pub(super) fn object(all: &[Entry]) -> TokenStream {
    let entries = entries(all);
    quote!(__rt::Literal::Object(#entries))
}

pub(super) fn entries<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> TokenStream {
    let pairs = entries.into_iter().map(|Entry { key, literal }| {
        let key = &key.text;
        quote!((#key, #literal))
    });
    quote!(&[#(#pairs),*])
}

/// The word of the `#[default]` variant, as an `Option<Literal>`, if `ty` is an enum with one.
pub(super) fn default_word(ty: impl ToTokens) -> TokenStream {
    quote!(const { __rt::check::word(__rt::shape!(#ty), ::core::option::Option::None) })
}

/// A constant as its value, or `Status::Active` as the word that serde reads it from.
fn named(path: &Path) -> TokenStream {
    let name = path.segments.last().map(|last| last.ident.to_string());
    let fix =
        "only a plain variant of an `#[input]` enum can be named; write this value as in JSON";
    let (value, refusal) = (
        quote_spanned!(at(path.span())=> __rt::Constant(&#path).literal(#name)),
        panic_at(path, quote!(#fix)),
    );
    quote!(match #value {
        ::core::option::Option::Some(__literal) => __literal,
        ::core::option::Option::None => #refusal,
    })
}

impl ToTokens for Bound {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { option, literal } = self;
        let text = literal.original.to_string();
        let limit = format_ident!("{}", option.to_string().to_uppercase());
        tokens.extend(
            quote!(__rt::Bound { limit: __rt::Limit::#limit, value: #literal, text: #text }),
        );
    }
}

impl ToTokens for Arg {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let bounds = &self.bounds;
        let default = match &self.default {
            None if bounds.is_empty() => return tokens.extend(quote!(__rt::Rules::NONE)),
            None => quote!(None),
            Some(Fallback::OfType(_)) => quote!(OfType),
            Some(Fallback::Written(literal)) => quote!(Written(#literal)),
        };
        tokens.extend(quote! {
            const { __rt::Rules { default: __rt::Fallback::#default, bounds: &[#(#bounds),*] } }
        });
    }
}
