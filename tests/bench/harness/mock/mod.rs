//! A model that streams fixed replies, and checks in each request that the client did all the work.

mod events;

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::{Request, Response, Version};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use memchr::memmem;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpSocket;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use workload::Protocol;

use events::Reply;

const TEXT_DELTAS: usize = 190;
/// About 4 KB. Servers send no huge chunks, on which the peers' event parsers are quadratic.
const EVENTS_PER_CHUNK: usize = 32;
const RESULT_BYTES: usize = 2048;
/// The calls of the waiting-time case, in milliseconds of work. One is complete every 250.
pub const SLEEPS: [u64; 4] = [1000, 600, 300, 100];

#[derive(Clone, Default)]
pub struct Script {
    pub protocol: Protocol,
    /// Requests per conversation. Each reply but the last has a call.
    pub turns: usize,
    /// Tools that each request must declare.
    pub tools: usize,
    /// The size of one argument, if not a few bytes.
    pub argument_bytes: usize,
    pub image_bytes: usize,
    /// The last reply is a JSON list of this many items.
    pub answer_items: usize,
    pub other_scripts: bool,
    pub write_per_event: bool,
    /// The first reply streams the four [`SLEEPS`] over one second.
    pub slow_calls: bool,
    /// The first reply finds five deferred tools.
    pub tool_search: bool,
    pub tls: bool,
    pub keep_requests: bool,
}

/// What the mock saw.
#[derive(Default)]
pub struct Log {
    pub finished: usize,
    /// Requests that brought results.
    pub answered: usize,
    pub connections: usize,
    pub http2: bool,
    pub fault: Option<String>,
    pub requests: Vec<(Instant, Bytes)>,
}

pub struct Mock {
    pub url: String,
    pub certificate: Option<PathBuf>,
    model: Arc<Model>,
    _tasks: JoinSet<()>,
}

struct Model {
    script: Script,
    piece: &'static str,
    query: String,
    /// The client's names for its tools, which some peers prefix.
    names: OnceLock<Vec<String>>,
    log: Mutex<Log>,
}

impl Mock {
    pub fn start(script: Script) -> Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let listener = socket.listen(4096)?;
        let (tls, certificate) = script.tls.then(self_signed).transpose()?.unzip();
        let url = format!("http{}://{}", if script.tls { "s" } else { "" }, listener.local_addr()?);

        let piece = if script.other_scripts { "של雪 " } else { "word " };
        let query = "q".repeat(script.argument_bytes.max(10));
        let model =
            Arc::new(Model { script, piece, query, names: OnceLock::new(), log: Mutex::default() });
        let (mut tasks, served) = (JoinSet::new(), model.clone());
        tasks.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (model, tls) = (served.clone(), tls.clone());
                model.log.lock().unwrap().connections += 1;
                tokio::spawn(async move {
                    stream.set_nodelay(true)?;
                    match tls {
                        Some(tls) => model.serve(tls.accept(stream).await?).await,
                        None => model.serve(stream).await,
                    }
                    anyhow::Ok(())
                });
            }
        });
        Ok(Self { url, certificate, model, _tasks: tasks })
    }

    pub fn take_log(&self) -> Log {
        std::mem::take(&mut self.model.log.lock().unwrap())
    }
}

fn self_signed() -> Result<(TlsAcceptor, PathBuf)> {
    let key = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    let path = std::env::current_exe()?.with_file_name("mock.pem");
    std::fs::write(&path, key.cert.pem())?;
    let private = key.signing_key.serialize_der().try_into().map_err(anyhow::Error::msg)?;
    let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let mut config = builder
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![key.cert.der().clone()], private)?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok((Arc::new(config).into(), path))
}

