//! Doc comments as descriptions.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, ExprLit, Lit, Meta};

/// An item's doc comment without its margin. As tokens, it is a `&'static str`.
pub(crate) struct Docs(Vec<Line>);

enum Line {
    Text(String),
    /// `#[doc = include_str!(..)]` or the like, which only the compiler can read.
    Macro(TokenStream),
}

impl Docs {
    pub(crate) fn of(attributes: &[Attribute]) -> Self {
        let mut lines = Vec::new();
        for attribute in attributes {
            if let Meta::NameValue(doc) = &attribute.meta
                && doc.path.is_ident("doc")
            {
                match text(&doc.value) {
                    Some(text) => lines.extend(split(&text).map(Line::Text)),
                    None => lines.push(Line::Macro(doc.value.to_token_stream())),
                }
            }
        }
        remove_margin(&mut lines);
        Self(lines)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().all(|line| matches!(line, Line::Text(text) if text.is_empty()))
    }

    /// The written lines as one, for a table cell.
    pub(crate) fn one_line(&self) -> String {
        let words = self.0.iter().flat_map(|line| match line {
            Line::Text(text) => text.split_whitespace(),
            Line::Macro(_) => "".split_whitespace(),
        });
        words.collect::<Vec<_>>().join(" ")
    }
}

impl ToTokens for Docs {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let lines = self.0.iter().map(|line| match line {
            Line::Text(text) => text.to_token_stream(),
            Line::Macro(call) => call.clone(),
        });
        tokens.extend(quote!(::core::concat!(#(#lines, "\n"),*)));
    }
}

fn text(value: &Expr) -> Option<String> {
    match value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        Expr::Group(group) => text(&group.expr),
        _ => None,
    }
}

/// The lines of one comment, without the column of stars that a `/** */` block may have.
fn split(comment: &str) -> impl Iterator<Item = String> {
    let starred = comment.lines().skip(1).all(|line| {
        let line = line.trim_start();
        line.is_empty() || line.starts_with('*')
    });
    comment.split('\n').enumerate().map(move |(index, line)| {
        let unstarred = line.trim_start().strip_prefix('*').filter(|_| starred && index > 0);
        unstarred.unwrap_or(line).trim_end().to_owned()
    })
}

fn remove_margin(lines: &mut [Line]) {
    let mut texts: Vec<&mut String> = (lines.iter_mut())
        .filter_map(|line| match line {
            Line::Text(text) if !text.is_empty() => Some(text),
            _ => None,
        })
        .collect();
    let indent = |text: &str| text.len() - text.trim_start_matches([' ', '\t']).len();
    let margin = texts.iter().map(|text| indent(text)).min().unwrap_or(0);
    texts.iter_mut().for_each(|text| text.replace_range(..margin, ""));
}
