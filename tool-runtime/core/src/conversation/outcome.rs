//! A call's outcome in a form that can be stored, or sent to another process.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::tool::{CallResult, Content, Output, ToolError, ToolErrorKind};

/// A call's `Result<Output, ToolError>` for serde. Of an error's kind, it keeps only whether the
/// outcome is unknown.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredResult(Stored);

/// It is part of the format of saved conversations.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Stored {
    Output {
        pieces: Vec<Piece>,
        ends_run: bool,
        /// As JSON text, which keeps `null` apart from no data.
        app_data: Option<String>,
    },
    Failure(Failure),
}

/// A raw block is kept apart, or it would be read as the kind that it names and lose fields.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Piece {
    Known(Content),
    Block(Value),
}

/// As much of a [`ToolError`] as the machine and the model read.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Failure {
    message: String,
    structure: Option<Structure>,
    outcome_unknown: bool,
    ends_run: bool,
}

/// What an error with more than a message displays beside it, as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Structure {
    code: Option<String>,
    retry_after_seconds: Option<f64>,
    details: Option<Value>,
}

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        let displayed = Some(error.to_string()).filter(|displayed| displayed != error.message());
        Self {
            message: error.message().to_owned(),
            structure: displayed.and_then(|json| serde_json::from_str(&json).ok()),
            outcome_unknown: error.kind() == ToolErrorKind::OutcomeUnknown,
            ends_run: error.ends_run(),
        }
    }
}

impl Failure {
    pub(crate) fn into_error(self) -> ToolError {
        let mut error = match self.outcome_unknown {
            true => ToolError::of(ToolErrorKind::OutcomeUnknown, self.message),
            false => ToolError::of(ToolErrorKind::Failed, self.message),
        };
        let Structure { code, retry_after_seconds, details } = self.structure.unwrap_or_default();
        if let Some(code) = code {
            error = error.code(code);
        }
        if let Some(Ok(wait)) = retry_after_seconds.map(Duration::try_from_secs_f64) {
            error = error.retry_after(wait);
        }
        if let Some(details) = details {
            error = error.details(details);
        }
        if self.ends_run { error.end_run() } else { error }
    }
}

impl From<Result<Output, ToolError>> for StoredResult {
    fn from(outcome: Result<Output, ToolError>) -> Self {
        let piece = |content: &Content| match content.clone() {
            Content::Block(block) => Piece::Block(block),
            known => Piece::Known(known),
        };
        Self(match outcome {
            Ok(output) => Stored::Output {
                pieces: output.content().iter().map(piece).collect(),
                ends_run: output.ends_run(),
                app_data: output.app_data().map(Value::to_string),
            },
            Err(error) => Stored::Failure(error.into()),
        })
    }
}

impl StoredResult {
    /// The result that it was made from.
    ///
    /// # Errors
    /// The call failed.
    pub fn into_result(self) -> Result<Output, ToolError> {
        match self.0 {
            Stored::Output { pieces, ends_run, app_data } => {
                let output = Output::from_iter(pieces.into_iter().map(|piece| match piece {
                    Piece::Known(content) => content,
                    Piece::Block(block) => Content::Block(block),
                }));
                let output = with_app_data(output, app_data.as_deref());
                Ok(if ends_run { output.end_run() } else { output })
            }
            Stored::Failure(failure) => Err(failure.into_error()),
        }
    }

    pub(super) fn ends_run(&self) -> bool {
        let (Stored::Output { ends_run, .. } | Stored::Failure(Failure { ends_run, .. })) = &self.0;
        *ends_run
    }
}

/// Gives `output` the data for the app that was stored as `json`.
pub(super) fn with_app_data(output: Output, json: Option<&str>) -> Output {
    match json.map(serde_json::from_str::<Value>) {
        Some(Ok(data)) => output.for_app(data),
        _ => output,
    }
}

impl std::fmt::Debug for StoredResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StoredResult").finish_non_exhaustive()
    }
}

pub(super) fn serialize<S: Serializer>(result: &CallResult, out: S) -> Result<S::Ok, S::Error> {
    StoredResult::from(result.clone()).serialize(out)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<CallResult, D::Error> {
    StoredResult::deserialize(input).map(StoredResult::into_result)
}
