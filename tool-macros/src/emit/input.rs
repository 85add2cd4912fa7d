//! `#[input]`: adds the derives, and restates each field's `#[arg]` for serde and schemars.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Data, DeriveInput, Error, Field, Fields, Generics, Meta, Token, Type, parse_quote,
};

use super::{preamble, support, untagged, values};
use crate::parse::arg::{Arg, Fallback};
use crate::types;

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let parsed = syn::parse2::<DeriveInput>(item.clone()).ok();
    let Some(mut input) = parsed.filter(|input| !matches!(input.data, Data::Union(_))) else {
        let error = Error::new(Span::call_site(), "`#[input]` goes on a struct or an enum");
        let error = error.into_compile_error();
        return quote!(#item #error);
    };
    let error = (!options.is_empty()).then(|| {
        let message = "`#[input]` takes no options; serde's attributes go below it";
        Error::new_spanned(options, message).into_compile_error()
    });
    add_derives(&mut input);
    let defaults = restate_fields(&mut input);
    let parser = untagged::take_over_parser(&mut input);
    quote!(#input #defaults #parser #error)
}

/// Everything that the attributes called `name` list, such as each trait of a `derive`.
pub(super) fn listed(attributes: &[Attribute], name: &str) -> Vec<Meta> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident(name));
    let parse = Punctuated::<Meta, Token![,]>::parse_terminated;
    lists.flat_map(|list| list.parse_args_with(parse).unwrap_or_default()).collect()
}

/// Whether an attribute of `library` has any of these settings.
pub(super) fn sets(attributes: &[Attribute], library: &str, names: &[&str]) -> bool {
    let is_sought = |setting: &Meta| names.iter().any(|name| setting.path().is_ident(name));
    listed(attributes, library).iter().any(is_sought)
}

