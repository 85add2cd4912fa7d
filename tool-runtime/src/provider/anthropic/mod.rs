//! Anthropic's Messages API.

mod decode;
mod encode;
mod errors;
mod models;
mod tools;
mod usage;

use std::fmt;

use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap};

use super::{Decoder, Provider, Request, StrictBudget, add_header, endpoint_url, variable};
use crate::conversation::{ApiError, Declaration, Error, ErrorKind};
use crate::schema::{Dialect, Schema};
use crate::tool::{Tool, Toolset};
use models::Model;

/// The name of this API in a [`Native`](crate::Native) definition and in saved conversations.
const API: &str = "anthropic";

/// A Claude model on Anthropic's Messages API, or on a server that speaks it.
#[derive(Clone)]
pub struct Anthropic {
    model: String,
    facts: Model,
    /// A mistake in the settings waits here for the first request, so that they can be chained.
    endpoint: Result<Endpoint, ErrorKind>,
    betas: Vec<String>,
    cache: Cache,
}

#[derive(Clone)]
struct Endpoint {
    messages: Url,
    headers: HeaderMap,
}

/// How long the provider keeps a request's prefix for the next one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cache {
    /// Not at all.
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
        provider.endpoint.as_ref().map_err(ErrorKind::clone)?;
        Ok(provider)
    }

    /// Uses this key, and reads nothing from the environment.
    pub fn new(model: impl Into<String>, key: impl AsRef<str>) -> Self {
        Self::without_key(model.into()).with_header("x-api-key", key.as_ref())
    }

    fn without_key(model: String) -> Self {
        let endpoint = messages_url("https://api.anthropic.com")
            .map(|messages| Endpoint { messages, headers: HeaderMap::new() });
        let provider = Self {
            facts: Model::named(&model),
            model,
            endpoint,
            betas: Vec::new(),
            cache: Cache::default(),
        };
        provider.with_header("content-type", "application/json").version("2023-06-01")
    }

    /// Sends requests to another server. `/v1/messages` is added to the URL.
    #[must_use]
    pub fn base_url(mut self, url: impl AsRef<str>) -> Self {
        self.endpoint = self
            .endpoint
            .and_then(|old| Ok(Endpoint { messages: messages_url(url.as_ref())?, ..old }));
        self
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

    fn with_header(mut self, name: &str, value: &str) -> Self {
        self.endpoint = self.endpoint.and_then(|mut endpoint| {
            add_header(&mut endpoint.headers, name, value).map(|()| endpoint)
        });
        self
    }
}

fn messages_url(base: &str) -> Result<Url, ErrorKind> {
    endpoint_url(base, &["v1", "messages"])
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
        retreats: u8,
    ) -> Result<Declaration, ErrorKind> {
        self.declare_tools(tools, answer, retreats)
    }

    fn strict_budget(&self) -> Option<(Dialect, StrictBudget)> {
        Some((Dialect::Anthropic, self.facts.strict))
    }

    fn enforces(&self, answer: &Schema) -> bool {
        self.answer_format(answer).is_some()
    }

    fn announce(&self, added: &[&Tool], removed: &[&str]) -> Option<Vec<String>> {
        self.announce_tools(added, removed)
    }

    fn encode(&self, request: &Request<'_>) -> Result<reqwest::Request, ErrorKind> {
        self.encode_request(request)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<decode::Reply>::default()
    }

    fn error(&self, status: u16, body: &str) -> ApiError {
        errors::parse(status, body)
    }
}

impl fmt::Debug for Anthropic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Anthropic").field("model", &self.model).finish_non_exhaustive()
    }
}
