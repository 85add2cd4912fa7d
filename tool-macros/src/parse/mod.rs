//! Reads items into a model, and refuses what their tokens alone show to be wrong.

pub(crate) mod arg;
pub(crate) mod docs;
pub(crate) mod function;
pub(crate) mod literal;
pub(crate) mod options;

use proc_macro2::{Ident, Span};
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::{Error, Result};

/// The longest name that providers take for a tool or a parameter.
const LONGEST_NAME: usize = 64;

pub(crate) fn refuse<T>(guilty: impl ToTokens, message: impl std::fmt::Display) -> Result<T> {
    Err(Error::new_spanned(guilty, message))
}

/// Every value, or every error.
pub(crate) fn all<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut errors) = (Vec::new(), None::<Error>);
    for result in results {
        match (result, &mut errors) {
            (Ok(value), _) => values.push(value),
            (Err(error), Some(earlier)) => earlier.combine(error),
            (Err(error), None) => errors = Some(error),
        }
    }
    errors.map_or(Ok(values), Err)
}

/// Names in backticks, separated by commas.
fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// The options that one attribute has given so far.
struct Given {
    attribute: &'static str,
    known: &'static [&'static str],
    seen: Vec<Ident>,
}

impl Given {
    fn new(attribute: &'static str, known: &'static [&'static str]) -> Self {
        Self { attribute, known, seen: Vec::new() }
    }

    /// The option's name, if it is known and new.
    fn admit(&mut self, meta: &ParseNestedMeta<'_>) -> Result<Ident> {
        let Self { attribute, known, seen } = self;
        let written = meta.path.to_token_stream().to_string();
        let Some(name) = meta.path.get_ident().filter(|_| known.contains(&&*written)) else {
            let help = match written.as_str() {
                "description" => {
                    "the description is the `///` comment, or `Tool::describe` at run time"
                        .to_owned()
                }
                _ => format!("the options are {}", listed(known.iter().copied())),
            };
            return refuse(
                &meta.path,
                format!("`#[{attribute}]` has no option `{written}`; {help}"),
            );
        };
        if name != "example" && seen.contains(name) {
            return refuse(name, format!("`{name}` is given twice; remove one"));
        }
        seen.push(name.clone());
        Ok(name.clone())
    }
}

/// Refuses a value after an option that takes none.
fn flag(meta: &ParseNestedMeta<'_>, name: &Ident) -> Result<()> {
    if has_value(meta) {
        return refuse(name, format!("`{name}` takes no value; write it alone, or leave it out"));
    }
    Ok(())
}

fn has_value(meta: &ParseNestedMeta<'_>) -> bool {
    !meta.input.is_empty() && !meta.input.peek(syn::Token![,])
}

/// A name as the model sees it.
pub(crate) struct WireName {
    pub(crate) text: String,
    pub(crate) span: Span,
}

impl WireName {
    /// `marks` are the characters allowed beside ASCII letters and digits.
    fn check(&self, noun: &str, marks: &[&str], option: &str) -> Result<()> {
        let Self { text, span } = self;
        let allowed = |c: &char| c.is_ascii_alphanumeric() || marks.concat().contains(*c);
        let fault = if let Some(stray) = text.chars().find(|c| !allowed(c)) {
            let marks = listed(marks.iter().copied());
            format!("contains {stray:?}, and providers take only ASCII letters, digits, {marks}")
        } else if !(1..=LONGEST_NAME).contains(&text.len()) {
            format!("has {} characters, and providers take 1 to {LONGEST_NAME}", text.len())
        } else {
            return Ok(());
        };
        Err(Error::new(*span, format!("this {noun} name {fault}; choose another with `{option}`")))
    }
}

impl From<syn::LitStr> for WireName {
    fn from(name: syn::LitStr) -> Self {
        Self { text: name.value(), span: name.span() }
    }
}
