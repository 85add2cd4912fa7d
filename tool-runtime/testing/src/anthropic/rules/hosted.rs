//! Calls from code, tool search, citable content and compaction.

use serde_json::Value;

use super::{Checked, Subject};
use crate::wire::{items, refuse, string};

pub(super) fn check(subject: &Subject) -> Checked {
    callers(subject)?;
    results_for_code(subject)?;
    references(subject)?;
    citations(subject)?;
    compaction(subject)
}

fn callers(Subject { body, model, tools, .. }: &Subject) -> Checked {
    for (path, tool) in tools {
        let kind = string(&tool["type"]);
        let filters = kind.starts_with("web_") && kind.rsplit('_').next() >= Some("20260209");
        let mut code = items(&tool["allowed_callers"]).iter().filter(|by| *by != "direct");
        if code.clone().next().is_none() && (!filters || tool["allowed_callers"].is_array()) {
            continue;
        }
        if !model.calls_from_code {
            refuse!("{path}: this model does not support programmatic tool calling.");
        }
        if !filters && !code.any(|by| tools.iter().any(|(_, other)| other["type"] == *by)) {
            refuse!("{path}.allowed_callers: no such code execution tool is declared.");
        }
        if body["tool_choice"]["disable_parallel_tool_use"] == true {
            refuse!("`disable_parallel_tool_use` cannot be used with programmatic tool calling.");
        }
    }
    Ok(())
}

fn results_for_code(Subject { blocks, .. }: &Subject) -> Checked {
    let not_text = |block: &Value| items(&block["content"]).iter().any(|b| b["type"] != "text");
    for result in blocks.iter().filter(|b| b.kind() == "tool_result" && not_text(&b.block)) {
        let call = blocks.iter().find(|call| call.string("id") == result.string("tool_use_id"));
        if call.is_some_and(|call| call.block["caller"]["tool_id"].is_string()) {
            refuse!("{result}: the result of a call from code execution must be text only.");
        }
    }
    Ok(())
}

fn references(Subject { body, blocks, tools, .. }: &Subject) -> Checked {
    let declared = || items(&body["tools"]).iter().chain(tools.iter().map(|(_, tool)| *tool));
    // The tools of an MCP server are not listed.
    if declared().any(|tool| tool["type"] == "mcp_toolset") {
        return Ok(());
    }
    for found in blocks.iter().flat_map(|b| items(&b.block["content"]["tool_references"])) {
        let name = string(&found["tool_name"]);
        if declared().all(|tool| tool["name"] != name) {
            refuse!("Tool reference '{name}' not found in available tools");
        }
    }
    Ok(())
}

fn citations(Subject { body, blocks, .. }: &Subject) -> Checked {
    let is_search = |block: &Value| block["type"] == "search_result";
    let mut pieces = Vec::new();
    for placed in blocks.iter().filter(|placed| placed.role == "user") {
        let inner = items(&placed.block["content"]);
        if inner.iter().any(is_search) && !inner.iter().all(is_search) {
            refuse!("{placed}: if any block of a result is a `search_result`, all must be.");
        }
        pieces.extend(inner.iter().chain([&*placed.block]));
    }
    let is_citable = |block: &&Value| block["citations"]["enabled"] == true;
    let documents: Vec<_> = pieces.iter().copied().filter(|b| b["type"] == "document").collect();
    if documents.iter().any(is_citable) && !documents.iter().all(is_citable) {
        refuse!("Citations must be either enabled or disabled on all `document` blocks.");
    }
    if body["output_config"]["format"].is_object() && pieces.iter().any(is_citable) {
        refuse!("Citations cannot be enabled when output format is set.");
    }
    Ok(())
}

fn compaction(subject @ Subject { body, blocks, .. }: &Subject) -> Checked {
    let edits = items(&body["context_management"]["edits"]);
    for (index, edit) in edits.iter().enumerate() {
        if index > 0 && edit["type"] == "clear_thinking_20251015" {
            refuse!("context_management: `clear_thinking_20251015` must be the first edit.");
        }
    }
    let compacts = edits.iter().any(|edit| edit["type"] == "compact_20260112");
    let has_summary = blocks.iter().any(|placed| placed.kind() == "compaction");
    if has_summary && !compacts && !subject.has_beta("compact-2026-09-04") {
        refuse!("`compaction` blocks require `compact_20260112` in `context_management.edits`.");
    }
    Ok(())
}
