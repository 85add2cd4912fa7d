//! `#[toolset]` on an `impl` block.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, Error, ImplItem, ImplItemFn, ItemImpl, Meta, Result, parse_quote};

use super::{checks, definition, list, local, preamble, rustdoc};
use crate::parse::function::{self, Tool};
use crate::parse::{all, refuse};

/// Replaces the options of a method's `#[tool]`, which then does nothing. Removing the attribute
/// would leave its import unused.
pub(super) const HANDLED: &str = "__in_toolset";

struct Method {
    tool: Tool,
    conditions: Vec<Attribute>,
}

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut block = match syn::parse2::<ItemImpl>(item.clone()) {
        Ok(block) => block,
        Err(error) => {
            let misplaced = Error::new(Span::call_site(), "`#[toolset]` goes on an `impl` block");
            let is_impl = item.clone().into_iter().any(|token| token.to_string() == "impl");
            let error = if is_impl { error } else { misplaced }.into_compile_error();
            return quote!(#item #error);
        }
    };
    let methods = all(block.items.iter_mut().filter_map(|item| match item {
        ImplItem::Fn(method) => take_tool(method),
        _ => None,
    }));
    let (methods, error) = match methods.and_then(|methods| check(&options, &block, methods)) {
        Ok(methods) => (methods, None),
        Err(error) => (Vec::new(), Some(error.into_compile_error())),
    };
    let implementation = implement(&block, &methods);
    quote!(#block #implementation #error)
}

fn take_tool(method: &mut ImplItemFn) -> Option<Result<Method>> {
    let is_tool =
        |mark: &&mut Attribute| mark.path().segments.last().is_some_and(|s| s.ident == "tool");
    let mark = method.attrs.iter_mut().find(is_tool)?;
    let options = match &mark.meta {
        Meta::List(list) => list.tokens.clone(),
        Meta::NameValue(pair) => pair.value.to_token_stream(),
        Meta::Path(_) => TokenStream::new(),
    };
    let (path, handled) = (mark.path(), Ident::new(HANDLED, Span::call_site()));
    mark.meta = parse_quote!(#path(#handled));

    let parsed = Tool::parse(options, &method.attrs, &method.sig);
    function::strip_marks(&mut method.sig);
    Some(parsed.map(|tool| {
        method.attrs.push(rustdoc::section(&tool));
        let conditions = method.attrs.iter().filter(|mark| mark.path().is_ident("cfg"));
        Method { tool, conditions: conditions.cloned().collect() }
    }))
}

fn check(options: &TokenStream, block: &ItemImpl, methods: Vec<Method>) -> Result<Vec<Method>> {
    if !options.is_empty() {
        return refuse(options, "`#[toolset]` takes no options; put them on each `#[tool]`");
    }
    if methods.is_empty() {
        return refuse(&block.self_ty, "this toolset has no tools; mark a method with `#[tool]`");
    }
    Ok(methods)
}

fn implement(block: &ItemImpl, methods: &[Method]) -> TokenStream {
    let (preamble, this, tools) = (preamble(), local("this"), local("tools"));
    let mut generics = block.generics.clone();
    if !generics.params.is_empty() {
        let shared = parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static);
        generics.make_where_clause().predicates.push(shared);
    }
    let (parameters, _, bounds) = generics.split_for_impl();
    let own = &block.self_ty;
    let owner = block.trait_.as_ref().map_or(quote!(Self), |(name, _)| quote!(<Self as #name>));

    let additions = methods.iter().map(|Method { tool, conditions }| {
        let function = &tool.function;
        let built = definition::build(tool, &quote!(#owner::#function));
        quote!(#(#conditions)* #tools.push(#built);)
    });
    let checks = methods.iter().map(|Method { tool, conditions }| {
        let checks = checks::of_tool(tool, &block.generics);
        quote!(#(#conditions)* const _: () = { #checks };)
    });
    let unique = list::unique_names(methods.iter().map(|Method { tool, conditions }| {
        let name = syn::LitStr::new(&tool.name.text, tool.name.span).into_token_stream();
        (conditions.as_slice(), name.clone(), name)
    }));
    quote! {
        const _: () = {
            #preamble
            impl #parameters __rt::HasToolset for #own #bounds {
                fn tools(#this: ::std::sync::Arc<Self>) -> ::std::vec::Vec<__rt::Tool> {
                    let mut #tools = ::std::vec::Vec::new();
                    #(#additions)*
                    #tools
                }
            }
            #(#checks)*
            #unique
        };
    }
}
