//! The constant `Shape` of an `#[input]` type: what JSON serde reads it from.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use serde_derive_internals::ast::{Container, Data, Field, Style, Variant};
use serde_derive_internals::attr::TagType;
use serde_derive_internals::{Ctxt, Derive};
use syn::{Attribute, DeriveInput, Expr, ExprLit, Lit, Meta, Result, Type, parse_quote};

use super::input::{listed, sets};
use super::{checks, preamble};
use crate::parse::arg::{Arg, Bound, Fallback};
use crate::parse::{all, literal, refuse};
use crate::types;

pub(crate) fn expand(item: TokenStream) -> Result<TokenStream> {
    let input: DeriveInput = syn::parse2(item)?;
    let (errors, private) = (Ctxt::new(), Ident::new("__private", Span::call_site()));
    let container = Container::from_ast(&errors, &input, Derive::Deserialize, &private);
    // serde's own derive reports what is wrong with its attributes.
    let (Ok(()), Some(container)) = (errors.check(), container) else {
        return Ok(TokenStream::new());
    };

    let name = &input.ident;
    let mut generics = input.generics.clone();
    generics
        .type_params_mut()
        .for_each(|parameter| parameter.bounds.push(parse_quote!(__rt::Described)));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let own: Type = parse_quote!(#name #arguments);
    let mut with_depth = generics.clone();
    with_depth.params.push(parse_quote!(__D: __rt::Depth));
    let (with_depth, ..) = with_depth.split_for_impl();

    let checks = field_checks(&container, &own)?;
    let (preamble, body) = (preamble(), Shaper { own: &own }.container(&container));
    let (text, is_generic) = (name.to_string(), generics.type_params().next().is_some());
    let enumeration = matches!(container.data, Data::Enum(_))
        .then(|| quote!(impl #parameters __rt::Enumeration for #own #bounds {}));
    Ok(quote! {
        const _: () = {
            #preamble
            pub struct __At<T: ?::core::marker::Sized, D>(::core::marker::PhantomData<(D, T)>);
            impl #parameters __rt::Described for #own #bounds {
                type At<__D: __rt::Depth> = __At<Self, __D>;
            }
            impl #with_depth __rt::Found for __At<#own, __D> #bounds {
                const SHAPE: &'static __rt::Shape = {
                    let mut __pruner = __rt::Pruner { is_cut: false };
                    &__rt::Shape::Named(&__rt::Named {
                        name: #text,
                        place: ::core::concat!(::core::module_path!(), ::core::line!()),
                        is_generic: #is_generic,
                        body: #body,
                        is_cut: __pruner.is_cut,
                    })
                };
            }
            #enumeration
            #(#checks)*
        };
    })
}

fn field_checks(container: &Container<'_>, own: &Type) -> Result<Vec<TokenStream>> {
    let generics = container.generics;
    all(container.data.all_fields().map(|Field { attrs, ty, original, .. }| {
        let name = match original.ident {
            Some(_) => attrs.name().deserialize_name().value.clone(),
            None => container.ident.to_string(),
        };
        let read_as =
            types::without_self(&written_as(&original.attrs).unwrap_or((*ty).clone()), own);
        let mut arg = Arg::of(&original.attrs)?;
        let is_direct = is_read_directly(container, original);
        // `Default` is that of the field's own type, which then is not the one with the bounds.
        arg.default.take_if(|default| !is_direct && matches!(default, Fallback::OfType(_)));
        if let Some(default) = arg.written_default()
            && types::has_type_parameter(ty, generics)
        {
            let message =
                "no written default fits every type of a generic field; use `#[arg(default)]`";
            return refuse(&default.original, message);
        }
        let mut checks = checks::of_field(&name, &read_as, &arg, generics);
        if is_direct {
            checks.extend(checks::of_field_type(ty, generics));
        }
        let has_default = !attrs.default().is_none() || !container.attrs.default().is_none();
        if attrs.deserialize_with().is_some() && !has_default && original.ident.is_some() {
            checks.extend(checks::of_parsed_field(&types::without_self(ty, own), generics));
        }
        Ok(checks)
    }))
}

/// Whether the derives are sure to need their traits of this field's own type.
fn is_read_directly(container: &Container<'_>, field: &syn::Field) -> bool {
    let detours = [
        "with",
        "deserialize_with",
        "schema_with",
        "from",
        "try_from",
        "skip",
        "skip_deserializing",
    ];
    let mut levels = vec![&container.original.attrs, &field.attrs];
    if let Data::Enum(variants) = &container.data {
        levels.extend(variants.iter().map(|variant| &variant.original.attrs));
    }
    !levels.iter().any(|level| sets(level, "serde", &detours) || sets(level, "schemars", &detours))
}

/// Every method gives a `&'static Shape`.
struct Shaper<'a> {
    own: &'a Type,
}

