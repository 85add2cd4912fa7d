//! What the loop asks of a model, in no API's terms.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Declaration;
use crate::conversation::{ErrorKind, Message};
use crate::schema::Schema;

/// What a provider keeps with a conversation, such as a container's id. It lasts while the
/// conversation is with another provider, so choose keys that are your own.
pub type State = BTreeMap<String, Value>;

/// One request, for a [`Provider`](super::Provider) to encode.
#[derive(Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The app's options.
    pub options: &'a ModelOptions,
    /// The system prompt that the conversation has pinned.
    pub system: Option<&'a str>,
    /// The tools that the conversation has pinned.
    pub tools: &'a Declaration,
    /// The choice for this turn.
    pub tool_choice: &'a ToolChoice,
    /// The history.
    pub messages: Vec<&'a Message>,
    /// The schema that the answer has to fit. Its root is an object.
    pub answer: Option<&'a Schema>,
    /// What earlier replies left in [`Turn::state`](super::Turn::state).
    pub state: &'a State,
    /// The history has thinking from before the tools or the system prompt changed.
    pub stale_thinking: bool,
    /// It asks for the number of input tokens, which the decoder gives as a reply with usage and no
    /// content. Only a provider that [counts tokens](super::Abilities::counts_tokens) gets one.
    pub only_counts: bool,
}

impl<'a> Request<'a> {
    /// A request with nothing else set, to test a provider's [`encode`](super::Provider::encode).
    pub fn new(options: &'a ModelOptions, tools: &'a Declaration, messages: &'a [Message]) -> Self {
        Self {
            options,
            system: None,
            tools,
            tool_choice: &ToolChoice::Auto,
            messages: messages.iter().collect(),
            answer: None,
            state: const { &State::new() },
            stale_thinking: false,
            only_counts: false,
        }
    }

    /// About how large its body is, with messages of `history` bytes.
    pub(super) fn size_with(&self, history: usize) -> usize {
        let tools: usize = self.tools.entries().map(|json| json.len() + 1).sum();
        history + 32 * self.messages.len() + tools + self.system.map_or(0, str::len) + 1024
    }
}

/// The options of an agent or a run that go into each request.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ModelOptions {
    /// `None` leaves it to the provider.
    pub max_tokens: Option<u32>,
    /// `None` leaves it to the model.
    pub thinking: Option<Thinking>,
    /// `None` leaves it to the model.
    pub effort: Option<Effort>,
    /// Text at which to stop.
    pub stop_sequences: Vec<String>,
    /// At most one call per reply.
    pub disable_parallel_tool_use: bool,
    /// Further fields of the body: see [`add_body_fields`](Self::add_body_fields).
    pub body_fields: Map<String, Value>,
}

impl ModelOptions {
    /// Lays the app's extra fields over `body`. Where both have an object, its fields are joined.
    ///
    /// # Errors
    /// The app set one of the `reserved` fields, which the provider writes apart.
    pub fn add_body_fields(
        &self,
        body: &mut Map<String, Value>,
        reserved: &[&str],
    ) -> Result<(), ErrorKind> {
        for (name, value) in &self.body_fields {
            match (body.get_mut(name), value) {
                _ if reserved.contains(&name.as_str()) => {
                    let why = format!(
                        "`{name}` belongs to the agent loop and cannot be set with `body_field`"
                    );
                    return Err(ErrorKind::Config(why));
                }
                (Some(Value::Object(known)), Value::Object(more)) => known.extend(more.clone()),
                _ => _ = body.insert(name.clone(), value.clone()),
            }
        }
        Ok(())
    }
}

/// Whether the model has to call a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ToolChoice {
    /// It chooses.
    #[default]
    Auto,
    /// It has to call some tool.
    Any,
    /// It has to call this tool.
    Tool(String),
    /// It may call none.
    None,
}

impl ToolChoice {
    /// It has to call the tool `name`.
    pub fn tool(name: impl Into<String>) -> Self {
        Self::Tool(name.into())
    }

    /// Whether it makes the model call a tool.
    pub fn is_forced(&self) -> bool {
        matches!(self, Self::Any | Self::Tool(_))
    }
}

/// Whether the model thinks before it answers. Each model takes only some of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Thinking {
    /// As much as it sees fit.
    Adaptive,
    /// As much as it sees fit, with a summary streamed as [`Event::Thinking`](crate::Event::Thinking).
    Summarized,
    /// Only between calls.
    BetweenTools,
    /// Up to this many tokens, from 1,024 to below `max_tokens`.
    Budget(u32),
    /// Not at all.
    Disabled,
}

/// How hard the model works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effort {
    /// Fastest and cheapest.
    Low,
    /// Between the two.
    Medium,
    /// Thorough.
    High,
    /// More thorough still.
    XHigh,
    /// All that it can.
    Max,
}
