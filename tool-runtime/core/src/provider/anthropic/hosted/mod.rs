//! Tools that Anthropic runs on its own servers.
//!
//! ```no_run
//! use tool_runtime::hosted::{WebFetch, WebSearch};
//! use tool_runtime::{Agent, Anthropic, tools};
//!
//! # async fn example() -> Result<(), tool_runtime::Error> {
//! let tools = tools![].with(WebSearch::new().max_uses(3)).with(WebFetch::new().citable());
//! let agent = Agent::new(Anthropic::from_env("claude-sonnet-5-6")?, tools);
//! let reply = agent.run("What changed in the latest Rust release?").await?;
//! println!("{reply}"); // The answer, then its sources.
//! # Ok(()) }
//! ```
//!
//! Their calls never reach the app, so hooks and approvals do not apply to them. A tool that has
//! no builder here can be declared as JSON, with [`Tool::hosted`].

mod calls;
pub(super) mod rules;
mod web;

pub use calls::{CodeRun, FetchedPage, HostedCall, HostedError, HostedOutput, SearchHit};
pub(crate) use calls::{calls_since, read_result, unavailable};
use serde_json::json;
pub use web::{Location, WebFetch, WebSearch};

use crate::tool::{Native, Tool, Toolset};

/// Runs the model's code in a sandbox, whose files last for the conversation.
///
/// That code can also call the app's [`programmatic`](Tool::programmatic) tools.
#[derive(Clone, Debug)]
#[must_use]
pub struct CodeExecution(Entry);

impl CodeExecution {
    /// Version `20260120`.
    pub fn new() -> Self {
        let about = "Run code in a sandbox on Anthropic's servers.";
        Self(Entry::new("code_execution", "20260120", about))
    }

    /// Another version, such as `20250825` or `20260521`.
    pub fn version(self, date: &str) -> Self {
        Self(self.0.version(date))
    }
}

/// Finds [`deferred`](Tool::deferred) tools for the model.
///
/// On a Claude model that this release knows, a toolset with deferred tools and no search of its
/// own gets [`bm25`](Self::bm25).
#[derive(Clone, Debug)]
#[must_use]
pub struct ToolSearch(Entry);

impl ToolSearch {
    /// The model searches in plain words.
    pub fn bm25() -> Self {
        Self::named("tool_search_tool_bm25")
    }

    /// The model searches with a regular expression.
    pub fn regex() -> Self {
        Self::named("tool_search_tool_regex")
    }

    fn named(name: &'static str) -> Self {
        Self(Entry::new(name, "20251119", "Find tools that are not loaded yet."))
    }
}

/// A server tool's entry in the request's list of tools.
#[derive(Clone, Debug)]
struct Entry {
    name: &'static str,
    about: &'static str,
    definition: serde_json::Value,
}

impl Entry {
    fn new(name: &'static str, date: &str, about: &'static str) -> Self {
        Self { name, about, definition: json!({"name": name}) }.version(date)
    }

    fn version(self, date: &str) -> Self {
        let kind = format!("{}_{date}", self.name);
        self.set("type", kind)
    }

    fn set(mut self, option: &str, value: impl Into<serde_json::Value>) -> Self {
        self.definition[option] = value.into();
        self
    }
}

macro_rules! into_toolset {
    ($($builder:ty => $default:ident),*) => {$(
        impl Default for $builder {
            fn default() -> Self {
                Self::$default()
            }
        }

        impl From<$builder> for Toolset {
            fn from(builder: $builder) -> Self {
                let Entry { name, about, definition } = builder.0;
                Tool::hosted(name, about, Native::new("anthropic", definition)).into()
            }
        }
    )*};
}

into_toolset!(WebSearch => new, WebFetch => new, CodeExecution => new, ToolSearch => bm25);
