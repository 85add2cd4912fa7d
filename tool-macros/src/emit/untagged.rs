//! The parser of an untagged enum.
//!
//! serde's takes the first variant that parses, whatever it has to ignore. Ours takes the variant
//! that the schema picks, and leaves its fields to serde through a tagged copy of the enum.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Data, DeriveInput, Meta, Type, parse_quote};

use super::input::{listed, sets};
use super::support;
use crate::types;

/// Settings with which the schema is not one branch for each variant that serde reads.
const DETOURS: [&str; 6] = ["from", "try_from", "remote", "with", "schema_with", "transform"];

/// Takes `Deserialize` out of the derives of an untagged enum, and returns its replacement.
///
/// A generic enum keeps serde's parser, because its users' bounds do not provide a schema.
pub(super) fn take_over_parser(input: &mut DeriveInput) -> Option<TokenStream> {
    let has_detour = ["serde", "schemars"].iter().any(|it| sets(&input.attrs, it, &DETOURS));
    let is_plain = !has_detour && input.generics.params.is_empty();
    let Data::Enum(data) = &mut input.data else { return None };
    let is_hidden = data.variants.iter().any(|it| sets(&it.attrs, "schemars", &["skip"]));
    if !sets(&input.attrs, "serde", &["untagged"]) || !is_plain || is_hidden {
        return None;
    }
    let derive = take_derive(&mut input.attrs)?;
    let (support, name) = (support(), &input.ident);
    let own: Type = parse_quote!(#name);

    let mut copies = data.variants.clone();
    for variant in &mut copies {
        variant.attrs.retain(is_for_serde);
        for field in &mut variant.fields {
            field.attrs.retain(is_for_serde);
            field.ty = types::without_self(&field.ty, &own);
        }
    }
    for variant in &mut data.variants {
        variant.attrs.push(parse_quote!(#[schemars(transform = #support::Variants::note_exact)]));
    }
    let settings = listed(&input.attrs, "serde").into_iter();
    let settings =
        settings.filter(|it| !it.path().is_ident("untagged") && !it.path().is_ident("into"));
    let (remote, count) = (name.to_string(), copies.len());
    Some(quote! {
        const _: () = {
            #[allow(dead_code, clippy::all)]
            #[derive(#derive)]
            #[serde(remote = #remote, #(#settings),*)]
            enum __Tagged { #copies }

            #[automatically_derived]
            impl<'de> #support::serde::Deserialize<'de> for #name {
                fn deserialize<__D: #support::serde::Deserializer<'de>>(
                    __input: __D,
                ) -> ::core::result::Result<Self, __D::Error> {
                    static __VARIANTS: #support::Variants = #support::Variants::new();
                    __VARIANTS.read(__input, #count, |__picked| __Tagged::deserialize(__picked))
                }
            }
        };
    })
}

/// Returns the path as it was written, so that the import of it stays in use.
fn take_derive(attributes: &mut [Attribute]) -> Option<Meta> {
    let is_sought =
        |it: &Meta| it.path().segments.last().is_some_and(|it| it.ident == "Deserialize");
    attributes.iter_mut().find_map(|attribute| {
        let mut derives = listed(std::slice::from_ref(attribute), "derive");
        let derive = derives.remove(derives.iter().position(is_sought)?);
        *attribute = parse_quote!(#[derive(#(#derives),*)]);
        Some(derive)
    })
}

fn is_for_serde(attribute: &Attribute) -> bool {
    let is = |name| attribute.path().is_ident(name);
    is("serde")
        || is("cfg")
        || is("cfg_attr") && attribute.to_token_stream().to_string().contains("serde")
}
