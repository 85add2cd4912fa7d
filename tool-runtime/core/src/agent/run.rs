//! One run: its options, and the ways to wait for it.

use std::fmt;
use std::time::Instant;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::answer::{self, Format};
use super::driver::Driver;
use super::options::{self, Options};
use super::{Agent, Answer, Events, Reply, RunHandle};
use crate::conversation::{Conversation, Error, ErrorKind, Prompt};

/// A reply, and the typed answer in it if one was asked for.
pub(super) type Ending = Result<(Reply, Value), Error>;

/// A run that has not begun. Chain options on it, then await it or [`stream`](Self::stream) it.
///
/// Dropping it while it runs cancels it, and leaves no task behind. A [`handle`](Self::handle)
/// still gets the conversation.
#[must_use = "a run does nothing until it is awaited or streamed"]
pub struct Run<T = Reply> {
    pub(super) driver: Box<Driver>,
    conclude: Box<dyn FnOnce(Ending) -> Result<T, Error> + Send>,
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
        let conclude = Box::new(|ending: Ending| ending.map(|(reply, _)| reply));
        Self { driver: Box::new(Driver::new(agent, conversation)), conclude }
    }

    /// Asks for the final answer as a `T`. The model can still call tools on the way.
    ///
    /// The answer is checked against `T`'s schema. If it fails, the model is told why and asked
    /// again, twice at most.
    pub fn answer<T: DeserializeOwned + JsonSchema>(mut self) -> Run<Answer<T>> {
        self.driver.format = Some(Format::of::<T>());
        let conclude = |ending: Ending| {
            let (reply, value) = ending?;
            answer::conclude(reply, value)
        };
        Run { driver: self.driver, conclude: Box::new(conclude) }
    }
}

impl<T: Send + 'static> Run<T> {
    /// Adds a user message. Open calls that have no decision are answered as not run.
    pub fn prompt(mut self, prompt: impl Into<Prompt>) -> Self {
        self.driver.prompt(prompt.into());
        self
    }

    /// Makes a pause for approval an [`Outcome`] to match on, instead of an error.
    pub fn pausable(self) -> Run<Outcome<T>> {
        let Self { driver, conclude } = self;
        let conclude = move |ending| match conclude(ending) {
            Err(error) if matches!(error.kind(), ErrorKind::AwaitingApproval(_)) => {
                Ok(Outcome::Paused(error.into_conversation()))
            }
            other => other.map(Outcome::Done),
        };
        Run { driver, conclude: Box::new(conclude) }
    }

    /// Cancels the run when `token` is cancelled.
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.driver.cancel_on = Some(token);
        self
    }

    /// Interrupts the run at this time, like [`max_time`](Self::max_time).
    pub fn deadline(mut self, deadline: impl Into<Instant>) -> Self {
        self.driver.deadline = Some(deadline.into());
        self
    }

    /// A way to reach the run while it is being awaited, and after it is dropped.
    pub fn handle(&self) -> RunHandle {
        self.driver.handle.clone()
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
            self.driver.events = sink;
            self.into_future()
        })
    }

    /// Counts the input tokens of the run's first request instead of running it. Anthropic counts
    /// for free, and leaves out its own [`hosted`](crate::hosted) tools.
    ///
    /// # Errors
    /// The provider cannot count, the run has no request to send, or the request fails.
    pub async fn count_tokens(mut self) -> Result<u64, Error> {
        self.driver.count_tokens().await
    }

    fn options_mut(&mut self) -> &mut Options {
        std::sync::Arc::make_mut(&mut self.driver.options)
    }

    options::setters!();
}

impl<T: Send + 'static> IntoFuture for Run<T> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { mut driver, conclude } = self;
        Box::pin(async move { conclude(driver.run().await) })
    }
}

impl<T> fmt::Debug for Run<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").finish_non_exhaustive()
    }
}
