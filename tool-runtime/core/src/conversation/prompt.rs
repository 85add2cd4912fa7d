//! What the user says.

use std::collections::BTreeSet;

use serde_json::Value;

use super::message::to_json;
use super::{Message, Role};
use crate::tool::{Content, Document, Image, SearchResult};

/// What the user says: text, or text with images and documents.
///
/// ```
/// use tool_runtime::{Image, Prompt};
///
/// let prompt = Prompt::from(Image::url("https://example.com/chart.png")).with("What is the trend?");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pieces: Vec<Content>,
    /// The pieces that end a prefix worth caching.
    breakpoints: BTreeSet<usize>,
}

impl Prompt {
    /// Adds text, an image or a document.
    #[must_use]
    pub fn with(mut self, content: impl Into<Content>) -> Self {
        let mut content = content.into();
        // A marker in the history would count against the request's limit for ever.
        let is_marked = match &mut content {
            Content::Block(Value::Object(block)) => block.remove("cache_control").is_some(),
            _ => false,
        };
        self.pieces.extend(Some(content).filter(|content| !content.is_blank()));
        if is_marked { self.cache_breakpoint() } else { self }
    }

    /// Has the provider cache everything up to here, for other conversations that start the same
    /// way: a long document, say, before each one's own question.
    ///
    /// A request to Anthropic carries the conversation's latest two, or four with
    /// [`Cache::Off`](crate::Cache::Off).
    #[must_use]
    pub fn cache_breakpoint(mut self) -> Self {
        self.breakpoints.extend(self.pieces.len().checked_sub(1));
        self
    }

    /// The user message that says this. `None` if it says nothing.
    pub fn into_message(self) -> Option<Message> {
        let blocks: Vec<_> = self.pieces.iter().map(to_json).collect();
        let message = Message::new(Role::User, blocks.iter().map(String::as_str), None);
        (!blocks.is_empty()).then(|| message.with_breakpoints(Vec::from_iter(self.breakpoints)))
    }
}

macro_rules! prompt_from {
    ($($piece:ty),*) => {$(
        impl From<$piece> for Prompt {
            fn from(piece: $piece) -> Self {
                Self::default().with(piece)
            }
        }
    )*};
}

prompt_from!(&str, String, Image, Document, SearchResult);

impl From<&String> for Prompt {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<Vec<Content>> for Prompt {
    fn from(pieces: Vec<Content>) -> Self {
        pieces.into_iter().fold(Self::default(), Self::with)
    }
}
