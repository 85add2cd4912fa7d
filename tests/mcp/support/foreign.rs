//! Somebody else's MCP server, which says whatever a test wants.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tool_runtime::mcp::Client;

use super::serve_app;
use super::wire::STATELESS;

/// A client of a server that answers each `(method, params)` with a `result` or `error` member.
pub(crate) async fn answering(
    answer: impl Fn(&str, &Value) -> Value + Clone + Send + Sync + 'static,
) -> Client {
    let handler = move |Json(request): Json<Value>| async move {
        let Some(id) = request.get("id") else { return StatusCode::ACCEPTED.into_response() };
        let mut reply = match request["method"].as_str().unwrap() {
            "server/discover" => json!({"result": {
                "resultType": "complete",
                "supportedVersions": [STATELESS],
                "capabilities": {"tools": {}},
                "ttlMs": 0,
                "cacheScope": "private",
            }}),
            method => answer(method, &request["params"]),
        };
        (reply["jsonrpc"], reply["id"]) = ("2.0".into(), id.clone());
        Json(reply).into_response()
    };
    Client::url(serve_app(Router::new().route("/mcp", post(handler))).await)
}

/// A client of a server with these tools, each of which returns the name and arguments it got.
pub(crate) async fn listing(tools: Value) -> Client {
    answering(move |method, params| match method {
        "tools/list" => json!({"result": {"tools": tools}}),
        _ => text_result(&format!("{} {}", params["name"].as_str().unwrap(), params["arguments"])),
    })
    .await
}

/// A client of a server whose one tool, `act`, answers like this.
pub(crate) async fn acting(
    act: impl Fn(&Value) -> Value + Clone + Send + Sync + 'static,
) -> Client {
    answering(move |method, params| match method {
        "tools/list" => json!({"result": {"tools": [named("act")]}}),
        _ => act(params),
    })
    .await
}

pub(crate) fn named(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

pub(crate) fn text_result(text: &str) -> Value {
    json!({"result": {"content": [{"type": "text", "text": text}]}})
}
