//! Requests. Each message is turned into input items once, and copied from then on.

use std::borrow::Cow;

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::conversation::{ErrorKind, Message, Role};
use crate::provider::openai::content::{self, Call, Piece};
use crate::provider::openai::json::{self, Fields, Object, Text};
use crate::provider::openai::quirks::{Quirk, Quirks};
use crate::provider::openai::settings;
use crate::provider::{Request, Thinking};

const RESERVED: [&str; 6] =
    ["conversation", "input", "instructions", "previous_response_id", "stream", "tools"];

pub(in crate::provider::openai) fn body(
    request: &Request<'_>,
    quirks: Quirks,
) -> Result<String, ErrorKind> {
    let mut fields = fields(request, quirks)?;
    let text = settings::answer_format(request).map(|format| {
        let mut own =
            fields.remove("text").and_then(|own| own.as_object().cloned()).unwrap_or_default();
        own.remove("format");
        let format = format.field("type", "json_schema").end();
        settings::with_fields(Object::new(), &own).raw("format", &format).end()
    });
    let mut body = settings::begin_body(request, &fields);
    if let Some(text) = text {
        body = body.raw("text", &text);
    }
    if let Some(system) = request.system {
        body = body.field("instructions", system);
    }
    let api = &request.tools.api;
    let input = request.messages.iter().map(|message| message.encoded(api, |it| items(it, api)));
    Ok(body.list("input", &Vec::from_iter(input)).end())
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
        let item =
            Object::new().field("type", "function_call_output").field("call_id", &call_id(id));
        with_content(item, "output", &pieces).end()
    };
    let mut items: Vec<_> = content::results(&parts).map(result).collect();
    let prompt = content::prompt(&parts);
    if !prompt.is_empty() {
        items.push(with_content(message_from("user"), "content", &prompt).end());
    }
    items
}

fn message_from(role: &str) -> Object {
    Object::new().field("type", "message").field("role", role)
}

fn with_content(item: Object, name: &str, pieces: &[Piece<'_>]) -> Object {
    let part = |piece: &Piece<'_>| {
        let of = |kind| Object::new().field("type", kind);
        let part = match piece {
            Piece::Text(text) => of("input_text").field("text", text),
            Piece::Image(url) => of("input_image").field("image_url", url).field("detail", "auto"),
            Piece::File { name, data_url } => {
                of("input_file").field("filename", name).field("file_data", data_url)
            }
            Piece::FileAt(url) => of("input_file").field("file_url", url),
        };
        part.end()
    };
    match content::plain_text(pieces) {
        Some(text) => item.field(name, &text),
        None => item.list(name, &Vec::from_iter(pieces.iter().map(part))),
    }
}

/// A reply from another model or server: its text and its calls.
fn foreign_items(message: &Message) -> Vec<String> {
    let text = Some(message.text()).filter(|text| !text.trim().is_empty());
    let text = text.map(|text| message_from("assistant").field("content", &text).end());
    let calls = content::calls(message);
    text.into_iter().chain(calls.iter().map(|call| call_item(call).end())).collect()
}

fn call_item(call: &Call) -> Object {
    Object::new()
        .field("type", "function_call")
        .field("call_id", &call_id(&call.id))
        .field("name", &call.name)
        .field("arguments", &call.arguments)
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
            call_item(calls.next()?).rest(&item, &["type", "call_id", "name", "arguments"]).end()
        } else if untied {
            Object::new().rest(&item, &[]).end()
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
