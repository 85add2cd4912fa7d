//! What the scripted model needs to know about a provider's protocol.

use std::sync::Mutex;

use serde_json::Value;

use super::anthropic::Messages;
use super::openai::{Chat, Responses};
use super::script::{Held, Reply, Request, Turn, View};

pub(super) trait Wire: Sync {
    /// Reads what all protocols have in common out of a request body, valid or not.
    fn view(&self, body: &Value) -> View;
    /// Refuses what the real API refuses.
    fn check(&self, request: &Request) -> Result<(), Failure>;
    /// Completes a request from what the server holds, and checks it. A turn that is returned
    /// answers it in place of the script.
    fn admit(&self, request: &mut Request, _: &Mutex<Held>) -> Result<Option<Turn>, Failure> {
        self.check(request).map(|()| None)
    }
    /// Keeps what a later request may refer to.
    fn hold(&self, _: &Request, _: &Reply, _: &Mutex<Held>) {}
    fn stream(&self, request: &Request, reply: &Reply) -> Events;
    fn error_body(&self, failure: &Failure, request_id: &str) -> Value;
    /// The event that reports a failure inside a 200.
    fn error_event(&self, failure: &Failure) -> String;
    fn ping(&self) -> String;
    fn request_id_header(&self) -> &'static str;
}

/// The protocol that is served at `path`.
pub(super) fn at(path: &str) -> Option<&'static dyn Wire> {
    let wires: [(_, &'static dyn Wire); 4] = [
        ("/v1/messages", &Messages),
        ("/v1/messages/count_tokens", &Messages),
        ("/responses", &Responses),
        ("/chat/completions", &Chat),
    ];
    wires.into_iter().find_map(|(end, wire)| path.ends_with(end).then_some(wire))
}

/// A reply as framed SSE events, grouped so that a fault can be placed between its parts.
pub(super) struct Events {
    pub opening: Vec<String>,
    pub blocks: Vec<Vec<String>>,
    pub closing: Vec<String>,
}

/// An API error. Each protocol derives its own error type from the status.
#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub status: u16,
    pub message: String,
}

impl Failure {
    pub(super) fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }
}

/// Returns a 400 with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::wire::Failure::new(400, format!($($message)*)))
    };
}
pub(super) use refuse;

/// The elements of an array; none for any other value.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The entries of an object; none for any other value.
pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// The content of a string; empty for any other value.
pub(super) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Cuts text into the pieces that a stream delivers, `size` characters each.
pub(super) fn fragments(mut text: &str, size: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = text.char_indices().nth(size).map_or(text.len(), |(at, _)| at);
        let (fragment, rest) = text.split_at(end);
        text = rest;
        (!fragment.is_empty()).then_some(fragment)
    })
}
