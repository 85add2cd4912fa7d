//! Requests. Each message is translated once, and copied from then on.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::conversation::{ErrorKind, Message, Role};
use crate::provider::json::{Verbatim, to_text};
use crate::provider::openai::content::{self, Call, Piece, Said};
use crate::provider::openai::json::{self, Fields, Text};
use crate::provider::openai::quirks::{Quirk, Quirks};
use crate::provider::openai::settings::{self, AnswerFormat};
use crate::provider::{Request, media};

const RESERVED: [&str; 4] = ["messages", "n", "stream", "tools"];

/// What Gemini takes in place of a signature, on a call that it did not make.
const NO_SIGNATURE: &str = r#"{"google":{"thought_signature":"skip_thought_signature_validator"}}"#;
const FILLER_REPLY: &str = r#"{"role":"assistant","content":"(The results have arrived.)"}"#;

#[derive(Serialize)]
struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Format<'a>>,
    messages: Vec<Verbatim<Cow<'a, str>>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    json_schema: AnswerFormat<'a>,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Entry<'a> {
    System {
        content: &'a str,
    },
    User {
        content: Said<ContentPart<'a>>,
    },
    Tool {
        tool_call_id: String,
        content: Said<ContentPart<'a>>,
    },
    Assistant {
        content: Option<String>,
        #[serde(flatten)]
        echoed: &'a Fields<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning_content: Option<&'a str>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall<'a>>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ToolCall<'a> {
    id: String,
    function: Call,
    #[serde(flatten)]
    echoed: Option<&'a Fields<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<Verbatim<&'a str>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ContentPart<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: Image<'a> },
    File { file: File<'a> },
}

#[derive(Serialize)]
struct Image<'a> {
    url: &'a str,
}

#[derive(Serialize)]
struct File<'a> {
    filename: &'a str,
    file_data: &'a str,
}

pub(in crate::provider::openai) fn body(
    request: &Request<'_>,
    quirks: Quirks,
) -> Result<Vec<u8>, ErrorKind> {
    let mut fields = fields(request, quirks)?;
    // Beside tools, servers refuse a format or let it keep the model from calling them.
    let format = settings::answer_format(request).filter(|_| request.tools.tools.is_empty());
    if format.is_some() {
        fields.remove("response_format");
    }
    let response_format = format.map(|json_schema| Format { json_schema });
    let history = history(request, quirks);
    Ok(settings::body(request, fields, history, |messages| Body { response_format, messages }))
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
    let (mut original, mut after_results, mut room) = (None, false, settings::MAX_HISTORY_BYTES);
    for &message in &request.messages {
        let encoded = match message.role() {
            Role::Assistant => {
                original = message.original(&request.tools.api);
                message.encoded(&key, |message| reply(message, &Echo::of(original), quirks))
            }
            Role::User => {
                message.encoded(&key, |it| user(&media::fit(it, room), &Echo::of(original), quirks))
            }
            Role::System => continue,
        };
        if after_results && message.role() == Role::User && quirks.has(Quirk::ReplyAfterResults) {
            history.push(FILLER_REPLY.into());
        }
        after_results = encoded.starts_with(r#"{"role":"tool""#);
        room = room.saturating_sub(encoded.len());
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
    (!text.is_empty()).then(|| to_text(&Entry::System { content: &text }))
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
    let write = |(position, call): (usize, Call)| {
        let echoed = echo.calls.get(position);
        let needs_signature = echoed.is_none() && quirks.has(Quirk::SignatureOnCalls);
        let extra_content = needs_signature.then_some(Verbatim(NO_SIGNATURE));
        ToolCall { id: echo.call_id(&call.id), function: call, echoed, extra_content }
    };
    let needs_reasoning =
        quirks.has(Quirk::ReasoningInReplies) && !echo.message.contains_key("reasoning_content");
    to_text(&Entry::Assistant {
        content: Some(text).filter(|text| !text.is_empty()),
        echoed: &echo.message,
        reasoning_content: needs_reasoning.then_some(""),
        tool_calls: calls.into_iter().enumerate().map(write).collect(),
    })
}

/// Results are text only, so their images and files follow in a message of the user's.
fn user(message: &Message, echo: &Echo<'_>, quirks: Quirks) -> String {
    let (parts, mut messages, mut shown) = (message.parts(), Vec::new(), Vec::new());
    for (id, mut pieces) in content::results(&parts) {
        for piece in pieces.iter_mut().filter(|piece| piece.as_text().is_none()) {
            if let Piece::FileAt(url) = piece {
                *piece = Piece::Text(file_at(url));
            } else if quirks.has(Quirk::NoImages) || quirks.has(Quirk::ReplyAfterResults) {
                *piece = Piece::Text(content::left_out("An image or file"));
            } else {
                let label = format!("Attachment {}", shown.len() / 2 + 1);
                let pointer = Piece::Text(format!("[{label} follows the results.]").into());
                shown.push(Piece::Text(format!("{label}, which a tool returned:").into()));
                shown.push(std::mem::replace(piece, pointer));
            }
        }
        let (tool_call_id, content) = (echo.call_id(id), Said::of(&pieces, part));
        messages.push(to_text(&Entry::Tool { tool_call_id, content }));
    }
    shown.extend(content::prompt(&parts));
    if !shown.is_empty() {
        messages.push(to_text(&Entry::User { content: Said::of(&shown, part) }));
    }
    messages.join(",")
}

fn file_at(url: &str) -> Cow<'static, str> {
    content::left_out(&format!("The document at {url}"))
}

fn part<'a>(piece: &'a Piece<'_>) -> ContentPart<'a> {
    match piece {
        Piece::Text(text) => ContentPart::Text { text: Cow::Borrowed(text) },
        Piece::Image(url) => ContentPart::ImageUrl { image_url: Image { url } },
        Piece::File { name, data_url } => {
            ContentPart::File { file: File { filename: name, file_data: data_url } }
        }
        Piece::FileAt(url) => ContentPart::Text { text: file_at(url) },
    }
}
