//! The calls of the last reply, from the model's request to their results.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Conversation;
use super::results::{Decided, Finished, result_block};
use crate::text::inert;
use crate::tool::{CallLimits, Output, ToolError, ToolErrorKind};

/// A call that the model asked for.
///
/// It displays as its name and arguments on one line, fit to show to whoever approves it:
/// characters that would drive a terminal, reorder the text or hide some are spelt out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ToolCall {
    /// Its id, unique in the conversation.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments as JSON text.
    pub arguments: String,
    /// See [`Call::idempotency_key`](crate::Call::idempotency_key).
    pub key: String,
}

/// Arguments as text that does not depend on their spacing or the order of their keys.
pub(crate) fn sorted(arguments: &str) -> String {
    let parsed = serde_json::from_str(arguments).map(|mut arguments: Value| {
        arguments.sort_all_objects();
        arguments.to_string()
    });
    parsed.unwrap_or_else(|_| arguments.to_owned())
}

impl fmt::Display for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = inert(&format!("{} {}", self.name, self.arguments));
        f.write_str(&text.replace(['\n', '\t'], " "))
    }
}

/// What to do with a call that waits for approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decision {
    /// Run it with the arguments that were shown.
    Approve,
    /// Run it with these arguments, if they pass the schema and the hooks. The model is told.
    ApproveWith(Value),
    /// Do not run it, and give the model this reason.
    Deny(String),
    /// Do not run it; this is its result, from a person or another system. Like a tool's own, it
    /// is cut to the run's `max_result_bytes` and can end the run.
    Answer(#[serde(with = "super::outcome")] Result<Output, ToolError>),
}

