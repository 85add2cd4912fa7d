//! The requests that servers of Chat Completions refuse. No key is needed, as on a local server.

use serde_json::Value;

use super::{Vendor, signature};
use crate::openai::{Checked, rules};
use crate::script::Request;
use crate::wire::{items, refuse, string};

pub(super) fn check(request: &Request) -> Checked {
    let body = request.body();
    rules::envelope(request, "messages")?;
    tools(body)?;
    reasoning(request)?;
    if body["response_format"]["type"] == "json_schema" {
        rules::answer_format(&body["response_format"]["json_schema"])?;
    }
    if body.get("stream_options").is_some() && body["stream"] != true {
        refuse!("'stream_options' is only allowed when 'stream' is enabled.");
    }
    let messages = items(&body["messages"]);
    for (at, message) in messages.iter().enumerate() {
        shape(&format!("messages[{at}]"), message)?;
    }
    sequence(messages)?;
    vendor(request, messages)
}

fn tools(body: &Value) -> Checked {
    let tools = items(&body["tools"]);
    if body.get("tools").is_some() && !(1..=128).contains(&tools.len()) {
        refuse!("Invalid 'tools': expected 1 to 128 entries, but got {}.", tools.len());
    }
    if tools.is_empty() && body.get("parallel_tool_calls").is_some() {
        refuse!("'parallel_tool_calls' is only allowed when 'tools' are specified.");
    }
    if let Some(at) =
        tools.iter().position(|it| it["type"] != "function" || it["function"].is_null())
    {
        refuse!("Missing required parameter: 'tools[{at}].function'.");
    }
    let functions = Vec::from_iter(tools.iter().map(|tool| &tool["function"]));
    rules::tools(body, &functions, &body["tool_choice"]["function"]["name"])
}

/// OpenAI's reasoning models.
fn reasoning(request: &Request) -> Checked {
    let (body, model) = (request.body(), request.model());
    if !model.starts_with("gpt-5") && !model.starts_with("gpt-6") {
        return Ok(());
    }
    if body.get("max_tokens").is_some() {
        refuse!(
            "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        );
    }
    let default = if model.starts_with("gpt-5.4") { "none" } else { "medium" };
    let always = model.ends_with("-astra") || ["gpt-6.1-sol", "gpt-6.2-sol"].contains(&model);
    let reasons = always || body["reasoning_effort"].as_str().unwrap_or(default) != "none";
    if reasons && body.get("tools").is_some() {
        refuse!(
            "Function tools with reasoning_effort are not supported for {model}. Use /v1/responses."
        );
    }
    Ok(())
}

fn shape(path: &str, message: &Value) -> Checked {
    let calls = items(&message["tool_calls"]);
    let allowed: &[&str] = match string(&message["role"]) {
        "system" | "developer" | "tool" => &["text"],
        "user" => &["text", "image_url", "input_audio", "file"],
        "assistant" => &["text", "refusal"],
        other => refuse!("Invalid value for '{path}.role': {other:?}."),
    };
    if message["tool_calls"].is_array() && calls.is_empty() {
        refuse!("Invalid '{path}.tool_calls': empty array.");
    }
    for call in calls {
        rules::call(path, string(&call["id"]), 40, &call["function"])?;
        if call["type"] != "function" {
            refuse!("Missing required parameter: '{path}.tool_calls.type'.");
        }
        // Servers with a chat template parse them.
        if serde_json::from_str::<Value>(string(&call["function"]["arguments"])).is_err() {
            refuse!("Failed to parse the tool call arguments in '{path}' as JSON.");
        }
    }
    if message["content"].is_null() && !calls.is_empty() {
        return Ok(());
    }
    rules::content(&format!("{path}.content"), &message["content"], allowed)
}

fn sequence(messages: &[Value]) -> Checked {
    let mut open: Vec<&Value> = Vec::new();
    for message in messages.iter().chain([&Value::Null]) {
        if message["role"] == "tool" {
            let Some(at) = open.iter().position(|id| **id == message["tool_call_id"]) else {
                refuse!("A message with role 'tool' must respond to a preceding 'tool_calls'.");
            };
            open.remove(at);
            continue;
        }
        if let Some(id) = open.first() {
            refuse!("'tool_calls' must be followed by tool messages. No response for {id}.");
        }
        for id in items(&message["tool_calls"]).iter().map(|call| &call["id"]) {
            if open.contains(&id) {
                refuse!("Duplicate value for 'tool_call_id' of {id}.");
            }
            open.push(id);
        }
    }
    Ok(())
}

fn vendor(request: &Request, messages: &[Value]) -> Checked {
    let vendor = Vendor::of(request);
    for (at, message) in messages.iter().enumerate() {
        let calls = items(&message["tool_calls"]);
        let signed = calls.first().map(|it| &it["extra_content"]["google"]["thought_signature"]);
        let is_valid =
            |it: &Value| it == "skip_thought_signature_validator" || *it == signature(request);
        let is_short = |id: &str| id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric());
        match vendor {
            Vendor::DeepSeek if !calls.is_empty() && !message["reasoning_content"].is_string() => {
                refuse!(
                    "The `reasoning_content` in the thinking mode must be passed back to the API."
                )
            }
            Vendor::Gemini if signed.is_some_and(Value::is_null) => {
                refuse!("Function call is missing a thought_signature in messages[{at}].")
            }
            _ if signed.is_some_and(|it| !it.is_null() && !is_valid(it)) => {
                refuse!("Corrupted thought signature in messages[{at}].")
            }
            Vendor::Mistral if calls.iter().any(|call| !is_short(string(&call["id"]))) => {
                refuse!("A tool call id must be a-z, A-Z, 0-9, with a length of 9.")
            }
            Vendor::Mistral
                if message["role"] == "user" && at > 0 && messages[at - 1]["role"] == "tool" =>
            {
                refuse!("Unexpected role 'user' after role 'tool'")
            }
            _ => {}
        }
    }
    Ok(())
}
