//! Tool definitions, strict or not.

use std::collections::HashSet;

use serde_json::Value;

use super::{Checked, Subject, is_name, only_fields};
use crate::wire::{entries, items, refuse, string};

const CUSTOM_FIELDS: &str = "type name description input_schema strict input_examples \
    cache_control defer_loading allowed_callers eager_input_streaming";

/// The start of a versioned `type`, and the name that goes with it.
const FIXED_NAMES: [(&str, &str); 8] = [
    ("text_editor_20250728", "str_replace_based_edit_tool"),
    ("bash_", "bash"),
    ("memory_", "memory"),
    ("web_search_", "web_search"),
    ("web_fetch_", "web_fetch"),
    ("code_execution_", "code_execution"),
    ("tool_search_tool_regex", "tool_search_tool_regex"),
    ("tool_search_tool_bm25", "tool_search_tool_bm25"),
];

pub(super) fn check(subject: &Subject) -> Checked {
    let mut names = HashSet::new();
    for (path, tool) in &subject.tools {
        match tool["type"].as_str() {
            None | Some("custom") => custom(&format!("{path}.custom"), tool)?,
            Some(kind) => anthropic_defined(&format!("{path}.{kind}"), kind, tool)?,
        }
        if tool["name"].as_str().is_some_and(|name| !names.insert(name)) {
            refuse!("tools: Tool names must be unique.");
        }
        if tool["defer_loading"] == true && !tool["cache_control"].is_null() {
            refuse!("{path}: Tools with defer_loading cannot use cache_control.");
        }
    }
    let declared = items(&subject.body["tools"]);
    if !declared.is_empty() && declared.iter().all(|tool| tool["defer_loading"] == true) {
        refuse!("At least one tool must have defer_loading=false. All tools cannot be deferred.");
    }
    Ok(())
}

fn custom(path: &str, tool: &Value) -> Checked {
    only_fields(path, tool, CUSTOM_FIELDS)?;
    if !is_name(string(&tool["name"]), "_-", 128) {
        refuse!("{path}.name: String should match pattern '^[a-zA-Z0-9_-]{{1,128}}$'");
    }
    let Some(schema) = tool.get("input_schema") else {
        refuse!("{path}.input_schema: Field required");
    };
    input_schema(&format!("{path}.input_schema"), schema)?;
    if tool["strict"] == true && items(&tool["allowed_callers"]).iter().any(|by| by != "direct") {
        refuse!("{path}: Tools with `strict: true` cannot be called from code execution.");
    }
    examples(path, schema, items(&tool["input_examples"]))
}

fn input_schema(path: &str, schema: &Value) -> Checked {
    match schema.get("type") {
        None => refuse!("{path}.type: Field required"),
        Some(kind) if kind != "object" => refuse!("{path}.type: Input should be 'object'"),
        Some(_) => {}
    }
    if ["oneOf", "allOf", "anyOf"].iter().any(|key| schema.get(key).is_some()) {
        refuse!("{path}: input_schema does not support oneOf, allOf, or anyOf at the top level");
    }
    if entries(&schema["properties"]).any(|(key, _)| !is_name(key, "_.-", 64)) {
        refuse!("{path}.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{{1,64}}$'");
    }
    if !jsonschema::draft202012::meta::is_valid(schema) {
        refuse!("{path}: JSON schema is invalid. It must match JSON Schema draft 2020-12");
    }
    Ok(())
}

fn examples(path: &str, schema: &Value, examples: &[Value]) -> Checked {
    if examples.is_empty() {
        return Ok(());
    }
    let validator = match jsonschema::draft202012::new(schema) {
        Ok(validator) => validator,
        Err(error) => refuse!("{path}.input_schema: JSON schema is invalid. {error}"),
    };
    for (index, example) in examples.iter().enumerate() {
        if let Err(error) = validator.validate(example) {
            refuse!("{path}: Example at index {index} is invalid: {error}");
        }
    }
    Ok(())
}

/// A server tool, or a client tool whose schema is Anthropic's.
fn anthropic_defined(path: &str, kind: &str, tool: &Value) -> Checked {
    if let Some((_, name)) = FIXED_NAMES.iter().find(|(start, _)| kind.starts_with(start))
        && tool["name"] != *name
    {
        refuse!("{path}.name: Input should be '{name}'");
    }
    if let Some(field) = ["description", "input_schema"].iter().find(|f| tool.get(f).is_some()) {
        refuse!("{path}.{field}: Extra inputs are not permitted");
    }
    if tool["allowed_domains"].is_array() && tool["blocked_domains"].is_array() {
        refuse!("{path}: Cannot specify both allowed_domains and blocked_domains.");
    }
    Ok(())
}
