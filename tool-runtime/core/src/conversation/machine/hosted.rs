//! The way out of a reply that its provider began and will not finish.

use serde_json::{Value, json};

use super::Machine;
use crate::conversation::{Message, Role};

impl Machine {
    /// Gives up the unfinished reply if a prompt waits behind it, and says whether it did.
    pub(super) fn make_way_for_prompt(&mut self) -> bool {
        let state = &self.conversation.0;
        let is_held_up = state.provider_is_busy() && !state.queued.is_empty();
        if is_held_up {
            self.give_up_hosted_calls();
        }
        is_held_up
    }

    /// Answers the provider's open calls as failed, since it takes no prompt after one without a
    /// result.
    pub(super) fn give_up_hosted_calls(&mut self) {
        let state = &mut *self.conversation.0;
        let mut results = Vec::new();
        for reply in state.messages.iter().filter(|message| message.role() == Role::Assistant) {
            let blocks: Vec<Value> = serde_json::from_str(reply.json()).unwrap_or_default();
            let is_open = |id: &str| state.hosted_calls.contains(id);
            let open = blocks.iter().filter(|block| block["id"].as_str().is_some_and(is_open));
            results.extend(open.map(|call| failed(call).to_string()));
        }
        if !results.is_empty() {
            tracing::warn!(calls = results.len(), "giving up calls on the provider's servers");
            let results = results.iter().map(String::as_str);
            state.messages.push(Message::new(Role::Assistant, results, None));
        }
        state.hosted_calls.clear();
        // What has been said so far is no answer.
        state.paused = state.queued.is_empty();
        self.send_queued();
    }
}

/// The result that the server gives a call of a tool that is unavailable.
fn failed(call: &Value) -> Value {
    let kind = match call["name"].as_str().unwrap_or_default() {
        _ if call["type"] == "mcp_tool_use" => {
            let (id, content) = (&call["id"], "unavailable");
            return json!({"type": "mcp_tool_result", "tool_use_id": id, "is_error": true, "content": content});
        }
        search if search.starts_with("tool_search_tool_") => "tool_search_tool_result".into(),
        name => format!("{name}_tool_result"),
    };
    let error = json!({"type": format!("{kind}_error"), "error_code": "unavailable"});
    json!({"type": kind, "tool_use_id": call["id"], "content": error})
}
