//! The values in examples, defaults and bounds: JSON, with Rust's constants and unit variants.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Ident, Lit, LitStr, Path, Result, Token, token};

use super::{WireName, refuse};

const EXPECTED: &str = "expected a value as in JSON (`5`, `\"text\"`, `true`, `null`, `[..]`, \
    `{ key: value }`), a constant, or a variant without data";

pub(crate) struct Literal {
    pub(crate) value: Value,
    pub(crate) original: TokenStream,
}

pub(crate) enum Value {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    List(Vec<Literal>),
    Object(Vec<Entry>),
    /// `MAX_RESULTS` or `Status::Active`. Its type says which.
    Named(Path),
}

pub(crate) struct Entry {
    pub(crate) key: WireName,
    pub(crate) literal: Literal,
}

impl Parse for Literal {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut cursor = input.cursor();
        let value = input.parse()?;
        if !input.is_empty() && !input.peek(Token![,]) {
            return Err(input.error(EXPECTED));
        }
        let mut original = TokenStream::new();
        while let Some((token, rest)) = cursor.token_tree().filter(|_| cursor < input.cursor()) {
            original.extend([token]);
            cursor = rest;
        }
        Ok(Self { value, original })
    }
}

impl Parse for Value {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let content;
        if input.peek(token::Bracket) {
            syn::bracketed!(content in input);
            let items = Punctuated::<Literal, Token![,]>::parse_terminated(&content)?;
            Ok(Self::List(items.into_iter().collect()))
        } else if input.peek(token::Brace) {
            syn::braced!(content in input);
            entries(&content).map(Self::Object)
        } else if input.peek(Lit) {
            scalar(input.parse()?)
        } else {
            let path = input.call(Path::parse_mod_style);
            named(path.map_err(|error| syn::Error::new(error.span(), EXPECTED))?, input)
        }
    }
}

fn scalar(literal: Lit) -> Result<Value> {
    Ok(match &literal {
        Lit::Bool(flag) => Value::Bool(flag.value),
        Lit::Str(text) => Value::Text(text.value()),
        Lit::Char(letter) => Value::Text(letter.value().into()),
        Lit::Int(number) => match number.base10_parse()? {
            whole if (i64::MIN.into()..=u64::MAX.into()).contains(&whole) => Value::Integer(whole),
            _ => return refuse(number, "this number is too large for JSON, which keeps 64 bits"),
        },
        Lit::Float(number) => match number.base10_parse::<f64>()? {
            finite if finite.is_finite() => Value::Float(finite),
            _ => return refuse(number, "this number is too large for JSON"),
        },
        _ => return refuse(literal, EXPECTED),
    })
}

fn named(path: Path, input: ParseStream<'_>) -> Result<Value> {
    if path.is_ident("null") || path.is_ident("None") {
        return Ok(Value::Null);
    }
    if path.is_ident("Some") && input.peek(token::Paren) {
        let content;
        syn::parenthesized!(content in input);
        return content.parse();
    }
    Ok(Value::Named(path))
}

/// `key = value` or `key: value`, separated by commas. A key is a name or a string.
pub(crate) fn entries(input: ParseStream<'_>) -> Result<Vec<Entry>> {
    let mut entries = Vec::<Entry>::new();
    for entry in Punctuated::<Entry, Token![,]>::parse_terminated(input)? {
        let WireName { text, span } = &entry.key;
        if entries.iter().any(|earlier| earlier.key.text == *text) {
            return Err(syn::Error::new(*span, format!("`{text}` is given twice; remove one")));
        }
        entries.push(entry);
    }
    Ok(entries)
}

impl Parse for Entry {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let key = if input.peek(LitStr) {
            input.parse::<LitStr>()?.into()
        } else {
            let name = input.call(Ident::parse_any)?;
            WireName { text: name.unraw().to_string(), span: name.span() }
        };
        if input.parse::<Option<Token![:]>>()?.is_none() {
            input.parse::<Token![=]>()?;
        }
        Ok(Self { key, literal: input.parse()? })
    }
}
