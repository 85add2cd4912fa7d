//! The endpoint that counts tokens. It takes four bytes of the request for a token.

use serde_json::json;

use super::rules;
use crate::Turn;
use crate::script::Request;
use crate::wire::{Failure, items, refuse, string};

pub(super) const PATH: &str = "/v1/messages/count_tokens";

pub(super) fn answer(request: &Request) -> Result<Turn, Failure> {
    let mut body = request.body().clone();
    let foreign = ["container", "max_tokens", "stop_sequences", "stream", "thread"];
    if let Some(field) = foreign.iter().find(|field| body.get(field).is_some()) {
        refuse!("{field}: Extra inputs are not permitted");
    }
    let mut kinds = items(&body["tools"]).iter().map(|tool| string(&tool["type"]));
    let servers = ["web_", "code_execution_", "tool_search_"];
    if let Some(kind) = kinds.find(|kind| servers.iter().any(|start| kind.starts_with(start))) {
        refuse!("Server tools are not supported in the count_tokens endpoint: {kind}.");
    }
    // All else is judged as in a request for a reply.
    if let Some(fields) = body.as_object_mut() {
        fields.insert("max_tokens".into(), 64_000.into());
    }
    let mut as_message = request.clone();
    as_message.set_body(&super::Messages, body);
    rules::check(&as_message)?;
    let count = json!({"input_tokens": request.bytes().len().div_ceil(4)});
    Ok(Turn::raw(200, count.to_string()).header("content-type", "application/json"))
}
