//! Give a language model tools from Rust.

#![warn(missing_docs, missing_debug_implementations)]

#[doc(hidden)]
#[path = "expansion/mod.rs"]
pub mod __private;
#[cfg(feature = "mcp")]
pub mod mcp;
pub mod schema;
#[cfg(feature = "testing")]
pub mod testing;
mod tool;

pub use serde_json::{Value, json};
pub use tokio_util::sync::CancellationToken;
pub use tool::{
    Arguments, Call, Content, Context, DefinitionError, Dispatch, Document, Effects, Image,
    IntoOutput, Json, MediaError, Native, Output, Progress, SearchResult, Source, Tool, ToolError,
    ToolErrorKind, Toolset,
};
pub use tool_runtime_macros::{input, tool, tools, toolset};
