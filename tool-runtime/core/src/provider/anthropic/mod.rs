//! Anthropic's Messages API.

mod body;
mod context;
mod count;
mod decode;
mod encode;
mod errors;
mod history;
pub mod hosted;
mod models;
mod state;
mod streak;
mod thread;
mod tools;
mod usage;

use std::fmt;

use context::Edits;
pub use context::{Clearing, Compaction};
use encode::Draft;
use futures_util::future::BoxFuture;
use models::Model;
use reqwest::header::AUTHORIZATION;

use super::{
    Declaration, Decoder, Endpoint, Extension, Http, Provider, Request, State, Transport, variable,
};
use crate::conversation::{ApiError, Error, ErrorKind, Message, Turn};
use crate::schema::Schema;
use crate::tool::{Tool, Toolset};

/// The name of this API in a [`Native`](crate::Native) definition and in saved conversations.
const API: &str = "anthropic";

/// A Claude model on Anthropic's Messages API, or on a server that speaks it.
#[derive(Clone)]
pub struct Anthropic {
    model: String,
    facts: Model,
    endpoint: Endpoint,
    betas: Vec<String>,
    cache: Cache,
    edits: Edits,
    eager_input: bool,
    threads: bool,
}

/// How long the provider keeps a request's prefix for the next one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cache {
    /// Only up to the app's own [breakpoints](crate::Prompt::cache_breakpoint), for five minutes.
    Off,
    /// Five minutes after its last use.
    #[default]
    FiveMinutes,
    /// An hour after its last use. Writing costs more.
    OneHour,
}

impl Anthropic {
    /// Takes its settings from the environment, as the official SDKs do.
    ///
    /// | Variable | Meaning |
    /// |---|---|
    /// | `ANTHROPIC_API_KEY` | The key. |
    /// | `ANTHROPIC_AUTH_TOKEN` | A bearer token, used if there is no key. |
    /// | `ANTHROPIC_BASE_URL` | Another server. |
    /// | `ANTHROPIC_CUSTOM_HEADERS` | More headers, one `Name: value` per line. |
    ///
    /// # Errors
    /// There is no key or token, or a variable is malformed.
    pub fn from_env(model: impl Into<String>) -> Result<Self, Error> {
        let mut provider = match (variable("ANTHROPIC_API_KEY"), variable("ANTHROPIC_AUTH_TOKEN")) {
            (Some(key), _) => Self::new(model, &key),
            (None, Some(token)) => Self::without_key(model.into())
                .with_header(AUTHORIZATION.as_str(), &format!("Bearer {}", token.trim())),
            (None, None) => {
                let why = "no API key: set the environment variable ANTHROPIC_API_KEY (or ANTHROPIC_AUTH_TOKEN)";
                return Err(ErrorKind::Config(why.into()).into());
            }
        };
        if let Some(url) = variable("ANTHROPIC_BASE_URL") {
            provider = provider.base_url(url);
        }
        let headers = variable("ANTHROPIC_CUSTOM_HEADERS").unwrap_or_default();
        for line in headers.lines().filter(|line| !line.trim().is_empty()) {
            let malformed = || {
                ErrorKind::Config(
                    "each line of ANTHROPIC_CUSTOM_HEADERS must be `Name: value`".into(),
                )
            };
            let (name, value) = line.split_once(':').ok_or_else(malformed)?;
            provider = provider.with_header(name.trim(), value);
        }
        provider.endpoint.url()?;
        Ok(provider)
    }

    /// Uses this key, and reads nothing from the environment.
    pub fn new(model: impl Into<String>, key: impl AsRef<str>) -> Self {
        Self::without_key(model.into()).with_header("x-api-key", key.as_ref())
    }

    fn without_key(model: String) -> Self {
        let provider = Self {
            facts: Model::named(&model),
            model,
            endpoint: Endpoint::new("https://api.anthropic.com"),
            betas: Vec::new(),
            cache: Cache::default(),
            edits: Edits::default(),
            eager_input: false,
            threads: false,
        };
        provider.version("2023-06-01")
    }

    /// Sends requests to another server. `/v1/messages` is added to the URL.
    #[must_use]
    pub fn base_url(self, url: impl AsRef<str>) -> Self {
        Self { endpoint: self.endpoint.base_url(url.as_ref()), ..self }
    }

