//! Points on which servers disagree. A request takes the common side, until the server says in a
//! refusal that it is on the other.
//!
//! A quirk starts in the state of the conversation that was refused. Other conversations get it
//! only once it has brought a reply, and only if that conversation's content cannot be the cause.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Protocol;
use crate::conversation::{ApiError, ApiErrorKind, Turn};
use crate::provider::{Request, State};

/// The names are in saved conversations.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Quirk {
    /// It refuses `include`.
    NoInclude,
    /// It refuses `stream_options`.
    NoStreamOptions,
    /// It wants `max_completion_tokens` for `max_tokens`.
    CompletionTokens,
    /// It wants `reasoning_content` in every reply, even one that another model made.
    ReasoningInReplies,
    /// Likewise for a thought signature on each call.
    SignatureOnCalls,
    /// It wants a reply between results and the user's next message.
    ReplyAfterResults,
    /// Its model cannot see the images that tools return.
    NoImages,
}

/// Each quirk, and the words that all stand in a refusal that shows it, the most telling first.
const SIGNS: [(Protocol, Quirk, &[&str]); 9] = [
    (Protocol::Responses, Quirk::NoInclude, &["encrypted content", "not supported"]),
    (Protocol::Chat, Quirk::NoStreamOptions, &["stream_options"]),
    (Protocol::Chat, Quirk::CompletionTokens, &["max_completion_tokens", "instead"]),
    (Protocol::Chat, Quirk::ReasoningInReplies, &["reasoning_content", "missing"]),
    (Protocol::Chat, Quirk::ReasoningInReplies, &["reasoning_content", "passed back"]),
    (Protocol::Chat, Quirk::SignatureOnCalls, &["thought_signature", "missing"]),
    (Protocol::Chat, Quirk::ReplyAfterResults, &["role 'user' after role 'tool'"]),
    (Protocol::Chat, Quirk::NoImages, &["image input", "support"]),
    (Protocol::Chat, Quirk::NoImages, &["unknown variant `image_url`"]),
];

impl Quirk {
    fn bit(self) -> u8 {
        1 << self as u8
    }

    /// A refusal of one image reads like a refusal of all, and any refusal may quote the history.
    fn may_come_from_content(self, request: &Request<'_>) -> bool {
        let in_history = |words: &str| {
            request.messages.iter().any(|message| message.json().to_lowercase().contains(words))
        };
        self == Self::NoImages
            || SIGNS.iter().any(|(_, quirk, words)| *quirk == self && in_history(words[0]))
    }
}

/// A set of quirks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quirks(u8);

impl Quirks {
    pub(super) fn has(self, quirk: Quirk) -> bool {
        self.0 & quirk.bit() != 0
    }
}

/// The quirks that one server has shown. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Memory(Arc<AtomicU8>);

impl Memory {
    /// The server's quirks, and those of the request's conversation.
    pub(super) fn known(&self, request: &Request<'_>) -> Quirks {
        let shared = self.0.load(Ordering::Relaxed);
        Quirks(of_conversation(request).iter().fold(shared, |set, quirk| set | quirk.bit()))
    }

    /// `request` has had a reply, so what it showed about the server moves here.
    pub(super) fn learn(&self, request: &Request<'_>, turn: &mut Turn) {
        let (own, shared): (Vec<_>, Vec<_>) =
            of_conversation(request).into_iter().partition(|it| it.may_come_from_content(request));
        if !shared.is_empty() {
            shared.iter().for_each(|quirk| _ = self.0.fetch_or(quirk.bit(), Ordering::Relaxed));
            turn.state.insert(state_key(request), json!(own));
        }
    }
}

/// The quirks that a refusal points to.
pub(super) fn shown_by(protocol: Protocol, error: &ApiError) -> Vec<Quirk> {
    use ApiErrorKind::{InvalidRequest, NotFound, SchemaTooComplex, Server};
    if !matches!(error.kind, InvalidRequest | NotFound | SchemaTooComplex | Server) {
        return Vec::new();
    }
    // A URL in a refusal is the conversation's, and not the server's words.
    let words = error.message.split_whitespace().filter(|word| !word.contains("://"));
    let message = Vec::from_iter(words).join(" ").to_lowercase();
    SIGNS
        .iter()
        .filter(|(on, _, words)| *on == protocol && words.iter().all(|w| message.contains(w)))
        .map(|(_, quirk, _)| *quirk)
        .collect()
}

/// The conversation's state with one more quirk that `error` shows, if there is a new one.
pub(super) fn recover(
    protocol: Protocol,
    request: &Request<'_>,
    error: &ApiError,
) -> Option<State> {
    let mut quirks = of_conversation(request);
    let new = shown_by(protocol, error).into_iter().find(|quirk| !quirks.contains(quirk))?;
    quirks.push(new);
    let mut state = request.state.clone();
    state.insert(state_key(request), json!(quirks));
    Some(state)
}

fn of_conversation(request: &Request<'_>) -> Vec<Quirk> {
    let stored = request.state.get(&state_key(request));
    stored.and_then(|quirks| Vec::deserialize(quirks).ok()).unwrap_or_default()
}

/// It names the server and the model, since a conversation can move to others.
fn state_key(request: &Request<'_>) -> String {
    format!("quirks:{}", request.tools.api)
}
