//! The server's side of the Responses API and of Chat Completions.
//!
//! Nothing here is shared with the provider: these rules are the independent check on it.

mod chat;
mod responses;
mod rules;
mod strict;

pub(super) use chat::Chat;
pub(super) use responses::Responses;
use serde_json::{Value, json};

use super::script::{AnsweredCall, Reply, View};
use super::wire::{Failure, items, string};

type Checked = Result<(), Failure>;

/// A comment, since neither API has an event for it.
const PING: &str = ": ping\n\n";

fn error(failure: &Failure) -> Value {
    let (kind, code) = match failure.status {
        400 if failure.message.starts_with(strict::REFUSAL) => {
            ("invalid_request_error", Some("invalid_function_parameters"))
        }
        401 => ("invalid_request_error", Some("invalid_api_key")),
        402 => ("insufficient_quota", Some("insufficient_quota")),
        404 => ("invalid_request_error", Some("model_not_found")),
        429 => ("requests", Some("rate_limit_exceeded")),
        503 | 529 => ("server_error", Some("server_is_overloaded")),
        500.. => ("server_error", None),
        _ => ("invalid_request_error", None),
    };
    json!({ "message": failure.message, "type": kind, "param": null, "code": code })
}

/// `input` and `output` are the API's words for the two directions.
fn usage(reply: &Reply, input: &str, output: &str) -> Value {
    let all_input = reply.input_tokens + reply.cache_read_tokens + reply.cache_write_tokens;
    json!({
        format!("{input}_tokens"): all_input,
        format!("{input}_tokens_details"): {
            "cached_tokens": reply.cache_read_tokens,
            "cache_write_tokens": reply.cache_write_tokens,
        },
        format!("{output}_tokens"): reply.output_tokens,
        "total_tokens": all_input + reply.output_tokens,
    })
}

/// The text of content that is a string or a list of parts.
fn text(content: &Value) -> String {
    let parts = items(content).iter().filter_map(|part| part["text"].as_str());
    Vec::from_iter(content.as_str().into_iter().chain(parts)).join("\n")
}

/// Adds an answered call to `view`. Neither API flags errors, so a result that starts with
/// `Error: ` counts as one.
fn note_result(view: &mut View, id: &str, function: &Value, content: &Value) {
    let result = text(content);
    let error = result.strip_prefix("Error: ").map(String::from);
    view.fresh_results += 1;
    view.calls.push(AnsweredCall {
        id: id.into(),
        name: string(&function["name"]).into(),
        arguments: serde_json::from_str(string(&function["arguments"])).unwrap_or_default(),
        is_error: error.is_some(),
        result: error.unwrap_or(result),
    });
}
