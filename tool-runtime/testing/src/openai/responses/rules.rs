//! The requests that the Responses API refuses.

use serde_json::Value;

use super::{REASONED, SEAL, is_from_model, kind};
use crate::openai::{Checked, rules};
use crate::script::Request;
use crate::wire::{Failure, items, refuse, string};

/// Parameters of other APIs, which are the ones that get sent here by mistake.
const FOREIGN: [&str; 7] = [
    "max_completion_tokens",
    "max_tokens",
    "messages",
    "reasoning_effort",
    "response_format",
    "stop",
    "system",
];
const INPUT_PARTS: [&str; 3] = ["input_text", "input_image", "input_file"];

pub(super) fn check(request: &Request) -> Checked {
    let body = request.body();
    let key = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
    if key.is_none_or(str::is_empty) {
        return Err(Failure::new(401, "Missing bearer authentication in header"));
    }
    rules::envelope(request, "input")?;
    if let Some(name) = FOREIGN.into_iter().find(|name| body.get(name).is_some()) {
        refuse!("Unknown parameter: '{name}'.");
    }
    if let Some(id) = body["previous_response_id"].as_str() {
        refuse!("Previous response with id '{id}' not found.");
    }
    let functions = items(&body["tools"]).iter().filter(|tool| tool["type"] == "function");
    rules::tools(body, &Vec::from_iter(functions), &body["tool_choice"]["name"])?;
    if body["text"]["format"]["type"] == "json_schema" {
        rules::answer_format(&body["text"]["format"])?;
    }
    let input = items(&body["input"]);
    for (at, item) in input.iter().enumerate() {
        shape(&format!("input[{at}]"), item)?;
        reasoning(request, input, at)?;
    }
    pairing(input)
}

fn shape(path: &str, item: &Value) -> Checked {
    let content =
        |field, allowed| rules::content(&format!("{path}.{field}"), &item[field], allowed);
    match (kind(item), string(&item["role"])) {
        ("message", "assistant") => content("content", &["output_text", "refusal"]),
        ("message", "user" | "system" | "developer") => content("content", &INPUT_PARTS),
        ("message", role) => refuse!("Invalid value for '{path}.role': {role:?}."),
        ("function_call", _) => rules::call(path, string(&item["call_id"]), 64, item),
        ("function_call_output", _) => content("output", &INPUT_PARTS),
        ("reasoning", _) if !item["summary"].is_array() => {
            refuse!("Missing required parameter: '{path}.summary'.")
        }
        (block @ ("text" | "thinking" | "tool_use" | "tool_result"), _) => {
            refuse!("Invalid value for '{path}.type': '{block}'.")
        }
        _ => Ok(()),
    }
}

/// A reasoning item and the item after it go back together, to the model that made them.
fn reasoning(request: &Request, input: &[Value], at: usize) -> Checked {
    let (item, id) = (&input[at], string(&input[at]["id"]));
    if id.ends_with(REASONED) && input[..at].last().is_none_or(|it| kind(it) != "reasoning") {
        refuse!("Item '{id}' was provided without its required 'reasoning' item.");
    }
    if kind(item) != "reasoning" {
        return Ok(());
    }
    // Reasoning in plain text is tied to no id.
    let is_plain = item["encrypted_content"].is_null();
    let is_its_own = |next: &Value| is_from_model(next) && (is_plain || next.get("id").is_some());
    if !input.get(at + 1).is_some_and(is_its_own) {
        refuse!(
            "Item '{id}' of type 'reasoning' was provided without its required following item."
        );
    }
    match item["encrypted_content"].as_str().map(|sealed| sealed.strip_prefix(SEAL)) {
        None if items(&item["content"]).is_empty() => {
            refuse!("Item with id '{id}' not found. Items are not persisted when `store` is false.")
        }
        Some(Some(model)) if model != request.model() => {
            refuse!("The encrypted content for item {id} could not be verified.")
        }
        _ => Ok(()),
    }
}

fn pairing(input: &[Value]) -> Checked {
    let mut open = Vec::new();
    for item in input {
        let id = string(&item["call_id"]);
        match (kind(item), open.iter().position(|open| *open == id)) {
            ("function_call", None) => open.push(id),
            ("function_call", Some(_)) => refuse!("Duplicate function call with call_id {id}."),
            ("function_call_output", Some(at)) => _ = open.remove(at),
            ("function_call_output", None) => {
                refuse!("No tool call found for function call output with call_id {id}.")
            }
            _ => {}
        }
    }
    match open.first() {
        Some(id) => refuse!("No tool output found for function call {id}."),
        None => Ok(()),
    }
}