    /// Sends requests through `transport`, which can sign them or change where they go.
    #[must_use]
    pub fn transport(self, transport: impl Transport) -> Self {
        Self { endpoint: self.endpoint.transport(transport), ..self }
    }

    /// Sets the `anthropic-version` header. The default is `2023-06-01`.
    #[must_use]
    pub fn version(self, version: &str) -> Self {
        self.with_header("anthropic-version", version)
    }

    /// Turns on a beta feature.
    #[must_use]
    pub fn beta(mut self, name: impl Into<String>) -> Self {
        self.betas.push(name.into());
        self
    }

    /// Sets prompt caching, which is on for five minutes by default.
    #[must_use]
    pub fn cache(self, cache: Cache) -> Self {
        Self { cache, ..self }
    }

    /// Has the server summarise the older messages once the conversation is long.
    #[must_use]
    pub fn compact(mut self, compaction: Compaction) -> Self {
        self.edits.compaction = Some(compaction);
        self
    }

    /// Has the server hide old results from the model once the conversation is long.
    #[must_use]
    pub fn clear_results(mut self, clearing: Clearing) -> Self {
        self.edits.results = Some(clearing);
        self
    }

    /// Has the server hide all thinking but that of the latest turns, at least one.
    #[must_use]
    pub fn clear_thinking(mut self, keep_turns: u32) -> Self {
        self.edits.thinking_turns = Some(keep_turns);
        self
    }

    /// Has arguments streamed as the model writes them, rather than one whole value at a time. See
    /// [`PartialArguments`](crate::PartialArguments).
    #[must_use]
    pub fn eager_input_streaming(self) -> Self {
        Self { eager_input: true, ..self }
    }

    /// Has the server hold each conversation for a few minutes, so that a request brings only the
    /// new messages. If the server has lost it, the history is sent again.
    ///
    /// Threads are outside zero data retention, and do not go with compaction or clearing.
    #[must_use]
    pub fn threads(self) -> Self {
        Self { threads: true, ..self }
    }

    fn draft_in_thread<'a>(&'a self, request: &'a Request<'a>) -> Result<Draft<'a>, ErrorKind> {
        let mut draft = self.draft(request)?;
        if self.threads {
            draft.join_thread()?;
        }
        Ok(draft)
    }

    fn with_header(self, name: &str, value: &str) -> Self {
        Self { endpoint: self.endpoint.header(name, value), ..self }
    }
}

impl Provider for Anthropic {
    fn name(&self) -> &str {
        API
    }

    fn model(&self) -> &str {
        &self.model
    }

    fn declare(
        &self,
        tools: &Toolset,
        answer: Option<&Schema>,
        fallbacks: u8,
    ) -> Result<Declaration, ErrorKind> {
        self.declare_tools(tools, answer, fallbacks)
    }

    fn encode(&self, request: &Request<'_>) -> Result<reqwest::Request, ErrorKind> {
        match request.only_counts {
            true => self.count_request(request),
            false => self.draft_in_thread(request)?.encode(&["v1", "messages"]),
        }
    }

    fn send<'a>(
        &'a self,
        http: &'a Http,
        request: reqwest::Request,
    ) -> BoxFuture<'a, Result<reqwest::Response, ApiError>> {
        self.endpoint.send(http, request)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<decode::Reply>::default()
    }

    fn error(&self, status: u16, body: &str) -> ApiError {
        errors::parse(status, body)
    }
}

impl Extension for Anthropic {
    /// An output format does not go with citations.
    fn enforces_answer_after(&self, history: &[Message]) -> bool {
        !hosted::rules::has_citable(history)
    }

    fn announce(
        &self,
        added: &[&Tool],
        removed: &[&str],
        pinned: &Declaration,
    ) -> Option<Vec<String>> {
        self.announce_tools(added, removed, pinned)
    }

    fn remember(&self, request: &Request<'_>, turn: &mut Turn) {
        state::keep_declared(&mut turn.state, request.tools);
        if self.threads
            && let (Ok(draft), Some(id)) = (self.draft_in_thread(request), turn.id.clone())
            && let Some(thread) = draft.thread_after(id)
        {
            turn.state.insert(state::THREAD.into(), serde_json::json!(thread));
        }
    }

    fn recover(&self, request: &Request<'_>, error: &ApiError) -> Option<State> {
        state::recover(request, error, self.threads)
    }
}

impl fmt::Debug for Anthropic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Anthropic").field("model", &self.model).finish_non_exhaustive()
    }
}
