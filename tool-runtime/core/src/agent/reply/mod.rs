//! A finished answer.

mod citations;
mod render;

use std::fmt;

pub use citations::Citation;

use crate::conversation::machine::{Finish, Machine};
use crate::conversation::{Conversation, Error, ErrorKind, Usage};
use crate::hosted::{self, HostedCall};

/// A finished answer. Every other ending of a run is an [`Error`](crate::Error).
///
/// `Display` gives the text with a mark such as `[1]` after each cited passage, and then the
/// [`sources`](Self::sources). Characters that could drive a terminal are written as escapes.
#[derive(Clone, Debug)]
pub struct Reply {
    text: String,
    citations: Vec<Citation>,
    conversation: Conversation,
    /// How many messages the conversation had before the run.
    earlier: usize,
    usage: Usage,
}

impl Machine {
    /// Takes the conversation out of a machine that has stopped, in its reply or its error.
    ///
    /// # Errors
    /// The run ended without an answer.
    pub fn take_reply(&mut self) -> Result<Reply, Error> {
        let (conversation, usage) = (self.take_conversation(), self.usage());
        let (text, citations) = match self.ending.clone().unwrap_or(Err(ErrorKind::Cancelled)) {
            Ok(Finish::Tool(text)) => (text, Vec::new()),
            Ok(Finish::Model) => citations::read(&conversation),
            Err(why) => return Err(Error::new(why, conversation, usage)),
        };
        Ok(Reply { text, citations, conversation, earlier: self.earlier, usage })
    }
}

impl Reply {
    /// The bare text. It is empty if the model had nothing to add to its calls.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the text cites, in the order of its passages.
    pub fn citations(&self) -> &[Citation] {
        &self.citations
    }

    /// The numbered list that `Display` ends with, for an app that has streamed the text. It is
    /// empty if nothing is cited.
    pub fn sources(&self) -> String {
        render::sources(&self.citations)
    }

    /// The text with a footnote for each source.
    ///
    /// Titles and URLs are escaped, and only `http` and `https` URLs become links. The model's own
    /// Markdown is kept, so render it with raw HTML turned off.
    pub fn markdown(&self) -> String {
        render::markdown(&self.text, &self.citations)
    }

    /// The calls that the provider's own tools made during the run, with their results.
    pub fn hosted_calls(&self) -> Vec<HostedCall> {
        hosted::calls_since(self.conversation.messages(), self.earlier)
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
        f.write_str(&render::plain(&self.text, &self.citations))
    }
}