fn add_derives(input: &mut DeriveInput) {
    let has = |attribute: &str, name: &str| {
        let is_named = |meta: &Meta| meta.path().segments.last().is_some_and(|s| s.ident == name);
        listed(&input.attrs, attribute).iter().any(is_named)
    };
    let support = support();
    let (mut derives, mut settings) = (vec![quote!(#support::Described)], Vec::new());
    for (library, derive) in [("serde", "Deserialize"), ("schemars", "JsonSchema")] {
        if has("derive", derive) {
            continue;
        }
        let [name, derive] = [library, derive].map(|word| Ident::new(word, Span::call_site()));
        let path = quote!(#support::#name).to_string();
        derives.push(quote!(#support::#name::#derive));
        if !has(library, "crate") {
            settings.push(parse_quote!(#[#name(crate = #path)]));
        }
    }
    // Without this, schemars writes a struct that has no fields as an object with any keys.
    let is_empty = |fields: &&mut Fields| matches!(fields, Fields::Named(_)) && fields.is_empty();
    if !has("schemars", "deny_unknown_fields") && field_lists(&mut input.data).iter().any(is_empty)
    {
        settings.push(parse_quote!(#[schemars(deny_unknown_fields)]));
    }
    input.attrs.insert(0, parse_quote!(#[derive(#(#derives),*)]));
    input.attrs.extend(settings);
}

fn field_lists(data: &mut Data) -> Vec<&mut Fields> {
    match data {
        Data::Struct(data) => vec![&mut data.fields],
        Data::Enum(data) => data.variants.iter_mut().map(|variant| &mut variant.fields).collect(),
        Data::Union(_) => Vec::new(),
    }
}

/// Returns the functions that serde calls for written defaults.
fn restate_fields(input: &mut DeriveInput) -> Option<TokenStream> {
    let (own, preamble) = (&input.ident, preamble());
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let turbofish = arguments.as_turbofish();
    let mut functions = Vec::new();
    let [has_default, is_transparent] =
        ["default", "transparent"].map(|it| sets(&input.attrs, "serde", &[it]));
    for field in field_lists(&mut input.data).into_iter().flatten() {
        // The derive reports an `#[arg]` that does not parse.
        let Ok(arg) = Arg::of(&field.attrs) else { continue };
        restate(field, &arg, &input.generics);
        if field.ident.is_some() && !is_transparent && !sets(&field.attrs, "serde", &["flatten"]) {
            let notes = notes(field, has_default || arg.default.is_some());
            field.attrs.push(parse_quote!(#[schemars(transform = #notes)]));
        }
        if let Some(literal) = arg.written_default()
            && !types::has_type_parameter(&field.ty, &input.generics)
        {
            let (function, ty) = (format_ident!("__default_{}", functions.len()), &field.ty);
            let path = quote!(#own #turbofish::#function).to_string();
            field.attrs.push(parse_quote!(#[serde(default = #path)]));
            let conditions = field.attrs.iter().filter(|mark| mark.path().is_ident("cfg"));
            functions.push(quote! {
                #(#conditions)*
                fn #function() -> #ty {
                    static __DEFAULT: __rt::FieldDefault = __rt::FieldDefault::new(const { #literal });
                    __DEFAULT.parse()
                }
            });
        }
    }
    (!functions.is_empty()).then(|| {
        quote!(const _: () = { #preamble impl #parameters #own #arguments #bounds { #(#functions)* } };)
    })
}

fn restate(field: &mut Field, arg: &Arg, generics: &Generics) {
    if arg.flatten.is_some() {
        field.attrs.push(parse_quote!(#[serde(flatten)]));
    }
    if let Some(name) = &arg.rename {
        field.attrs.push(parse_quote!(#[serde(rename = #name)]));
    }
    if let Some(Fallback::OfType(_)) = &arg.default {
        field.attrs.push(parse_quote!(#[serde(default)]));
    }
    if is_flattened_option(field) {
        let (support, ty) = (support(), &field.ty);
        let schema = quote!(#support::AllOrNone<#ty>).to_string();
        field.attrs.push(parse_quote!(#[schemars(with = #schema)]));
        let parser = quote!(#support::none_if_absent).to_string();
        // serde infers no bound for a field with its own parser.
        let parameters =
            generics.type_params().filter(|it| types::names(ty, &it.ident)).map(|it| &it.ident);
        let bound = quote!(#(#parameters: #support::serde::Deserialize<'de>),*).to_string();
        if !sets(&field.attrs, "serde", &["deserialize_with", "with", "bound"]) {
            field.attrs.push(
                parse_quote!(#[serde(deserialize_with = #parser, bound(deserialize = #bound))]),
            );
        }
    }
    if arg.written_default().is_some() || !arg.bounds.is_empty() {
        let (preamble, rules) = (preamble(), arg);
        field.attrs.push(parse_quote!(#[schemars(transform = { #preamble #rules })]));
    }
}

/// An expression that tells the schema what only the field's type shows.
fn notes(field: &Field, has_default: bool) -> TokenStream {
    let (support, serde) = (support(), listed(&field.attrs, "serde"));
    let has_own_parser = sets(&field.attrs, "serde", &["deserialize_with", "with"]);
    let default = serde.iter().find(|setting| setting.path().is_ident("default"));
    // serde needs a value for such a parser, so even for an `Option` it has to get the `null`.
    let is_needed = has_own_parser && !has_default && default.is_none();
    let ty = if is_needed { &parse_quote!(()) } else { &field.ty };
    let word = match default {
        Some(Meta::Path(_)) => {
            let (preamble, word) = (preamble(), values::default_word(ty));
            quote!({ #preamble #word })
        }
        _ => quote!(::core::option::Option::None),
    };
    quote!(#support::FieldNotes::of::<#ty>(#has_own_parser, #word))
}

/// Goes by the type's spelling, because the attributes are chosen before any type is known.
fn is_flattened_option(field: &Field) -> bool {
    let Type::Path(ty) = types::bare(&field.ty) else { return false };
    let is_option = ty.path.segments.last().is_some_and(|last| last.ident == "Option");
    is_option
        && sets(&field.attrs, "serde", &["flatten"])
        && !sets(&field.attrs, "schemars", &["required", "with", "schema_with"])
}
