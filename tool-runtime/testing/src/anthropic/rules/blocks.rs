//! Each message and content block on its own.

use serde_json::Value;

use super::{Checked, Subject, is_name, listed, only_fields};
use crate::anthropic::history::{Placed, content};
use crate::wire::{items, refuse, string};

const RESULT_FIELDS: &str = "type tool_use_id content is_error cache_control toolset_name status";
const RESULT_BLOCKS: &str = "text image document search_result tool_reference browser_state";

pub(super) fn check(subject: &Subject) -> Checked {
    if items(&subject.body["system"]).iter().any(is_empty_text) {
        refuse!("system: text content blocks must be non-empty");
    }
    let messages = items(&subject.body["messages"]);
    for (index, fields) in messages.iter().enumerate() {
        message(subject, index, fields, index + 1 == messages.len())?;
    }
    subject.blocks.iter().try_for_each(|placed| block(subject, placed))
}

fn message(subject: &Subject, index: usize, message: &Value, last: bool) -> Checked {
    let role = string(&message["role"]);
    if !(listed("user assistant", role) || role == "system" && subject.model.system_messages) {
        refuse!("messages: Unexpected role {role:?}. Allowed roles are \"user\" or \"assistant\".");
    }
    let blocks = content(&message["content"]);
    if blocks.is_empty() || message["content"] == "" {
        if last && role == "assistant" {
            return Ok(());
        }
        refuse!(
            "messages.{index}: all messages must have non-empty content except for the optional \
             final assistant message"
        );
    }
    if blocks.iter().any(|block| is_empty_text(block)) {
        refuse!("messages: text content blocks must be non-empty");
    }
    if blocks.iter().all(|block| block["text"].as_str().is_some_and(|text| text.trim().is_empty()))
    {
        refuse!("messages: text content blocks must contain non-whitespace text");
    }
    Ok(())
}

fn block(subject: &Subject, placed: &Placed) -> Checked {
    let kind = placed.kind();
    let role = match kind {
        "" => refuse!("{placed}.type: Field required"),
        "tool_use" | "server_tool_use" | "thinking" | "redacted_thinking" => "assistant",
        "tool_result" | "image" => "user",
        "tool_addition" | "tool_removal" => "system",
        _ => placed.role,
    };
    if role != placed.role {
        refuse!("{placed}: `{kind}` blocks can only be in `{role}` messages");
    }
    match kind {
        "tool_use" => call(placed),
        "tool_result" => result(placed),
        "image" => image(placed, &placed.block),
        "tool_addition" | "tool_removal" if !subject.has_beta("inline-tools-2026-09-15") => {
            refuse!("{placed}: `{kind}` blocks require the `inline-tools-2026-09-15` beta")
        }
        _ => Ok(()),
    }
}

fn call(placed: &Placed) -> Checked {
    if !is_name(placed.string("id"), "_-", usize::MAX) {
        refuse!("{placed}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'");
    }
    if placed.string("name").is_empty() {
        refuse!("{placed}.tool_use.name: String should have at least 1 character");
    }
    if !placed.block["input"].is_object() {
        refuse!("{placed}.tool_use.input: Input should be a valid dictionary");
    }
    Ok(())
}

fn result(placed: &Placed) -> Checked {
    only_fields(format_args!("{placed}.tool_result"), &placed.block, RESULT_FIELDS)?;
    let (given, is_error) = (&placed.block["content"], placed.block["is_error"] == true);
    if !(given.is_null() || given.is_string() || given.is_array()) {
        refuse!("{placed}.tool_result.content: Input should be a string or a list of blocks");
    }
    if is_error && string(given).is_empty() && items(given).is_empty() {
        refuse!("{placed}.tool_result: content cannot be empty if `is_error` is true");
    }
    for block in items(given) {
        let kind = string(&block["type"]);
        if !listed(RESULT_BLOCKS, kind) {
            refuse!("{placed}.tool_result.content: Input tag '{kind}' is not an expected tag");
        }
        if is_error && kind != "text" {
            refuse!("{placed}.tool_result: all content must be type `text` if `is_error` is true");
        }
        if is_empty_text(block) {
            refuse!("messages: text content blocks must be non-empty");
        }
        if block.get("cache_control").is_some() {
            refuse!("{placed}: cache_control may not be specified within `tool_result.content`.");
        }
        if kind == "image" {
            image(placed, block)?;
        }
    }
    Ok(())
}

fn image(placed: &Placed, image: &Value) -> Checked {
    let source = &image["source"];
    let known = listed("image/jpeg image/png image/gif image/webp", string(&source["media_type"]));
    if source["type"] == "base64" && !known {
        refuse!(
            "{placed}.image.source.base64.media_type: Input should be 'image/jpeg', 'image/png', \
             'image/gif' or 'image/webp'"
        );
    }
    Ok(())
}

fn is_empty_text(block: &Value) -> bool {
    block["type"] == "text" && string(&block["text"]).is_empty()
}
