//! One reply as the events of each protocol.

use std::time::Duration;

use serde_json::{Value, json};
use workload::{MODEL, OPENAI_MODEL, Protocol};

const ARGUMENT_DELTA_BYTES: usize = 20;

pub struct Reply {
    /// When the events that are added from now on are sent.
    pub due: Duration,
    protocol: Protocol,
    turn: usize,
    events: Vec<(Duration, String)>,
    /// Blocks or output items so far.
    items: Vec<Value>,
    calls: usize,
}

impl Reply {
    pub fn new(protocol: Protocol, turn: usize) -> Self {
        let mut reply = Self {
            due: Duration::ZERO,
            protocol,
            turn,
            events: Vec::new(),
            items: Vec::new(),
            calls: 0,
        };
        match protocol {
            Protocol::Anthropic => reply.event("message_start", json!({"message": {
                "id": format!("msg_{turn:024}"), "type": "message", "role": "assistant", "model": MODEL, "content": [],
                "stop_reason": null, "stop_sequence": null, "usage": {"input_tokens": 100, "output_tokens": 1},
            }})),
            Protocol::Chat => reply.chunk(json!({"role": "assistant", "content": ""}), None),
            Protocol::Responses => reply.event("response.created", json!({"response": reply.response("in_progress")})),
        }
        reply
    }

    pub fn text(&mut self, text: &str, delta_bytes: usize) {
        let (index, id) = (self.items.len(), format!("msg_{:024}", self.turn));
        let part = |text| json!({"type": "output_text", "text": text, "annotations": []});
        let message = |status, content| json!({"type": "message", "id": id, "role": "assistant", "status": status, "content": content});
        match self.protocol {
            Protocol::Anthropic => {
                self.block(json!({"type": "text", "text": ""}), |reply| {
                    reply
                        .deltas(text, delta_bytes, |reply| reply.block_delta("text_delta", "text"));
                });
            }
            Protocol::Chat => {
                self.deltas(text, delta_bytes, |reply| reply.chunk(json!({"content": "@"}), None))
            }
            Protocol::Responses => {
                let at = |mut fields: Value| {
                    (fields["item_id"], fields["output_index"], fields["content_index"]) =
                        (json!(id), json!(index), json!(0));
                    fields
                };
                self.item("added", message("in_progress", json!([])));
                self.event("response.content_part.added", at(json!({"part": part("")})));
                self.deltas(text, delta_bytes, |reply| {
                    reply.event("response.output_text.delta", at(json!({"delta": "@"})))
                });
                self.event("response.output_text.done", at(json!({"text": text})));
                self.event("response.content_part.done", at(json!({"part": part(text)})));
                self.item("done", message("completed", json!([part(text)])));
            }
        }
    }

    pub fn call(&mut self, name: &str, arguments: &str) {
        let (index, position) = (self.items.len(), self.calls);
        let id = format!("toolu_{:022}{position:02}", self.turn);
        self.calls += 1;
        let deltas = |reply: &mut Self, event: &dyn Fn(&mut Self)| {
            reply.deltas(arguments, ARGUMENT_DELTA_BYTES, event)
        };
        match self.protocol {
            Protocol::Anthropic => self.block(
                json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                |reply| {
                    deltas(reply, &|reply| reply.block_delta("input_json_delta", "partial_json"));
                },
            ),
            Protocol::Chat => {
                let function = json!({"name": name, "arguments": ""});
                self.chunk(json!({"tool_calls": [{"index": position, "id": id, "type": "function", "function": function}]}), None);
                deltas(self, &|reply| {
                    reply.chunk(json!({"tool_calls": [{"index": position, "function": {"arguments": "@"}}]}), None)
                });
            }
            Protocol::Responses => {
                let item_id = format!("fc_{id}");
                let item = |status, arguments| json!({"type": "function_call", "id": item_id, "call_id": id, "name": name, "arguments": arguments, "status": status});
                self.item("added", item("in_progress", ""));
                let delta = json!({"item_id": item_id, "output_index": index, "delta": "@"});
                deltas(self, &|reply| {
                    reply.event("response.function_call_arguments.delta", delta.clone())
                });
                self.event(
                    "response.function_call_arguments.done",
                    json!({"item_id": item_id, "output_index": index, "arguments": arguments}),
                );
                self.item("done", item("completed", arguments));
            }
        }
    }

