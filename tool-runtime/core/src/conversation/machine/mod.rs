//! The agent loop, without I/O.
//!
//! A driver calls [`Machine::poll`], performs the [`Effect`] that it gets, and gives the outcome to
//! [`Machine::handle`]. Every rule is in the machine, so all drivers behave alike.

mod acting;
mod archive;
mod asking;
mod calls;
mod effects;
mod hosted;
mod replies;

use std::fmt;

pub use archive::{Archive, Segment};
pub(crate) use effects::{Admission, Forcing, Notice, Precedent};
pub use effects::{Declared, Effect, Input, Job, Review, Settings, Strictness};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::budget::Spent;
use super::{Conversation, ErrorKind, Message, Prompt, Role, Usage};

/// One run of a conversation.
///
/// It can be serialised between any two effects, to go on in another process.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    #[serde(deserialize_with = "archive::partial")]
    conversation: Conversation,
    /// How many messages the conversation came with.
    pub(crate) earlier: usize,
    settings: Settings,
    spent: Spent,
    asking: asking::State,
    acting: acting::State,
    /// The typed answer, once it has passed its check.
    pub(crate) answer: Value,
    pub(crate) ending: Option<Result<Finish, ErrorKind>>,
    owes_checkpoint: bool,
    has_stopped: bool,
    #[serde(skip)]
    pub(crate) notices: Vec<Notice>,
}

/// Where a finished run's answer is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Finish {
    /// At the end of the history. If no reply is there, the model had nothing to add.
    Model,
    /// A tool ended the run with this text.
    Tool(String),
}

impl Machine {
    /// A run that goes on from `conversation`. It needs [`Input::Begin`] before it is polled.
    pub fn new(conversation: Conversation) -> Self {
        let (settings, spent, asking, acting, answer, notices) = Default::default();
        let mut machine = Self {
            earlier: conversation.messages().len(),
            conversation,
            settings,
            spent,
            asking,
            acting,
            answer,
            ending: None,
            owes_checkpoint: false,
            has_stopped: false,
            notices,
        };
        machine.take_over_calls();
        machine
    }

    /// What to do next. It stays the same until an input changes it.
    pub fn poll(&mut self) -> Effect {
        if self.owes_checkpoint {
            return Effect::Checkpoint(self.snapshot());
        }
        if self.has_stopped {
            return Effect::End;
        }
        if let Some(effect) = self.poll_calls() {
            return effect;
        }
        if self.ending.is_none() {
            self.send_queued();
            self.ending = self.reason_to_end();
        }
        match self.ending {
            None => self.poll_request(),
            Some(Ok(_)) if self.needs_answer_checked() => Effect::CheckAnswer,
            Some(_) => Effect::Stop,
        }
    }

    /// Takes the outcome of an effect, or something that the user has done.
    pub fn handle(&mut self, input: Input) {
        match input {
            Input::Begin(settings) => self.begin(settings),
            Input::Prompt(prompt) => self.prompt(prompt),
            Input::Message(message) => self.add(message),

            Input::Declared(declared) => self.declared(declared),
            Input::Replied { turn, key } => self.replied(turn, &key),
            Input::RequestFailed { error, usage } => self.request_failed(error, usage),
            Input::Recovered(state) => self.recovered(state),
            Input::Slept => self.slept(),
            Input::AnswerChecked(verdict) => self.answer_checked(verdict),

            Input::Reviewed(position, review) => self.reviewed(position, review),
            Input::Decided(call, decision) => _ = self.conversation.decide(&call, decision),
            Input::Claimed(position, won) => self.claimed(position, won),
            Input::Stored => self.stored(),
            Input::Started(position) => self.started(position),
            Input::Finished(position, result) => self.finished(position, result),
            Input::Charged(usage, cost) => self.charge(usage, cost),

            Input::Failed(why) => self.effect_failed(why),
            Input::Stopped(why) => self.stop(why),
        }
    }

