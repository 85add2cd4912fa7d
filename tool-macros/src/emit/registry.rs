//! How `tools![]` gets from a function's name to its definition.
//!
//! `use` imports a name from every namespace, so a tool leaves a second item under its function's
//! name. A type would collide with modules and crates (`mod search`, `url`), so the item is a
//! macro. A macro cannot name the place that it was defined in, so it expands to a number
//! `N`, and the tool implements `Declared` for `Key<N>`.

use std::collections::BTreeMap;
use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Path, Visibility};

use super::{at, preamble, support};

/// Names that a macro would collide on, where the item is a type alias instead: the macros and
/// attributes that are always in scope, and those most often imported.
const MACRO_NAMES: &str = "\
    assert cfg column concat dbg env eprint eprintln file format include line matches panic print \
    println stringify todo try unimplemented unreachable vec write writeln \
    allow bench cold deny deprecated derive doc expect feature forbid ignore inline link path \
    repr test used warn \
    input tool tools toolset bail debug ensure error info join json select trace";

fn is_macro_name(name: &Ident) -> bool {
    MACRO_NAMES.split(' ').any(|known| name.unraw() == known)
}

/// Makes `definition`, the items of an `impl Declared`, reachable through the function's name.
pub(super) fn declare(
    function: &Ident,
    visibility: &Visibility,
    definition: &TokenStream,
    checks: &TokenStream,
) -> TokenStream {
    let (key, preamble) = (unique_key(function), preamble());
    // With a span of its own, so that editors and lints take the user's token for the function.
    let mut name = function.clone();
    name.set_span(Span::call_site());
    let handle = if is_macro_name(function) {
        let support = support();
        quote!(#[doc(hidden)] #visibility type #name = #support::Key<#key>;)
    } else {
        let carrier = format_ident!("__tool_{key:x}");
        let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
        quote! {
            #[doc(hidden)] #export macro_rules! #carrier { () => { #key } }
            #[doc(hidden)] #visibility use #carrier as #name;
        }
    };
    quote! {
        #handle
        const _: () = {
            #preamble
            pub struct __Tool;
            impl __rt::Declared<__Tool> for __rt::Key<#key> { #definition }
            #checks
        };
    }
}

/// The constant `Entry` of the tool at `path`.
pub(super) fn look_up(path: &Path) -> TokenStream {
    let span = path.segments.last().map_or(path.span(), |last| last.ident.span());
    if path.segments.last().is_some_and(|last| is_macro_name(&last.ident)) {
        return quote_spanned!(at(span)=> __rt::entry::<#path, _>());
    }
    // The inner import hides the outer one only if the function is a tool.
    let key = quote_spanned!(span=> __key!());
    quote!({
        use __rt::not_a_tool as __key;
        {
            use #path as __key;
            __rt::entry::<__rt::Key<{ #key }>, _>()
        }
    })
}

/// A number that no other tool has, in this crate or another, and that is the same in every build.
fn unique_key(function: &Ident) -> u64 {
    static EARLIER: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());
    let mut hasher = DefaultHasher::new();
    let target = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_CRATE_NAME", "CARGO_BIN_NAME"];
    (target.map(env::var_os), function.to_string()).hash(&mut hasher);
    let name = hasher.finish();
    let mut earlier = EARLIER.lock().unwrap_or_else(PoisonError::into_inner);
    let namesakes = earlier.entry(name).or_default();
    *namesakes += 1;
    name.wrapping_add(*namesakes)
}
