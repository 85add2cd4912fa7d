//! Reads the messages of a request.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde_json::{Value, json};

use crate::script::{AnsweredCall, View};
use crate::wire::{items, string};

/// One content block, and where it stands.
pub(super) struct Placed<'a> {
    pub role: &'a str,
    pub message: usize,
    pub index: usize,
    pub block: Cow<'a, Value>,
}

impl Placed<'_> {
    pub(super) fn kind(&self) -> &str {
        self.string("type")
    }

    pub(super) fn string(&self, field: &str) -> &str {
        string(&self.block[field])
    }
}

impl fmt::Display for Placed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "messages.{}.content.{}", self.message, self.index)
    }
}

/// All blocks of all messages, in order.
pub(super) fn blocks(body: &Value) -> Vec<Placed<'_>> {
    let messages = items(&body["messages"]).iter().enumerate();
    let placed = messages.flat_map(|(message, fields)| {
        let role = string(&fields["role"]);
        let blocks = content(&fields["content"]).into_iter().enumerate();
        blocks.map(move |(index, block)| Placed { role, message, index, block })
    });
    placed.collect()
}

/// The API merges neighbouring messages of one role into a turn.
pub(super) fn turns<'a>(blocks: &'a [Placed<'a>]) -> impl Iterator<Item = &'a [Placed<'a>]> {
    blocks.chunk_by(|a, b| a.role == b.role)
}

/// Content as blocks: a string is short for one text block.
pub(super) fn content(content: &Value) -> Vec<Cow<'_, Value>> {
    match content {
        Value::String(text) => vec![Cow::Owned(json!({ "type": "text", "text": text }))],
        blocks => items(blocks).iter().map(Cow::Borrowed).collect(),
    }
}

fn text(of: &Value) -> String {
    let blocks = content(of);
    blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}

/// The tools on offer at the end of the conversation, each with its path for error messages.
pub(super) fn tools<'a>(body: &'a Value, blocks: &'a [Placed]) -> Vec<(String, &'a Value)> {
    let declared = items(&body["tools"]).iter().enumerate();
    let mut tools: Vec<_> = declared.map(|(at, tool)| (format!("tools.{at}"), tool)).collect();
    for placed in blocks {
        let change = &placed.block["tool"];
        let tool = change.get("definition").unwrap_or(change);
        let defines = placed.kind() == "tool_addition" && change["type"] == "tool_definition";
        if defines || placed.kind() == "tool_removal" {
            tools.retain(|(_, other)| other["name"] != tool["name"]);
        }
        if defines {
            tools.push((format!("{placed}.tool.definition"), tool));
        }
    }
    tools
}

pub(super) fn view(body: &Value) -> View {
    let blocks = blocks(body);
    let names = tools(body, &blocks).into_iter().filter_map(|(_, tool)| tool["name"].as_str());
    let mut view = View {
        system: text(&body["system"]),
        tools: names.map(String::from).collect(),
        ..View::default()
    };
    if let Some(last) = blocks.iter().rfind(|b| b.role == "user" && b.kind() == "text") {
        view.prompt = text(&body["messages"][last.message]["content"]);
    }

    let mut asked = HashMap::new();
    for placed in &blocks {
        if placed.role == "assistant" {
            view.fresh_results = 0;
            asked.insert(placed.string("id"), placed);
        } else if placed.kind() == "tool_result"
            && let Some(call) = asked.get(placed.string("tool_use_id"))
        {
            view.fresh_results += 1;
            view.calls.push(AnsweredCall {
                id: call.string("id").into(),
                name: call.string("name").into(),
                arguments: call.block["input"].clone(),
                result: text(&placed.block["content"]),
                is_error: placed.block["is_error"] == true,
            });
        }
    }
    view
}
