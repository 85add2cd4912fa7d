//! The blocks that messages are stored as. This is the one place that tells their kinds apart.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::message::to_json;
use super::outcome::with_app_data;
use crate::schema::{Data, MAX_DEPTH};
use crate::tool::{Content, Output};

/// One block of a message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Part {
    /// Text, an image, a document, or a block that only its provider understands.
    Content(Content),
    /// A call of one of the app's tools.
    Call {
        /// The call's id.
        id: String,
        /// The tool's name.
        name: String,
        /// The arguments as JSON text, exactly as the model wrote them.
        arguments: String,
    },
    /// The result of a call.
    Result {
        /// The call's id.
        id: String,
        /// What the model was told, and any [`app_data`](Output::app_data).
        output: Output,
        /// Whether the call failed.
        is_error: bool,
    },
}

/// A stored block's `type`.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Type {
    Text,
    #[serde(alias = "redacted_thinking")]
    Thinking,
    ToolUse,
    ToolResult,
    #[serde(alias = "mcp_tool_use")]
    ServerToolUse,
    #[default]
    #[serde(other)]
    Other,
}

/// The fields of a block that the loop looks at.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Type,
    pub(super) id: Option<String>,
    name: Option<String>,
    toolset_name: Option<String>,
    pub(super) tool_use_id: Option<String>,
    is_error: Option<bool>,
    caller: Value,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

impl<'a> Fields<'a> {
    pub(super) fn of(block: &'a str) -> Self {
        serde_json::from_str(block).unwrap_or_default()
    }

    fn tool_name(&self) -> String {
        tool_name(self.toolset_name.as_deref(), self.name.as_deref().unwrap_or_default())
    }

    fn arguments(&self) -> String {
        self.input.map_or("{}", RawValue::get).to_owned()
    }
}

/// The name of the app's tool, which for a member of a provider's toolset has both parts.
pub(crate) fn tool_name(toolset: Option<&str>, name: &str) -> String {
    toolset.map_or_else(|| name.to_owned(), |set| format!("{set}_{name}"))
}

impl Part {
    pub(super) fn parse(block: &str) -> Self {
        let fields = Fields::of(block);
        match fields.kind {
            Type::ToolUse => Self::Call {
                name: fields.tool_name(),
                arguments: fields.arguments(),
                id: fields.id.unwrap_or_default(),
            },
            Type::ToolResult => {
                let content = fields.content.map_or("[]", RawValue::get);
                let output = match serde_json::from_str::<String>(content) {
                    Ok(text) => Output::new(text),
                    Err(_) => serde_json::from_str::<Vec<Content>>(content)
                        .into_iter()
                        .flatten()
                        .collect(),
                };
                let is_error = fields.is_error.unwrap_or(false);
                Self::Result { id: fields.tool_use_id.unwrap_or_default(), output, is_error }
            }
            _ => Self::Content(serde_json::from_str(block).unwrap_or(Content::Block(Value::Null))),
        }
    }

    /// Gives a result the app data that `find` has for its call's id, as JSON text.
    pub(super) fn with_app_data<'a>(mut self, find: impl FnOnce(&str) -> Option<&'a str>) -> Self {
        if let Self::Result { id, output, .. } = &mut self {
            *output = with_app_data(std::mem::take(output), find(id));
        }
        self
    }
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
        let whole: serde_json::Map<String, Value> = serde_json::from_str(&json)?;
        let fields: Fields<'_> = serde_json::from_str(&json)?;
        let kind = match fields.kind {
            Type::Text => text_kind(whole.get("text").map_or(Ok(""), <&str>::deserialize)?),
            Type::Thinking => Kind::Filler,
            Type::ToolUse => Kind::Call {
                name: fields.tool_name(),
                arguments: fields.arguments(),
                from_code: fields.caller["tool_id"].is_string(),
                id: fields.id.unwrap_or_default(),
                toolset: fields.toolset_name,
            },
            Type::ServerToolUse => Kind::HostedCall(fields.id.unwrap_or_default()),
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
