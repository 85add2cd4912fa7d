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

#[cfg(feature = "builtin")]
#[doc(inline)]
pub use tool_runtime_builtin as builtin;
#[cfg(feature = "catalogue")]
#[doc(inline)]
pub use tool_runtime_catalogue as catalogue;
#[cfg(feature = "cli")]
#[doc(inline)]
pub use tool_runtime_cli as cli;
#[doc(hidden)]
pub use tool_runtime_core::__private;
#[cfg(feature = "openai")]
pub use tool_runtime_core::OpenAi;
#[cfg(feature = "agent")]
pub use tool_runtime_core::{
    Agent, Answer, Anthropic, ApiError, ApiErrorKind, Cache, ClaimStore, Clearing, Compaction,
    Conversation, Decision, Effort, Error, ErrorKind, Event, Hook, Limit, Message, Outcome, Part,
    PartialArguments, Prices, Prompt, Reply, Role, Run, Thinking, ToolCall, ToolChoice, Usage,
    Verdict, check, hosted, machine, provider, run,
};
pub use tool_runtime_core::{
    Call, CancellationToken, Content, Context, Document, Image, Json, Native, Output, Progress,
    SearchResult, Tool, ToolError, ToolErrorKind, Toolset, Value, input, json, schema, tool,
    tooling, tools, toolset,
};
#[cfg(feature = "mcp")]
#[doc(inline)]
pub use tool_runtime_mcp as mcp;
#[cfg(feature = "temporal")]
#[doc(inline)]
pub use tool_runtime_temporal as temporal;
#[cfg(feature = "testing")]
#[doc(inline)]
pub use tool_runtime_testing as testing;
