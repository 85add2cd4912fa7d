//! The request's options, which mostly depend on the model.

use serde_json::Value;

use super::{Checked, Subject, only_fields};
use crate::wire::{items, refuse, string};

pub(super) fn check(subject: &Subject) -> Checked {
    limits(subject)?;
    thinking(subject)?;
    effort(subject)?;
    tool_choice(subject)?;
    cache_breakpoints(subject)
}

fn limits(Subject { request, body, model, .. }: &Subject) -> Checked {
    let (asked, most) = (body["max_tokens"].as_u64().unwrap_or(0), model.max_tokens);
    if asked > most {
        refuse!(
            "max_tokens: {asked} > {most}, which is the maximum allowed number of output tokens \
             for {}",
            request.model()
        );
    }
    let sampling = model.sampling && request.header("anthropic-version") == Some("2023-06-01");
    match ["temperature", "top_p", "top_k"].iter().find(|name| body.get(name).is_some()) {
        Some(name) if !sampling => refuse!("`{name}` is deprecated for this model."),
        _ => Ok(()),
    }
}

fn thinking(subject @ Subject { body, model, .. }: &Subject) -> Checked {
    let Some(thinking) = body.get("thinking") else { return Ok(()) };
    let kind = string(&thinking["type"]);
    if !model.thinking.contains(&kind) {
        refuse!("\"thinking.type.{kind}\" is not supported for this model.");
    }
    if thinking.get("block_binding").is_some()
        && !(kind == "adaptive" && subject.has_beta("thinking-binding-controls-2026-08-01"))
    {
        refuse!("thinking.{kind}.block_binding: Extra inputs are not permitted");
    }
    let budget = thinking["budget_tokens"].as_u64();
    if kind == "enabled" && budget < Some(1024) {
        refuse!("thinking.enabled.budget_tokens: Input should be greater than or equal to 1024");
    }
    if kind == "enabled" && budget >= body["max_tokens"].as_u64() {
        refuse!("`max_tokens` must be greater than `thinking.budget_tokens`.");
    }
    Ok(())
}

fn effort(Subject { body, model, .. }: &Subject) -> Checked {
    let thinking = body["thinking"]["type"].as_str().unwrap_or("adaptive");
    match body["output_config"]["effort"].as_str() {
        Some(level @ ("xhigh" | "max")) if model.high_effort_thinks && thinking != "adaptive" => {
            refuse!("Effort level '{level}' is not supported with \"thinking.type.{thinking}\".")
        }
        Some(_) if model.efforts.is_empty() => {
            refuse!("This model does not support the effort parameter.")
        }
        Some(level) if !model.efforts.contains(&level) => refuse!(
            "This model does not support effort level '{level}'. Supported levels: {}.",
            model.efforts.join(", ")
        ),
        _ => Ok(()),
    }
}

fn tool_choice(Subject { body, model, tools, .. }: &Subject) -> Checked {
    let Some(choice) = body.get("tool_choice") else { return Ok(()) };
    let kind = string(&choice["type"]);
    let fields = match kind {
        "auto" | "any" => "type disable_parallel_tool_use",
        "tool" => "type disable_parallel_tool_use name",
        "none" => "type",
        _ => refuse!("tool_choice: Input tag '{kind}' does not match any of the expected tags"),
    };
    only_fields(format_args!("tool_choice.{kind}"), choice, fields)?;
    if matches!(kind, "auto" | "none") {
        return Ok(());
    }
    if !model.forcing {
        refuse!("tool_choice: type \"tool\" and \"any\" are not supported for this model.");
    }
    if body["thinking"]["type"] == "enabled" {
        refuse!("Thinking may not be enabled when tool_choice forces tool use.");
    }
    if tools.is_empty() {
        refuse!("tool_choice.{kind} may only be specified while providing tools");
    }
    if kind == "tool" && tools.iter().all(|(_, tool)| tool["name"] != choice["name"]) {
        refuse!("Tool '{}' not found in provided tools", string(&choice["name"]));
    }
    Ok(())
}

fn cache_breakpoints(Subject { body, blocks, .. }: &Subject) -> Checked {
    let prefix = items(&body["tools"]).iter().chain(items(&body["system"]));
    let holders = prefix.chain(blocks.iter().map(|placed| &*placed.block)).chain([*body]);
    let lifetimes: Vec<_> = holders.filter_map(cache_lifetime).collect();
    if lifetimes.len() > 4 {
        refuse!(
            "A maximum of 4 blocks with cache_control may be provided. Found {}.",
            lifetimes.len()
        );
    }
    if lifetimes.windows(2).any(|pair| pair == ["5m", "1h"]) {
        refuse!(
            "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block."
        );
    }
    let last = blocks.last().and_then(|placed| cache_lifetime(&placed.block));
    if last.zip(cache_lifetime(body)).is_some_and(|(last, automatic)| last != automatic) {
        refuse!("cache_control: The top-level ttl differs from the ttl on the last block.");
    }
    Ok(())
}

fn cache_lifetime(holder: &Value) -> Option<&str> {
    let marker = &holder["cache_control"];
    marker.is_object().then(|| marker["ttl"].as_str().unwrap_or("5m"))
}