/// A decision for a call that does not wait for one, or that now has other arguments.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("call {0} is not waiting for a decision on those arguments")]
pub struct NotPending(String);

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OpenCall {
    /// With the arguments that the model, or the person who edited them, proposed.
    pub(super) call: ToolCall,
    pub(super) stage: Stage,
    /// The provider's toolset that the tool belongs to, which the result has to name.
    pub(super) toolset: Option<String>,
    /// Code on the provider's servers made the call, and takes only text.
    #[serde(default)]
    pub(super) from_code: bool,
    /// The canonical arguments after the hooks, if they differ from those that were proposed.
    pub(super) rewritten: Option<String>,
    /// It has waited for approval, so it needs one even if the rules have changed since.
    pub(super) needs_approval: bool,
    /// The exact arguments that were approved.
    pub(super) approved: Option<String>,
    pub(super) edited: bool,
    /// How often hooks changed its arguments after an approval.
    pub(super) overruled: u32,
    /// An earlier process started it, and it may have taken effect.
    pub(super) attempted: bool,
    /// How often it was claimed. Each attempt has its own claim.
    pub(super) claims: u32,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Stage {
    New,
    AwaitingApproval(Schedule),
    Ready(Schedule),
    Started(Schedule),
    /// It will not run, and gets this result once it is claimed.
    Decided {
        result: Decided,
        by_app: bool,
    },
    Done {
        result: Finished,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Schedule {
    pub(crate) read_only: bool,
    pub(crate) repeatable: bool,
    pub(crate) overlaps: bool,
}

impl OpenCall {
    pub(super) fn new(call: ToolCall, toolset: Option<String>) -> Self {
        Self {
            call,
            stage: Stage::New,
            toolset,
            from_code: false,
            rewritten: None,
            needs_approval: false,
            approved: None,
            edited: false,
            overruled: 0,
            attempted: false,
            claims: 0,
        }
    }

    /// The arguments that it would run with.
    pub(super) fn arguments(&self) -> &str {
        self.rewritten.as_deref().unwrap_or(&self.call.arguments)
    }

    /// Each attempt has a key of its own.
    pub(super) fn claim_key(&self) -> String {
        format!("{}:{}", self.call.key, self.claims)
    }

    pub(super) fn result(&self) -> Option<&Finished> {
        match &self.stage {
            Stage::Done { result } => Some(result),
            _ => None,
        }
    }

    pub(super) fn encode(&self, outcome: &Result<Output, ToolError>) -> String {
        let note = self
            .edited
            .then(|| format!("(The user changed the arguments to {})", self.call.arguments));
        result_block(
            &self.call.id,
            self.toolset.as_deref(),
            self.from_code,
            outcome,
            note.as_deref(),
        )
    }

    /// The app has answered it with a result that will end the run.
    pub(super) fn will_end_run(&self) -> bool {
        matches!(&self.stage, Stage::Decided { result: Decided::Answer(answer), .. } if answer.ends_run())
    }

    pub(super) fn is_unstarted(&self) -> bool {
        matches!(self.stage, Stage::New | Stage::AwaitingApproval(_) | Stage::Ready(_))
    }

    /// What the model is told in place of running it. "Not run" would be a lie after an attempt.
    pub(super) fn refusal(&self, error: ToolError) -> ToolError {
        if self.attempted { lost() } else { error }
    }

    pub(super) fn give_up(&mut self, why: &str) {
        let result = Decided::Block(self.encode(&Err(self.refusal(not_run(why)))));
        self.stage = Stage::Decided { result, by_app: false };
    }

    /// With the arguments that it would run with.
    pub(super) fn reviewed(&self) -> ToolCall {
        let ToolCall { id, name, key, .. } = &self.call;
        ToolCall {
            id: id.clone(),
            name: name.clone(),
            arguments: self.arguments().into(),
            key: key.clone(),
        }
    }

    pub(super) fn is_read_only(&self) -> bool {
        matches!(self.stage, Stage::Ready(it) | Stage::Started(it) if it.read_only)
    }

    fn pending(&self) -> Option<ToolCall> {
        matches!(self.stage, Stage::AwaitingApproval(_)).then(|| self.reviewed())
    }

    fn decide(&mut self, decision: Decision) {
        let result = match decision {
            Decision::Approve => None,
            Decision::ApproveWith(arguments) => {
                (self.call.arguments, self.rewritten, self.edited) =
                    (arguments.to_string(), None, true);
                None
            }
            Decision::Deny(reason) => {
                let denied = not_run(format!("the user denied this call. {reason}").trim_end());
                let told =
                    CallLimits::default().for_model(&self.call.name, Err(self.refusal(denied)));
                Some(Decided::Block(self.encode(&told)))
            }
            Decision::Answer(outcome) => {
                // Secrets in an error go before it can be saved. Only the run knows where to cut.
                let uncut = CallLimits { result_bytes: usize::MAX, ..CallLimits::default() };
                Some(Decided::Answer(uncut.for_model(&self.call.name, outcome).into()))
            }
        };
        if let Some(result) = result {
            self.stage = Stage::Decided { result, by_app: true };
        } else {
            (self.approved, self.stage) = (Some(self.arguments().to_owned()), Stage::New);
        }
    }
}

pub(crate) fn not_run(why: &str) -> ToolError {
    ToolError::of(ToolErrorKind::Refused, format!("Not run: {why}"))
}

pub(super) fn lost() -> ToolError {
    ToolError::outcome_unknown("The call was started, and its process stopped before it ended")
}

impl Conversation {
    /// The calls that wait for a decision, with the arguments that they would run with.
    pub fn pending(&self) -> Vec<ToolCall> {
        self.0.calls.iter().filter_map(OpenCall::pending).collect()
    }

    /// Records a decision on one of the [`pending`](Self::pending) calls. It takes effect when the
    /// conversation is resumed.
    ///
    /// # Errors
    /// No call with exactly this id, key and arguments is waiting.
    pub fn decide(&mut self, call: &ToolCall, decision: Decision) -> Result<(), NotPending> {
        let open = self.0.calls.iter_mut().find(|open| open.pending().as_ref() == Some(call));
        open.ok_or_else(|| NotPending(call.id.clone()))?.decide(decision);
        Ok(())
    }
}
