//! Points on which servers disagree. A request takes the common side, until the server says in a
//! refusal that it is on the other.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use super::Protocol;
use crate::conversation::{ApiError, ApiErrorKind};

#[derive(Clone, Copy)]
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

/// Each quirk, and the words that all stand in a refusal that shows it.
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

/// A set of quirks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quirks(u8);

impl Quirks {
    pub(super) fn has(self, quirk: Quirk) -> bool {
        self.0 & (1 << quirk as u8) != 0
    }
}

/// The quirks that one server has shown. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Memory(Arc<AtomicU8>);

impl Memory {
    pub(super) fn known(&self) -> Quirks {
        Quirks(self.0.load(Ordering::Relaxed))
    }

    /// Notes what `error` shows, and says whether the next request may therefore fare better.
    pub(super) fn learn(&self, protocol: Protocol, error: &ApiError) -> bool {
        use ApiErrorKind::{InvalidRequest, NotFound, SchemaTooComplex, Server};
        if !matches!(error.kind, InvalidRequest | NotFound | SchemaTooComplex | Server) {
            return false;
        }
        let message = error.message.to_lowercase();
        let shown = SIGNS
            .iter()
            .filter(|(on, _, words)| *on == protocol && words.iter().all(|w| message.contains(w)))
            .fold(0, |set, (_, quirk, _)| set | (1 << *quirk as u8));
        self.0.fetch_or(shown, Ordering::Relaxed);
        shown != 0
    }
}
