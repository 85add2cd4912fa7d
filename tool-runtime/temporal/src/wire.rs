//! What travels between clients, the workflow and its activities. None of it holds an agent's
//! options or context, which is how keys stay out of the history.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};
use tool_runtime_core::machine::{self, Job, Machine, StoredResult};
use tool_runtime_core::{Decision, Message, ToolCall, Usage};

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
pub(crate) type RunInput = Option<String>;

/// A run whose history is in the store.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) machine: Machine,
    /// The key of the history's last link.
    pub(crate) history: String,
}

/// All that a workflow knows: its input, what it continues as new with, and its result.
#[derive(Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub(crate) struct Record {
    pub(crate) run: Stored,
    pub(crate) input: RunInput,
    /// Taken from the first worker, so that a replay never depends on another's.
    pub(crate) settings: Option<Settings>,
    pub(crate) deadline: Option<SystemTime>,
    /// User messages that the machine has not been given yet.
    pub(crate) inbox: Vec<Message>,
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, out)
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut record = Value::deserialize(input)?;
        // Version 0.1.0 kept parts of the machine beside it. Its finished runs can still be read.
        if let Some(mut state) = record.pointer_mut("/run/state").map(Value::take)
            && let Value::Object(mut machine) = state["machine"].take()
        {
            let ending = record["ending"].take();
            machine.insert("has_stopped".into(), (!ending.is_null()).into());
            machine.insert("ending".into(), ending);
            machine.extend(["earlier", "answer"].map(|field| (field.into(), state[field].take())));
            record["run"] = json!({"machine": machine, "history": record["run"]["past"]});
            // The next worker gives the machine its own.
            record["settings"].take();
        }
        Self::deserialize(record).map_err(serde::de::Error::custom)
    }
}

/// The options that the workflow itself acts on.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub(crate) max_time: Option<Duration>,
    pub(crate) heartbeat_timeout: Duration,
    /// Task queues, by tool.
    pub(crate) routes: BTreeMap<String, String>,
}

/// What the first worker tells a workflow.
pub(crate) type Prepared = (Settings, machine::Settings);

/// What an activity works on, and all that it needs to know of the run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Task<T = Job> {
    pub(crate) input: RunInput,
    pub(crate) conversation: String,
    pub(crate) subject: T,
}

/// A call that ran, and what the agents that it called have used.
#[derive(Serialize, Deserialize)]
pub(crate) struct Called {
    pub(crate) result: StoredResult,
    pub(crate) charges: Vec<(Usage, Option<f64>)>,
}

/// A [`Decision`] on exactly this call.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ruling {
    pub(crate) call: ToolCall,
    pub(crate) decision: Decision,
}
