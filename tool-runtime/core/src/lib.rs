//! The core of `tool-runtime`: schemas, tools, conversations, the agent and its providers.
//!
//! Apps depend on `tool-runtime`, which re-exports this crate and has the guide. Add-ons, such as
//! `tool-runtime-mcp`, are built on the public API of this one.

#![warn(missing_docs, missing_debug_implementations)]

#[doc(hidden)]
#[path = "expansion/mod.rs"]
pub mod __private;
#[cfg(feature = "agent")]
mod agent;
#[cfg(feature = "agent")]
pub mod check;
#[cfg(feature = "agent")]
mod conversation;
#[cfg(feature = "agent")]
pub mod hosted;
#[cfg(feature = "agent")]
pub mod inert;
#[cfg(feature = "agent")]
pub mod provider;
pub mod schema;
#[cfg(feature = "temporal")]
pub mod temporal;
mod tool;

#[cfg(feature = "agent")]
pub use {
    agent::{
        Agent, Answer, Citation, ClaimStore, Event, Events, Hook, Outcome, PartialArguments, Reply,
        Run, RunHandle, Verdict,
    },
    conversation::{
        ApiError, ApiErrorKind, Conversation, Decision, Error, ErrorKind, Limit, Message,
        NotPending, Part, Prices, Prompt, Role, ToolCall, Usage,
    },
    provider::anthropic::{Anthropic, Cache, Clearing, Compaction},
    provider::{Effort, Thinking, ToolChoice},
};

#[cfg(feature = "agent")]
pub use provider::openai::OpenAi;
pub use serde_json::{Value, json};
pub use tokio_util::sync::CancellationToken;
pub use tool::{
    Arguments, Call, Content, Context, DefinitionError, Dispatch, Document, Effects, Image,
    IntoOutput, Json, MediaError, Native, Output, Progress, SearchResult, Source, Tool, ToolError,
    ToolErrorKind, Toolset,
};
pub use tool_runtime_macros::{input, tool, tools, toolset};
