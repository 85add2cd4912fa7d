//! One run: its options, and the ways to wait for it.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use super::answer::Format;
use super::driver::{Driver, Guarded};
use super::events::Sink;
use super::options::Options;
use super::subagent::Ledger;
use super::{Agent, Answer, Events, Reply, RunHandle, Runner};
use crate::conversation::machine::{Forcing, Input, Machine};
use crate::conversation::{Conversation, Error, ErrorKind, Prompt};
use crate::provider::ToolChoice;

/// A run that has not begun. Chain options on it, then await it or [`stream`](Self::stream) it.
///
/// Dropping it while it runs cancels it, and leaves no task behind. A [`handle`](Self::handle)
/// still gets the conversation.
#[must_use = "a run does nothing until it is awaited or streamed"]
pub struct Run<T = Reply> {
    pub(super) plan: Box<Plan>,
    conclude: Box<Conclude<T>>,
}

type Conclude<T> = dyn FnOnce(&mut Machine) -> Result<T, Error> + Send;

/// All that a run's options set.
pub(super) struct Plan {
    run: Guarded,
    /// With the run's own options.
    agent: Agent,
    agents_choice: ToolChoice,
    format: Option<Format>,
    events: Sink,
    pub(super) ledger: Arc<Ledger>,
    cancel_on: Option<CancellationToken>,
    deadline: Option<Instant>,
}

impl Plan {
    fn into_driver(self) -> Driver {
        let Self { mut run, agent, agents_choice, format, events, ledger, .. } = self;
        let is_own_choice =
            agent.options.tool_choice != agents_choice && !agent.options.choice_lasts;
        let mut runner = Runner::new(agent, run.machine.conversation().id());
        (runner.format, runner.events, runner.ledger) = (format, events, ledger);
        runner.cancellation = run.handle.cancellation().clone();
        let mut settings = runner.settings();
        if is_own_choice {
            settings.forcing = Forcing::FirstReplyOfRun;
        }
        run.machine.handle(Input::Begin(settings));
        Driver::new(run, runner)
    }
}

/// How a [`pausable`](Run::pausable) run ends.
#[derive(Clone, Debug)]
#[must_use = "the run may be paused"]
pub enum Outcome<T = Reply> {
    /// It finished.
    Done(T),
    /// Calls wait for a decision. Store the conversation, [`decide`](Conversation::decide), and resume.
    Paused(Conversation),
}

impl Run {
    pub(super) fn new(agent: Agent, conversation: Conversation) -> Self {
        let run = Guarded { machine: Machine::new(conversation), handle: RunHandle::new() };
        let agents_choice = agent.options.tool_choice.clone();
        let (format, events, ledger, cancel_on, deadline) = Default::default();
        let plan = Plan { run, agent, agents_choice, format, events, ledger, cancel_on, deadline };
        Self { plan: Box::new(plan), conclude: Box::new(Machine::take_reply) }
    }

    /// Asks for the final answer as a `T`. The model can still call tools on the way.
    ///
    /// The answer is checked against `T`'s schema. If it fails, the model is told why and asked
    /// again, twice at most.
    pub fn answer<T: DeserializeOwned + JsonSchema>(mut self) -> Run<Answer<T>> {
        self.plan.format = Some(Format::of::<T>());
        Run { plan: self.plan, conclude: Box::new(|machine| machine.take_answer()) }
    }
}

impl<T: Send + 'static> Run<T> {
    /// Adds a user message. Open calls that have no decision are answered as not run.
    pub fn prompt(mut self, prompt: impl Into<Prompt>) -> Self {
        self.plan.run.machine.handle(Input::Prompt(prompt.into()));
        self
    }

    /// Makes a pause for approval an [`Outcome`] to match on, instead of an error.
    pub fn pausable(self) -> Run<Outcome<T>> {
        let Self { plan, conclude } = self;
        let conclude = move |machine: &mut Machine| match conclude(machine) {
            Err(error) if matches!(error.kind(), ErrorKind::AwaitingApproval(_)) => {
                Ok(Outcome::Paused(error.into_conversation()))
            }
            other => other.map(Outcome::Done),
        };
        Run { plan, conclude: Box::new(conclude) }
    }

    /// Cancels the run when `token` is cancelled.
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.plan.cancel_on = Some(token);
        self
    }

    /// Interrupts the run at this time, like [`max_time`](Self::max_time).
    pub fn deadline(mut self, deadline: impl Into<Instant>) -> Self {
        self.plan.deadline = Some(deadline.into());
        self
    }

    /// A way to reach the run while it is being awaited, and after it is dropped.
    pub fn handle(&self) -> RunHandle {
        self.plan.run.handle.clone()
    }

    /// Runs it, with an event for each thing that happens.
    ///
    /// ```no_run
    /// # use tool_runtime::{Agent, Event};
    /// # async fn example(agent: Agent) -> Result<(), tool_runtime::Error> {
    /// let mut events = agent.run("Which deals close this month?").stream();
    /// while let Some(event) = events.next().await {
    ///     if let Event::Text(text) = event? {
    ///         print!("{text}");
    ///     }
    /// }
    /// # Ok(()) }
    /// ```
    pub fn stream(mut self) -> Events<T> {
        Events::new(|sink| {
            self.plan.events = sink;
            self.into_future()
        })
    }

    /// Counts the input tokens of the run's first request instead of running it. Anthropic counts
    /// for free, and leaves out its own [`hosted`](crate::hosted) tools.
    ///
    /// # Errors
    /// The provider cannot count, the run has no request to send, or the request fails.
    pub async fn count_tokens(self) -> Result<u64, Error> {
        self.plan.into_driver().count_tokens().await
    }

    pub(super) fn options_mut(&mut self) -> &mut Options {
        self.plan.agent.options_mut()
    }
}

impl<T: Send + 'static> IntoFuture for Run<T> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { mut plan, conclude } = self;
        let (cancel_on, deadline) = (plan.cancel_on.take(), plan.deadline);
        Box::pin(async move { plan.into_driver().run(cancel_on, deadline, conclude).await })
    }
}

impl<T> fmt::Debug for Run<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").finish_non_exhaustive()
    }
}