    pub fn tool_search(&mut self, found: &[String]) {
        let references = Value::from_iter(
            found.iter().map(|name| json!({"type": "tool_reference", "tool_name": name})),
        );
        let content =
            json!({"type": "tool_search_tool_search_result", "tool_references": references});
        let input = json!({"query": "records"});
        self.block(json!({"type": "server_tool_use", "id": "srvtoolu_1", "name": "tool_search_tool_bm25", "input": input}), |_| {});
        self.block(json!({"type": "tool_search_tool_result", "tool_use_id": "srvtoolu_1", "content": content}), |_| {});
    }

    pub fn finish(mut self) -> Vec<(Duration, String)> {
        let has_calls = self.calls > 0;
        match self.protocol {
            Protocol::Anthropic => {
                let delta = json!({"stop_reason": if has_calls { "tool_use" } else { "end_turn" }, "stop_sequence": null});
                self.event(
                    "message_delta",
                    json!({"delta": delta, "usage": {"output_tokens": 220}}),
                );
                self.event("message_stop", json!({}));
            }
            Protocol::Chat => {
                self.chunk(json!({}), Some(if has_calls { "tool_calls" } else { "stop" }));
                self.events.push((self.due, "data: [DONE]\n\n".into()));
            }
            Protocol::Responses => {
                self.event("response.completed", json!({"response": self.response("completed")}))
            }
        }
        self.events
    }

    /// Repeats one event, with its `"@"` replaced by each piece of `text` in turn.
    fn deltas(&mut self, text: &str, bytes: usize, event: impl FnOnce(&mut Self)) {
        event(self);
        let (due, pattern) = self.events.pop().expect("an event was added");
        let (before, after) = pattern.split_once(r#""@""#).expect("it has a gap");
        for piece in text.as_bytes().chunks(bytes) {
            let piece = Value::from(str::from_utf8(piece).expect("pieces end between characters"))
                .to_string();
            self.events.push((due, [before, &piece, after].concat()));
        }
    }

    /// The type comes first, as it does from the real servers.
    fn event(&mut self, kind: &str, mut fields: Value) {
        if self.protocol == Protocol::Responses {
            fields["sequence_number"] = self.events.len().into();
        }
        let fields = fields.to_string();
        let comma = if fields == "{}" { "" } else { "," };
        self.events.push((
            self.due,
            format!("event: {kind}\ndata: {{\"type\":\"{kind}\"{comma}{}\n\n", &fields[1..]),
        ));
    }

    fn block(&mut self, block: Value, deltas: impl FnOnce(&mut Self)) {
        let index = self.items.len();
        self.event("content_block_start", json!({"index": index, "content_block": block}));
        deltas(self);
        self.event("content_block_stop", json!({"index": index}));
        self.items.push(block);
    }

    fn block_delta(&mut self, kind: &str, field: &str) {
        let index = self.items.len();
        let data = format!(
            r#"{{"type":"content_block_delta","index":{index},"delta":{{"type":"{kind}","{field}":"@"}}}}"#
        );
        self.events.push((self.due, format!("event: content_block_delta\ndata: {data}\n\n")));
    }

    fn chunk(&mut self, delta: Value, finish_reason: Option<&str>) {
        let mut chunk = json!({
            "id": format!("chatcmpl-{:029}", self.turn), "object": "chat.completion.chunk", "created": 1, "model": OPENAI_MODEL,
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
        });
        if finish_reason.is_some() {
            chunk["usage"] =
                json!({"prompt_tokens": 100, "completion_tokens": 220, "total_tokens": 320});
        }
        self.events.push((self.due, format!("data: {chunk}\n\n")));
    }

    fn item(&mut self, stage: &str, item: Value) {
        self.event(
            &format!("response.output_item.{stage}"),
            json!({"output_index": self.items.len(), "item": item}),
        );
        self.items.extend((stage == "done").then_some(item));
    }

    fn response(&self, status: &str) -> Value {
        let usage = json!({
            "input_tokens": 100, "output_tokens": 220, "total_tokens": 320,
            "input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0},
        });
        json!({
            "id": format!("resp_{:024}", self.turn), "object": "response", "created_at": 1, "status": status,
            "model": OPENAI_MODEL, "output": self.items, "tools": [], "usage": usage,
        })
    }
}
