//! Messages, and the agent loop as a serialisable state machine without I/O.

mod block;
mod budget;
mod calls;
mod error;
pub(crate) mod machine;
mod message;
mod outcome;
mod prefix;
mod prompt;
mod results;
mod saved;
mod turn;
mod usage;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

pub(crate) use block::tool_name;
pub use block::{Block, Part};
pub(crate) use budget::Budget;
pub use budget::Limit;
use calls::OpenCall;
pub use calls::{Decision, NotPending, ToolCall};
pub(crate) use calls::{Schedule, not_run, sorted};
pub(crate) use error::Cause;
pub use error::{ApiError, ApiErrorKind, Error, ErrorKind};
pub use message::{Message, Role};
pub use outcome::StoredResult;
pub(crate) use prefix::Amendment;
use prefix::Pinned;
pub use prompt::Prompt;
use results::Finished;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use turn::{Stop, Turn};
pub use usage::{Prices, Usage};
use uuid::Uuid;

/// Everything that was said, and the calls that still await a result.
///
/// However a run ends, its conversation can be given to [`Agent::resume`](crate::Agent::resume).
/// It can be stored through serde in a versioned format, and holds no credentials. Clones share
/// their messages.
#[derive(Clone)]
pub struct Conversation(Box<State>);

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct State {
    version: saved::Version,
    id: Arc<str>,
    pinned: Option<Pinned>,
    messages: Vec<Message>,
    /// The calls of the last reply, until all of them have a result.
    calls: Vec<OpenCall>,
    /// User messages that wait for a moment when the provider takes one.
    queued: Vec<Message>,
    /// The last reply was paused, and has to go back as it is.
    paused: bool,
    /// Ids of the calls that the provider has begun on its servers and not finished.
    hosted_calls: BTreeSet<String>,
    /// What the provider wants back with each request, such as a container's id.
    provider_state: BTreeMap<String, Value>,
    /// Tools and arguments whose outcome is unknown, until the user replies to an answer.
    uncertain: BTreeSet<(String, String)>,
    /// How many calls of each tool were started.
    started: BTreeMap<String, u32>,
    usage: Usage,
    /// Every call id in `messages`.
    #[serde(skip)]
    call_ids: BTreeSet<String>,
}

impl Conversation {
    /// An empty conversation with a new id.
    pub fn new() -> Self {
        Self(Box::new(State {
            version: saved::Version,
            id: Uuid::new_v4().to_string().into(),
            pinned: None,
            messages: Vec::new(),
            calls: Vec::new(),
            queued: Vec::new(),
            paused: false,
            hosted_calls: BTreeSet::new(),
            provider_state: BTreeMap::new(),
            uncertain: BTreeSet::new(),
            started: BTreeMap::new(),
            usage: Usage::default(),
            call_ids: BTreeSet::new(),
        }))
    }

    /// A random id that stays the same across runs and processes.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The history, oldest first. The results of a reply's calls join it once all are there; until
    /// then, [`results`](Self::results) has them.
    pub fn messages(&self) -> &[Message] {
        &self.0.messages
    }

    /// The result of every call that has one, oldest first, each a [`Part::Result`].
    pub fn results(&self) -> Vec<Part> {
        let sent = self.messages().iter().filter(|message| message.role() == Role::User);
        let sent = sent.flat_map(Message::parts).filter(|part| matches!(part, Part::Result { .. }));
        sent.chain(self.0.calls.iter().filter_map(OpenCall::result).map(Finished::part)).collect()
    }

    /// Usage over all of its runs.
    pub fn usage(&self) -> Usage {
        self.0.usage
    }

    /// The names of the tools of which it has started a call.
    pub(crate) fn started_tools(&self) -> impl Iterator<Item = &str> {
        self.0.started.keys().map(String::as_str)
    }

    /// The assistant messages that the history ends with: one, or more if the provider paused.
    pub(crate) fn last_reply(&self) -> &[Message] {
        let before = self.messages().iter().rposition(|message| message.role() != Role::Assistant);
        &self.messages()[before.map_or(0, |position| position + 1)..]
    }

    /// Whether the model is in the middle of answering, as opposed to facing a new prompt.
    pub(crate) fn is_underway(&self) -> bool {
        let has_results =
            |message: &Message| matches!(message.parts()[..], [Part::Result { .. }, ..]);
        self.0.paused || !self.0.calls.is_empty() || self.messages().last().is_some_and(has_results)
    }
}

impl State {
    /// The history ends with a finished answer.
    fn is_answered(&self) -> bool {
        let has_replied = self.messages.last().is_some_and(|last| last.role() == Role::Assistant);
        has_replied && self.calls.is_empty() && !self.paused
    }

    /// The history ends with an answer, from the model or from a tool that ended the run.
    fn user_has_answer(&self) -> bool {
        let by_tool = |last: &Message| last.annex().is_ok_and(|annex| annex.answers_user);
        self.is_answered() || self.messages.last().is_some_and(by_tool)
    }

    /// While its servers are at work, a provider takes nothing but results.
    fn provider_is_busy(&self) -> bool {
        self.paused || !self.hosted_calls.is_empty()
    }
}

impl Default for Conversation {
    fn default() -> Self {
        Self::new()
    }
}

impl From<&Self> for Conversation {
    fn from(conversation: &Self) -> Self {
        conversation.clone()
    }
}

/// Leaves out what was said, since `Debug` output ends up in logs.
impl fmt::Debug for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conversation")
            .field("id", &self.id())
            .field("messages", &self.0.messages.len())
            .field("open_calls", &self.0.calls.len())
            .finish_non_exhaustive()
    }
}
