//! A request as the scripted model received it.

use std::fmt;

use serde_json::Value;

use crate::wire::{Wire, string};

/// One request to a scripted model.
#[derive(Clone)]
pub struct Request {
    pub(super) index: usize,
    path: String,
    headers: Vec<(String, String)>,
    bytes: Vec<u8>,
    body: Value,
    view: View,
}

/// The parts of a request that every protocol has.
#[derive(Clone, Default)]
pub(crate) struct View {
    pub system: String,
    pub prompt: String,
    pub tools: Vec<String>,
    pub calls: Vec<AnsweredCall>,
    /// How many of the last `calls` were answered after the model's latest reply.
    pub fresh_results: usize,
}

/// A tool call in a request's history, with its result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AnsweredCall {
    /// The call's id.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments, as the client sent them back.
    pub arguments: Value,
    /// The text of the result.
    pub result: String,
    /// Whether the result is flagged as an error. OpenAI's APIs have no flag, so there it is a
    /// leading `Error: `, which `result` leaves out.
    pub is_error: bool,
}

impl AnsweredCall {
    /// The result read as JSON, or `null` if it is other text.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.result).unwrap_or_default()
    }
}

impl Request {
    pub(super) fn read<'a>(
        wire: &dyn Wire,
        path: &str,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        bytes: &[u8],
    ) -> Self {
        let body = serde_json::from_slice(bytes).unwrap_or_default();
        let headers = headers.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self {
            index: 0,
            path: path.into(),
            headers: headers.collect(),
            bytes: bytes.into(),
            view: wire.view(&body),
            body,
        }
    }

    pub(crate) fn set_body(&mut self, wire: &dyn Wire, body: Value) {
        (self.view, self.body) = (wire.view(&body), body);
    }

    /// How many requests came before this one.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The path, with its query.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The first value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// All headers, as names and values.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The body in the provider's format, or `null` if it is not JSON. In a thread it has what the
    /// server held put back in.
    pub fn body(&self) -> &Value {
        &self.body
    }

    /// The body exactly as it was sent.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The model that is asked for.
    pub fn model(&self) -> &str {
        string(&self.body["model"])
    }

    /// The system prompt, or an empty string.
    pub fn system(&self) -> &str {
        &self.view.system
    }

    /// The text of the latest user message that has any.
    pub fn prompt(&self) -> &str {
        &self.view.prompt
    }

    /// The names of the tools on offer, after any added or removed along the conversation.
    pub fn tools(&self) -> &[String] {
        &self.view.tools
    }

    /// Every answered call in the history, in the order of the results.
    pub fn calls(&self) -> &[AnsweredCall] {
        &self.view.calls
    }

    /// The calls of the model's latest reply: the results that this request delivers.
    pub fn results(&self) -> &[AnsweredCall] {
        &self.view.calls[self.view.calls.len() - self.view.fresh_results..]
    }
}

/// Leaves out the headers, which hold the key.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Request({} {})", self.path, String::from_utf8_lossy(&self.bytes))
    }
}
