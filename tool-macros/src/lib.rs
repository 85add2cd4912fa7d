//! The macros of `tool-runtime`. Depend on that crate, which re-exports them.
//!
//! `parse` reads an item into a small model and refuses what its tokens show to be wrong. `emit`
//! cannot fail: it writes calls into `tool_runtime::__private`, where traits and constant
//! evaluation judge the types.

mod emit;
mod parse;
mod types;

use proc_macro::TokenStream;

/// Makes a function a tool. Its doc comment is the description that a model reads, and its
/// parameters are the schema. It stays an ordinary function.
///
/// | Option | Meaning |
/// |---|---|
/// | `name = ".."` | The name that a model calls it by, in place of the function's. |
/// | `example(key = value, ..)` | Arguments to show the model. Repeatable, and checked by the compiler. |
/// | `read_only` | Changes nothing, so calls may overlap and be repeated. |
/// | `idempotent` | Safe to repeat. |
/// | `concurrent` | May overlap other calls. |
/// | `confirm` | Never runs without approval. |
/// | `deferred` | Kept from the model until a tool search finds it. |
/// | `programmatic` | Code that the provider runs may call it. It is then not strict. |
/// | `timeout = "30s"` | Its own time limit: `ms`, `s`, `m`, `h`, or a `Duration`. |
/// | `strict = false` | Allows maps, tuples, free-form JSON and recursive types. |
///
/// Each parameter needs a doc comment, and may have these attributes:
///
/// | Attribute | Meaning |
/// |---|---|
/// | `#[context]` | The app supplies it, by type. The model never sees it. |
/// | `#[arg(default = ..)]`, `#[arg(default)]` | Its value when left out: as written, or its type's `Default`. |
/// | `#[arg(min = .., max = ..)]` | Bounds of a number. |
/// | `#[arg(min_length = .., max_length = .., pattern = "..")]` | Bounds of a string. |
/// | `#[arg(min_items = .., max_items = ..)]` | Bounds of a list. |
/// | `#[arg(rename = "..")]` | Its name in the schema. |
/// | `#[arg(undocumented)]` | It has no doc comment on purpose. |
/// | `#[arg(flatten)]` | It is a struct, whose fields are the tool's parameters. It needs no doc comment. |
///
/// It may return text, `()`, media or anything `Serialize`, alone or in a `Result` whose error
/// displays. A plain `fn` runs on a blocking thread.
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    emit::tool::expand(options.into(), item.into()).into()
}

/// Makes the `#[tool]` methods of an `impl` block, the type's own or a trait's, the tools of the type.
///
/// A value of the type, or an `Arc` of one, then converts into a `Toolset`.
#[proc_macro_attribute]
pub fn toolset(options: TokenStream, item: TokenStream) -> TokenStream {
    emit::toolset::expand(options.into(), item.into()).into()
}

/// Makes a struct or enum an argument type, which the compiler checks in depth.
///
/// It derives `Deserialize` and `JsonSchema`, unless a `#[derive]` below it does. Doc comments
/// become descriptions, serde's attributes apply, and fields take `#[arg(..)]` as parameters do.
#[proc_macro_attribute]
pub fn input(options: TokenStream, item: TokenStream) -> TokenStream {
    emit::input::expand(options.into(), item.into()).into()
}

/// A `Toolset` of `#[tool]` functions: `tools![search, billing::refund]`.
///
/// An entry may have `#[cfg(..)]`. Two tools with one name do not compile.
#[proc_macro]
pub fn tools(list: TokenStream) -> TokenStream {
    emit::list::expand(list.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The half of `#[input]` that has to see the type after `#[cfg]` has removed fields.
#[doc(hidden)]
#[proc_macro_derive(Described, attributes(arg, serde, schemars))]
pub fn described(item: TokenStream) -> TokenStream {
    emit::shape::expand(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
