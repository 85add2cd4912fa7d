//! Both ends of the protocol written out by hand, so that neither side is tested only by the other.

#[cfg(unix)]
pub(crate) mod child;
pub(crate) mod foreign;
pub(crate) mod wire;

use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tool_runtime::mcp::Server;
use tool_runtime::testing::{Request, ScriptedModel, Turn, say};
use tool_runtime::{Agent, Anthropic, Call, Tool, Toolset, json};

/// A PNG file of one pixel, in Base64.
pub(crate) const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";

pub(crate) async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    (listener, url)
}

/// Serves for the rest of the test, and gives the URL.
pub(crate) async fn serve(server: Server) -> String {
    let (listener, url) = listen().await;
    tokio::spawn(async { server.http_on(listener).await.unwrap() });
    url
}

pub(crate) async fn serve_app(app: axum::Router) -> String {
    let (listener, url) = listen().await;
    tokio::spawn(async { axum::serve(listener, app).await.unwrap() });
    url
}

/// Runs an agent whose model makes these calls, and gives the accepted request with their results.
pub(crate) async fn run_agent(tools: Toolset, calls: Turn) -> Request {
    let model = ScriptedModel::start([calls, say("Done.")]).await;
    let provider = Anthropic::new("claude-sonnet-5-6", "key").base_url(model.url());
    assert_eq!(Agent::new(provider, tools).run("Go.").await.unwrap().text(), "Done.");
    model.requests().pop().unwrap()
}

/// Fails a test that would otherwise hang.
pub(crate) async fn soon<T>(future: impl IntoFuture<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(50), future).await.expect("it hung")
}

/// A tool `wait` that never ends, and says when it has `"started"` and when it is `"cancelled"`.
pub(crate) fn endless_tool() -> (Tool, mpsc::UnboundedReceiver<&'static str>) {
    let (sender, events) = mpsc::unbounded_channel();
    let tool = Tool::new("wait", "Never ends.", json!({"type": "object"}), move |call: Call| {
        let (sender, cancellation) = (sender.clone(), call.cancellation().clone());
        call.progress("waiting");
        _ = sender.send("started");
        tokio::spawn(async move {
            cancellation.cancelled().await;
            _ = sender.send("cancelled");
        });
        std::future::pending::<()>()
    });
    (tool, events)
}
