//! One answer of a scripted model.

use serde_json::{Map, Value};

use super::fault::{At, Fault};
use crate::wire::Failure;

/// A turn that starts with text.
pub fn say(text: impl Into<String>) -> Turn {
    Turn::new().say(text)
}

/// A turn that starts with a tool call.
pub fn call(tool: impl Into<String>, arguments: Value) -> Turn {
    Turn::new().call(tool, arguments)
}

/// A turn that starts with thinking.
pub fn think(thought: impl Into<String>) -> Turn {
    Turn::new().think(thought)
}

/// The answer to one request: a reply, an error or raw bytes, and how it is delivered.
///
/// ```
/// use serde_json::json;
/// use tool_runtime::testing::{At, Fault, Turn, say, think};
///
/// let two_calls = think("Both cities.")
///     .call("get_weather", json!({ "city": "Paris" }))
///     .call("get_weather", json!({ "city": "Oslo" }));
/// let too_long = say("The weather in").stop("max_tokens");
/// let rate_limited = Turn::status(429).header("retry-after", "2");
/// let overloaded_late = say("It is").fault(At::End, Fault::Error(529));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Turn {
    pub(super) reply: Reply,
    pub(super) instead: Option<Instead>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) faults: Vec<(At, Fault)>,
    pub(super) chunk_sizes: Vec<usize>,
}

/// What is sent in place of a reply.
#[derive(Clone, Debug)]
pub(super) enum Instead {
    Error(Failure),
    Raw { status: u16, body: Vec<u8> },
}

#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub blocks: Vec<Block>,
    pub stop: Option<String>,
    pub fields: Map<String, Value>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// Characters of text or arguments in one event.
    pub fragment_size: usize,
}

impl Default for Reply {
    fn default() -> Self {
        Self {
            blocks: Vec::new(),
            stop: None,
            fields: Map::new(),
            input_tokens: 10,
            output_tokens: 5,
            cache_read_tokens: 0,
            cache_write_tokens: 0,
            fragment_size: 16,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Block {
    Text(String),
    Thinking(String),
    Call { id: Option<String>, tool: String, arguments: String },
    Raw(Value),
}

impl Turn {
    /// A reply with no content yet. It counts 10 input and 5 output tokens.
    pub fn new() -> Self {
        Self::default()
    }

    /// An HTTP error in the API's format, with the error type that goes with the status.
    pub fn status(status: u16) -> Self {
        Self::error(status, format!("Scripted error {status}"))
    }

    /// Like [`Turn::status`], with a message of your choice.
    pub fn error(status: u16, message: impl Into<String>) -> Self {
        Self { instead: Some(Instead::Error(Failure::new(status, message))), ..Self::default() }
    }

    /// Exactly these bytes: an event stream under a 200, JSON under any other status, unless a
    /// `content-type` [header](Turn::header) says otherwise.
    pub fn raw(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { instead: Some(Instead::Raw { status, body: body.into() }), ..Self::default() }
    }

    /// Adds a text block.
    pub fn say(self, text: impl Into<String>) -> Self {
        self.push(Block::Text(text.into()))
    }

    /// Adds a thinking block, signed for the conversation in which it is sent.
    pub fn think(self, thought: impl Into<String>) -> Self {
        self.push(Block::Thinking(thought.into()))
    }

    /// Adds a tool call with a fresh id.
    pub fn call(self, tool: impl Into<String>, arguments: Value) -> Self {
        self.call_raw(tool, arguments.to_string())
    }

    /// Adds a tool call whose arguments are this text, which may be cut off, invalid or empty.
    pub fn call_raw(self, tool: impl Into<String>, arguments: impl Into<String>) -> Self {
        self.push(Block::Call { id: None, tool: tool.into(), arguments: arguments.into() })
    }

    /// Adds a tool call with an id of your choice.
    pub fn call_as(self, id: impl Into<String>, tool: impl Into<String>, arguments: Value) -> Self {
        let (id, arguments) = (Some(id.into()), arguments.to_string());
        self.push(Block::Call { id, tool: tool.into(), arguments })
    }

    /// Adds a finished block in the provider's own format, such as a server tool's call or result.
    /// It is streamed the way the provider streams its kind.
    pub fn block(self, block: Value) -> Self {
        self.push(Block::Raw(block))
    }

    fn push(mut self, block: Block) -> Self {
        self.reply.blocks.push(block);
        self
    }

    /// Sets the stop reason, by Anthropic's name for it. The default is `tool_use` for a reply
    /// with a call and `end_turn` for any other.
    pub fn stop(mut self, reason: impl Into<String>) -> Self {
        self.reply.stop = Some(reason.into());
        self
    }

    /// Sets a field of the finished reply in the provider's own format, such as `stop_details`,
    /// `stop_sequence` or `container`.
    pub fn field(mut self, name: impl Into<String>, value: Value) -> Self {
        self.reply.fields.insert(name.into(), value);
        self
    }

    /// Sets the uncached input tokens and the output tokens.
    pub fn usage(mut self, input: u64, output: u64) -> Self {
        (self.reply.input_tokens, self.reply.output_tokens) = (input, output);
        self
    }

    /// Sets the input tokens read from and written to the prompt cache.
    pub fn cached(mut self, read: u64, written: u64) -> Self {
        (self.reply.cache_read_tokens, self.reply.cache_write_tokens) = (read, written);
        self
    }

    /// Adds a response header, or replaces one that is sent by default. An empty value removes it.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.into()));
        self
    }

    /// Makes something happen at a point of the response. A turn can have several faults.
    pub fn fault(mut self, at: At, fault: Fault) -> Self {
        self.faults.push((at, fault));
        self
    }

    /// Sets how many characters of text or arguments one event carries. The default is 16.
    pub fn fragments(mut self, characters: usize) -> Self {
        self.reply.fragment_size = characters.max(1);
        self
    }

    /// Writes the body in pieces of these sizes in bytes, over and over, heedless of events and
    /// characters: `[1]` sends byte by byte, `[7, usize::MAX]` splits once.
    pub fn chunks(mut self, sizes: impl IntoIterator<Item = usize>) -> Self {
        self.chunk_sizes = sizes.into_iter().map(|size| size.max(1)).collect();
        self
    }
}
