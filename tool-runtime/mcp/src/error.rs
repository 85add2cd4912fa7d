//! Why serving or connecting failed.

use tool_runtime_core::tooling::DefinitionError;

/// A failure to serve or to connect. A failed call is a [`ToolError`](tool_runtime_core::ToolError)
/// instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option has a value that cannot work.
    #[error("{0}")]
    Config(String),
    /// These tools cannot be served as they are defined.
    #[error("cannot serve these tools over MCP:{}", list(.0))]
    Unservable(Vec<DefinitionError>),
    /// The port or the standard streams failed.
    #[error("cannot serve MCP: {0}")]
    Serve(String),
    /// The server did not start, answer or list its tools.
    #[error("cannot connect to the MCP server `{server}`: {reason}")]
    Connect {
        /// Its program or address.
        server: String,
        /// What went wrong.
        reason: String,
    },
    /// No model could be offered these tools of the server.
    #[error(
        "the MCP server `{server}` has tools that cannot be used; leave them out with \
         `.except([..])`:{}",
        list(.tools)
    )]
    Unusable {
        /// Its program or address.
        server: String,
        /// Each tool, by the server's name for it.
        tools: Vec<DefinitionError>,
    },
}

fn list(faults: &[DefinitionError]) -> String {
    faults.iter().map(|fault| format!("\n- {fault}")).collect()
}
