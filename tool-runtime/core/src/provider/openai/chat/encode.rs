//! Requests. Each message is translated once, and copied from then on.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use crate::conversation::{ErrorKind, Message, Role};
use crate::provider::Request;
use crate::provider::openai::content::{self, Call, Piece};
use crate::provider::openai::json::{self, Fields, Object, Text};
use crate::provider::openai::quirks::{Quirk, Quirks};
use crate::provider::openai::settings;

const RESERVED: [&str; 4] = ["messages", "n", "stream", "tools"];

/// What Gemini takes in place of a signature, on a call that it did not make.
const NO_SIGNATURE: &str = r#"{"google":{"thought_signature":"skip_thought_signature_validator"}}"#;
const FILLER_REPLY: &str = r#"{"role":"assistant","content":"(The results have arrived.)"}"#;

pub(in crate::provider::openai) fn body(
    request: &Request<'_>,
    quirks: Quirks,
) -> Result<String, ErrorKind> {
    let mut fields = fields(request, quirks)?;
    // Beside tools, servers refuse a format or let it keep the model from calling them.
    let format = settings::answer_format(request).filter(|_| request.tools.tools.is_empty());
    if format.is_some() {
        fields.remove("response_format");
    }
    let mut body = settings::begin_body(request, &fields);
    if let Some(format) = format {
        let format = Object::new().field("type", "json_schema").raw("json_schema", &format.end());
        body = body.raw("response_format", &format.end());
    }
    Ok(body.list("messages", &history(request, quirks)).end())
}

fn fields(request: &Request<'_>, quirks: Quirks) -> Result<Map<String, Value>, ErrorKind> {
    let options = request.options;
    let cap =
        if quirks.has(Quirk::CompletionTokens) { "max_completion_tokens" } else { "max_tokens" };
    let asks_for_usage = !quirks.has(Quirk::NoStreamOptions);
    let own = [
        (cap, options.max_tokens.map(Value::from)),
        ("reasoning_effort", settings::effort(options)?),
        ("stop", (!options.stop_sequences.is_empty()).then(|| json!(options.stop_sequences))),
        ("stream_options", asks_for_usage.then(|| json!({"include_usage": true}))),
    ];
    let forced = |name: &str| json!({"type": "function", "function": {"name": name}});
    settings::collect(request, own, forced, &RESERVED)
}

fn history<'a>(request: &Request<'a>, quirks: Quirks) -> Vec<Cow<'a, str>> {
    let key = format!("{} {quirks:?}", request.tools.api);
    let mut history = Vec::with_capacity(request.messages.len() + 1);
    history.extend(system(request).map(Cow::from));
    let (mut original, mut after_results) = (None, false);
    for &message in &request.messages {
        let encoded = match message.role() {
            Role::Assistant => {
                original = message.original(&request.tools.api);
                message.encoded(&key, |message| reply(message, &Echo::of(original), quirks))
            }
            Role::User => {
                message.encoded(&key, |message| user(message, &Echo::of(original), quirks))
            }
            Role::System => continue,
        };
        if after_results && message.role() == Role::User && quirks.has(Quirk::ReplyAfterResults) {
            history.push(FILLER_REPLY.into());
        }
        after_results = encoded.starts_with(r#"{"role":"tool""#);
        history.push(encoded);
    }
    history
}

/// An answer's schema is always told in words, since a server that enforces it by a grammar does
/// not show it to the model.
fn system(request: &Request<'_>) -> Option<String> {
    let answer = request.answer.map(|schema| {
        format!("Give your final answer as JSON alone, matching this schema: {}", schema.json())
    });
    let text = Vec::from_iter(request.system.into_iter().chain(answer.as_deref())).join("\n\n");
    (!text.is_empty()).then(|| message_from("system").field("content", &text).end())
}

fn message_from(role: &str) -> Object {
    Object::new().field("role", role)
}

/// What this server sent beside a reply's text and calls. Empty for another server's reply.
struct Echo<'a> {
    message: Fields<'a>,
    calls: Vec<Fields<'a>>,
    /// The ids that the server gave the calls.
    ids: Vec<Text<'a>>,
}

