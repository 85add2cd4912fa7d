//! Serves a toolset to MCP clients.

mod confirm;
mod encode;
mod handler;
mod http;
mod progress;
mod stdio;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use tool_runtime_core::Toolset;
use tool_runtime_core::tooling::Dispatch;

/// Adds a value from the HTTP request to a call, or refuses the call.
type Supplier = dyn for<'a> Fn(Dispatch<'a>, &Parts) -> Option<Dispatch<'a>> + Send + Sync;

/// Offers a toolset to MCP clients.
///
/// Set options, then end with [`stdio`](Self::stdio), [`http`](Self::http) or
/// [`endpoint`](Self::endpoint). Calls are checked, timed and guarded as they are for a model.
///
/// ```no_run
/// # async fn example(tools: tool_runtime::Toolset) -> Result<(), tool_runtime::mcp::Error> {
/// tool_runtime::mcp::Server::new(tools).stdio().await
/// # }
/// ```
#[derive(Clone)]
#[must_use = "a server does nothing until it is given a transport"]
pub struct Server {
    tools: Toolset,
    info: ServerConfig,
    suppliers: Vec<Arc<Supplier>>,
    trusts_client: bool,
    tool_timeout: Duration,
    max_result_bytes: usize,
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Server {
    /// A server of these tools.
    pub fn new(tools: impl Into<Toolset>) -> Self {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        Self {
            tools: tools.into(),
            info: ServerConfig::new(capabilities).with_server_info(super::implementation()),
            suppliers: Vec::new(),
            trusts_client: false,
            tool_timeout: Duration::from_secs(60),
            max_result_bytes: 1_000_000,
            hosts: Vec::new(),
            origins: Vec::new(),
        }
    }

    /// The name and version that clients show.
    pub fn named(mut self, name: impl Into<String>, version: impl Into<String>) -> Self {
        self.info.server_info = Implementation::new(name, version);
        self
    }

    /// Advice on using the tools together, which clients may give their model.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.info.instructions = Some(instructions.into());
        self
    }

    /// Supplies a `#[context]` value to the calls of every client.
    pub fn context<T: Send + Sync + 'static>(self, value: T) -> Self {
        Self { tools: self.tools.context(value), ..self }
    }

    /// Supplies a `#[context]` value to each call from its HTTP request, such as the user that the
    /// app's middleware signed in. On `None` the call is refused.
    pub fn context_from<T: Send + Sync + 'static>(
        mut self,
        extract: impl Fn(&Parts) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        self.suppliers.push(Arc::new(move |call, request| Some(call.context(extract(request)?))));
        self
    }

    /// Runs `confirm` tools without asking, for a client that asks its user before every call.
    ///
    /// Otherwise the user is asked through the client, and a client that cannot ask is refused.
    pub fn trust_client_approval(self) -> Self {
        Self { trusts_client: true, ..self }
    }

    /// The timeout for a tool without its own. The default is 60 seconds.
    pub fn tool_timeout(self, tool_timeout: Duration) -> Self {
        Self { tool_timeout, ..self }
    }

    /// The most text that a result may hold. The default is 1,000,000 bytes.
    pub fn max_result_bytes(self, max_result_bytes: usize) -> Self {
        Self { max_result_bytes, ..self }
    }

    /// Accepts HTTP requests for this host, such as `api.example.com`, besides loopback.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Accepts HTTP requests from pages of this origin, such as `https://app.example.com`, besides
    /// pages on loopback. Clients other than browsers send no origin and need no entry.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("tools", &self.tools).finish_non_exhaustive()
    }
}
