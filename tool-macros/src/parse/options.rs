//! The options of `#[tool(..)]`.

use std::time::Duration;

use proc_macro2::TokenStream;
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::{Expr, ExprLit, Ident, Lit, LitBool, LitStr, Result};

use super::literal::{self, Entry};
use super::{Given, flag, has_value, refuse};

const OPTIONS: &[&str] = &[
    "name",
    "example",
    "strict",
    "timeout",
    "read_only",
    "idempotent",
    "concurrent",
    "confirm",
    "deferred",
    "programmatic",
];

pub(crate) struct Options {
    pub(crate) name: Option<LitStr>,
    pub(crate) strict: bool,
    pub(crate) timeout: Option<Timeout>,
    pub(crate) examples: Vec<Example>,
    /// The options without a value. Each is also the name of a method of `Tool`.
    pub(crate) effects: Vec<Ident>,
}

pub(crate) enum Timeout {
    Written(Duration),
    /// An expression of type `Duration`.
    Computed(Box<Expr>),
}

pub(crate) struct Example {
    pub(crate) keyword: Ident,
    pub(crate) entries: Vec<Entry>,
}

impl Options {
    pub(crate) fn parse(tokens: TokenStream) -> Result<Self> {
        let (examples, effects) = Default::default();
        let mut options = Self { name: None, strict: true, timeout: None, examples, effects };
        let mut given = Given::new("tool", OPTIONS);
        syn::meta::parser(|meta| options.read(given.admit(&meta)?, &meta)).parse2(tokens)?;
        Ok(options)
    }

    fn read(&mut self, option: Ident, meta: &ParseNestedMeta<'_>) -> Result<()> {
        match option.to_string().as_str() {
            "name" => self.name = Some(meta.value()?.parse()?),
            "strict" => self.strict = !has_value(meta) || meta.value()?.parse::<LitBool>()?.value,
            "timeout" => self.timeout = Some(timeout(meta.value()?.parse()?)?),
            "example" if !meta.input.peek(syn::token::Paren) => {
                return refuse(option, "an example lists arguments: `example(city = \"Oslo\")`");
            }
            "example" => {
                let content;
                syn::parenthesized!(content in meta.input);
                let entries = literal::entries(&content)?;
                self.examples.push(Example { keyword: option, entries });
            }
            _ => {
                flag(meta, &option)?;
                self.effects.push(option);
            }
        }
        Ok(())
    }
}

fn timeout(value: Expr) -> Result<Timeout> {
    let written = match value {
        Expr::Group(group) => return timeout(*group.expr),
        Expr::Lit(ExprLit { lit, .. }) => lit,
        computed => return Ok(Timeout::Computed(Box::new(computed))),
    };
    let duration = match &written {
        Lit::Str(text) => duration(&text.value()),
        Lit::Int(number) if number.suffix().is_empty() => duration(&format!("{number}s")),
        Lit::Int(number) => duration(&number.to_string()),
        _ => None,
    };
    match duration {
        Some(Duration::ZERO) => refuse(written, "no call can finish within a timeout of zero"),
        Some(duration) => Ok(Timeout::Written(duration)),
        None => refuse(written, "write a timeout as \"500ms\", \"30s\", \"5m\" or \"1h\""),
    }
}

fn duration(text: &str) -> Option<Duration> {
    let units = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)];
    let (count, unit) = units.iter().find_map(|(end, ms)| Some((text.strip_suffix(end)?, *ms)))?;
    count.trim().parse::<u64>().ok()?.checked_mul(unit).map(Duration::from_millis)
}
