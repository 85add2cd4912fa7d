//! A finished answer.

use std::fmt;

use crate::conversation::{Conversation, Finish, Message, Usage};

/// A finished answer. Every other ending of a run is an [`Error`](crate::Error).
#[derive(Clone, Debug)]
pub struct Reply {
    text: String,
    conversation: Conversation,
    usage: Usage,
}

impl Reply {
    pub(super) fn new(finish: Finish, conversation: Conversation, usage: Usage) -> Self {
        let text = match finish {
            Finish::Tool(text) => text,
            Finish::Model => {
                let pieces = conversation.last_reply().iter().map(Message::text);
                pieces.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
            }
        };
        Self { text, conversation, usage }
    }

    /// The bare text. It is empty if the model had nothing to add to its calls.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The conversation, for a follow-up or for storing.
    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// Takes the conversation.
    pub fn into_conversation(self) -> Conversation {
        self.conversation
    }

    /// What the run used, over all of its turns and the agents that it called.
    pub fn usage(&self) -> Usage {
        self.usage
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
