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
            Value::Constant(path) => {
                quote_spanned!(at(path.span())=> __rt::Constant(#path).literal())
            }
            Value::Variant(path) => variant(path),
        });
    }
}

pub(super) fn object(entries: &[Entry]) -> TokenStream {
    let keys = entries.iter().map(|entry| &entry.key.text);
    let values = entries.iter().map(|entry| &entry.literal);
    quote!(__rt::Literal::Object(&[#((#keys, #values)),*]))
}

/// `Status::Active` as the word that serde reads it from.
fn variant(path: &Path) -> TokenStream {
    let mut owner = path.clone();
    let name = owner.segments.pop().map(|last| last.ident.to_string());
    owner.segments.pop_punct();
    let fix =
        "only a plain variant of an `#[input]` enum can be named; write this value as in JSON";
    let refusal = panic_at(path, quote!(#fix));
    quote!({
        // Leaves a misspelt variant to the compiler, which suggests the right one.
        let _ = #path;
        match __rt::check::word(__rt::shape!(#owner), #name) {
            ::core::option::Option::Some(__word) => __word,
            ::core::option::Option::None => #refusal,
        }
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