    /// The conversation so far.
    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    pub(crate) fn take_conversation(&mut self) -> Conversation {
        std::mem::take(&mut self.conversation)
    }

    /// What the run has used.
    pub fn usage(&self) -> Usage {
        self.spent.usage
    }

    /// How many replies the model has given.
    pub fn turns(&self) -> u32 {
        self.spent.turns
    }

    /// Whether the run ended with an answer, once it has stopped.
    pub fn ending(&self) -> Option<Result<(), &ErrorKind>> {
        self.ending.as_ref().filter(|_| self.has_stopped).map(|ending| ending.as_ref().map(drop))
    }

    /// With no call open, the run ends if the model has answered or may not be asked.
    fn reason_to_end(&self) -> Option<Result<Finish, ErrorKind>> {
        match self.conversation.messages().last().map(Message::role) {
            None => {
                Some(Err(ErrorKind::Config("the conversation is empty; give it a prompt".into())))
            }
            Some(Role::Assistant) if !self.conversation.0.paused => Some(Ok(Finish::Model)),
            Some(_) => {
                self.spent.bars_request(&self.settings.budget).map(ErrorKind::Limit).map(Err)
            }
        }
    }

    /// Starts on a new prompt. Open calls that nobody has decided on are given up.
    fn prompt(&mut self, prompt: Prompt) {
        let Some(message) = prompt.into_message() else {
            return self.fail(ErrorKind::Config("the prompt is empty".into()));
        };
        self.asking.has_prompt = true;
        let state = &mut *self.conversation.0;
        // Only a user who has had an answer can know of an unknown outcome, and ask for a repeat.
        if state.user_has_answer() {
            state.uncertain.clear();
        }
        for open in state.calls.iter_mut().filter(|it| it.is_unstarted() && it.approved.is_none()) {
            open.give_up("it was interrupted by a new message.");
        }
        self.add(message);
    }

    /// Adds a user message at the next moment when the provider takes one.
    fn add(&mut self, message: Message) {
        self.conversation.0.queued.push(message);
        self.ending.take_if(|ending| ending.is_ok() && !self.has_stopped);
        self.asking.history_changed();
        self.send_queued();
    }

    fn send_queued(&mut self) {
        let state = &mut *self.conversation.0;
        if state.calls.is_empty() && !state.provider_is_busy() {
            state.messages.append(&mut state.queued);
        }
    }

    /// Counts usage, at `cost` if that is known and else at this run's prices.
    fn charge(&mut self, usage: Usage, cost: Option<f64>) {
        self.spent.usage += usage;
        self.conversation.0.usage += usage;
        self.spent.cost += cost.or(self.settings.budget.cost_of(usage)).unwrap_or(0.0);
    }

    /// Ends the run once the started calls have finished. The first reason stands.
    fn fail(&mut self, why: ErrorKind) {
        if !matches!(self.ending, Some(Err(_))) {
            self.ending = Some(Err(why));
        }
    }

    fn effect_failed(&mut self, why: ErrorKind) {
        self.owes_checkpoint = false;
        // These still go on to the store, so its failure has to replace them.
        if self.has_stopped || matches!(self.ending, Some(Err(ErrorKind::EndedByTool { .. }))) {
            self.ending = None;
        }
        self.fail(why);
    }

    /// Leaves the conversation sendable, whatever was going on.
    fn stop(&mut self, why: Option<ErrorKind>) {
        self.ending = why.map(Err).or(self.ending.take()).or(Some(Err(ErrorKind::Cancelled)));
        self.has_stopped = true;
        self.interrupt_calls();
        // Otherwise the store holds the progress of the copy that won, or has just failed.
        self.owes_checkpoint = self.settings.has_checkpoints
            && !matches!(
                self.ending,
                Some(Err(ErrorKind::AlreadyClaimed { .. } | ErrorKind::Store(_)))
            );
    }
}

/// Leaves out what was said, since `Debug` output ends up in logs.
impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine").field("conversation", &self.conversation).finish_non_exhaustive()
    }
}
