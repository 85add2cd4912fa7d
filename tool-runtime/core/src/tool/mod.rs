//! Tools and toolsets. Nothing here knows about models.

mod call;
mod content;
mod context;
mod definition;
mod dispatch;
mod error;
mod execute;
mod history;
mod native;
mod non_finite;
mod output;
mod redact;
mod toolset;

#[cfg(feature = "agent")]
pub(crate) use call::Origin;
pub(crate) use call::parse;
pub use call::{Call, Progress};
pub use content::{Content, Document, Image, MediaError, SearchResult, Source};
pub use context::Context;
pub use definition::{DefinitionError, Effects, Tool};
pub use dispatch::{Arguments, Dispatch};
pub use error::{ToolError, ToolErrorKind};
#[cfg(feature = "agent")]
pub(crate) use execute::CallLimits;
pub use history::History;
pub use native::Native;
pub use output::{IntoOutput, Json, Output};
pub use toolset::Toolset;

/// How a call ends.
pub(crate) type CallResult = Result<Output, ToolError>;
