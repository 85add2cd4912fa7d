//! One request and its streamed response, for any provider.

use std::cmp::Reverse;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use reqwest::{Client, ClientBuilder, Response, Url};
use tokio::time::{Instant, timeout};

use super::framing::ServerSentEvents;
use super::{Decoder, Delta, Framing, Provider, retry, secrets_in};
use crate::conversation::{ApiError, ApiErrorKind, Cause, Turn, Usage};
use crate::text::with_causes;

/// A reply has to go back in a request, which holds 32 MB.
pub(super) const MAX_CONTENT_BYTES: usize = 32_000_000;
/// Framing can be many times the size of the content.
const MAX_STREAM_BYTES: usize = 512_000_000;
const MAX_ERROR_BYTES: usize = 1_000_000;
const MAX_BLOCKS: usize = 10_000;
const MAX_CALLS: usize = 1_000;
/// Ends a stream that is never silent and never done.
const MAX_REPLY_TIME: Duration = Duration::from_secs(2 * 60 * 60);
/// The end of the body follows the last event at once, and frees the connection for reuse.
const LINGER: Duration = Duration::from_millis(100);

type Configure = dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync;

/// An agent's pool of connections. It never follows a redirect, so keys stay with their host.
#[derive(Default)]
pub struct Http {
    configure: Vec<Arc<Configure>>,
    clients: Arc<Clients>,
    /// During one attempt, the credentials that it has sent.
    secrets: Option<Mutex<Vec<String>>>,
}

/// Each is built when it is first needed.
#[derive(Default)]
struct Clients {
    local: OnceLock<Result<Client, ApiError>>,
    remote: OnceLock<Result<Client, ApiError>>,
}

impl Http {
    /// A new pool with one more change to its settings.
    pub(crate) fn with(
        &self,
        change: impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + 'static,
    ) -> Self {
        let mut configure = self.configure.clone();
        configure.push(Arc::new(change));
        Self { configure, ..Self::default() }
    }

    /// The same pool for one attempt, which notes the credentials that pass through it.
    fn for_attempt(&self) -> Self {
        let (configure, clients) = (self.configure.clone(), Arc::clone(&self.clients));
        Self { configure, clients, secrets: Some(Mutex::default()) }
    }

    fn note_secrets(&self, request: &reqwest::Request) {
        if let Some(secrets) = &self.secrets {
            secrets.lock().unwrap_or_else(PoisonError::into_inner).extend(secrets_in(request));
        }
    }

    /// Some servers quote the credentials that they refuse.
    fn redact(self, error: &mut ApiError) {
        let secrets = self.secrets.unwrap_or_default().into_inner();
        let mut secrets = secrets.unwrap_or_else(PoisonError::into_inner);
        // One secret can be a part of another.
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        let texts = [Some(&mut error.message), error.code.as_mut(), error.request_id.as_mut()];
        for text in texts.into_iter().flatten() {
            secrets.iter().for_each(|secret| *text = text.replace(secret, "[redacted]"));
        }
    }

    /// Sends a request and waits for the head of its response.
    ///
    /// # Errors
    /// No response came.
    pub async fn send(&self, request: reqwest::Request) -> Result<Response, ApiError> {
        self.note_secrets(&request);
        let Clients { local, remote } = &*self.clients;
        let client = if is_local(request.url()) { local } else { remote };
        let client = client.get_or_init(|| self.build(request.url()));
        client.as_ref().map_err(ApiError::clone)?.execute(request).await.map_err(transport_error)
    }

    fn build(&self, url: &Url) -> Result<Client, ApiError> {
        let builder =
            self.configure.iter().fold(client_builder(url), |builder, change| change(builder));
        builder.redirect(reqwest::redirect::Policy::none()).build().map_err(transport_error)
    }
}

