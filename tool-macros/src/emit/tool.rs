//! `#[tool]` on a free function.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Error, Generics};

use super::{checks, definition, registry, rustdoc, toolset};
use crate::parse::function::{self, Function, Tool};

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    if options.to_string() == toolset::HANDLED {
        return item;
    }
    let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
        let message = "`#[tool]` goes on a function; an `impl` block takes `#[toolset]`, \
            and the type of an argument `#[input]`";
        let error = Error::new(Span::call_site(), message).into_compile_error();
        return quote!(#item #error);
    };
    let parsed = Tool::parse(options, &function.attributes, &function.signature);
    function::strip_marks(&mut function.signature);
    if let Some(receiver) = function.signature.receiver() {
        let message = "a method is a tool only if its `impl` block has `#[toolset]`; add that";
        let error = Error::new_spanned(receiver, message).into_compile_error();
        return quote!(#function #error);
    }

    let ident = &function.signature.ident;
    let (name, build, checks) = match parsed {
        Ok(tool) => {
            function.attributes.push(rustdoc::section(&tool));
            let build = definition::build(&tool, &ident.to_token_stream());
            (tool.name.text.clone(), build, checks::of_tool(&tool, &Generics::default()))
        }
        // The function still counts as a tool, so that `tools![]` adds no second error.
        Err(error) => {
            (ident.to_string(), quote!(::core::unreachable!()), error.into_compile_error())
        }
    };
    let definition = quote! {
        const NAME: &'static str = #name;
        fn build() -> __rt::Tool { #build }
    };
    let declaration = registry::declare(ident, &function.visibility, &definition, &checks);
    quote!(#function #declaration)
}
