//! The stored form of a conversation: its version, and the checks on loading.

use std::collections::BTreeSet;

use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::block::{Fields, Type};
use super::calls::Stage;
use super::results::{Decided, Finished};
use super::{Conversation, Role, State};

const VERSION: u32 = 1;

/// Read before anything else, so that a newer format is named as such.
#[derive(Clone, Copy)]
pub(super) struct Version;

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        VERSION.serialize(out)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match u32::deserialize(input)? {
            VERSION => Ok(Self),
            other => Err(D::Error::custom(format!(
                "the conversation was saved in format version {other}, and this release reads \
                 version {VERSION}; upgrade tool-runtime"
            ))),
        }
    }
}

impl Serialize for Conversation {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(out)
    }
}

impl<'de> Deserialize<'de> for Conversation {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let damaged = |why| D::Error::custom(format!("the saved conversation is damaged: {why}"));
        let mut state: Box<State> = if input.is_human_readable() {
            // A store may reorder the keys, as PostgreSQL's `jsonb` does.
            let saved = Value::deserialize(input).map_err(|error| damaged(error.to_string()))?;
            match saved.get("version").filter(|version| version.is_u64()) {
                Some(version) => Version::deserialize(version).map_err(D::Error::custom)?,
                None => return Err(damaged("it has no `version` number".into())),
            };
            serde_path_to_error::deserialize(saved).map_err(|error| damaged(error.to_string()))?
        } else {
            Deserialize::deserialize(input)?
        };
        state.call_ids = check(&state).map_err(damaged)?;
        Ok(Self(state))
    }
}

/// Makes sure that the conversation can be sent, and gives the ids of its calls.
fn check(state: &State) -> Result<BTreeSet<String>, String> {
    let is_json = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    if let Some(pinned) = &state.pinned
        && let Some(tool) = pinned.declaration.tools.iter().find(|tool| !is_json(&tool.json))
    {
        return Err(format!("the definition of tool {:?} is not JSON", tool.name));
    }

    if state.pinned.as_ref().is_some_and(|pinned| pinned.since > state.messages.len()) {
        return Err("messages are missing from its end".into());
    }
    if state.messages.first().is_some_and(|first| first.role() != Role::User) {
        return Err("it does not begin with a prompt".into());
    }
    if state.provider_is_busy() && (state.messages.is_empty() || state.is_answered()) {
        return Err("it waits for its provider, and has no unfinished reply".into());
    }

    let (mut ids, mut unanswered) = (BTreeSet::new(), Vec::new());
    for (index, message) in state.messages.iter().enumerate() {
        let at = |why| format!("message {index} {why}");
        let (calls, results) = call_and_result_ids(message).map_err(at)?;
        if results != unanswered {
            return Err(at("does not answer exactly the calls before it".into()));
        }
        if let Some(id) = calls.iter().find(|id| !ids.insert(String::clone(id))) {
            return Err(at(format!("repeats the call id {id:?}")));
        }
        unanswered = calls;
    }
    if !state.calls.iter().map(|open| &open.call.id).eq(&unanswered) {
        return Err("its open calls are not those of its last message".into());
    }
    for open in &state.calls {
        if let Stage::Decided { result: Decided::Block(block), .. }
        | Stage::Done { result: Finished { block, .. } } = &open.stage
            && !serde_json::from_str(block).is_ok_and(|block: Fields<'_>| {
                block.kind == Type::ToolResult && block.tool_use_id.as_ref() == Some(&open.call.id)
            })
        {
            return Err(format!("call {:?} has a result that is not its own", open.call.id));
        }
    }
    for message in &state.queued {
        if message.role() != Role::User || call_and_result_ids(message) != Ok(Default::default()) {
            return Err("a queued message is not a prompt".into());
        }
    }
    Ok(ids)
}

fn call_and_result_ids(message: &super::Message) -> Result<(Vec<String>, Vec<String>), String> {
    let unreadable = |error| format!("is not a list of blocks: {error}");
    let blocks = message.blocks().map_err(unreadable)?;
    if blocks.is_empty() {
        return Err("is empty".into());
    }
    if let Some(original) = message.original_json() {
        serde_json::from_str::<IgnoredAny>(original).map_err(unreadable)?;
    }
    message.annex().map_err(|error| format!("has damaged data beside its results: {error}"))?;
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    for block in blocks {
        let block: Fields<'_> = serde_json::from_str(block.get()).map_err(unreadable)?;
        match (message.role(), block.kind) {
            (Role::Assistant, Type::ToolUse) => calls.push(block.id.unwrap_or_default()),
            (Role::User, Type::ToolResult) => results.push(block.tool_use_id.unwrap_or_default()),
            (Role::User | Role::System, Type::ToolUse) => return Err("has a misplaced call".into()),
            _ => {}
        }
    }
    Ok((calls, results))
}
