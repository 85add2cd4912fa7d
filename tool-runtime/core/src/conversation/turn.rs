//! One reply of a model, as a provider's decoder hands it to the loop.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::message::{Fields, to_json};
use super::{Part, Usage};
use crate::schema::{Data, MAX_DEPTH};

/// One reply of a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    /// Its content, in order.
    pub blocks: Vec<Block>,
    /// Why it ended.
    pub stop: Stop,
    /// What it cost.
    pub usage: Usage,
    /// The provider's id for it.
    pub id: Option<String>,
    /// JSON that an API with another message format needs back, such as reasoning items. It is
    /// stored beside the blocks, and read with [`Message::original`](crate::Message::original).
    pub original: Option<String>,
    /// Values that later requests get as [`Request::state`](crate::provider::Request::state).
    pub state: BTreeMap<String, Value>,
}

impl Turn {
    /// A reply with nothing but content, a reason to stop and usage.
    pub fn new(blocks: Vec<Block>, stop: Stop, usage: Usage) -> Self {
        Self { blocks, stop, usage, id: None, original: None, state: BTreeMap::new() }
    }
}

/// Why a reply ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The model has answered.
    Finished,
    /// The model wants the results of its calls.
    ToolUse,
    /// The provider wants the reply back, to go on with it.
    Paused,
    /// It reached `max_tokens`.
    MaxTokens,
    /// It filled the context window.
    ContextWindow,
    /// The model or a filter declined.
    Refused {
        /// The provider's category.
        category: Option<String>,
        /// The provider's words.
        explanation: Option<String>,
    },
    /// The reply is unusable for this reason, and asking again may work.
    Discarded(String),
    /// Any other reason, which the loop takes for an incomplete reply.
    Other(String),
}

/// One block of a reply, kept as the JSON that will go back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    pub(super) json: String,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Kind {
    EmptyText,
    /// White space or thinking: kept, but no message on its own.
    Filler,
    Call {
        id: String,
        name: String,
        toolset: Option<String>,
        from_code: bool,
        arguments: String,
    },
    HostedCall(String),
    HostedResult(String),
    Other,
}

impl Block {
    /// Any block in Anthropic's form.
    ///
    /// # Errors
    /// It is not a JSON object, or a field that the loop reads has the wrong type.
    pub fn parse(json: String) -> serde_json::Result<Self> {
        // A `Value` is stricter than raw JSON about depth and escapes, as is the API that gets it back.
        serde_json::from_str::<serde_json::Map<String, Value>>(&json)?;
        let fields: Fields<'_> = serde_json::from_str(&json)?;
        let kind = match &*fields.kind {
            "text" => text_kind(&serde_json::from_str::<String>(
                fields.text.map_or("\"\"", RawValue::get),
            )?),
            "thinking" | "redacted_thinking" => Kind::Filler,
            "tool_use" => Kind::Call {
                name: fields.tool_name(),
                arguments: fields.input.map_or("{}", RawValue::get).to_owned(),
                from_code: fields.caller["tool_id"].is_string(),
                id: fields.id.unwrap_or_default(),
                toolset: fields.toolset_name,
            },
            "server_tool_use" | "mcp_tool_use" => Kind::HostedCall(fields.id.unwrap_or_default()),
            _ => fields.tool_use_id.map_or(Kind::Other, Kind::HostedResult),
        };
        Ok(Self { json, kind })
    }

    /// A text block.
    pub fn text(text: &str) -> Self {
        Self {
            json: format!(r#"{{"type":"text","text":{}}}"#, to_json(text)),
            kind: text_kind(text),
        }
    }

    /// A call, with its arguments as the model wrote them. The loop replaces an empty or reused id.
    pub fn call(id: &str, name: &str, arguments: String) -> Self {
        let json = format!(
            r#"{{"type":"tool_use","id":{},"name":{},"input":{{}}}}"#,
            to_json(id),
            to_json(name)
        );
        let kind = Kind::Call {
            id: id.into(),
            name: name.into(),
            toolset: None,
            from_code: false,
            arguments: "{}".into(),
        };
        Self { json, kind }.with_arguments(arguments)
    }

    /// Gives a call the arguments that were streamed for it. Empty ones change nothing.
    ///
    /// Anything but a JSON object of at most 120 levels stays out of the history, where it would
    /// spoil every later request; the call is then answered with an error.
    #[must_use]
    pub fn with_arguments(mut self, streamed: String) -> Self {
        if streamed.trim().is_empty() {
            return self;
        }
        let fits =
            |input: Data| matches!(input, Data::Object(_)) && !input.is_deeper_than(MAX_DEPTH);
        if Data::parse(&streamed).is_ok_and(fits) {
            self.set("input", &streamed);
        }
        if let Kind::Call { arguments, .. } = &mut self.kind {
            *arguments = streamed;
        }
        self
    }

    /// Gives a call another id.
    pub(crate) fn set_call_id(&mut self, new: &str) {
        if let Kind::Call { id, .. } = &mut self.kind
            && id != new
        {
            new.clone_into(id);
            self.set("id", &to_json(new));
        }
    }

    /// Replaces one field, leaving the others byte for byte.
    fn set(&mut self, field: &str, json: &str) {
        if let Ok(mut fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(&self.json)
            && let Ok(value) = serde_json::from_str(json)
        {
            fields.insert(field.into(), value);
            self.json = to_json(&fields);
        }
    }

    pub(crate) fn to_part(&self) -> Part {
        Part::parse(&self.json)
    }

    pub(super) fn json(&self) -> &str {
        &self.json
    }

    /// The id, tool name and arguments, if this is a call of one of the app's tools.
    pub(crate) fn as_call(&self) -> Option<(&str, &str, &str)> {
        match &self.kind {
            Kind::Call { id, name, arguments, .. } => Some((id, name, arguments)),
            _ => None,
        }
    }
}

fn text_kind(text: &str) -> Kind {
    match text.trim() {
        _ if text.is_empty() => Kind::EmptyText,
        "" => Kind::Filler,
        _ => Kind::Other,
    }
}
