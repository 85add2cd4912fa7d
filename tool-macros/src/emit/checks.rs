//! Constants whose evaluation refuses what only a type's shape shows to be wrong.
//!
//! Each value has one constant, so its first mistake hides those that follow from it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Generics, Type};

use super::{local, refuse_if, values};
use crate::parse::arg::{Arg, Bound, Fallback};
use crate::parse::function::{Parameter, Tool};
use crate::parse::options::Example;
use crate::types;

/// A free constant cannot name the generics of an `impl`, so what depends on them is left to the
/// check before the first request.
pub(super) fn of_tool(tool: &Tool, generics: &Generics) -> TokenStream {
    let parameters = tool.parameters().map(|parameter| of_parameter(parameter, tool, generics));
    let contexts = tool
        .contexts()
        .map(|ty| constant(ty, refuse_if(quote!(__rt::check::context(__shape)), ty), generics));
    let examples = tool.options.examples.iter().filter_map(|one| of_flattened_example(one, tool));
    let examples = examples.map(|check| free_constant(check, generics));
    parameters.chain(contexts).chain(examples).collect()
}

fn of_flattened_example(example: &Example, tool: &Tool) -> Option<TokenStream> {
    tool.flattened().next()?;
    let parameters = tool.flattened().map(|Parameter { name, ty, .. }| {
        let name = &name.text;
        quote!((#name, __rt::shape!(#ty)))
    });
    let is_named = |key: &str| tool.named().any(|parameter| parameter.name.text == key);
    let entries = values::entries(example.entries.iter().filter(|it| !is_named(&it.key.text)));
    let verdict = quote!(__rt::check::flattened_example(&[#(#parameters),*], const { #entries }));
    Some(refuse_if(verdict, &example.keyword))
}

/// For a field that has its own parser and no default.
pub(super) fn of_parsed_field(ty: &Type, generics: &Generics) -> TokenStream {
    constant(ty, refuse_if(quote!(__rt::check::parsed_without_default(__shape)), ty), generics)
}

pub(super) fn of_field(name: &str, ty: &Type, arg: &Arg, generics: &Generics) -> TokenStream {
    constant(ty, rules(name, arg), generics)
}

pub(super) fn of_field_type(ty: &Type, generics: &Generics) -> Option<TokenStream> {
    let ty = types::without_lifetimes(ty, generics);
    (!types::depends_on(&ty, generics)).then(|| quote!(const _: () = __rt::field_type::<#ty>();))
}

fn constant(ty: &Type, checks: TokenStream, generics: &Generics) -> TokenStream {
    let ty = types::without_lifetimes(ty, generics);
    if checks.is_empty() {
        return checks;
    }
    free_constant(quote!(let __shape = __rt::shape!(#ty); #checks), generics)
}

fn free_constant(block: TokenStream, generics: &Generics) -> TokenStream {
    if types::depends_on(&block, generics) {
        TokenStream::new()
    } else {
        quote!(const _: () = { #block };)
    }
}

fn of_parameter(parameter: &Parameter, tool: &Tool, generics: &Generics) -> TokenStream {
    let Parameter { name, ty, arg, .. } = parameter;
    let (name, bounds) = (&name.text, local("bounds"));
    let mut checks = TokenStream::new();
    if tool.options.strict {
        checks.extend(refuse_if(quote!(__rt::check::strict(#name, __shape)), ty));
    }
    if arg.flatten.is_some() {
        let named = tool.named().map(|named| &named.name.text);
        let earlier = tool.flattened().take_while(|other| !std::ptr::eq(*other, parameter));
        let earlier = earlier.map(|other| &other.ty);
        let others = quote!(&[#(#named),*], &[#(__rt::shape!(#earlier)),*]);
        checks.extend(refuse_if(quote!(__rt::check::flattened(#name, __shape, #others)), ty));
        return constant(ty, checks, generics);
    }
    checks.extend(rules(name, arg));
    let bounds = if arg.bounds.is_empty() { quote!(&[]) } else { bounds.into_token_stream() };
    for example in &tool.options.examples {
        let given = example.entries.iter().find(|entry| entry.key.text == *name);
        checks.extend(match given.map(|entry| &entry.literal) {
            Some(value) => {
                let verdict =
                    quote!(__rt::check::example(#name, __shape, #bounds, &const { #value }));
                refuse_if(verdict, &value.original)
            }
            None if arg.default.is_some() => continue,
            None => refuse_if(quote!(__rt::check::omitted(#name, __shape)), &example.keyword),
        });
    }
    constant(ty, checks, generics)
}

/// Checks the bounds, which it leaves in `local("bounds")`, and then the default.
fn rules(name: &str, arg: &Arg) -> TokenStream {
    let (written, mut bounds) = (&arg.bounds, quote!(&[]));
    let mut checks = TokenStream::new();
    if !written.is_empty() {
        bounds = local("bounds").into_token_stream();
        checks.extend(quote!(let #bounds = const { &[#(#written),*] };));
    }
    for (index, Bound { option, literal }) in written.iter().enumerate() {
        let (verdict, value) =
            (quote!(__rt::check::bound(#name, __shape, #bounds, #index)), &literal.original);
        checks.extend(refuse_if(verdict, quote!(#option #value)));
    }
    if let Some(default) = arg.written_default() {
        let verdict = quote!(__rt::check::default(#name, __shape, #bounds, &const { #default }));
        checks.extend(refuse_if(verdict, &default.original));
    }
    if let Some(Fallback::OfType(option)) = &arg.default
        && !written.is_empty()
    {
        checks.extend(refuse_if(quote!(__rt::check::own_default(#name, __shape, #bounds)), option));
    }
    checks
}
