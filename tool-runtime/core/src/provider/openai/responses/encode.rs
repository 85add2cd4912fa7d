//! Requests. Each message is turned into input items once, and copied from then on.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::conversation::{ErrorKind, Message, Role};
use crate::provider::json::{Verbatim, to_text};
use crate::provider::openai::content::{self, Call, Piece, Said};
use crate::provider::openai::json::{self, Fields, Text};
use crate::provider::openai::quirks::{Quirk, Quirks};
use crate::provider::openai::settings::{self, AnswerFormat};
use crate::provider::{Request, Thinking, media};

const RESERVED: [&str; 6] =
    ["conversation", "input", "instructions", "previous_response_id", "stream", "tools"];

#[derive(Serialize)]
struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<TextConfig<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<&'a str>,
    input: Vec<Verbatim<Cow<'a, str>>>,
}

#[derive(Serialize)]
struct TextConfig<'a> {
    #[serde(flatten)]
    rest: Map<String, Value>,
    format: Format<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema(AnswerFormat<'a>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: Role,
        content: Said<ContentPart<'a>>,
    },
    FunctionCall {
        call_id: Cow<'a, str>,
        #[serde(flatten)]
        function: &'a Call,
        #[serde(flatten)]
        echoed: Fields<'a>,
    },
    FunctionCallOutput {
        call_id: Cow<'a, str>,
        output: Said<ContentPart<'a>>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum ContentPart<'a> {
    #[serde(rename = "input_text")]
    Text { text: &'a str },
    #[serde(rename = "input_image")]
    Image { image_url: &'a str, detail: &'a str },
    #[serde(rename = "input_file")]
    File { filename: &'a str, file_data: &'a str },
    #[serde(rename = "input_file")]
    FileAt { file_url: &'a str },
}

pub(in crate::provider::openai) fn body(
    request: &Request<'_>,
    quirks: Quirks,
) -> Result<Vec<u8>, ErrorKind> {
    let mut fields = fields(request, quirks)?;
    let text = settings::answer_format(request).map(|format| {
        let mut rest =
            fields.remove("text").and_then(|own| own.as_object().cloned()).unwrap_or_default();
        rest.remove("format");
        TextConfig { rest, format: Format::JsonSchema(format) }
    });
    let (api, mut room) = (&request.tools.api, settings::MAX_HISTORY_BYTES);
    let history = request.messages.iter().map(|message| {
        let encoded = message.encoded(api, |it| items(&media::fit(it, room), api));
        room = room.saturating_sub(encoded.len());
        encoded
    });
    let body = |input| Body { text, instructions: request.system, input };
    Ok(settings::body(request, fields, history.collect(), body))
}

fn fields(request: &Request<'_>, quirks: Quirks) -> Result<Map<String, Value>, ErrorKind> {
    let options = request.options;
    if !options.stop_sequences.is_empty() {
        return Err(ErrorKind::Config("the Responses API has no stop sequences".into()));
    }
    let mut reasoning = settings::effort(options)?.map(|effort| json!({"effort": effort}));
    if options.thinking == Some(Thinking::Summarized) {
        reasoning.get_or_insert_default()["summary"] = "auto".into();
    }
    let include = !quirks.has(Quirk::NoInclude);
    let own = [
        ("store", Some(false.into())),
        ("include", include.then(|| json!(["reasoning.encrypted_content"]))),
        ("max_output_tokens", options.max_tokens.map(Value::from)),
        ("reasoning", reasoning),
    ];
    settings::collect(request, own, |name| json!({"type": "function", "name": name}), &RESERVED)
}

/// A message's items, with commas between them.
fn items(message: &Message, api: &str) -> String {
    let items = match message.role() {
        Role::User => user_items(message),
        Role::Assistant => (message.original(api))
            .and_then(|original| echo(original, content::calls(message)))
            .unwrap_or_else(|| foreign_items(message)),
        Role::System => Vec::new(),
    };
    items.join(",")
}

fn user_items(message: &Message) -> Vec<String> {
    let parts = message.parts();
    let result = |(id, pieces): (&str, Vec<Piece<'_>>)| {
        to_text(&Item::FunctionCallOutput { call_id: call_id(id), output: Said::of(&pieces, part) })
    };
    let mut items: Vec<_> = content::results(&parts).map(result).collect();
    let prompt = content::prompt(&parts);
    if !prompt.is_empty() {
        items.push(to_text(&Item::Message { role: Role::User, content: Said::of(&prompt, part) }));
    }
    items
}

fn part<'a>(piece: &'a Piece<'_>) -> ContentPart<'a> {
    match piece {
        Piece::Text(text) => ContentPart::Text { text },
        Piece::Image(url) => ContentPart::Image { image_url: url, detail: "auto" },
        Piece::File { name, data_url } => ContentPart::File { filename: name, file_data: data_url },
        Piece::FileAt(url) => ContentPart::FileAt { file_url: url },
    }
}

/// A reply from another model or server: its text and its calls.
fn foreign_items(message: &Message) -> Vec<String> {
    let text = Some(message.text()).filter(|text| !text.trim().is_empty()).map(Said::Text);
    let text = text.map(|content| to_text(&Item::Message { role: Role::Assistant, content }));
    let calls = content::calls(message);
    text.into_iter().chain(calls.iter().map(|call| call_item(call, Fields::new()))).collect()
}

fn call_item(call: &Call, mut echoed: Fields<'_>) -> String {
    echoed.retain(|name, _| !["type", "call_id", "name", "arguments"].contains(&&**name));
    to_text(&Item::FunctionCall { call_id: call_id(&call.id), function: call, echoed })
}

fn call_id(id: &str) -> Cow<'_, str> {
    if id.len() <= 64 { id.into() } else { content::short_id(id).into() }
}

/// A reply's own items, whole and in order. Its calls get the ids and arguments that the history
/// has for them, which differ where the server's were unusable.
fn echo(original: &str, calls: Vec<Call>) -> Option<Vec<String>> {
    let items: Vec<&RawValue> = json::parse(original).ok()?;
    let items = items.into_iter().map(|item| Some((item.get(), json::parse(item.get()).ok()?)));
    let mut items: Vec<(&str, Fields<'_>)> = items.collect::<Option<_>>()?;
    // Reasoning is refused without the item that followed it.
    while items.pop_if(|(_, item)| is(item, "reasoning")).is_some() {}
    // Reasoning that is only an id points at nothing, since nothing is stored. It stays out, and so
    // do the ids that tie other items to it.
    let count = items.len();
    items.retain(|(_, item)| !is(item, "reasoning") || holds_reasoning(item));
    let untied = items.len() < count;

    let mut calls = calls.iter();
    let write = |(whole, mut item): (&str, Fields<'_>)| {
        if untied && (is(&item, "message") || is(&item, "function_call")) {
            item.remove("id");
        }
        Some(if is(&item, "function_call") {
            call_item(calls.next()?, item)
        } else if untied {
            to_text(&item)
        } else {
            whole.to_owned()
        })
    };
    items.into_iter().map(write).collect()
}

fn is(item: &Fields<'_>, kind: &str) -> bool {
    json::read::<Text<'_>>(item.get("type").copied()).is_ok_and(|its| &*its == kind)
}

fn holds_reasoning(item: &Fields<'_>) -> bool {
    let values = ["encrypted_content", "content"].into_iter().filter_map(|name| item.get(name));
    values.into_iter().any(|value| !matches!(value.get(), "null" | "[]" | "\"\""))
}
