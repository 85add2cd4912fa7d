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
pub mod provider;
pub mod schema;
pub mod text;
mod tool;

#[cfg(feature = "agent")]
pub mod machine {
    //! The agent loop as a state machine, for writing another driver than the agent's own.

    pub use crate::agent::Runner;
    pub use crate::conversation::StoredResult;
    pub use crate::conversation::machine::{
        Archive, Declared, Effect, Input, Job, Machine, Review, Segment, Settings, Strictness,
    };
}

#[cfg(feature = "agent")]
pub mod run {
    //! What the methods of a run, a reply and a conversation return, for code that has to name it.

    pub use crate::agent::{Citation, Events, RunHandle};
    pub use crate::conversation::NotPending;
}

pub mod tooling {
    //! What code that makes, inspects or calls tools at run time may have to name.

    pub use crate::tool::{
        Arguments, DefinitionError, Dispatch, Effects, History, IntoOutput, MediaError, Source,
    };
}

pub use serde_json::{Value, json};
pub use tokio_util::sync::CancellationToken;
pub use tool::{
    Call, Content, Context, Document, Image, Json, Native, Output, Progress, SearchResult, Tool,
    ToolError, ToolErrorKind, Toolset,
};
pub use tool_runtime_macros::{input, tool, tools, toolset};
#[cfg(feature = "agent")]
pub use {
    agent::{
        Agent, Answer, ClaimStore, Event, Hook, Outcome, PartialArguments, Reply, Run, Verdict,
    },
    conversation::{
        ApiError, ApiErrorKind, Conversation, Decision, Error, ErrorKind, Limit, Message, Part,
        Prices, Prompt, Role, ToolCall, Usage,
    },
    provider::anthropic::{Anthropic, Cache, Clearing, Compaction, hosted},
    provider::openai::OpenAi,
    provider::{Effort, Thinking, ToolChoice},
};