impl<'a> Echo<'a> {
    fn of(original: Option<&'a str>) -> Self {
        let mut message: Fields<'_> = json::parse(original.unwrap_or("{}")).unwrap_or_default();
        let mut calls: Vec<Fields<'_>> =
            json::read(message.remove("tool_calls")).unwrap_or_default();
        let ids = calls.iter_mut().filter_map(|call| json::read(call.remove("id")).ok()).collect();
        Self { message, calls, ids }
    }

    /// A server gets its own ids back, and others in a form that it is sure to take.
    fn call_id(&self, id: &str) -> String {
        if self.ids.iter().any(|own| &**own == id) { id.into() } else { content::short_id(id) }
    }
}

fn reply(message: &Message, echo: &Echo<'_>, quirks: Quirks) -> String {
    let (text, calls) = (message.text(), content::calls(message));
    if text.trim().is_empty() && calls.is_empty() {
        return String::new();
    }
    let text = Some(text).filter(|text| !text.is_empty());
    let mut reply = message_from("assistant").field("content", &text).rest(&echo.message, &[]);
    if quirks.has(Quirk::ReasoningInReplies) && !echo.message.contains_key("reasoning_content") {
        reply = reply.field("reasoning_content", "");
    }
    if calls.is_empty() {
        return reply.end();
    }
    let write = |(position, call): (usize, &Call)| {
        let function = Object::new().field("name", &call.name).field("arguments", &call.arguments);
        let entry = Object::new()
            .field("id", &echo.call_id(&call.id))
            .field("type", "function")
            .raw("function", &function.end());
        let entry = match echo.calls.get(position) {
            Some(extras) => entry.rest(extras, &[]),
            None if quirks.has(Quirk::SignatureOnCalls) => entry.raw("extra_content", NO_SIGNATURE),
            None => entry,
        };
        entry.end()
    };
    reply.list("tool_calls", &Vec::from_iter(calls.iter().enumerate().map(write))).end()
}

/// Results are text only, so their images and files follow in a message of the user's.
fn user(message: &Message, echo: &Echo<'_>, quirks: Quirks) -> String {
    let (parts, mut messages, mut shown) = (message.parts(), Vec::new(), Vec::new());
    for (id, mut pieces) in content::results(&parts) {
        for piece in pieces.iter_mut().filter(|piece| piece.as_text().is_none()) {
            if let Piece::FileAt(url) = piece {
                *piece = file_at(url);
            } else if quirks.has(Quirk::NoImages) || quirks.has(Quirk::ReplyAfterResults) {
                *piece = Piece::left_out("An image or file");
            } else {
                let label = format!("Attachment {}", shown.len() / 2 + 1);
                let pointer = Piece::Text(format!("[{label} follows the results.]").into());
                shown.push(Piece::Text(format!("{label}, which a tool returned:").into()));
                shown.push(std::mem::replace(piece, pointer));
            }
        }
        let result = message_from("tool").field("tool_call_id", &echo.call_id(id));
        messages.push(with_content(result, &pieces));
    }
    shown.extend(content::prompt(&parts));
    if !shown.is_empty() {
        messages.push(with_content(message_from("user"), &shown));
    }
    messages.join(",")
}

fn file_at(url: &str) -> Piece<'static> {
    Piece::left_out(&format!("The document at {url}"))
}

fn with_content(message: Object, pieces: &[Piece<'_>]) -> String {
    let message = match content::plain_text(pieces) {
        Some(text) => message.field("content", &text),
        None => message.list("content", &Vec::from_iter(pieces.iter().map(part))),
    };
    message.end()
}

fn part(piece: &Piece<'_>) -> String {
    let (kind, json) = match piece {
        Piece::Text(text) => ("text", json::write(text)),
        Piece::Image(url) => ("image_url", Object::new().field("url", url).end()),
        Piece::File { name, data_url } => {
            ("file", Object::new().field("filename", name).field("file_data", data_url).end())
        }
        Piece::FileAt(url) => return part(&file_at(url)),
    };
    Object::new().field("type", kind).raw(kind, &json).end()
}