/// The settings that this library's HTTP clients start from, for a client that talks to `url`.
///
/// It sets the user agent and a connect timeout of 10 seconds. For plain HTTP on loopback it uses
/// no proxy and, with rustls, loads no certificates. The redirect policy is left to the caller.
pub fn client_builder(url: &Url) -> ClientBuilder {
    let mut builder = Client::builder()
        .user_agent(concat!("tool-runtime/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10));
    if is_local(url) {
        // A local server needs no proxy, nor the system's certificates, which are slow to load.
        builder = builder.no_proxy();
        #[cfg(feature = "rustls")]
        {
            builder = builder.tls_certs_only([]);
        }
    }
    builder
}

fn is_local(url: &Url) -> bool {
    url.scheme() == "http" && matches!(url.host_str(), Some("127.0.0.1" | "[::1]" | "localhost"))
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http").finish_non_exhaustive()
    }
}

fn transport_error(error: reqwest::Error) -> ApiError {
    let kind = if error.is_timeout() { ApiErrorKind::Timeout } else { ApiErrorKind::Connection };
    let retryable = !error.is_builder();
    // The rest of a URL can hold secrets.
    let origin = error.url().map(|url| format!(" ({})", url.origin().ascii_serialization()));
    let error = error.without_url();
    let message = with_causes(&error) + &origin.unwrap_or_default();
    ApiError { retryable, cause: Cause(Some(Arc::new(error))), ..ApiError::new(kind, message) }
}

/// Counts what a decoder holds on to, and refuses a reply that could never be sent back.
#[derive(Default)]
pub(crate) struct Tally {
    bytes: usize,
    blocks: usize,
}

impl Tally {
    pub(crate) fn add_bytes(&mut self, bytes: usize) -> Result<(), ApiError> {
        self.bytes += bytes;
        within(self.bytes, MAX_CONTENT_BYTES, "bytes of content")
    }

    pub(crate) fn add_block(&mut self) -> Result<(), ApiError> {
        self.blocks += 1;
        within(self.blocks, MAX_BLOCKS, "blocks")
    }
}

fn within(count: usize, limit: usize, of: &str) -> Result<(), ApiError> {
    if count <= limit { Ok(()) } else { Err(too_large(limit, of)) }
}

pub(super) fn too_large(limit: usize, of: &str) -> ApiError {
    ApiError::new(ApiErrorKind::ResponseTooLarge, format!("the reply has more than {limit} {of}"))
}

/// One attempt. It fails once the server has sent nothing for `idle`.
///
/// `reported` follows the usage as it arrives, so it is right even if the attempt fails or is dropped.
pub(crate) async fn exchange(
    provider: &dyn Provider,
    http: &Http,
    request: reqwest::Request,
    idle: Duration,
    reported: &mut Usage,
    listener: &mut (dyn FnMut(Delta<'_>) + Send),
) -> Result<Turn, ApiError> {
    let http = http.for_attempt();
    // A provider may send the request by other means.
    http.note_secrets(&request);
    let outcome = async {
        let response =
            timeout(idle, provider.send(&http, request)).await.map_err(|_| silent(idle))??;
        let mut body = Body { response, peeked: None, idle, received: 0, since: Instant::now() };
        body.read(provider, reported, listener).await.map_err(|mut error| {
            error.status = Some(body.response.status().as_u16());
            retry::read_headers(&mut error, body.response.headers());
            error
        })
    };
    outcome.await.map_err(|mut error| {
        http.redact(&mut error);
        error.message.truncate(error.message.floor_char_boundary(4_000));
        error
    })
}

fn silent(idle: Duration) -> ApiError {
    ApiError::new(ApiErrorKind::Timeout, format!("the server sent nothing for {idle:?}"))
}

struct Body {
    response: Response,
    peeked: Option<Bytes>,
    idle: Duration,
    received: usize,
    since: Instant,
}

impl Body {
    async fn read(
        &mut self,
        provider: &dyn Provider,
        reported: &mut Usage,
        listener: &mut (dyn FnMut(Delta<'_>) + Send),
    ) -> Result<Turn, ApiError> {
        let status = self.response.status();
        if status.is_redirection() {
            let why = "the server redirects, which is not followed with a key; set the final address as the base URL";
            return Err(ApiError::new(ApiErrorKind::InvalidRequest, why));
        }
        if !status.is_success() {
            let body = self.text(MAX_ERROR_BYTES).await.unwrap_or_default();
            return Err(provider.error(status.as_u16(), &body));
        }
        let mut decoder = provider.decoder();
        let framing = decoder.framing();
        if framing.is_none() && self.is_json().await? {
            let read = decoder.body(&self.text(MAX_CONTENT_BYTES).await?, listener);
            *reported = decoder.usage();
            read?;
        } else {
            let framing = framing.unwrap_or_else(|| Box::new(ServerSentEvents::new()));
            self.stream(framing, &mut *decoder, reported, listener).await?;
        }
        let turn = decoder.finish()?;
        within(turn.blocks.iter().filter_map(|block| block.as_call()).count(), MAX_CALLS, "calls")?;
        Ok(turn)
    }

    /// Whether the server ignored the request to stream. Some label their bodies wrongly.
    async fn is_json(&mut self) -> Result<bool, ApiError> {
        while let Some(chunk) = self.chunk(MAX_STREAM_BYTES).await? {
            if let Some(&first) = chunk.trim_ascii_start().first() {
                self.peeked = Some(chunk);
                return Ok(matches!(first, b'{' | b'['));
            }
        }
        Ok(false)
    }

    async fn chunk(&mut self, limit: usize) -> Result<Option<Bytes>, ApiError> {
        if self.peeked.is_some() {
            return Ok(self.peeked.take());
        }
        if self.since.elapsed() > MAX_REPLY_TIME {
            return Err(ApiError::new(
                ApiErrorKind::ResponseTooLarge,
                "the reply took more than two hours",
            ));
        }
        let chunk = timeout(self.idle, self.response.chunk()).await;
        let chunk = chunk.map_err(|_| silent(self.idle))?.map_err(transport_error)?;
        self.received += chunk.as_ref().map_or(0, |chunk| chunk.len());
        within(self.received, limit, "bytes").map(|()| chunk)
    }

    async fn text(&mut self, limit: usize) -> Result<String, ApiError> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk(limit).await? {
            bytes.extend_from_slice(chunk.as_ref());
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    async fn stream(
        &mut self,
        mut framing: Box<dyn Framing>,
        decoder: &mut dyn Decoder,
        reported: &mut Usage,
        listener: &mut (dyn FnMut(Delta<'_>) + Send),
    ) -> Result<(), ApiError> {
        let separator = framing.separator();
        let mut feed = |bytes: &[u8]| {
            let is_complete = framing.feed(bytes, &mut |data| decoder.event(data, listener));
            *reported = decoder.usage();
            is_complete
        };
        while let Some(chunk) = self.chunk(MAX_STREAM_BYTES).await? {
            if feed(chunk.as_ref())? {
                let _ = timeout(LINGER, async {
                    while let Ok(Some(_)) = self.chunk(MAX_STREAM_BYTES).await {}
                })
                .await;
                return Ok(());
            }
        }
        // Some servers leave out the last blank line. Half an event is a cut, which `finish` reports.
        match feed(separator) {
            Err(error) if error.kind != ApiErrorKind::Malformed => Err(error),
            _ => Ok(()),
        }
    }
}