impl Shaper<'_> {
    fn container(&self, container: &Container<'_>) -> TokenStream {
        let Container { attrs, data, original, .. } = container;
        let source = attrs.type_from().or(attrs.type_try_from()).cloned();
        if let Some(ty) = written_as(&original.attrs).or(source) {
            return self.of(&ty);
        }
        match data {
            _ if is_opaque(&original.attrs) => quote!(&__rt::Shape::Unknown),
            Data::Struct(_, fields) if attrs.transparent() => {
                let inner = fields.iter().filter(|field| field.attrs.transparent());
                inner.map(|field| self.value(field)).collect()
            }
            Data::Struct(style, fields) => self.content(*style, fields, !attrs.default().is_none()),
            Data::Enum(variants) => {
                let read = variants.iter().filter(|variant| !variant.attrs.skip_deserializing());
                let branches = read.map(|variant| self.variant(variant, attrs.tag()));
                quote!(&__rt::Shape::Union(&[#(#branches),*]))
            }
        }
    }

    fn variant(&self, variant: &Variant<'_>, tagging: &TagType) -> TokenStream {
        let (name, rust) =
            (&variant.attrs.name().deserialize_name().value, variant.ident.to_string());
        let is_default = variant.original.attrs.iter().any(|mark| mark.path().is_ident("default"));
        let word = quote!(&__rt::Shape::Word { wire: #name, rust: #rust, is_default: #is_default });
        let is_unit = matches!(variant.style, Style::Unit);
        let content = match written_as(&variant.original.attrs) {
            Some(ty) => self.of(&ty),
            None if is_opaque(&variant.original.attrs) => quote!(&__rt::Shape::Unknown),
            None => self.content(variant.style, &variant.fields, false),
        };
        let required = |name: &str, shape: &TokenStream| entry(name, shape, quote!(ByType));
        let fields = match tagging {
            _ if variant.attrs.untagged() => return content,
            TagType::None => return content,
            TagType::External if is_unit => return word,
            TagType::External => vec![required(name, &content)],
            TagType::Internal { tag } | TagType::Adjacent { tag, .. } if is_unit => {
                vec![required(tag, &word)]
            }
            TagType::Internal { tag } => {
                vec![required(tag, &word), entry("", &content, quote!(Flattened))]
            }
            TagType::Adjacent { tag, content: key } => {
                vec![required(tag, &word), required(key, &content)]
            }
        };
        quote!(&__rt::Shape::Object(&[#(#fields),*]))
    }

    fn content(&self, style: Style, fields: &[Field<'_>], has_default: bool) -> TokenStream {
        let read = fields.iter().filter(|field| !field.attrs.skip_deserializing());
        match style {
            Style::Unit => quote!(&__rt::Shape::Null),
            Style::Tuple => quote!(&__rt::Shape::Tuple),
            Style::Newtype => fields.iter().map(|field| self.value(field)).collect(),
            Style::Struct => {
                let fields = read.map(|field| self.field(field, has_default));
                quote!(&__rt::Shape::Object(&[#(#fields),*]))
            }
        }
    }

    fn field(&self, field: &Field<'_>, has_default: bool) -> TokenStream {
        let presence = if field.attrs.flatten() {
            quote!(Flattened)
        } else if has_default
            || !field.attrs.default().is_none()
            || is_opaque(&field.original.attrs)
        {
            quote!(Optional)
        } else {
            quote!(ByType)
        };
        entry(&field.attrs.name().deserialize_name().value, &self.value(field), presence)
    }

    fn value(&self, field: &Field<'_>) -> TokenStream {
        let attributes = &field.original.attrs;
        let shape = match written_as(attributes) {
            Some(ty) => self.of(&ty),
            None if is_opaque(attributes) => return quote!(&__rt::Shape::Unknown),
            None => self.of(field.ty),
        };
        let mut bounds = Arg::of(attributes).unwrap_or_default().bounds;
        bounds.extend(schemars_bounds(attributes));
        match bounds.is_empty() {
            true => shape,
            false => quote!(&__rt::Shape::Bounded(#shape, &[#(#bounds),*])),
        }
    }

    fn of(&self, ty: &Type) -> TokenStream {
        let ty = types::without_self(ty, self.own);
        quote!(__pruner.field(__rt::shape!(#ty, __D)))
    }
}

fn entry(name: &str, shape: &TokenStream, presence: TokenStream) -> TokenStream {
    quote!(__rt::Field { name: #name, shape: #shape, presence: __rt::Presence::#presence })
}

/// The type of `#[schemars(with = "..")]`.
fn written_as(attributes: &[Attribute]) -> Option<Type> {
    listed(attributes, "schemars").into_iter().find_map(|setting| match setting {
        Meta::NameValue(pair) if pair.path.is_ident("with") => match pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(ty), .. }) => ty.parse().ok(),
            _ => None,
        },
        _ => None,
    })
}

/// Whether the schema is made by code that cannot be followed from here.
fn is_opaque(attributes: &[Attribute]) -> bool {
    let reshaping = ["schema_with", "skip", "default", "rename", "rename_all", "flatten", "tag"];
    sets(attributes, "schemars", &reshaping) || sets(attributes, "serde", &["with"])
}

/// The limits in `#[schemars(range(..), length(..))]`, as far as they are plain values.
fn schemars_bounds(attributes: &[Attribute]) -> Vec<Bound> {
    let mut bounds = Vec::new();
    for setting in listed(attributes, "schemars") {
        let Meta::List(list) = setting else { continue };
        // schemars' `length` counts whichever of characters and items the value has.
        let endings: &[&str] = match list.path.get_ident() {
            Some(name) if name == "range" => &[""],
            Some(name) if name == "length" => &["_length", "_items"],
            _ => continue,
        };
        for ending in endings {
            let limits = list.parse_args_with(literal::entries).unwrap_or_default();
            let limits =
                limits.into_iter().filter(|limit| ["min", "max"].contains(&&*limit.key.text));
            bounds.extend(limits.map(|limit| Bound {
                option: Ident::new(&format!("{}{ending}", limit.key.text), limit.key.span),
                literal: limit.literal,
            }));
        }
    }
    bounds
}
