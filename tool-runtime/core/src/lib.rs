//! Give a language model tools from Rust.
//!
//! [`#[tool]`](macro@tool) turns a function and its doc comments into a tool with a strict schema.
//! [`tools![]`](tools) lists tools in a [`Toolset`], and an [`Agent`] lets a model call them.
//!
//! ```no_run
//! use tool_runtime::{Agent, Anthropic, Error, tool, tools};
//!
//! /// Get the current weather in a city.
//! #[tool(read_only)]
//! async fn get_weather(
//!     /// Its name in English.
//!     city: &str,
//! ) -> String {
//!     format!("It is 21°C and sunny in {city}.")
//! }
//!
//! # async fn example() -> Result<(), Error> {
//! let agent = Agent::new(Anthropic::from_env("claude-sonnet-5-6")?, tools![get_weather]);
//! println!("{}", agent.run("Do I need an umbrella in Lisbon?").await?);
//! # Ok(()) }
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `rustls` (default) | `agent`, with TLS from rustls |
//! | `native-tls` | `agent`, with the system's TLS |
//! | `agent` | The agent and Anthropic. Without it, the macros and toolsets need no HTTP stack. |
//! | `builtin` | A text editor, memory, a shell and computer use |
//! | `openai` | OpenAI, and servers that speak Chat Completions |
//! | `json-schema` | All of JSON Schema in hand-written schemas, such as `if` and `contains` |
//! | `mcp` | Serving a toolset over MCP, and using another server's tools |
//! | `catalogue` | Docs and a manifest, generated from a toolset |
//! | `cli` | `catalogue`, and a command line for any toolset |
//! | `temporal` | Runs that outlive their process, on any number of workers |
//! | `testing` | A scripted model, record and replay, and evaluation |

#![warn(missing_docs, missing_debug_implementations)]

#[doc(hidden)]
#[path = "expansion/mod.rs"]
pub mod __private;
#[cfg(feature = "agent")]
mod agent;
#[cfg(feature = "builtin")]
pub mod builtin;
#[cfg(feature = "catalogue")]
pub mod catalogue;
#[cfg(feature = "agent")]
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "agent")]
mod conversation;
#[cfg(feature = "agent")]
pub mod hosted;
#[cfg(feature = "agent")]
mod inert;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "agent")]
pub mod provider;
pub mod schema;
#[cfg(feature = "temporal")]
pub mod temporal;
#[cfg(feature = "testing")]
pub mod testing;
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

#[cfg(feature = "openai")]
pub use provider::openai::OpenAi;
pub use serde_json::{Value, json};
pub use tokio_util::sync::CancellationToken;
pub use tool::{
    Arguments, Call, Content, Context, DefinitionError, Dispatch, Document, Effects, Image,
    IntoOutput, Json, MediaError, Native, Output, Progress, SearchResult, Source, Tool, ToolError,
    ToolErrorKind, Toolset,
};
pub use tool_runtime_macros::{input, tool, tools, toolset};
