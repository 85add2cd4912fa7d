//! Encodes a reply as the API's event stream.

use serde_json::{Value, json};

use super::history;
use super::signature::Prefix;
use crate::script::{Block, Reply, Request};
use crate::wire::{Events, fragments, items, string};

pub(super) fn event(kind: &str, mut data: Value) -> String {
    data["type"] = kind.into();
    format!("event: {kind}\ndata: {data}\n\n")
}

pub(super) fn message_id(request: &Request) -> String {
    format!("msg_scripted_{}", request.index())
}

pub(super) fn events(request: &Request, reply: &Reply) -> Events {
    let finished = finish(request, &reply.blocks);
    let calls = finished.iter().any(|block| block["type"] == "tool_use");
    let stop = reply.stop.as_deref().unwrap_or(if calls { "tool_use" } else { "end_turn" });
    let mut delta = json!({ "stop_reason": stop, "stop_sequence": null });
    for (name, value) in &reply.fields {
        delta[name] = value.clone();
    }
    // A use that failed is not billed.
    let [searches, fetches] = ["web_search_tool_result", "web_fetch_tool_result"].map(|kind| {
        let worked = |block: &&Value| block["content"].get("error_code").is_none();
        finished.iter().filter(|block| block["type"] == kind).filter(worked).count()
    });
    let usage = |output_tokens: u64| {
        json!({
            "input_tokens": reply.input_tokens,
            "cache_creation_input_tokens": reply.cache_write_tokens,
            "cache_read_input_tokens": reply.cache_read_tokens,
            "output_tokens": output_tokens,
            "server_tool_use": { "web_search_requests": searches, "web_fetch_requests": fetches },
        })
    };
    let message = json!({
        "id": message_id(request),
        "type": "message",
        "role": "assistant",
        "model": request.model(),
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "usage": usage(reply.output_tokens.min(1)),
    });

    let blocks = finished.into_iter().zip(&reply.blocks).enumerate();
    let blocks = blocks.map(|(index, (mut block, scripted))| {
        let deltas = take_deltas(&mut block, scripted, reply.fragment_size);
        let start = event("content_block_start", json!({ "index": index, "content_block": block }));
        let deltas = deltas
            .into_iter()
            .map(|delta| event("content_block_delta", json!({ "index": index, "delta": delta })));
        let stop = event("content_block_stop", json!({ "index": index }));
        [start].into_iter().chain(deltas).chain([stop]).collect()
    });
    Events {
        opening: vec![event("message_start", json!({ "message": message }))],
        blocks: blocks.collect(),
        closing: vec![
            event("message_delta", json!({ "delta": delta, "usage": usage(reply.output_tokens) })),
            event("message_stop", json!({})),
        ],
    }
}

/// The blocks as a client has them at the end of the stream, with ids and signatures.
pub(super) fn finish(request: &Request, blocks: &[Block]) -> Vec<Value> {
    let history = history::blocks(request.body());
    let mut prefix = Prefix::new(request.body());
    history.iter().for_each(|placed| prefix.push(placed.role, &placed.block));

    let finished = blocks.iter().enumerate().map(|(index, block)| {
        let block = match block {
            Block::Text(text) => json!({ "type": "text", "text": text }),
            Block::Thinking(thought) => {
                json!({ "type": "thinking", "thinking": thought, "signature": prefix.sign(thought) })
            }
            Block::Call { id, tool, arguments } => {
                // The place in the history keeps ids apart when a conversation changes servers.
                let fresh = || format!("toolu_{}_{}", request.index(), history.len() + index);
                let input = serde_json::from_str(arguments).unwrap_or_else(|_| json!({}));
                let id = id.clone().unwrap_or_else(fresh);
                json!({ "type": "tool_use", "id": id, "name": tool, "input": input })
            }
            Block::Raw(block) => block.clone(),
        };
        prefix.push("assistant", &block);
        block
    });
    finished.collect()
}

/// Empties the fields that arrive in deltas, and returns those deltas.
fn take_deltas(block: &mut Value, scripted: &Block, size: usize) -> Vec<Value> {
    let kind = string(&block["type"]).to_owned();
    let mut take = |field: &str, empty: Value| match block.get_mut(field) {
        Some(value) if !value.is_null() => std::mem::replace(value, empty),
        _ => Value::Null,
    };
    let pieces = |kind: &str, field: &str, text: &str| -> Vec<Value> {
        fragments(text, size).map(|piece| json!({ "type": kind, field: piece })).collect()
    };
    match kind.as_str() {
        "text" => {
            let citations = take("citations", json!([]));
            let cite = |citation| json!({ "type": "citations_delta", "citation": citation });
            let text = pieces("text_delta", "text", string(&take("text", json!(""))));
            items(&citations).iter().map(cite).chain(text).collect()
        }
        "thinking" => {
            let thought = take("thinking", json!(""));
            let mut deltas = pieces("thinking_delta", "thinking", string(&thought));
            let signature = take("signature", json!(""));
            deltas.push(json!({ "type": "signature_delta", "signature": signature }));
            deltas
        }
        "tool_use" | "server_tool_use" => {
            let input = take("input", json!({})).to_string();
            let text =
                if let Block::Call { arguments, .. } = scripted { arguments } else { &input };
            let mut deltas = vec![json!({ "type": "input_json_delta", "partial_json": "" })];
            if text != "{}" {
                deltas.extend(pieces("input_json_delta", "partial_json", text));
            }
            deltas
        }
        _ => Vec::new(),
    }
}
