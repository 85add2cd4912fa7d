//! Give a language model tools from Rust.

#![warn(missing_docs, missing_debug_implementations)]

#[doc(hidden)]
#[path = "expansion/mod.rs"]
pub mod __private;
#[cfg(feature = "agent")]
mod agent;
#[cfg(feature = "builtin")]
pub mod builtin;
#[cfg(feature = "agent")]
mod conversation;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "agent")]
pub mod provider;
pub mod schema;
#[cfg(feature = "testing")]
pub mod testing;
mod tool;

#[cfg(feature = "agent")]
pub use {
    agent::{
        Agent, Answer, ClaimStore, Event, Events, Hook, Outcome, Reply, Run, RunHandle, Verdict,
    },
    conversation::{
        ApiError, ApiErrorKind, Conversation, Decision, Error, ErrorKind, Limit, Message,
        NotPending, Part, Prices, Prompt, Role, ToolCall, Usage,
    },
    provider::anthropic::{Anthropic, Cache},
    provider::{Effort, Thinking, ToolChoice},
};

pub use serde_json::{Value, json};
pub use tokio_util::sync::CancellationToken;
pub use tool::{
    Arguments, Call, Content, Context, DefinitionError, Dispatch, Document, Effects, Image,
    IntoOutput, Json, MediaError, Native, Output, Progress, SearchResult, Source, Tool, ToolError,
    ToolErrorKind, Toolset,
};
pub use tool_runtime_macros::{input, tool, tools, toolset};
