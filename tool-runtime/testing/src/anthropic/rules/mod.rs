//! The requests that the API refuses. Messages are the API's own where those are known.

mod blocks;
mod hosted;
mod options;
mod sequence;
mod strict;
mod tools;

use serde_json::Value;

use super::history::{self, Placed};
use super::models::Model;
use crate::script::Request;
use crate::wire::{Failure, entries, items, refuse};

type Checked = Result<(), Failure>;

/// A request, with what several rules need from it.
struct Subject<'a> {
    request: &'a Request,
    body: &'a Value,
    model: Model,
    blocks: &'a [Placed<'a>],
    tools: Vec<(String, &'a Value)>,
}

impl Subject<'_> {
    fn has_beta(&self, beta: &str) -> bool {
        let headers = self.request.headers();
        let lists = headers.filter(|(name, _)| name.eq_ignore_ascii_case("anthropic-beta"));
        lists.flat_map(|(_, list)| list.split(',')).any(|name| name.trim() == beta)
    }
}

pub(super) fn check(request: &Request) -> Checked {
    headers(request)?;
    envelope(request)?;
    let body = request.body();
    let blocks = &history::blocks(body);
    let (model, tools) = (Model::named(request.model()), history::tools(body, blocks));
    let subject = Subject { request, body, model, blocks, tools };
    tools::check(&subject)?;
    strict::check(&subject)?;
    options::check(&subject)?;
    blocks::check(&subject)?;
    hosted::check(&subject)?;
    sequence::check(&subject)
}

fn headers(request: &Request) -> Checked {
    let bearer = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
    if request.header("x-api-key").or(bearer).is_none_or(str::is_empty) {
        return Err(Failure::new(401, "x-api-key header is required"));
    }
    match request.header("anthropic-version") {
        None => refuse!("anthropic-version: header is required"),
        Some("2023-06-01" | "2026-10-21") => Ok(()),
        Some(other) => refuse!("anthropic-version: {other:?} is not a valid version"),
    }
}

fn envelope(request: &Request) -> Checked {
    let body = request.body();
    if request.bytes().len() > 32 << 20 {
        return Err(Failure::new(413, "Request exceeds the maximum size"));
    }
    if !body.is_object() {
        refuse!("The request body is not valid JSON");
    }
    for (field, valid) in [
        ("model", !request.model().is_empty()),
        ("max_tokens", body["max_tokens"].is_u64()),
        ("messages", body["messages"].is_array()),
    ] {
        if !valid {
            refuse!("{field}: Field required");
        }
    }
    if items(&body["messages"]).is_empty() {
        refuse!("messages: at least one message is required");
    }
    Ok(())
}

/// Refuses a field of `object` that is not among the space-separated `known`.
fn only_fields(path: impl std::fmt::Display, object: &Value, known: &str) -> Checked {
    match entries(object).find(|(field, _)| !listed(known, field)) {
        Some((field, _)) => refuse!("{path}.{field}: Extra inputs are not permitted"),
        None => Ok(()),
    }
}

fn listed(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|other| other == word)
}

/// Whether `name` is 1 to `longest` ASCII letters, digits and `punctuation`.
fn is_name(name: &str, punctuation: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}
