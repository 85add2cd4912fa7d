//! What travels between clients, the workflow and its activities. None of it holds an agent's
//! options or context, which is how keys stay out of the history.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::remote::RunState;
use crate::conversation::{
    Admission, Budget, Decision, ErrorKind, Failure, Finish, Message, StoredOutcome, ToolCall,
    Usage,
};
use crate::tool::{Effects, Output, ToolError};

/// Where a run stands: see [`Execution::status`](super::Execution::status).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The calls that wait for a decision, with the arguments that they would run with.
    pub pending: Vec<ToolCall>,
    /// The calls that are running, or wait for a worker.
    pub running: Vec<ToolCall>,
    /// How many replies the model has given.
    pub turns: u32,
    /// What the run has used.
    pub usage: Usage,
    /// Whether it has ended.
    pub ended: bool,
}

/// The value of [`Start::input`](super::Start::input), as JSON text.
pub(crate) type Input = Option<String>;

/// A run whose history is in the store.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shelved {
    pub(super) state: RunState,
    /// The key of the history's last chapter.
    pub(super) past: String,
}

/// All that a workflow knows: its input, what it continues as new with, and its result.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(super) run: Shelved,
    pub(super) input: Input,
    /// Taken from the first worker, so that a replay never depends on another's.
    pub(super) settings: Option<Settings>,
    pub(super) deadline: Option<SystemTime>,
    /// User messages that the machine has not been given yet.
    pub(super) inbox: Vec<Message>,
    pub(super) ending: Option<Result<Finish, ErrorKind>>,
}

/// The options that the workflow itself acts on.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub(super) budget: Budget,
    pub(super) max_time: Option<Duration>,
    pub(super) heartbeat_timeout: Duration,
    /// Task queues, by tool.
    pub(super) routes: BTreeMap<String, String>,
}

/// A call to review or to run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub(super) input: Input,
    pub(super) conversation: String,
    pub(super) call: ToolCall,
    pub(super) earlier_calls: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reviewed {
    Admitted {
        #[serde(with = "EffectsFields")]
        effects: Effects,
        rewritten: Option<String>,
    },
    Refused(Failure),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Effects")]
struct EffectsFields {
    read_only: bool,
    idempotent: bool,
    concurrent: bool,
    confirm: bool,
}

impl From<Result<Admission, ToolError>> for Reviewed {
    fn from(review: Result<Admission, ToolError>) -> Self {
        match review {
            Ok(Admission { effects, rewritten }) => Self::Admitted { effects, rewritten },
            Err(error) => Self::Refused(error.into()),
        }
    }
}

/// A call that ran, and what the agents that it called have used.
#[derive(Serialize, Deserialize)]
pub(crate) struct Called {
    pub(super) outcome: StoredOutcome,
    pub(super) charges: Vec<(Usage, Option<f64>)>,
}

/// A [`Decision`] on exactly this call.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ruling {
    pub(super) call: ToolCall,
    #[serde(with = "DecisionFields")]
    pub(super) decision: Decision,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Decision", rename_all = "snake_case")]
enum DecisionFields {
    Approve,
    ApproveWith(Value),
    Deny(String),
    Answer(#[serde(with = "answer")] Result<Output, ToolError>),
}

mod answer {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Output, StoredOutcome, ToolError};

    type Answer = Result<Output, ToolError>;

    pub(super) fn serialize<S: Serializer>(answer: &Answer, out: S) -> Result<S::Ok, S::Error> {
        StoredOutcome::from(answer.clone()).serialize(out)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Answer, D::Error> {
        StoredOutcome::deserialize(input).map(StoredOutcome::into_result)
    }
}
