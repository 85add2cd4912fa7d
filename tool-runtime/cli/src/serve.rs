//! `mcp`: the tools, for MCP clients.

use std::net::Ipv4Addr;

use tokio::net::TcpListener;
use tool_runtime_core::{Tool, Toolset};
use tool_runtime_mcp::Server;

use super::arguments::Mcp;
use super::console::{self, PLAIN, YELLOW};
use super::{Cli, Failure};

pub(super) async fn run(cli: &Cli, options: Mcp) -> Result<(), Failure> {
    let (hosted, own): (Toolset, Toolset) = cli.tools.iter().cloned().partition(Tool::is_hosted);
    for name in hosted.iter().map(Tool::name) {
        console::remark(YELLOW, &format!("`{name}` is not served: only its provider can run it\n"));
    }
    // A command line does not know its app's version.
    let mut server = Server::new(own).named(&cli.title, "0.0.0");
    if !cli.about.is_empty() {
        server = server.instructions(&cli.about);
    }
    if options.trust_client_approval {
        server = server.trust_client_approval();
    }
    let server = (cli.configure_server)(server);
    let served = match options.http {
        Some(port) => server.http_on(listen(port).await?).await,
        None => server.stdio().await,
    };
    served.map_err(|error| Failure::Negative(error.to_string()))
}

async fn listen(port: u16) -> Result<TcpListener, Failure> {
    let unusable = |error| Failure::Usage(format!("cannot listen on port {port}: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unusable)?;
    let address = listener.local_addr().map_err(unusable)?;
    console::remark(PLAIN, &format!("Serving MCP at http://{address}/mcp\n"));
    Ok(listener)
}
