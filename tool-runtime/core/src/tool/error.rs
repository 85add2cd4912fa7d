//! Failures that a model is told about.

use std::error::Error;
use std::fmt;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::output::truncate;
use super::redact::{redact_urls, redact_urls_in};
use crate::schema::Problem;

const INVALID: &str = "Invalid arguments; the tool did not run. Fix these and call it again:";
const LISTED_PROBLEMS: usize = 50;

/// A failed call. Its `Display` is what the model reads.
///
/// A tool may return any error that displays. Return this one to add structure or to end the run;
/// `?` converts other errors into it, with their causes.
///
/// ```
/// use std::time::Duration;
/// use tool_runtime::ToolError;
///
/// let error = ToolError::new("Too many lookups").code("busy").retry_after(Duration::from_secs(5));
/// assert_eq!(
///     error.to_string(),
///     r#"{"error":"Too many lookups","code":"busy","retry_after_seconds":5.0}"#
/// );
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ToolError(Box<Inner>);

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Inner {
    #[serde(skip)]
    kind: ToolErrorKind,
    #[serde(skip)]
    ends_run: bool,
    #[serde(rename = "error")]
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_after_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Value>,
}

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolErrorKind {
    /// The function returned an error.
    Failed,
    /// No tool has that name.
    UnknownTool,
    /// The arguments broke the schema, so the function did not run.
    InvalidArguments,
    /// The call was not allowed, so the function did not run.
    Refused,
    /// The function panicked.
    Panicked,
    /// Time ran out, and nothing can have changed.
    TimedOut,
    /// The call started and may or may not have taken effect.
    OutcomeUnknown,
    /// The app's definition of the tool, or its context, is at fault.
    Misconfigured,
}

impl ToolError {
    /// An error with this message.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of(ToolErrorKind::Failed, format!("{message:#}"))
    }

    /// An error after which the call may or may not have taken effect, such as a payment whose
    /// answer was lost. Unless the tool is safe to repeat, the agent refuses the same call again
    /// until the model has answered and the user has spoken again.
    pub fn outcome_unknown(cause: impl fmt::Display) -> Self {
        let cause = format!("{cause:#}");
        let message = format!(
            "{}; outcome unknown: it may or may not have taken effect. Check before repeating it.",
            cause.trim_end_matches('.')
        );
        Self::of(ToolErrorKind::OutcomeUnknown, message)
    }

    /// Refuses arguments that passed the schema but break a rule that it cannot express. Return it
    /// before doing anything. URLs in it are not redacted, so quote only what the model sent.
    pub fn invalid_arguments(message: impl Into<String>) -> Self {
        Self::of(ToolErrorKind::InvalidArguments, message)
    }

    pub(crate) fn of(kind: ToolErrorKind, message: impl Into<String>) -> Self {
        let (code, retry_after_seconds, details) = Default::default();
        let message = message.into();
        Self(Box::new(Inner { kind, ends_run: false, message, code, retry_after_seconds, details }))
    }

    pub(crate) fn problems(problems: &[Problem]) -> Self {
        let mut message = INVALID.to_owned();
        for problem in problems.iter().take(LISTED_PROBLEMS) {
            let subject = if problem.path.is_empty() { "the input " } else { "" };
            message += &format!("\n- {subject}{problem}");
        }
        if problems.len() > LISTED_PROBLEMS {
            message += &format!("\n- and {} more", problems.len() - LISTED_PROBLEMS);
        }
        Self::of(ToolErrorKind::InvalidArguments, message)
    }

    /// Adds a stable code, such as `not_found`.
    #[must_use]
    pub fn code(mut self, code: impl Into<String>) -> Self {
        self.0.code = Some(code.into());
        self
    }

    /// Tells the model when to try again.
    #[must_use]
    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.0.retry_after_seconds = Some(wait.as_secs_f64());
        self
    }

    /// Adds any other data.
    #[must_use]
    pub fn details(mut self, details: Value) -> Self {
        self.0.details = Some(details);
        self
    }

    /// Ends the run with an error instead of asking the model again.
    #[must_use]
    pub fn end_run(mut self) -> Self {
        self.0.ends_run = true;
        self
    }

    /// Why the call failed.
    pub fn kind(&self) -> ToolErrorKind {
        self.0.kind
    }

    /// The message without the structured parts.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// See [`end_run`](Self::end_run).
    pub fn ends_run(&self) -> bool {
        self.0.ends_run
    }

    /// Makes the error fit for a model: not empty, no secrets from URLs, at most about `max_bytes`.
    pub(crate) fn for_model(mut self, tool: &str, max_bytes: usize) -> Self {
        // What is said about arguments only quotes the model.
        if self.kind() != ToolErrorKind::InvalidArguments {
            let whole = self.clone();
            redact_urls(&mut self.0.message);
            self.0.code.iter_mut().for_each(redact_urls);
            self.0.details.iter_mut().for_each(redact_urls_in);
            if self != whole {
                tracing::warn!(tool, "parts of URLs were removed from a tool's error");
            }
        }
        let Inner { message, details, .. } = &mut *self.0;
        if message.trim().is_empty() {
            *message = "The tool failed without a message.".into();
        }
        if let Some(large) =
            details.as_ref().map(Value::to_string).filter(|d| d.len() > max_bytes / 2)
        {
            *details = None;
            *message += &format!("\n{large}");
        }
        truncate(message, max_bytes);
        self
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Inner { message, code: None, retry_after_seconds: None, details: None, .. } => {
                f.write_str(message)
            }
            structured => f.write_str(&serde_json::to_string(structured).map_err(|_| fmt::Error)?),
        }
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> From<E> for ToolError {
    fn from(error: E) -> Self {
        Self::of(ToolErrorKind::Failed, crate::text::with_causes(&*error.into()))
    }
}
