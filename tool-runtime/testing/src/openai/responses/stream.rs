//! Encodes a reply as the API's event stream.

use std::cell::Cell;

use serde_json::{Value, json};

use super::{REASONED, SEAL};
use crate::openai::usage;
use crate::script::{Block, Reply, Request};
use crate::wire::{Events, fragments, items};

pub(super) fn frame(kind: &str, mut data: Value) -> String {
    data["type"] = kind.into();
    format!("event: {kind}\ndata: {data}\n\n")
}

pub(super) fn events(request: &Request, reply: &Reply) -> Events {
    let sequence = Cell::new(0);
    let event = |kind: &str, mut data: Value| {
        data["sequence_number"] = sequence.replace(sequence.get() + 1).into();
        frame(&format!("response.{kind}"), data)
    };
    let mut response = json!({
        "id": format!("resp_scripted_{}", request.index()),
        "object": "response",
        "model": request.model(),
        "status": "in_progress",
        "error": null,
        "output": [],
    });
    let opening = vec![event("created", json!({ "response": response }))];

    let output = Vec::from_iter((0..reply.blocks.len()).map(|at| item(request, reply, at)));
    let blocks = output.iter().zip(&reply.blocks).enumerate().map(|(at, (item, block))| {
        let steps = steps(item, block, reply.fragment_size).into_iter();
        let placed = steps.map(|(kind, mut data)| {
            data["output_index"] = at.into();
            event(kind, data)
        });
        placed.collect()
    });
    let blocks = blocks.collect();

    let reason = incomplete_because(reply);
    let status = if reason.is_some() { "incomplete" } else { "completed" };
    response["status"] = status.into();
    response["incomplete_details"] = json!(reason.map(|reason| json!({ "reason": reason })));
    response["output"] = output.into();
    response["usage"] = usage(reply, "input", "output");
    reply.fields.iter().for_each(|(name, value)| response[name] = value.clone());
    Events { opening, blocks, closing: vec![event(status, json!({ "response": response }))] }
}

fn incomplete_because(reply: &Reply) -> Option<&str> {
    match reply.stop.as_deref()? {
        "end_turn" | "stop_sequence" | "tool_use" => None,
        "max_tokens" | "model_context_window_exceeded" => Some("max_output_tokens"),
        "refusal" => Some("content_filter"),
        other => Some(other),
    }
}

/// The finished item for the block at `at`.
fn item(request: &Request, reply: &Reply, at: usize) -> Value {
    // The place in the history keeps ids apart when a conversation changes servers.
    let number = items(&request.body()["input"]).len() + at;
    let is_reasoned = matches!(reply.blocks[..at].last(), Some(Block::Thinking(_)));
    let id = |prefix| format!("{prefix}_{number}{}", if is_reasoned { REASONED } else { "" });
    let is_cut = at + 1 == reply.blocks.len() && incomplete_because(reply).is_some();
    let status = if is_cut { "incomplete" } else { "completed" };
    match &reply.blocks[at] {
        Block::Text(text) => json!({
            "type": "message",
            "id": id("msg"),
            "role": "assistant",
            "status": status,
            "content": [{ "type": "output_text", "text": text, "annotations": [] }],
        }),
        Block::Thinking(thought) => json!({
            "type": "reasoning",
            "id": id("rs"),
            "summary": [{ "type": "summary_text", "text": thought }],
            "encrypted_content": format!("{SEAL}{}", request.model()),
        }),
        Block::Call { id: call_id, tool, arguments } => json!({
            "type": "function_call",
            "id": id("fc"),
            "call_id": call_id.clone().unwrap_or_else(|| format!("call_{number}")),
            "name": tool,
            "arguments": arguments,
            "status": status,
        }),
        Block::Raw(item) => item.clone(),
    }
}

/// The events of one item. It begins with its streamed fields empty.
fn steps(item: &Value, block: &Block, size: usize) -> Vec<(&'static str, Value)> {
    let mut begun = item.clone();
    let (kind, field, text) = match block {
        Block::Text(text) => {
            (begun["content"], begun["status"]) = (json!([]), json!("in_progress"));
            (["output_text.delta", "output_text.done"], "text", text)
        }
        Block::Thinking(thought) => {
            (begun["summary"], begun["encrypted_content"]) = (json!([]), Value::Null);
            (["reasoning_summary_text.delta", "reasoning_summary_text.done"], "text", thought)
        }
        Block::Call { arguments, .. } => {
            (begun["arguments"], begun["status"]) = (json!(""), json!("in_progress"));
            let kind = ["function_call_arguments.delta", "function_call_arguments.done"];
            (kind, "arguments", arguments)
        }
        Block::Raw(_) => {
            return ["output_item.added", "output_item.done"]
                .map(|kind| (kind, json!({ "item": item })))
                .into();
        }
    };
    let (id, [delta, done]) = (&item["id"], kind);
    let mut steps = vec![("output_item.added", json!({ "item": begun }))];
    steps.extend(fragments(text, size).map(|it| (delta, json!({ "item_id": id, "delta": it }))));
    steps.push((done, json!({ "item_id": id, field: text })));
    steps.push(("output_item.done", json!({ "item": item })));
    steps
}
