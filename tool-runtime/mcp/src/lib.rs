//! The Model Context Protocol: serve a [`Toolset`](tool_runtime_core::Toolset), or use another server's tools.
//!
//! Both sides speak revision 2026-07-28 and the earlier ones that start with a handshake, over
//! stdio and Streamable HTTP.
//!
//! ```no_run
//! use std::process::Command;
//! use tool_runtime::mcp;
//!
//! # async fn example(tools: tool_runtime::Toolset) -> Result<(), mcp::Error> {
//! let git = mcp::Client::command(Command::new("uvx").arg("mcp-server-git")).connect().await?;
//! mcp::Server::new(tools.with(git)).stdio().await
//! # }
//! ```

#![warn(missing_docs, missing_debug_implementations)]

mod client;
mod error;
mod server;

pub use client::{Client, Connection};
pub use error::Error;
pub use server::Server;

/// How this library names itself to a peer.
fn implementation() -> rmcp::model::Implementation {
    rmcp::model::Implementation::new("tool-runtime", env!("CARGO_PKG_VERSION"))
}
