//! OpenAI's Responses API, and the Chat Completions API that most other servers speak.

mod chat;
mod content;
mod errors;
mod json;
mod quirks;
mod responses;
mod settings;
mod tools;
mod usage;

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use quirks::Memory;

use super::{
    Abilities, Declaration, Decoder, Delta, Endpoint, Extension, Http, Provider, Request, State,
    StrictBudget, Transport, variable,
};
use crate::conversation::{ApiError, ApiErrorKind, Error, ErrorKind, Turn};
use crate::schema::{Dialect, Schema};
use crate::tool::Toolset;

type Listener<'a> = &'a mut dyn FnMut(Delta<'_>);

/// A model on OpenAI, or on a server that speaks one of its two APIs.
///
/// ```
/// use tool_runtime::OpenAi;
///
/// let hosted = OpenAi::new("gpt-6-sol", "sk-example");
/// let local = OpenAi::compatible("http://localhost:11434/v1", "qwen3")?;
/// let router = OpenAi::compatible("https://openrouter.ai/api/v1", "qwen/qwen3-32b")?.key("sk-or");
/// # Ok::<(), tool_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct OpenAi {
    model: String,
    protocol: Protocol,
    endpoint: Endpoint,
    strict: bool,
    quirks: Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Protocol {
    Responses,
    Chat,
}

impl Protocol {
    fn path(self) -> &'static [&'static str] {
        match self {
            Self::Responses => &["responses"],
            Self::Chat => &["chat", "completions"],
        }
    }
}

impl OpenAi {
    /// The Responses API, with its settings from the environment, as in the official SDKs.
    ///
    /// | Variable | Meaning |
    /// |---|---|
    /// | `OPENAI_API_KEY` | The key. |
    /// | `OPENAI_BASE_URL` | Another server, with its `/v1`. |
    /// | `OPENAI_ORG_ID`, `OPENAI_PROJECT_ID` | Whom to bill, for a key that has a choice. |
    ///
    /// # Errors
    /// There is no key, or a variable is malformed.
    pub fn from_env(model: impl Into<String>) -> Result<Self, Error> {
        let key = variable("OPENAI_API_KEY").ok_or_else(|| {
            ErrorKind::Config("no API key: set the environment variable OPENAI_API_KEY".into())
        })?;
        let mut provider = Self::new(model, key);
        if let Some(url) = variable("OPENAI_BASE_URL") {
            provider = provider.base_url(url);
        }
        for (name, header) in
            [("OPENAI_ORG_ID", "openai-organization"), ("OPENAI_PROJECT_ID", "openai-project")]
        {
            if let Some(value) = variable(name) {
                provider = provider.with_header(header, &value);
            }
        }
        provider.checked()
    }

    /// The Responses API with this key. It reads nothing from the environment.
    pub fn new(model: impl Into<String>, key: impl AsRef<str>) -> Self {
        Self::at("https://api.openai.com/v1", model.into(), Protocol::Responses).key(key)
    }

    /// Chat Completions on another server, such as Ollama's `http://localhost:11434/v1`.
    ///
    /// It reads nothing from the environment, and sends no key but one given to [`key`](Self::key).
    ///
    /// # Errors
    /// The URL is malformed.
    pub fn compatible(base_url: impl AsRef<str>, model: impl Into<String>) -> Result<Self, Error> {
        Self::at(base_url.as_ref(), model.into(), Protocol::Chat).checked()
    }

    fn at(base_url: &str, model: String, protocol: Protocol) -> Self {
        Self {
            model,
            protocol,
            endpoint: Endpoint::new(base_url),
            strict: true,
            quirks: Memory::default(),
        }
    }

    fn checked(self) -> Result<Self, Error> {
        self.endpoint.url()?;
        Ok(self)
    }

    /// Sends this key as a bearer token.
    #[must_use]
    pub fn key(self, key: impl AsRef<str>) -> Self {
        self.with_header("authorization", &format!("Bearer {}", key.as_ref().trim()))
    }

    /// Sends requests, with the key, to another server. The URL includes its `/v1`.
    #[must_use]
    pub fn base_url(self, url: impl AsRef<str>) -> Self {
        Self { endpoint: self.endpoint.base_url(url.as_ref()), quirks: Memory::default(), ..self }
    }

    /// Sends requests through `transport`, which can sign them or change where they go.
    #[must_use]
    pub fn transport(self, transport: impl Transport) -> Self {
        Self { endpoint: self.endpoint.transport(transport), ..self }
    }

    /// Speaks the Responses API, which some compatible servers also have.
    #[must_use]
    pub fn responses(self) -> Self {
        Self { protocol: Protocol::Responses, ..self }
    }

    /// With `false`, tools go out with their plain schemas and typed answers are asked for in
    /// words. Arguments and answers are checked locally either way.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    fn with_header(self, name: &str, value: &str) -> Self {
        Self { endpoint: self.endpoint.header(name, value), ..self }
    }

    /// The name under which replies are stored as they came. It holds the server and the model,
    /// because no other can be trusted to take what they signed.
    fn api(&self) -> Result<String, ErrorKind> {
        let base = self.endpoint.url()?;
        let (path, origin) = (self.protocol.path().join("-"), base.origin().ascii_serialization());
        Ok(format!("openai-{path} {origin} {}", self.model))
    }
}

impl Provider for OpenAi {
    fn name(&self) -> &str {
        "openai"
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
        let abilities = Abilities {
            deferred: Default::default(),
            strict: Some((Dialect::OpenAi, StrictBudget::UNLIMITED)),
            enforces_answer: self.strict
                && answer.is_some_and(|it| it.strict(Dialect::OpenAi).is_ok()),
            counts_tokens: false,
            extension: Some(Arc::new(self.clone())),
        };
        Ok(Declaration {
            abilities,
            ..Declaration::new(&self.api()?, &self.model, self.define(tools, fallbacks)?)
        })
    }

    fn encode(&self, request: &Request<'_>) -> Result<reqwest::Request, ErrorKind> {
        let body = match self.protocol {
            Protocol::Responses => responses::body(request, self.quirks.known(request))?,
            Protocol::Chat => chat::body(request, self.quirks.known(request))?,
        };
        self.endpoint.post(self.protocol.path(), body)
    }

    fn send<'a>(
        &'a self,
        http: &'a Http,
        request: reqwest::Request,
    ) -> BoxFuture<'a, Result<reqwest::Response, ApiError>> {
        self.endpoint.send(http, request)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        match self.protocol {
            Protocol::Responses => Box::<responses::Reply>::default(),
            Protocol::Chat => Box::<chat::Reply>::default(),
        }
    }

    fn error(&self, status: u16, body: &str) -> ApiError {
        let mut error = errors::parse(status, body);
        if !quirks::shown_by(self.protocol, &error).is_empty() {
            // Neither waiting nor fewer strict tools will help, so `recover` is next.
            error.retryable = false;
            if error.kind == ApiErrorKind::SchemaTooComplex {
                error.kind = ApiErrorKind::InvalidRequest;
            }
        }
        error
    }
}

impl Extension for OpenAi {
    fn remember(&self, request: &Request<'_>, turn: &mut Turn) {
        self.quirks.learn(request, turn);
    }

    fn recover(&self, request: &Request<'_>, error: &ApiError) -> Option<State> {
        quirks::recover(self.protocol, request, error)
    }
}

impl fmt::Debug for OpenAi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("OpenAi");
        out.field("model", &self.model).field("protocol", &self.protocol).finish_non_exhaustive()
    }
}
