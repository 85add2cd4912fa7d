//! What both APIs refuse.

use serde_json::Value;

use super::{Checked, strict};
use crate::script::Request;
use crate::wire::{items, refuse, string};

pub(super) fn envelope(request: &Request, history: &str) -> Checked {
    let body = request.body();
    if !body.is_object() {
        refuse!("We could not parse the JSON body of your request.");
    }
    if request.model().is_empty() {
        refuse!("Missing required parameter: 'model'.");
    }
    if items(&body[history]).is_empty() && !body[history].is_string() {
        refuse!("Missing required parameter: '{history}'.");
    }
    Ok(())
}

/// `functions` are the objects that hold a tool's name and parameters, and `forced` is the name in
/// `tool_choice`.
pub(super) fn tools(body: &Value, functions: &[&Value], forced: &Value) -> Checked {
    for (at, function) in functions.iter().enumerate() {
        let name = string(&function["name"]);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        if !(1..=64).contains(&name.len()) || !name.chars().all(is_plain) {
            refuse!("Invalid 'tools[{at}].name': expected 1 to 64 of a-z, A-Z, 0-9, '_' and '-'.");
        }
        let subject = format!("function '{name}'");
        strict::check(&subject, &function["parameters"], function["strict"] == true)?;
    }
    match &body["tool_choice"] {
        Value::Null => {}
        _ if items(&body["tools"]).is_empty() => {
            refuse!("'tool_choice' is only allowed when 'tools' are specified.")
        }
        Value::String(mode) if matches!(&**mode, "auto" | "none" | "required") => {}
        choice if choice["type"] == "allowed_tools" => {}
        choice if choice["type"] == "function" => {
            if functions.iter().all(|function| function["name"] != *forced) {
                refuse!("Tool choice {forced} not found in 'tools' parameter.");
            }
        }
        other => refuse!("Invalid value for 'tool_choice': {other}."),
    }
    Ok(())
}

/// The object that holds an answer's `name` and `schema`.
pub(super) fn answer_format(format: &Value) -> Checked {
    match format["name"].as_str() {
        Some(name) => {
            let subject = format!("response_format '{name}'");
            strict::check(&subject, &format["schema"], format["strict"] == true)
        }
        None => refuse!("Missing required parameter: the format's 'name'."),
    }
}

/// Content is a string, or a list of parts of the `allowed` types.
pub(super) fn content(path: &str, content: &Value, allowed: &[&str]) -> Checked {
    if !content.is_string() && !content.is_array() {
        refuse!("Invalid type for '{path}': expected a string or an array, but got {content}.");
    }
    match items(content).iter().find(|part| !allowed.contains(&string(&part["type"]))) {
        Some(part) => {
            refuse!("Invalid value in '{path}': {}. Supported are {allowed:?}.", part["type"])
        }
        None => Ok(()),
    }
}

/// A call's id, and the object with its name and arguments.
pub(super) fn call(path: &str, id: &str, longest_id: usize, function: &Value) -> Checked {
    if !(1..=longest_id).contains(&id.len()) {
        refuse!("Invalid call id in '{path}': expected 1 to {longest_id} characters.");
    }
    if string(&function["name"]).is_empty() {
        refuse!("Missing required parameter: '{path}.name'.");
    }
    if !function["arguments"].is_string() {
        refuse!("Invalid type for '{path}.arguments': expected a string.");
    }
    Ok(())
}
