//! Reaches a server and agrees on a revision of the protocol.

use std::collections::HashMap;
use std::env;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{Url, redirect};
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport, TokioChildProcess};
use tool_runtime_core::provider::client_builder;
use tool_runtime_core::text::with_causes;

use super::session::{Listener, Service};

/// What a program needs to find its tools, home and language. None of them holds a secret.
#[cfg(not(windows))]
const INHERITED: &[&str] =
    &["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];
#[cfg(windows)]
const INHERITED: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "LOCALAPPDATA",
    "PATH",
    "PATHEXT",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERNAME",
    "USERPROFILE",
];

pub(super) enum Transport {
    Child(Box<Command>),
    Http(String),
}

impl Transport {
    /// Names the server without its arguments or the parts of a URL that may hold a key.
    pub(super) fn label(&self) -> String {
        match self {
            Self::Child(command) => command.get_program().to_string_lossy().into_owned(),
            Self::Http(url) => Url::parse(url)
                .ok()
                .filter(Url::has_host)
                .map_or("(no URL)".into(), |url| url.origin().ascii_serialization()),
        }
    }

    pub(super) async fn open(
        self,
        headers: &[(String, String)],
        legacy_handshake: bool,
    ) -> Result<Service, String> {
        let lifecycle = match legacy_handshake {
            true => ClientLifecycleMode::Initialize,
            false => ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
                legacy_version: None,
            },
        };
        let listener = Listener::default();
        let started = match self {
            Self::Child(_) if !headers.is_empty() => {
                return Err("a child process takes no headers; set a variable on it".into());
            }
            Self::Child(command) => {
                listener.serve_with_lifecycle(spawn(*command)?, lifecycle).await
            }
            Self::Http(url) => listener.serve_with_lifecycle(http(&url, headers)?, lifecycle).await,
        };
        started.map_err(explain_start)
    }
}

fn spawn(mut command: Command) -> Result<TokioChildProcess, String> {
    let mut variables: HashMap<_, _> =
        INHERITED.iter().map(|&name| (name.into(), env::var_os(name))).collect();
    variables
        .extend(command.get_envs().map(|(name, value)| (name.to_owned(), value.map(Into::into))));
    command.env_clear();
    command.envs(variables.into_iter().filter_map(|(name, value)| Some((name, value?))));
    TokioChildProcess::new(tokio::process::Command::from(command))
        .map_err(|error| format!("it did not start: {error}"))
}

fn http(
    url: &str,
    headers: &[(String, String)],
) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("its address must be a URL that starts with `http://` or `https://`")?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in headers {
        let invalid = || format!("the header {name:?} has a character that HTTP does not allow");
        let mut value = HeaderValue::try_from(value).map_err(|_| invalid())?;
        value.set_sensitive(true);
        config.custom_headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
    }
    // By default a broken reply is resumed for ever, so a dead server would go unnoticed.
    let mut resume = ExponentialBackoff::default();
    (resume.max_times, resume.base_duration) = (Some(3), Duration::from_millis(250));
    config.retry_config = Arc::new(resume);

    let builder = client_builder(&url);
    // The headers are for this server alone.
    let redirects = redirect::Policy::custom(move |attempt| {
        let keeps_body = matches!(attempt.status().as_u16(), 307 | 308);
        match keeps_body && attempt.url().origin() == url.origin() {
            true => redirect::Policy::default().redirect(attempt),
            false => attempt.stop(),
        }
    });
    // On a reused connection, a server's idle close cannot be told from its death during a call.
    let client = builder.redirect(redirects).pool_max_idle_per_host(0).build();
    let client = client.map_err(|error| with_causes(&error))?;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

fn explain_start(error: ClientInitializeError) -> String {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => explain_start(*fallback),
        ClientInitializeError::TransportError { error, .. } => SendFailure::from(error).reason,
        ClientInitializeError::ConnectionClosed(_) => {
            "it closed the connection without answering".into()
        }
        other => format!("{:.2000}", other.to_string()),
    }
}

/// Why a message could not be sent.
pub(super) struct SendFailure {
    pub(super) reason: String,
    pub(super) may_have_arrived: bool,
}

impl From<DynamicTransportError> for SendFailure {
    fn from(error: DynamicTransportError) -> Self {
        use StreamableHttpError::{AuthRequired, Client, InsufficientScope};
        let http = error.error.downcast::<StreamableHttpError<reqwest::Error>>();
        let (may_have_arrived, reason) = match http.map(|error| *error) {
            Ok(Client(error)) => (!error.is_connect(), with_causes(&error.without_url())),
            Ok(AuthRequired(_)) => (false, "it wants credentials (HTTP 401)".into()),
            Ok(InsufficientScope(_)) => (false, "it denies access (HTTP 403)".into()),
            Ok(error) => (true, with_causes(&error)),
            Err(error) => (true, with_causes(&*error)),
        };
        Self { reason: format!("{reason:.2000}"), may_have_arrived }
    }
}
