//! Uses another server's tools.

mod adapt;
mod decode;
mod import;
mod session;
mod transport;

use std::fmt;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use import::Import;
use session::Session;
use tool_runtime_core::Toolset;
use transport::Transport;

use super::Error;

/// How to reach an MCP server, and which of its tools to use.
///
/// ```no_run
/// use tool_runtime::{Toolset, mcp};
///
/// # async fn example(own: Toolset, token: &str) -> Result<(), mcp::Error> {
/// let tickets = mcp::Client::url("https://tickets.example.com/mcp")
///     .bearer_token(token)
///     .prefixed("tickets")
///     .connect()
///     .await?;
/// let tools = own.with(tickets);
/// # Ok(()) }
/// ```
#[must_use = "a client does nothing until `connect` is awaited"]
pub struct Client {
    transport: Transport,
    headers: Vec<(String, String)>,
    import: Import,
    connect_timeout: Duration,
    legacy_handshake: bool,
}

impl Client {
    /// A server that runs as a child process. This takes the command and leaves an empty one.
    ///
    /// The child gets the variables that are set on the command, and of the app's own only the
    /// likes of `PATH` and `HOME`. Its standard error is the app's.
    pub fn command(command: &mut Command) -> Self {
        Self::new(Transport::Child(Box::new(std::mem::replace(command, Command::new("")))))
    }

    /// A server at a Streamable HTTP endpoint.
    pub fn url(url: impl Into<String>) -> Self {
        Self::new(Transport::Http(url.into()))
    }

    fn new(transport: Transport) -> Self {
        let (headers, import) = Default::default();
        let connect_timeout = Duration::from_secs(60);
        Self { transport, headers, import, connect_timeout, legacy_handshake: false }
    }

    /// Sends this header with every HTTP request.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sends `Authorization: Bearer {token}` with every HTTP request.
    pub fn bearer_token(self, token: impl AsRef<str>) -> Self {
        self.header("authorization", format!("Bearer {}", token.as_ref().trim()))
    }

    /// Puts `prefix` and an underscore before each name, and shortens names that grow too long.
    pub fn prefixed(mut self, prefix: &str) -> Self {
        self.import.prefix = format!("{prefix}_");
        self
    }

    /// Uses only these tools, by the server's names. Connecting fails if one is missing.
    pub fn only(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.import.only.get_or_insert_default().extend(names.into_iter().map(Into::into));
        self
    }

    /// Leaves out these tools, by the server's names. Connecting fails if one is missing.
    pub fn except(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.import.except.extend(names.into_iter().map(Into::into));
        self
    }

    /// Believes the server about which tools are read-only or idempotent, so that their calls may
    /// overlap or be repeated. Otherwise every tool counts as having side effects.
    pub fn trust_annotations(mut self) -> Self {
        self.import.trusts_annotations = true;
        self
    }

    /// How long a call may take, in place of the agent's default.
    pub fn tool_timeout(mut self, timeout: Duration) -> Self {
        self.import.timeout = Some(timeout);
        self
    }

    /// How long the server may take to start and list its tools. The default is 60 seconds.
    pub fn connect_timeout(self, connect_timeout: Duration) -> Self {
        Self { connect_timeout, ..self }
    }

    /// Starts with the handshake of revision 2025-11-25 and earlier, for a server that exits or
    /// stalls when asked whether it speaks a later one.
    pub fn legacy_handshake(self) -> Self {
        Self { legacy_handshake: true, ..self }
    }

    /// Starts or reaches the server, and reads its tools.
    ///
    /// # Errors
    /// The server fails or is too slow, or some tools cannot be offered to a model.
    pub async fn connect(self) -> Result<Connection, Error> {
        let server = self.transport.label();
        let start = async {
            let service = self.transport.open(&self.headers, self.legacy_handshake).await?;
            let session = Session::new(server.clone(), service);
            session.list().await.map(|listed| (Arc::new(session), listed))
        };
        let too_slow = |_| Err(format!("it took more than {:?}", self.connect_timeout));
        let (session, listed) = tokio::time::timeout(self.connect_timeout, start)
            .await
            .unwrap_or_else(too_slow)
            .map_err(|reason| Error::Connect { server, reason })?;
        Ok(Connection { tools: self.import.toolset(&listed, &session)?, session })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("server", &self.transport.label()).finish_non_exhaustive()
    }
}

/// A server's tools, ready to call. It converts into a [`Toolset`].
///
/// The connection stays open, and a child process runs, until this and all of its tools are dropped.
#[derive(Clone)]
pub struct Connection {
    tools: Toolset,
    session: Arc<Session>,
}

impl Connection {
    /// The tools that the server listed on connecting.
    pub fn tools(&self) -> Toolset {
        self.tools.clone()
    }

    /// The server's advice on using its tools. No model sees it unless the app passes it on.
    pub fn instructions(&self) -> Option<&str> {
        self.session.instructions.as_deref()
    }

    /// The revision of the protocol in use, such as `2026-07-28`.
    pub fn protocol_version(&self) -> &str {
        &self.session.protocol_version
    }

    /// Ends the connection now and waits for a child process to exit. Later calls fail.
    pub async fn close(self) {
        self.session.close().await;
    }
}

impl From<Connection> for Toolset {
    fn from(connection: Connection) -> Self {
        connection.tools
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Connection");
        out.field("server", &self.session.server).field("tools", &self.tools).finish()
    }
}
