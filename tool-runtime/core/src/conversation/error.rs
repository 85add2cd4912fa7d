//! Every way in which a run ends without an answer.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Conversation, Limit, Usage};
use crate::tool::{DefinitionError, MediaError};

/// A run that ended without an answer, and the conversation to go on from.
pub struct Error(Box<Inner>);

struct Inner {
    kind: ErrorKind,
    conversation: Conversation,
    usage: Usage,
    cause: Cause,
}

/// The error behind one of ours. It takes no part in comparing, and is not stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cause(pub(crate) Option<Arc<dyn std::error::Error + Send + Sync>>);

impl Cause {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.as_deref().map(|cause| cause as _)
    }
}

impl PartialEq for Cause {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Cause {}

/// Why a run ended without an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The app's key, tools, context, options or prompt cannot work. The request was not sent.
    #[error("{0}")]
    Config(String),
    /// A request failed, after any retries.
    #[error(transparent)]
    Api(ApiError),
    /// The reply reached `max_tokens`. It is not in the history, and none of its calls ran.
    #[error("the reply was cut off at `max_tokens`; resume with a larger `.max_tokens(..)`")]
    MaxTokens {
        /// The text so far.
        partial: String,
    },
    /// The reply filled the context window. It is not in the history, and none of its calls ran.
    #[error("the reply was cut off because the model's context window is full")]
    ContextWindow {
        /// The text so far.
        partial: String,
    },
    /// The model declined. The reply is not in the history, and none of its calls ran.
    #[error("the model refused to answer{}", explanation.as_ref().or(category.as_ref()).map(|why| format!(": {why:?}")).unwrap_or_default())]
    Refused {
        /// The provider's category, such as `cyber`.
        category: Option<String>,
        /// The provider's words.
        explanation: Option<String>,
    },
    /// The reply stopped for another reason. It is not in the history, and none of its calls ran.
    #[error("the reply is incomplete: it stopped with {reason:?}")]
    Incomplete {
        /// The provider's stop reason.
        reason: String,
    },
    /// A typed answer was still wrong after the model had been told why.
    #[error("the answer does not fit its type: {0}")]
    InvalidAnswer(String),
    /// Calls of these tools wait for a decision: see [`Conversation::pending`].
    #[error("waiting for approval to call {}; decide in `.approver(..)`, or on the conversation and resume", .0.join(", "))]
    AwaitingApproval(Vec<String>),
    /// Another copy of the conversation has already taken this call. Here its outcome is recorded
    /// as unknown.
    #[error("another copy of this conversation has already taken call {call_id}")]
    AlreadyClaimed {
        /// The call's id.
        call_id: String,
    },
    /// A budget is used up.
    #[error("{0}")]
    Limit(Limit),
    /// The run was cancelled.
    #[error("the run was cancelled")]
    Cancelled,
    /// A tool ended the run with [`ToolError::end_run`](crate::ToolError::end_run).
    #[error("tool `{tool}` ended the run: {message}")]
    EndedByTool {
        /// The tool's name.
        tool: String,
        /// Its error.
        message: String,
    },
    /// The app's checkpoint or claim store failed, so no further call was started.
    #[error("the conversation's store failed: {0}")]
    Store(String),
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, conversation: Conversation, usage: Usage) -> Self {
        Self(Box::new(Inner { kind, conversation, usage, cause: Cause::default() }))
    }

    /// An error of this kind outside any run, whose `source()` is `cause`.
    pub(crate) fn caused(
        kind: fn(String) -> ErrorKind,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        let cause = cause.into();
        let mut error = Self::from(kind(cause.to_string()));
        error.0.cause = Cause(Some(cause.into()));
        error
    }

    /// Takes over the cause of `earlier`, if that is the error that ended the run.
    pub(crate) fn with_cause_of(mut self, earlier: Option<Self>) -> Self {
        if let Some(earlier) = earlier.filter(|earlier| earlier.kind() == self.kind()) {
            self.0.cause = earlier.0.cause;
        }
        self
    }

    /// Why the run ended.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The provider's error, if that is why the run ended.
    pub fn api(&self) -> Option<&ApiError> {
        match self.kind() {
            ErrorKind::Api(error) => Some(error),
            _ => None,
        }
    }

    /// The conversation so far, which can be resumed. Empty if no run had begun.
    pub fn conversation(&self) -> &Conversation {
        &self.0.conversation
    }

    /// Takes the conversation.
    pub fn into_conversation(self) -> Conversation {
        self.0.conversation
    }

    /// What the run used before it ended.
    pub fn usage(&self) -> Usage {
        self.0.usage
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self::new(kind, Conversation::new(), Usage::default())
    }
}

