//! An MCP client over HTTP that shows every message as JSON.

use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};

use super::soon;

pub(crate) const HANDSHAKE: &str = "2025-11-25";
pub(crate) const STATELESS: &str = "2026-07-28";
pub(crate) const ERAS: [&str; 2] = [HANDSHAKE, STATELESS];

pub(crate) struct Wire {
    http: reqwest::Client,
    url: String,
    era: &'static str,
    capabilities: Value,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) last_id: u32,
}

impl Wire {
    pub(crate) fn new(url: &str, era: &'static str) -> Self {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { http, url: url.into(), era, capabilities: json!({}), headers: vec![], last_id: 0 }
    }

    pub(crate) async fn connect(url: &str, era: &'static str) -> Self {
        Self::new(url, era).start(json!({})).await
    }

    pub(crate) async fn start(mut self, capabilities: Value) -> Self {
        self.capabilities = capabilities;
        if self.era == HANDSHAKE {
            let hello = self.send("initialize", hello(&self.capabilities)).await;
            let session = hello.response.headers()["mcp-session-id"].to_str().unwrap();
            self.headers.push(("mcp-session-id", session.into()));
            self.post(json!({"method": "notifications/initialized"})).await;
        }
        self
    }

    fn prepare(&self, mut message: Value) -> RequestBuilder {
        message["jsonrpc"] = "2.0".into();
        let request = self.http.post(&self.url).header("mcp-protocol-version", self.era);
        let request = self.headers.iter().fold(request, |all, (name, to)| all.header(*name, to));
        request
            .header("accept", "application/json, text/event-stream")
            .header("content-type", "application/json")
            .body(message.to_string())
    }

    /// Sends a notification or an answer.
    pub(crate) async fn post(&self, message: Value) {
        assert_eq!(soon(self.prepare(message).send()).await.unwrap().status(), 202);
    }

    pub(crate) async fn send(&mut self, method: &str, mut params: Value) -> Replies {
        self.last_id += 1;
        if self.era == STATELESS {
            add_meta(&mut params, &self.capabilities);
        }
        let message = json!({"id": self.last_id, "method": method, "params": params});
        let mut request = self.prepare(message).header("mcp-method", method);
        if let Some(name) = params["name"].as_str() {
            request = request.header("mcp-name", name);
        }
        Replies { response: soon(request.send()).await.unwrap(), unread: Vec::new() }
    }

    pub(crate) async fn end_session(&self) -> u16 {
        let mut request = self.prepare(json!({})).build().unwrap();
        *request.method_mut() = reqwest::Method::DELETE;
        soon(self.http.execute(request)).await.unwrap().status().as_u16()
    }

    /// The first message of the reply.
    pub(crate) async fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params).await.next().await
    }

    pub(crate) async fn list(&mut self) -> Value {
        self.request("tools/list", json!({})).await["result"]["tools"].take()
    }

    pub(crate) async fn call(&mut self, name: &str, arguments: Value) -> Value {
        let params = json!({"name": name, "arguments": arguments});
        self.request("tools/call", params).await["result"].take()
    }
}

/// The parameters of `initialize`.
pub(crate) fn hello(capabilities: &Value) -> Value {
    let client = json!({"name": "test", "version": "0"});
    json!({"protocolVersion": HANDSHAKE, "capabilities": capabilities, "clientInfo": client})
}

/// Adds what every request carries when there is no handshake.
pub(crate) fn add_meta(params: &mut Value, capabilities: &Value) {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = STATELESS.into();
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities.clone();
}

/// The text of a result's first block.
pub(crate) fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

pub(crate) struct Replies {
    pub(crate) response: Response,
    unread: Vec<u8>,
}

impl Replies {
    pub(crate) async fn next(&mut self) -> Value {
        loop {
            while let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<_> = self.unread.drain(..=end).collect();
                if let Some(Ok(message)) = line.strip_prefix(b"data:").map(serde_json::from_slice) {
                    return message;
                }
            }
            match soon(self.response.chunk()).await.unwrap() {
                Some(chunk) => self.unread.extend(chunk),
                None => return serde_json::from_slice(&self.unread).expect("one JSON message"),
            }
        }
    }
}
