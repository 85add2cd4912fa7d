//! Encodes a reply as chunks.

use serde_json::{Value, json};

use super::{Vendor, signature};
use crate::openai::usage;
use crate::script::{Block, Reply, Request};
use crate::wire::{Events, fragments, items};

pub(super) fn events(request: &Request, reply: &Reply) -> Events {
    let (body, id) = (request.body(), format!("chatcmpl-scripted-{}", request.index()));
    let chunk = |mut chunk: Value| {
        chunk["id"] = id.as_str().into();
        chunk["object"] = "chat.completion.chunk".into();
        chunk["model"] = request.model().into();
        format!("data: {chunk}\n\n")
    };
    let delta = |delta: Value| {
        chunk(json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] }))
    };

    let mut first = json!({ "role": "assistant", "content": null });
    if Vendor::of(request) == Vendor::DeepSeek {
        first["reasoning_content"] = "".into();
    }
    let mut calls = 0;
    let blocks = reply.blocks.iter().map(|block| {
        let deltas = deltas(request, block, calls, reply.fragment_size);
        calls += usize::from(matches!(block, Block::Call { .. }));
        deltas.into_iter().map(delta).collect()
    });
    let blocks = blocks.collect();

    let mut last = json!({ "index": 0, "delta": {}, "finish_reason": reason(reply, calls > 0) });
    reply.fields.iter().for_each(|(name, value)| last[name] = value.clone());
    let mut closing = vec![chunk(json!({ "choices": [last] }))];
    if body["stream_options"]["include_usage"] == true {
        closing
            .push(chunk(json!({ "choices": [], "usage": usage(reply, "prompt", "completion") })));
    }
    closing.push("data: [DONE]\n\n".into());
    Events { opening: vec![delta(first)], blocks, closing }
}

/// `index` is the number of calls before this block.
fn deltas(request: &Request, block: &Block, index: usize, size: usize) -> Vec<Value> {
    let pieces = |field: &str, text| fragments(text, size).map(|it| json!({ field: it })).collect();
    match block {
        Block::Text(text) => pieces("content", text),
        Block::Thinking(thought) => pieces("reasoning_content", thought),
        Block::Raw(delta) => vec![delta.clone()],
        Block::Call { id, tool, arguments } => {
            // The place in the history keeps ids apart when a conversation changes servers.
            let fresh = || format!("c{:04x}{index:04x}", items(&request.body()["messages"]).len());
            let mut start = json!({
                "index": index,
                "id": id.clone().unwrap_or_else(fresh),
                "type": "function",
                "function": { "name": tool, "arguments": "" },
            });
            if Vendor::of(request) == Vendor::Gemini && index == 0 {
                start["extra_content"]["google"]["thought_signature"] = signature(request).into();
            }
            let rest = fragments(arguments, size)
                .map(|piece| json!({ "index": index, "function": { "arguments": piece } }));
            [start].into_iter().chain(rest).map(|call| json!({ "tool_calls": [call] })).collect()
        }
    }
}

fn reason(reply: &Reply, has_calls: bool) -> &str {
    match reply.stop.as_deref() {
        None if has_calls => "tool_calls",
        Some("tool_use") => "tool_calls",
        None | Some("end_turn" | "stop_sequence") => "stop",
        Some("max_tokens" | "model_context_window_exceeded") => "length",
        Some("refusal") => "content_filter",
        Some(other) => other,
    }
}
