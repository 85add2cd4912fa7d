//! What passes between the machine and its driver.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::conversation::calls::Schedule;
use crate::conversation::outcome::Failure;
use crate::conversation::{
    ApiError, Budget, Conversation, Decision, ErrorKind, Message, Prompt, ToolCall, Turn, Usage,
};
use crate::provider::{Declaration, State};
use crate::tool::{CallResult, History, ToolError, Toolset};

/// What a driver does next. Each names the [`Input`] that reports its outcome; any of them can also
/// end in [`Input::Failed`].
///
/// A [`Runner`](crate::machine::Runner) performs those that need the agent.
#[derive(Debug)]
pub enum Effect {
    /// Write the tools for the next request: [`Input::Declared`].
    Declare(Strictness),
    /// Send it: [`Input::Replied`] or [`Input::RequestFailed`].
    Ask,
    /// Ask the provider for a way around this error, which is otherwise final: [`Input::Recovered`].
    Recover(ApiError),
    /// Wait before the next attempt: [`Input::Slept`].
    Sleep(Duration),
    /// Check the typed answer: [`Input::AnswerChecked`].
    CheckAnswer,
    /// Check a call against its tool and the hooks: [`Input::Reviewed`].
    Review(Job),
    /// Get a decision on one of the [pending](Conversation::pending) calls: [`Input::Decided`].
    Decide,
    /// Claim the call at this position by this key: [`Input::Claimed`].
    Claim(usize, String),
    /// Store the conversation: [`Input::Stored`].
    Checkpoint(Conversation),
    /// Start a call: [`Input::Started`] at once, and [`Input::Finished`] later.
    Run(Job),
    /// Wait until a started call finishes: [`Input::Finished`].
    Wait,
    /// Take no more messages: [`Input::Stopped`].
    Stop,
    /// The run is over.
    End,
}

/// What a machine is told. A number is the position of a call in its reply.
#[derive(Debug)]
#[non_exhaustive]
pub enum Input {
    /// The agent's options.
    Begin(Settings),
    /// The prompt that the run starts with. Open calls without a decision are answered as not run.
    Prompt(Prompt),
    /// A user message in mid-run.
    Message(Message),
    /// The tools, as the provider has written them.
    Declared(Declared),
    /// The model has replied.
    Replied {
        /// The reply.
        turn: Turn,
        /// Unique to the reply. The keys of its calls are made from it.
        key: String,
    },
    /// The request has failed.
    RequestFailed {
        /// Why.
        error: ApiError,
        /// What the provider had reported by then.
        usage: Usage,
    },
    /// Other provider state to try the request with, if there is any.
    Recovered(Option<State>),
    /// The wait is over.
    Slept,
    /// The typed answer, or what is wrong with it.
    AnswerChecked(Result<Value, String>),
    /// A call has been checked.
    Reviewed(usize, Review),
    /// A decision. It is ignored unless exactly this call is pending.
    Decided(ToolCall, Decision),
    /// Whether this was the first claim by that key.
    Claimed(usize, bool),
    /// The checkpoint is stored.
    Stored,
    /// A call is running.
    Started(usize),
    /// A call has its result, fit for the model.
    Finished(usize, CallResult),
    /// Usage from elsewhere, such as an agent that a tool has called, and its cost if that is known.
    Charged(Usage, Option<f64>),
    /// The effect could not be performed. The run ends once the started calls have finished.
    Failed(ErrorKind),
    /// The driver has stopped: as it was told to, or at any moment for this reason. Calls that are
    /// still running count as interrupted.
    Stopped(Option<ErrorKind>),
}

/// What the machine has done by itself, for the run's events and for the agent.
#[derive(Clone)]
pub(crate) enum Notice {
    CallRequested(ToolCall),
    CallResult {
        id: String,
        name: String,
        result: CallResult,
    },
    /// With its cost, if the run has prices.
    Used(Usage, Option<f64>),
    Retry {
        attempt: u32,
        delay: Duration,
        reason: String,
    },
    /// The agent's own tools were accepted after this many fallbacks.
    FellBack(u8),
    /// The first copy of a call is about to be made, so nobody can have claimed this key.
    Unclaimed(String),
}

/// The options of an agent that the machine acts on: see
/// [`Runner::settings`](crate::machine::Runner::settings).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub(crate) budget: Budget,
    pub(crate) max_retries: u32,
    pub(crate) has_checkpoints: bool,
    pub(crate) forcing: Forcing,
    /// How many fallbacks from strict schemas the agent's tools are known to need.
    pub(crate) fallbacks: u8,
    /// For a run with a typed answer: how to ask for it in words.
    pub(crate) answer_instruction: Option<String>,
}

impl Settings {
    /// How many calls of one reply may run at once.
    pub fn max_parallel_calls(&self) -> usize {
        self.budget.parallel_calls
    }
}

/// Which replies a forced tool choice applies to.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Forcing {
    /// The agent's choice, which a resumed run has already been through.
    #[default]
    FirstReplyToPrompt,
    /// The run's own choice.
    FirstReplyOfRun,
    EveryReply,
}

/// How strict the next request is to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strictness {
    /// How often the server has refused the strict schemas.
    pub(crate) fallbacks: u8,
    /// The provider is to hold the typed answer to its schema.
    pub(crate) enforces_answer: bool,
}

/// The tools and the system prompt that the agent has now.
#[derive(Clone, Debug)]
pub struct Declared {
    pub(crate) declaration: Arc<Declaration>,
    pub(crate) tools: Toolset,
    pub(crate) system: Option<Arc<str>>,
    /// The declaration is the one that every new conversation gets.
    pub(crate) is_agents_own: bool,
}

/// A call to review or to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// Its position in its reply.
    pub position: usize,
    /// The call. After its review, it has the arguments that hooks and approvers have settled on.
    pub call: ToolCall,
    /// Its review found that it changes nothing.
    pub is_read_only: bool,
    /// Its review found it safe to repeat.
    pub is_repeatable: bool,
    pub(crate) precedent: Precedent,
    pub(crate) history: History,
}

/// What earlier reviews and calls mean for a review.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Precedent {
    /// An earlier review asked for approval, which stands whatever this one finds.
    pub(crate) needs_approval: bool,
    /// The arguments of this tool's calls whose outcome is unknown, and that it must not repeat.
    pub(crate) unknown: Vec<String>,
}

/// What a call's tool and the hooks say of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review(pub(crate) Result<Admission, Refusal>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Admission {
    pub(crate) schedule: Schedule,
    pub(crate) needs_approval: bool,
    /// The canonical arguments, if a person has to see them or a hook has changed them. Otherwise
    /// they follow from the model's.
    pub(crate) arguments: Option<String>,
    pub(crate) is_changed_by_hook: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Failure", into = "Failure")]
pub(crate) struct Refusal(pub(super) ToolError);

impl Review {
    pub(crate) fn refused(error: ToolError) -> Self {
        Self(Err(Refusal(error)))
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self(failure.into_error())
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        refusal.0.into()
    }
}
