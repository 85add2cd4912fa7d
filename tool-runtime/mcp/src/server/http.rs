//! Serving over Streamable HTTP.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};
use axum::routing::{MethodRouter, any};
use axum::serve::ListenerExt;
use reqwest::Url;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::Server;
use super::handler::{Handler, Shared};
use crate::Error;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
const MAX_REQUEST_BYTES: usize = 16 << 20;
/// People pause for long, and not every client starts a new session when its own has expired.
const SESSION_IDLE: Duration = Duration::from_secs(60 * 60);

impl Server {
    /// Serves at `http://127.0.0.1:{port}/mcp` until the future is dropped.
    ///
    /// # Errors
    /// The port is taken, or see [`endpoint`](Self::endpoint).
    pub async fn http(self, port: u16) -> Result<(), Error> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        self.http_on(listener.map_err(|error| Error::Serve(format!("port {port}: {error}")))?).await
    }

    /// Like [`http`](Self::http) on a socket that the app has bound. There is no authentication.
    ///
    /// # Errors
    /// See [`endpoint`](Self::endpoint).
    pub async fn http_on(self, listener: TcpListener) -> Result<(), Error> {
        let stop = CancellationToken::new();
        let _end_sessions = stop.clone().drop_guard();
        let app = Router::new().route("/mcp", self.endpoint_until(stop)?);
        // A reply is several small writes, which would each wait for an acknowledgement.
        let listener = listener.tap_io(|socket| _ = socket.set_nodelay(true));
        axum::serve(listener, app).await.map_err(|error| Error::Serve(error.to_string()))
    }

    /// A route for the app's own axum router, behind the app's authentication. It is also a tower
    /// service.
    ///
    /// # Errors
    /// A tool cannot be served, or an allowed host or origin is malformed.
    pub fn endpoint<S: Clone + Send + Sync + 'static>(self) -> Result<MethodRouter<S>, Error> {
        self.endpoint_until(CancellationToken::new())
    }

    fn endpoint_until<S: Clone + Send + Sync + 'static>(
        self,
        stop: CancellationToken,
    ) -> Result<MethodRouter<S>, Error> {
        let mut config = StreamableHttpServerConfig::default()
            .with_cancellation_token(stop)
            .with_max_request_body_bytes(MAX_REQUEST_BYTES);
        for host in LOOPBACK {
            config.allowed_origins.extend(["http", "https"].map(|web| format!("{web}://{host}:*")));
        }
        for host in &self.hosts {
            config.allowed_hosts.push(exact_host(host)?);
        }
        for origin in &self.origins {
            config.allowed_origins.push(exact_origin(origin)?);
        }
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE);
        let shared = Shared::new(self)?;
        let handler = move || Ok(Handler::new(Arc::clone(&shared)));
        let service = StreamableHttpService::new(handler, Arc::new(sessions), config);
        Ok(any(async move |request: Request| {
            let ends_session = request.method() == Method::DELETE;
            let mut response = service.handle(request).await;
            // rmcp says 202, which the official Python client reports as a failure.
            if ends_session && response.status().is_success() {
                *response.status_mut() = StatusCode::NO_CONTENT;
            }
            response
        }))
    }
}

fn exact_host(host: &str) -> Result<String, Error> {
    let malformed = |_| Error::Config(format!("`{host}` is not a host like `api.example.com`"));
    host.parse::<Authority>().map(|host| host.to_string()).map_err(malformed)
}

/// Without a port, rmcp would let in every port of the host.
fn exact_origin(origin: &str) -> Result<String, Error> {
    let exact = Url::parse(origin).ok().and_then(|url| {
        let port = url.port_or_known_default().map(|port| format!(":{port}"));
        Some(format!("{}://{}{}", url.scheme(), url.host_str()?, port.unwrap_or_default()))
    });
    exact.ok_or_else(|| {
        Error::Config(format!("`{origin}` is not an origin like `https://app.example.com`"))
    })
}
