//! Serves a script on loopback.

use std::future::{self, IntoFuture};
use std::io;
use std::net::Ipv4Addr;
use std::ops::Deref;

use axum::body::{Body, Bytes};
use axum::extract::DefaultBodyLimit;
use axum::http::{self, HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, post};
use axum::serve::ListenerExt;
use futures_util::{StreamExt, stream};
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};
use tool_runtime_core::Anthropic;

use super::{Request, Response, Script, Step, Turn};

/// Twice what the API takes, so that its own refusal of a large request is the one seen.
const BODY_LIMIT: usize = 64 << 20;

/// A server on loopback that stands in for a model. It stops when dropped.
///
/// It dereferences to its [`Script`], which has [`requests`](Script::requests),
/// [`calls`](Script::calls) and [`refusals`](Script::refusals) to assert on.
#[derive(Debug)]
pub struct ScriptedModel {
    script: Script,
    server: Server,
}

impl ScriptedModel {
    /// Serves a list of turns, or any other [`Script`], on a free port.
    ///
    /// # Panics
    ///
    /// If no port on loopback can be bound.
    pub async fn start(script: impl Into<Script>) -> Self {
        let script = script.into();
        let stop = CancellationToken::new();
        let (served, stopped) = (script.clone(), stop.clone());
        let answer = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let headers = headers.iter().map(|(k, v)| (k.as_str(), v.to_str().unwrap_or_default()));
            let path = uri.path_and_query().map_or("/", |path| path.as_str());
            let response = served.respond(path, headers, &body);
            act_out(response, stopped).await
        };
        let server = Server::start(post(answer), stop).await;
        Self { script, server: server.expect("the scripted model needs a port on loopback") }
    }

    /// Serves [`Script::from_fn`]: each turn is built from the request.
    pub async fn from_fn(next: impl Fn(&Request) -> Turn + Send + Sync + 'static) -> Self {
        Self::start(Script::from_fn(next)).await
    }

    /// A provider that asks this server for `model`, whose rules then apply.
    pub fn anthropic(&self, model: impl Into<String>) -> Anthropic {
        Anthropic::new(model, "scripted-key").base_url(self.url())
    }

    /// A provider that asks this server for `model` through the Responses API.
    pub fn openai(&self, model: impl Into<String>) -> tool_runtime_core::OpenAi {
        tool_runtime_core::OpenAi::new(model, "scripted-key").base_url(format!("{}/v1", self.url()))
    }

    /// A provider that asks this server for `model` through Chat Completions. A name that starts
    /// with `gpt-`, `deepseek-`, `gemini-` or `mistral-` brings in that vendor's rules.
    pub fn compatible(&self, model: impl Into<String>) -> tool_runtime_core::OpenAi {
        tool_runtime_core::OpenAi::compatible(format!("{}/v1", self.url()), model)
            .expect("the URL is valid")
    }

    /// The base URL, such as `http://127.0.0.1:49152`.
    pub fn url(&self) -> &str {
        &self.server.url
    }
}

impl Deref for ScriptedModel {
    type Target = Script;

    fn deref(&self) -> &Script {
        &self.script
    }
}

/// One handler for all paths, on a free port of loopback.
#[derive(Debug)]
pub(super) struct Server {
    pub url: String,
    _stop: DropGuard,
}

impl Server {
    /// `stop` is cancelled when the server is dropped.
    pub(super) async fn start(handler: MethodRouter, stop: CancellationToken) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        // Without it, small writes wait for the client's delayed acknowledgement.
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let service = handler.layer(DefaultBodyLimit::max(BODY_LIMIT)).into_make_service();
        let stopped = stop.clone().cancelled_owned();
        tokio::spawn(axum::serve(listener, service).with_graceful_shutdown(stopped).into_future());
        Ok(Self { url, _stop: stop.drop_guard() })
    }
}

async fn act_out(response: Response, stop: CancellationToken) -> axum::response::Response {
    for step in response.before {
        if let Err(reset) = perform(step, stop.clone()).await {
            // A body that fails at once drops the connection before the head is flushed.
            return Body::from_stream(stream::iter([Err::<Bytes, _>(reset)])).into_response();
        }
    }
    let mut head = http::Response::builder().status(response.status);
    for (name, value) in response.headers {
        head = head.header(name, value);
    }
    let body = stream::iter(response.body).then(move |step| perform(step, stop.clone()));
    head.body(Body::from_stream(body)).unwrap_or_else(|error| {
        (StatusCode::BAD_REQUEST, format!("the scripted turn is not HTTP: {error}")).into_response()
    })
}

/// Gives the bytes to send. An error drops the connection.
async fn perform(step: Step, stop: CancellationToken) -> io::Result<Vec<u8>> {
    // Yielding makes the server flush what came before, so that it arrives as its own chunk.
    tokio::task::yield_now().await;
    let outcome = async {
        match step {
            Step::Send(bytes) => return Some(bytes),
            Step::Sleep(pause) => tokio::time::sleep(pause).await,
            Step::Wait(gate) => gate.pass().await,
            Step::Stall => future::pending().await,
            Step::Reset => return None,
        }
        Some(Vec::new())
    };
    let outcome = stop.run_until_cancelled(outcome).await.flatten();
    outcome.ok_or_else(|| io::ErrorKind::ConnectionReset.into())
}
