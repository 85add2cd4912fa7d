//! Serving over the standard streams.

use std::io;

use rmcp::ServiceExt;
use rmcp::service::{QuitReason, ServerInitializeError};
use tokio::io::{AsyncRead, AsyncWrite};

use super::Server;
use super::handler::{Handler, Shared};
use crate::Error;

impl Server {
    /// Serves the client that started this process, until it closes standard input.
    ///
    /// On Unix the protocol takes both streams for good: from here on, what the process or its
    /// children print goes to standard error, and their standard input is empty.
    ///
    /// # Errors
    /// A tool cannot be served, or the client does not speak MCP.
    pub async fn stdio(self) -> Result<(), Error> {
        if !self.suppliers.is_empty() {
            let why = "`context_from` reads HTTP requests; over stdio use `context`";
            return Err(Error::Config(why.into()));
        }
        let handler = Handler::new(Shared::new(self)?);
        let streams = take_streams().map_err(|error| Error::Serve(error.to_string()))?;
        let ending = match handler.serve(streams).await {
            Ok(service) => service.waiting().await,
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            Err(error) => return Err(Error::Serve(error.to_string())),
        };
        match ending {
            Ok(QuitReason::JoinError(error)) | Err(error) => Err(Error::Serve(error.to_string())),
            Ok(_) => Ok(()),
        }
    }
}

#[cfg(unix)]
fn take_streams() -> io::Result<(impl AsyncRead + Unpin, impl AsyncWrite + Unpin)> {
    use std::fs::File;
    use std::os::fd::AsFd;

    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;

    // A read that waits in tokio's blocking pool would keep the runtime from shutting down.
    let (reader, mut writer) = io::pipe()?;
    std::thread::Builder::new().name("mcp-stdin".into()).spawn(move || {
        // As `dyn Read` it is not spliced, which would lock the pipe while a socket is silent.
        io::copy(&mut &input as &mut dyn io::Read, &mut writer)
    })?;
    let reader = tokio::net::unix::pipe::Receiver::from_owned_fd(reader.into())?;
    Ok((reader, tokio::fs::File::from_std(output)))
}

#[cfg(not(unix))]
fn take_streams() -> io::Result<(impl AsyncRead + Unpin, impl AsyncWrite + Unpin)> {
    Ok(rmcp::transport::stdio())
}
