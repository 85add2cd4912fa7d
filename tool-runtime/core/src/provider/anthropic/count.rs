//! Token counting, whose endpoint takes only part of a request.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Anthropic, errors, hosted, state};
use crate::conversation::{ApiError, ErrorKind, Usage};
use crate::provider::{Declaration, Definition, Request};

const FIELDS: [&str; 7] = [
    "context_management",
    "mcp_servers",
    "model",
    "output_config",
    "speed",
    "thinking",
    "tool_choice",
];

impl Anthropic {
    pub(super) fn count_request(
        &self,
        request: &Request<'_>,
    ) -> Result<reqwest::Request, ErrorKind> {
        let found: BTreeSet<_> = state::found_tools(request.state).collect();
        let tools = request.tools.tools.iter().filter_map(|tool| counted(tool, &found)).collect();
        let tools = &Declaration { tools, ..request.tools.clone() };
        let stale_thinking = request.stale_thinking || !tools.entries().eq(request.tools.entries());
        let messages = request.messages.clone();
        let request = Request { tools, stale_thinking, messages, ..*request };
        let mut draft = self.draft(&request)?;
        draft.settings.retain(|name, _| FIELDS.contains(&name.as_str()));
        draft.encode(&["v1", "messages", "count_tokens"])
    }
}

/// The endpoint refuses server tools, and with them whatever depends on them. A deferred tool
/// costs nothing until it is found.
fn counted(tool: &Definition, found: &BTreeSet<&str>) -> Option<Definition> {
    let mut definition: Value = serde_json::from_str(&tool.json).ok()?;
    let is_hidden = definition["defer_loading"] == true && !found.contains(tool.name.as_str());
    if is_hidden || hosted::rules::runs_on_server(&definition) {
        return None;
    }
    let fields = definition.as_object_mut()?;
    Some(match [fields.remove("defer_loading"), fields.remove("allowed_callers")] {
        [None, None] => tool.clone(),
        _ => Definition::new(&tool.name, definition.to_string()),
    })
}

/// Reads a body that is no message: a count, or else an error.
pub(super) fn read(body: &str, usage: &mut Usage) -> Result<(), ApiError> {
    let count = serde_json::from_str::<Value>(body).unwrap_or_default()["input_tokens"].as_u64();
    usage.input_tokens = count.ok_or_else(|| errors::parse(200, body))?;
    Ok(())
}
