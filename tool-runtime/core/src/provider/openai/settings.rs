//! What the bodies of the two APIs have in common.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::conversation::ErrorKind;
use crate::provider::json::{Verbatim, to_bytes};
use crate::provider::{ModelOptions, Request, Thinking, ToolChoice};
use crate::schema::Dialect;

/// Beyond this, the images and PDFs of results are left out.
pub(super) const MAX_HISTORY_BYTES: usize = 28_000_000;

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

/// A body, with the fields that are the API's `own` after the tools. Each piece of its `history` is
/// several entries with commas between them, or none.
pub(super) fn body<'a, T: Serialize>(
    request: &Request<'_>,
    settings: Map<String, Value>,
    history: Vec<Cow<'a, str>>,
    own: impl FnOnce(Vec<Verbatim<Cow<'a, str>>>) -> T,
) -> Vec<u8> {
    #[derive(Serialize)]
    struct Body<'a, T> {
        #[serde(flatten)]
        settings: Map<String, Value>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tools: Vec<Verbatim<&'a str>>,
        #[serde(flatten)]
        own: T,
    }

    let size = request.size_with(history.iter().map(|piece| piece.len()).sum());
    let own = own(history.into_iter().filter(|piece| !piece.is_empty()).map(Verbatim).collect());
    to_bytes(&Body { settings, tools: request.tools.entries().map(Verbatim).collect(), own }, size)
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

/// The fields that hold an answer to its schema.
#[derive(Serialize)]
pub(super) struct AnswerFormat<'a> {
    name: &'a str,
    strict: bool,
    schema: Verbatim<&'a str>,
}

pub(super) fn answer_format<'a>(request: &Request<'a>) -> Option<AnswerFormat<'a>> {
    let schema = &request.answer?.strict(Dialect::OpenAi).ok()?.json;
    Some(AnswerFormat { name: "answer", strict: true, schema: Verbatim(schema) })
}
