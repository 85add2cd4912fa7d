//! `tools![..]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Path, Result, Token};

use super::{local, preamble, refuse_if, registry};

struct Listed {
    conditions: Vec<Attribute>,
    path: Path,
}

impl Parse for Listed {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let conditions = input.call(Attribute::parse_outer)?;
        let start = input.span();
        match input.call(Path::parse_mod_style) {
            Ok(path) if input.is_empty() || input.peek(Token![,]) => Ok(Self { conditions, path }),
            _ => Err(Error::new(
                start,
                "`tools![]` lists `#[tool]` functions by name; add anything else with `.with(..)`",
            )),
        }
    }
}

pub(crate) fn expand(list: TokenStream) -> Result<TokenStream> {
    let list = Punctuated::<Listed, Token![,]>::parse_terminated.parse2(list)?;
    let tools: Vec<_> =
        list.iter().zip((0..).map(|n: usize| format_ident!("__TOOL_{n}"))).collect();
    let entries = tools.iter().map(|(Listed { conditions, path }, constant)| {
        let entry = registry::look_up(path);
        quote!(#(#conditions)* const #constant: __rt::Entry = #entry;)
    });
    let unique = unique_names(tools.iter().map(|(Listed { conditions, path }, constant)| {
        (conditions.as_slice(), quote!(#constant.name), path.to_token_stream())
    }));
    let constants =
        tools.iter().map(|(Listed { conditions, .. }, constant)| quote!(#(#conditions)* #constant));
    let preamble = preamble();
    Ok(quote!({
        #preamble
        #(#entries)*
        #unique
        __rt::toolset(&[#(#constants),*])
    }))
}

/// Refuses the second of two tools with one name. Each tool is its `#[cfg]` conditions, an
/// expression for its name, and the tokens to blame.
pub(super) fn unique_names<'a>(
    tools: impl ExactSizeIterator<Item = (&'a [Attribute], TokenStream, TokenStream)>,
) -> TokenStream {
    let (names, slots) = (local("names"), 2 * tools.len());
    let checks = tools.map(|(conditions, name, guilty)| {
        let check = refuse_if(quote!(#names.insert(#name)), guilty);
        quote!(#(#conditions)* { #check };)
    });
    quote! {
        const _: () = {
            let mut #names = __rt::check::Names::<#slots>::EMPTY;
            #(#checks)*
        };
    }
}
