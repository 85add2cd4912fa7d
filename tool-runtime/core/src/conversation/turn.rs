//! One reply of a model, as a provider's decoder hands it to the loop.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Block, Usage};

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
