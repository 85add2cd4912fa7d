//! The expression that builds a `Tool` from a function.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ReceiverKind, Type};

use super::{at, local, values};
use crate::parse::arg::Fallback;
use crate::parse::function::{Input, Parameter, Tool};
use crate::parse::options::Timeout;
use crate::types::{self, Passing};

/// `callee` is the function's path. A method also expects its `Arc<Self>` in `local("this")`.
pub(super) fn build(tool: &Tool, callee: &TokenStream) -> TokenStream {
    let Tool { name, docs, options, .. } = tool;
    let (name, strict, effects) = (&name.text, options.strict, &options.effects);
    let (all, parameters) = (local("_parameters"), tool.parameters().map(declare));
    let handler = handler(tool, callee);
    let constructor = format_ident!("{}", if tool.is_async { "new" } else { "blocking" });
    let examples = options.examples.iter().map(|example| values::object(&example.entries));
    let timeout = options.timeout.iter().map(|timeout| match timeout {
        Timeout::Computed(duration) => quote!(#duration),
        Timeout::Written(duration) => {
            let millis = u64::try_from(duration.as_millis()).unwrap_or(u64::MAX);
            quote!(::core::time::Duration::from_millis(#millis))
        }
    });
    let needs = tool.contexts().filter_map(|ty| match Passing::of(ty) {
        Passing::Owned(needed) | Passing::Borrowed(needed) => Some(needed),
        Passing::MaybeBorrowed(_) => None,
    });
    let built = quote_spanned! {at(tool.function.span())=>
        __rt::Tool::#constructor(
            #name,
            __rt::description(#docs),
            __rt::Parameters::schema(|#all| { #(#parameters)* }),
            #handler,
        )
        .strict(#strict)
        #(.#effects())*
        #(.timeout(#timeout))*
        #(.example(const { #examples }.to_json()))*
        #(.needs::<#needs>())*
    };
    match tool.result.as_ref().filter(|ty| !types::has_impl_trait(ty) && !is_never(ty)) {
        Some(ty) => quote!(__rt::Kind::<#ty>::NEW.content().content().data().describe(#built)),
        None => built,
    }
}

fn is_never(ty: &Type) -> bool {
    matches!(types::bare(ty), Type::Never(_))
}

/// The type that an argument is parsed into, and the one to name in an error.
fn parsed_as(ty: &Type) -> (TokenStream, &Type) {
    match Passing::of(ty) {
        Passing::Owned(ty) => (quote!(#ty), ty),
        Passing::Borrowed(to) => (quote_spanned!(to.span()=> ::std::boxed::Box<#to>), to),
        Passing::MaybeBorrowed(to) => {
            (quote_spanned!(to.span()=> ::core::option::Option<::std::boxed::Box<#to>>), to)
        }
    }
}

fn declare(Parameter { name, ty, docs, arg }: &Parameter) -> TokenStream {
    let (name, (parsed, written)) = (&name.text, parsed_as(ty));
    let (all, value) = (local("_parameters"), local("value"));
    let parse = quote!(|#value| __rt::parses::<#parsed, #written>(#value));
    if arg.flatten.is_some() {
        return quote!(#all.flatten::<#parsed, #written>(#name, #parse););
    }
    let own_default = match arg.default {
        Some(Fallback::OfType(_)) => {
            let word = values::default_word(&parsed);
            quote!(#word.map(__rt::Literal::to_json).or(__rt::Kind::<#parsed>::NEW.own_default()))
        }
        _ => quote!(::core::option::Option::None),
    };
    quote!(#all.add::<#parsed, #written>(#name, #docs, #arg, #own_default, #parse);)
}

fn handler(tool: &Tool, callee: &TokenStream) -> TokenStream {
    let (call, this) = (local("call"), local("this"));
    let body = body(tool, callee);
    let share =
        tool.receiver.as_ref().map(|_| quote!(let #this = ::std::sync::Arc::clone(&#this);));
    let span = at(tool.function.span());
    match tool.is_async {
        true => quote_spanned!(span=> { #share move |#call| { #share async move { #body } } }),
        false => quote_spanned!(span=> { #share move |#call| { #body } }),
    }
}

/// Reads the arguments, calls the function and converts its result.
fn body(tool: &Tool, callee: &TokenStream) -> TokenStream {
    let (call, this, reader) = (local("call"), local("this"), local("reader"));
    let (mut reads, mut variables) = (Vec::new(), Vec::new());
    let mut arguments = Vec::from_iter(tool.receiver.iter().map(|receiver| match &receiver.kind {
        ReceiverKind::Typed(_, ty) if matches!(Passing::of(ty), Passing::Owned(_)) => {
            quote!(::std::sync::Arc::clone(&#this))
        }
        _ => quote!(&#this),
    }));
    for input in &tool.inputs {
        arguments.push(match input {
            Input::Context(ty) => context(ty),
            Input::Parameter(parameter) => {
                let variable = local(&format!("argument_{}", variables.len()));
                reads.push(read(parameter, &variable));
                variables.push(variable.clone());
                match Passing::of(&parameter.ty) {
                    Passing::Owned(_) => quote!(#variable),
                    Passing::Borrowed(_) => quote!(&*#variable),
                    Passing::MaybeBorrowed(_) => quote!(#variable.as_deref()),
                }
            }
        });
    }
    let others = tool.flattened().next().map(|_| {
        let (others, names) = (local("others"), tool.named().map(|named| &named.name.text));
        quote!(let #others = #reader.all_but(&[#(#names),*]);)
    });
    let reading = (!variables.is_empty()).then(|| {
        quote! {
            let mut #reader = __rt::Reader::new(&#call);
            #others
            #(#reads)*
            let (#(::core::option::Option::Some(#variables),)*) = (#(#variables,)*) else {
                return #reader.refusal();
            };
        }
    });
    let allow = tool.is_deprecated.then(|| quote!(#[allow(deprecated)]));
    let wait = tool.is_async.then(|| quote!(.await));
    let span = at(tool.result.as_ref().map_or(tool.function.span(), Spanned::span));
    let [result, value, error] = ["result", "value", "error"].map(|name| Ident::new(name, span));
    quote_spanned! {span=>
        #reading
        #allow
        let #result = #callee(#(#arguments),*) #wait;
        match __rt::Kind::of(&#result).split(#result) {
            ::core::result::Result::Ok(#value) => __rt::Kind::of(&#value).output(#value),
            ::core::result::Result::Err(#error) => __rt::Kind::of(&#error).failure(#error),
        }
    }
}

/// A written default is among the arguments already.
fn read(Parameter { name, ty, arg, .. }: &Parameter, variable: &Ident) -> TokenStream {
    let (name, (parsed, written)) = (&name.text, parsed_as(ty));
    let (reader, others) = (local("reader"), local("others"));
    let read = match &arg.default {
        _ if arg.flatten.is_some() => quote!(read_from::<#parsed, #written>("", &#others)),
        Some(Fallback::OfType(option)) => {
            let default = quote_spanned!(at(option.span())=> __rt::default_of);
            quote!(read_or_else::<#parsed, #written>(#name, #default))
        }
        _ => quote!(read::<#parsed, #written>(#name)),
    };
    quote!(let #variable = #reader.#read;)
}

fn context(ty: &Type) -> TokenStream {
    let (call, span) = (local("call"), at(ty.span()));
    match Passing::of(ty) {
        Passing::Owned(ty) => quote_spanned!(span=> __rt::cloned::<#ty>(&#call)?),
        Passing::Borrowed(ty) => quote_spanned!(span=> __rt::borrowed::<#ty>(&#call)?),
        Passing::MaybeBorrowed(ty) => {
            quote_spanned!(span=> __rt::borrowed::<#ty>(&#call).ok())
        }
    }
}
