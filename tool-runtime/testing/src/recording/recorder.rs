//! A proxy on loopback that keeps what passes through it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use futures_util::stream;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tool_runtime_core::provider::{Http, secrets_in};

use super::redact::Secrets;
use super::{Answered, Asked, Exchange, Recording};
use crate::script::lock;
use crate::server::Server;
use crate::wire::{items, string};

/// The only headers that are recorded. Any other may hold a credential or name an account.
const KEPT_HEADERS: [&str; 7] = [
    "anthropic-version",
    "anthropic-beta",
    "request-id",
    "x-request-id",
    "retry-after",
    "retry-after-ms",
    "x-should-retry",
];

/// Passes an agent's requests on to a real API and records the traffic. It stops when dropped.
///
/// The recording has no credentials, custom headers or query strings. Their values, and whatever
/// you [`redact`](Self::redact), are also removed wherever they are quoted.
///
/// ```no_run
/// use tool_runtime::testing::Recorder;
/// use tool_runtime::{Agent, Anthropic, tools};
///
/// # async fn record() -> Result<(), Box<dyn std::error::Error>> {
/// let recorder = Recorder::start("https://api.anthropic.com").await;
/// let provider = Anthropic::from_env("claude-sonnet-5-6")?.base_url(recorder.url());
/// Agent::new(provider, tools![]).run("Hello").await?;
/// recorder.recording().save("tests/hello.json")?;
/// # Ok(()) }
/// ```
pub struct Recorder {
    tape: Arc<Mutex<Tape>>,
    server: Server,
}

#[derive(Default)]
struct Tape {
    /// Each with the response's bytes so far, which may end inside a character.
    exchanges: Vec<(Exchange, Vec<u8>)>,
    secrets: Secrets,
}

impl Recorder {
    /// Starts a proxy for the API at `base_url`.
    ///
    /// # Panics
    /// If no port on loopback can be bound.
    pub async fn start(base_url: impl Into<String>) -> Self {
        let base_url = base_url.into();
        let (http, tape, stop) = (Arc::default(), Arc::default(), CancellationToken::new());
        let proxy = Proxy { http, base_url, tape: Arc::clone(&tape), stop: stop.clone() };
        let handler = post(|uri, headers, body| proxy.forward(uri, headers, body));
        let server = Server::start(handler, stop).await;
        Self { tape, server: server.expect("the recorder needs a port on loopback") }
    }

    /// Also removes this text from the recording, such as a token that a tool returns.
    #[must_use]
    pub fn redact(self, secret: &str) -> Self {
        lock(&self.tape).secrets.add(secret);
        self
    }

    /// The base URL to give to the provider.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// The traffic so far, without its secrets.
    pub fn recording(&self) -> Recording {
        let Tape { exchanges, secrets } = &*lock(&self.tape);
        let exchanges = exchanges.iter().map(|(exchange, bytes)| {
            let Exchange { mut request, mut response } = exchange.clone();
            secrets.hide_in_json(&mut request.body);
            response.headers.values_mut().for_each(|value| secrets.hide_in_text(value));
            response.body = secrets.hide_in_body(&String::from_utf8_lossy(bytes));
            Exchange { request, response }
        });
        Recording { exchanges: exchanges.collect() }
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("url", &self.url()).finish_non_exhaustive()
    }
}

#[derive(Clone)]
struct Proxy {
    http: Arc<Http>,
    base_url: String,
    tape: Arc<Mutex<Tape>>,
    stop: CancellationToken,
}

impl Proxy {
    async fn forward(self, uri: Uri, mut headers: HeaderMap, body: Bytes) -> Response {
        let request = Asked {
            path: uri.path().into(),
            headers: kept(&headers),
            body: serde_json::from_slice(&body).unwrap_or_default(),
        };
        let Ok(url) = format!("{}{uri}", self.base_url.trim_end_matches('/')).parse() else {
            return (StatusCode::BAD_REQUEST, "the recorder's base URL is malformed")
                .into_response();
        };
        headers.remove(header::HOST);
        headers.remove(header::ACCEPT_ENCODING);
        let mut upstream = reqwest::Request::new(Method::POST, url);
        (*upstream.headers_mut(), *upstream.body_mut()) = (headers, Some(body.into()));
        learn_credentials(&mut lock(&self.tape).secrets, &upstream, &request.body);
        match self.stop.run_until_cancelled(self.http.send(upstream)).await {
            Some(Ok(response)) => self.relay(request, response),
            Some(Err(error)) => (StatusCode::BAD_GATEWAY, error.to_string()).into_response(),
            None => StatusCode::BAD_GATEWAY.into_response(),
        }
    }

    /// Streams the response on. Each chunk is recorded before the client sees it.
    fn relay(self, request: Asked, upstream: reqwest::Response) -> Response {
        let (status, headers) = (upstream.status(), upstream.headers().clone());
        let content_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let response = Answered {
            status: status.as_u16(),
            content_type: content_type.unwrap_or_default().into(),
            headers: kept(&headers),
            body: String::new(),
            broken: false,
        };
        let index = {
            let exchanges = &mut lock(&self.tape).exchanges;
            exchanges.push((Exchange { request, response }, Vec::new()));
            exchanges.len() - 1
        };
        let body = stream::unfold((self, upstream), move |(proxy, mut upstream)| async move {
            let chunk = proxy.stop.run_until_cancelled(upstream.chunk()).await?.transpose()?;
            match (&chunk, &mut lock(&proxy.tape).exchanges[index]) {
                (Ok(chunk), (_, bytes)) => bytes.extend_from_slice(chunk),
                (Err(_), (exchange, _)) => exchange.response.broken = true,
            }
            Some((chunk, (proxy, upstream)))
        });
        (status, headers, Body::from_stream(body)).into_response()
    }
}

fn kept(headers: &HeaderMap) -> BTreeMap<String, String> {
    let value = |name: &str| Some((name.into(), headers.get(name)?.to_str().ok()?.into()));
    KEPT_HEADERS.into_iter().filter_map(value).collect()
}

fn learn_credentials(secrets: &mut Secrets, request: &reqwest::Request, body: &Value) {
    secrets_in(request).iter().for_each(|value| secrets.add(value));
    let in_body = items(&body["mcp_servers"]).iter().map(|mcp| string(&mcp["authorization_token"]));
    // Local servers are given placeholders such as `x`, whose removal would ruin the bodies.
    in_body.filter(|value| value.len() >= 8).for_each(|value| secrets.add(value));
}
