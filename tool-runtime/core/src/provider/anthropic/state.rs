//! What a conversation carries from one request to the next, beside its messages.

use std::time::SystemTime;

use serde_json::Value;

use crate::conversation::{ApiError, ApiErrorKind, Part, Role};
use crate::provider::{Declaration, Request, State};

/// The id of the sandbox.
pub(super) const CONTAINER: &str = "container";
/// When the sandbox expires, if the server has said.
pub(super) const CONTAINER_EXPIRY: &str = "container_expiry";
/// Present once the history has a compaction block.
pub(super) const SUMMARY: &str = "summary";
/// A [`Thread`](super::thread::Thread), or `false` once the server has refused to hold one.
pub(super) const THREAD: &str = "thread";
/// The id of a model that has refused the history's thinking.
pub(super) const STALE: &str = "stale_thinking";
/// Followed by the name of each tool that a tool search has found.
pub(super) const FOUND: &str = "found:";

pub(super) fn found_tools(state: &State) -> impl Iterator<Item = &str> {
    state.keys().filter_map(|key| key.strip_prefix(FOUND))
}

/// A search also finds tools that the server reaches by itself, which never were ours to declare.
pub(super) fn keep_declared(state: &mut State, tools: &Declaration) {
    let is_declared = |name: &str| tools.tools.iter().any(|tool| tool.name == name);
    state.retain(|key, _| key.strip_prefix(FOUND).is_none_or(is_declared));
}

/// The state without a thread or a container that the server may have lost, or with a note of
/// thinking that it no longer takes.
pub(super) fn recover(request: &Request<'_>, error: &ApiError, threads: bool) -> Option<State> {
    let mut state = request.state.clone();
    let is_refusal = matches!(error.kind, ApiErrorKind::InvalidRequest | ApiErrorKind::NotFound);
    // An expired container can also come back as a bare 500 that no retry cures. One that is in
    // use has not expired, and its files are not given up for a passing fault.
    let blames_container = is_refusal && error.message.to_lowercase().contains(CONTAINER)
        || error.status == Some(500) && ends_with_prompt(request) && may_have_expired(&state);
    if threads && error.code.as_deref() == Some("thread_unsupported_request") {
        tracing::warn!(error = %error, "going on without a thread");
        state.insert(THREAD.into(), false.into());
    } else if threads && is_refusal && state.get(THREAD).is_some_and(Value::is_object) {
        // Not every refusal of a continuation has a code, and replaying is always safe.
        state.remove(THREAD);
    } else if is_refusal && error.message.contains("bound to a different conversation") {
        tracing::warn!(error = %error, "going on with adaptive thinking, which can drop old blocks");
        state.insert(STALE.into(), request.tools.model.as_str().into());
    } else if blames_container && !code_is_waiting(request) && state.remove(CONTAINER).is_some() {
        tracing::warn!(error = %error, "asking for a new container, without the old one's files");
    }
    (state != *request.state).then_some(state)
}

fn may_have_expired(state: &State) -> bool {
    let expiry = state.get(CONTAINER_EXPIRY).and_then(Value::as_str);
    let expiry = expiry.and_then(|time| humantime::parse_rfc3339(time).ok());
    expiry.is_none_or(|expiry| expiry <= SystemTime::now())
}

fn ends_with_prompt(request: &Request<'_>) -> bool {
    let last = request.messages.iter().rfind(|message| message.role() != Role::System);
    last.is_some_and(|last| {
        last.role() == Role::User && matches!(last.parts()[..], [Part::Content(_), ..])
    })
}

/// Whether the request answers calls made by code, which only its own container can take.
fn code_is_waiting(request: &Request<'_>) -> bool {
    let reply = request.messages.iter().rfind(|message| message.role() == Role::Assistant);
    let blocks = reply.and_then(|reply| serde_json::from_str::<Vec<Value>>(reply.json()).ok());
    let from_code =
        |call: &Value| call["type"] == "tool_use" && call["caller"]["tool_id"].is_string();
    blocks.iter().flatten().any(from_code)
}