impl Model {
    async fn serve(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) {
        let respond = |request: Request<Incoming>| {
            let model = self.clone();
            async move {
                model.log.lock().unwrap().http2 |= request.version() == Version::HTTP_2;
                let body = request.into_body().collect().await?.to_bytes();
                let writes = model.answer(body).inspect_err(|fault| {
                    model.log.lock().unwrap().fault.get_or_insert(fault.to_string());
                })?;
                let since = tokio::time::Instant::now();
                let write_per_event = model.script.write_per_event;
                let frames = stream::iter(writes).then(move |(at, bytes)| async move {
                    if !at.is_zero() {
                        tokio::time::sleep_until(since + at).await;
                    } else if write_per_event {
                        // Yielding makes the server flush.
                        tokio::task::yield_now().await;
                    }
                    Ok::<_, Infallible>(Frame::data(Bytes::from(bytes)))
                });
                let head = Response::builder().header("content-type", "text/event-stream");
                anyhow::Ok(head.body(StreamBody::new(frames))?)
            }
        };
        let server = auto::Builder::new(TokioExecutor::new());
        let _ = server
            .serve_connection(TokioIo::new(stream), hyper::service::service_fn(respond))
            .await;
    }

    /// The chunks of the response, each with the time at which it is due.
    fn answer(&self, body: Bytes) -> Result<Vec<(Duration, String)>> {
        let script = &self.script;
        let turn = self.check(&body)?;
        let is_last = turn + 1 == script.turns;
        let names = self.names.get_or_init(|| tool_names(&body));
        let mut log = self.log.lock().unwrap();
        log.finished += usize::from(is_last);
        log.requests.extend(script.keep_requests.then(|| (Instant::now(), body)));
        drop(log);

        let mut reply = Reply::new(script.protocol, turn);
        let call = |query: &str| {
            json!({"query": query, "limit": RESULT_BYTES, "exact": script.other_scripts})
                .to_string()
        };
        if script.tool_search && turn == 0 {
            reply.tool_search(&names[..5]);
        }
        if is_last && script.answer_items > 0 {
            let items = Value::from_iter(
                (0..script.answer_items).map(|id| json!({"id": id, "name": "pump"})),
            );
            reply.text(&json!({"value": items}).to_string(), 20);
        } else {
            reply.text(&self.piece.repeat(TEXT_DELTAS), self.piece.len());
        }
        if script.slow_calls && !is_last {
            for (index, sleep) in SLEEPS.into_iter().enumerate() {
                reply.due = Duration::from_millis(250 * (index as u64 + 1));
                reply.call(&names[index], &call(&format!("sleep {sleep:04}")));
            }
        } else if !is_last {
            reply.call(&names[turn % if script.tool_search { 5 } else { 20 }], &call(&self.query));
        }
        let events = reply.finish();
        let per_chunk =
            if script.write_per_event || script.slow_calls { 1 } else { EVENTS_PER_CHUNK };
        let join = |chunk: &[(Duration, String)]| {
            (chunk[0].0, chunk.iter().map(|(_, event)| event.as_str()).collect())
        };
        Ok(events.chunks(per_chunk).map(join).collect())
    }

    /// Returns how many replies the request's history holds, each whole and with its real result.
    fn check(&self, body: &[u8]) -> Result<usize> {
        let script = &self.script;
        serde_json::from_slice::<IgnoredAny>(body).context("the request is not JSON")?;
        let count = |text: &str| memmem::find_iter(body, text).count();
        let tools = count("Look up records of one kind.") + count("Search customers.");
        ensure!(tools == script.tools, "{tools} tools were declared");

        let turn = count(&self.piece.repeat(TEXT_DELTAS));
        let calls = turn * if script.slow_calls { SLEEPS.len() } else { 1 };
        let results =
            count(&workload::result(self.query.len(), RESULT_BYTES, script.other_scripts));
        ensure!(
            results == calls && count("[found ") == calls,
            "{results} whole results for {calls} calls"
        );
        ensure!(script.slow_calls || count(&self.query) == calls, "arguments were not sent back");
        ensure!(body.len() > turn * script.image_bytes * 4 / 3, "images were not sent");
        let mut log = self.log.lock().unwrap();
        log.answered += usize::from(turn > 0);
        Ok(turn)
    }
}

fn tool_names(body: &[u8]) -> Vec<String> {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let tools = body["tools"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|tool| tool.get("function").unwrap_or(tool));
    let own = tools.filter(|tool| tool["description"].is_string());
    own.filter_map(|tool| Some(tool["name"].as_str()?.to_owned())).collect()
}
