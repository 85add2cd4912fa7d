//! What the bodies of the two APIs have in common.

use serde_json::{Map, Value, json};

use super::json::Object;
use crate::conversation::ErrorKind;
use crate::provider::{ModelOptions, Request, Thinking, ToolChoice};
use crate::schema::Dialect;

/// The small fields of a body: the API's `own`, the shared ones, then the app's.
/// `forced` is the API's way to choose one tool.
pub(super) fn collect<const N: usize>(
    request: &Request<'_>,
    own: [(&str, Option<Value>); N],
    forced: fn(&str) -> Value,
    reserved: &[&str],
) -> Result<Map<String, Value>, ErrorKind> {
    let has_tools = !request.tools.tools.is_empty();
    let choice = match request.tool_choice {
        ToolChoice::Auto => None,
        ToolChoice::None => Some("none".into()),
        ToolChoice::Any => Some("required".into()),
        ToolChoice::Tool(name) => Some(forced(name)),
    };
    let one_at_a_time = has_tools && request.options.disable_parallel_tool_use;
    let shared = [
        ("model", Some(request.tools.model.as_str().into())),
        ("stream", Some(true.into())),
        ("tool_choice", choice.filter(|_| has_tools)),
        ("parallel_tool_calls", one_at_a_time.then_some(false.into())),
    ];
    let fields = shared.into_iter().chain(own);
    let mut settings = fields.filter_map(|(name, value)| Some((name.into(), value?))).collect();
    request.options.add_body_fields(&mut settings, reserved)?;
    Ok(settings)
}

/// A body with its settings and tools, which lacks only the history.
pub(super) fn begin_body(request: &Request<'_>, settings: &Map<String, Value>) -> Object {
    let body = with_fields(Object::new(), settings);
    match Vec::from_iter(request.tools.entries()) {
        tools if tools.is_empty() => body,
        tools => body.list("tools", &tools),
    }
}

pub(super) fn with_fields(object: Object, fields: &Map<String, Value>) -> Object {
    fields.iter().fold(object, |object, (name, value)| object.field(name, value))
}

/// These APIs have one dial for thinking and effort.
pub(super) fn effort(options: &ModelOptions) -> Result<Option<Value>, ErrorKind> {
    match options.thinking {
        Some(thinking @ (Thinking::Budget(_) | Thinking::BetweenTools)) => Err(ErrorKind::Config(
            format!("OpenAI-style APIs have no `Thinking::{thinking:?}`; use `.effort(..)`"),
        )),
        Some(Thinking::Disabled) => Ok(Some("none".into())),
        _ => Ok(options.effort.map(|effort| json!(effort))),
    }
}

/// The fields that hold an answer to its schema, if the request has one.
pub(super) fn answer_format(request: &Request<'_>) -> Option<Object> {
    let schema = &request.answer?.strict(Dialect::OpenAi).ok()?.json;
    Some(Object::new().field("name", "answer").field("strict", &true).raw("schema", schema))
}