impl From<DefinitionError> for ErrorKind {
    fn from(error: DefinitionError) -> Self {
        Self::Config(error.to_string())
    }
}

impl From<MediaError> for Error {
    fn from(error: MediaError) -> Self {
        Self::caused(ErrorKind::Config, error)
    }
}

impl From<DefinitionError> for Error {
    fn from(error: DefinitionError) -> Self {
        Self::caused(ErrorKind::Config, error)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.api().map_or(&self.0.cause, |error| &error.cause).source()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}

/// The message, since this is what `main` prints for an error that it returns.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A request that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ApiError {
    /// What went wrong.
    pub kind: ApiErrorKind,
    /// The provider's message, or ours.
    pub message: String,
    /// The HTTP status, if a response came. It is 200 for an error inside a stream.
    pub status: Option<u16>,
    /// The provider's own code or type for the error.
    pub code: Option<String>,
    /// The id to quote to the provider's support.
    pub request_id: Option<String>,
    /// How long the provider asked us to wait.
    pub retry_after: Option<Duration>,
    /// Whether the same request may succeed later.
    pub retryable: bool,
    /// An invalid request whose message points at a strict schema.
    #[serde(default)]
    pub(crate) blames_schema: bool,
    #[serde(skip)]
    pub(crate) cause: Cause,
}

/// What went wrong with a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum ApiErrorKind {
    /// The provider refused the request as it is.
    #[error("invalid request")]
    InvalidRequest,
    /// The conversation does not fit the context window.
    #[error("prompt too long")]
    PromptTooLong,
    /// The strict schemas are more than the provider will compile.
    #[error("schemas too complex")]
    SchemaTooComplex,
    /// The key is missing or wrong.
    #[error("authentication failed")]
    Authentication,
    /// The account cannot pay.
    #[error("billing problem")]
    Billing,
    /// The key may not do this.
    #[error("permission denied")]
    Permission,
    /// The model or the URL does not exist.
    #[error("not found")]
    NotFound,
    /// The request has too many bytes.
    #[error("request too large")]
    RequestTooLarge,
    /// Too many requests.
    #[error("rate limited")]
    RateLimit,
    /// The provider is overloaded.
    #[error("provider overloaded")]
    Overloaded,
    /// The provider failed.
    #[error("provider error")]
    Server,
    /// The provider was silent for too long.
    #[error("timed out")]
    Timeout,
    /// The connection failed, or closed before the reply was complete.
    #[error("connection failed")]
    Connection,
    /// The response is not what the API sends.
    #[error("malformed response")]
    Malformed,
    /// The response is past one of our limits.
    #[error("response too large")]
    ResponseTooLarge,
}

impl ApiError {
    /// An error that is retryable if its kind usually is.
    pub fn new(kind: ApiErrorKind, message: impl Into<String>) -> Self {
        use ApiErrorKind::{Connection, Malformed, Overloaded, RateLimit, Server, Timeout};
        let retryable =
            matches!(kind, RateLimit | Overloaded | Server | Timeout | Connection | Malformed);
        let (status, code, request_id, retry_after, blames_schema, cause) = Default::default();
        let message = message.into();
        Self {
            kind,
            message,
            status,
            code,
            request_id,
            retry_after,
            retryable,
            blames_schema,
            cause,
        }
    }

    /// Whether the request may succeed with fewer strict schemas.
    pub(crate) fn refuses_strict_schema(&self) -> bool {
        self.kind == ApiErrorKind::SchemaTooComplex || self.blames_schema
    }
}

impl ApiErrorKind {
    /// What an HTTP status means on any provider.
    pub fn of_status(status: u16) -> Self {
        match status {
            401 => Self::Authentication,
            402 => Self::Billing,
            403 => Self::Permission,
            404 => Self::NotFound,
            408 | 504 => Self::Timeout,
            413 => Self::RequestTooLarge,
            429 => Self::RateLimit,
            503 | 529 => Self::Overloaded,
            409 | 500.. => Self::Server,
            _ => Self::InvalidRequest,
        }
    }
}

impl std::error::Error for ApiError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.source()
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if let Some(status) = self.status.filter(|&status| status != 200) {
            write!(f, " (HTTP {status})")?;
        }
        // A server's words are headed for terminals and logs.
        write!(f, ": {}", self.message.replace(char::is_control, " "))?;
        self.request_id.iter().try_for_each(|id| write!(f, " [request {}]", id.escape_debug()))
    }
}
