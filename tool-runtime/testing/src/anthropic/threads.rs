//! Conversations that the server holds between requests.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::stream;
use crate::Turn;
use crate::script::{Held, Reply, Request};
use crate::wire::{Failure, items, refuse, string};

const FIXED: [&str; 7] = [
    "cache_control",
    "context_management",
    "mcp_servers",
    "model",
    "output_config",
    "thinking",
    "tool_choice",
];

/// Puts what the thread holds back into the request, or gives the error that invites a replay.
pub(super) fn restore(request: &mut Request, held: &Held) -> Result<Option<Turn>, Failure> {
    let body = request.body();
    let Some(thread) = body.get("thread") else { return Ok(None) };
    if !betas(request).contains("message-threads-2026-08-12") {
        refuse!("thread: Extra inputs are not permitted");
    }
    if body.get("context_management").is_some() {
        return Ok(Some(coded(400, "thread_unsupported_request")));
    }
    if thread["type"] == "create" {
        return Ok(None);
    }
    if body.get("system").or(body.get("tools")).is_some() {
        refuse!("thread: `system` and `tools` cannot be sent on a continue request");
    }
    let before = match held.get(string(&thread["previous_message_id"])) {
        None => return Ok(Some(coded(404, "thread_not_found"))),
        Some(Value::Null) => return Ok(Some(coded(400, "thread_already_continued"))),
        Some(before) => before,
    };
    let changed = FIXED.into_iter().find(|field| before[field] != body[field]);
    if let Some(field) = changed.or((before["betas"] != json!(betas(request))).then_some("betas")) {
        refuse!("thread: `{field}` differs from the value stored with the thread");
    }
    let mut whole = body.clone();
    whole["messages"] = [items(&before["messages"]), items(&body["messages"])].concat().into();
    for field in ["system", "tools"].into_iter().filter(|field| before.get(field).is_some()) {
        whole[field] = before[field].clone();
    }
    request.set_body(&super::Messages, whole);
    Ok(None)
}

/// Holds the conversation under the reply's id. Each id can be continued once.
pub(super) fn hold(request: &Request, reply: &Reply, held: &mut Held) {
    let Some(thread) = request.body().get("thread") else { return };
    if let Some(previous) = held.get_mut(string(&thread["previous_message_id"])) {
        *previous = Value::Null;
    }
    let mut content = stream::finish(request, &reply.blocks);
    content.retain(|block| block["text"] != "");
    let said = json!({"role": "assistant", "content": content});
    let mut whole = request.body().clone();
    whole["messages"] = [items(&whole["messages"]), &[said]].concat().into();
    whole["betas"] = json!(betas(request));
    held.insert(stream::message_id(request), whole);
}

fn betas(request: &Request) -> BTreeSet<&str> {
    request.header("anthropic-beta").unwrap_or_default().split(',').map(str::trim).collect()
}

fn coded(status: u16, code: &str) -> Turn {
    let mut error = super::error(&Failure::new(status, code.replace('_', " ")));
    error["details"] = json!({"error_code": code});
    Turn::raw(status, json!({"type": "error", "error": error}).to_string())
}
