//! Does what the state machine asks for, on tokio.

mod ask;
mod calls;
mod count;
mod early;
#[cfg(feature = "temporal")]
pub(crate) mod remote;
mod scope;

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::answer::Format;
use super::events::{Event, Sink};
use super::options::Options;
use super::run::Ending;
use super::subagent::Ledger;
use super::{Agent, Reply, RunHandle, trace};
use crate::conversation::{Conversation, Error, ErrorKind, Finish, Limit, Machine, Prompt, Step};
use crate::tool::{Call, Output, ToolError};
use early::EarlyCalls;
use scope::Scope;

type Outcome = Result<Output, ToolError>;

/// How long tools get to end by themselves after a cancellation.
const GRACE: Duration = Duration::from_millis(100);
/// How long the last checkpoint may take, since nothing else can end the run by then.
const LAST_CHECKPOINT: Duration = Duration::from_secs(30);
const MAX_ANSWER_RETRIES: u32 = 2;

pub(super) struct Driver {
    agent: Agent,
    pub(super) options: Arc<Options>,
    pub(super) handle: RunHandle,
    pub(super) events: Sink,
    pub(super) ledger: Arc<Ledger>,
    pub(super) format: Option<Format>,
    pub(super) cancel_on: Option<CancellationToken>,
    pub(super) deadline: Option<Instant>,
    machine: Machine,
    /// How many messages the conversation came with.
    earlier: usize,
    prompted: bool,
    asking: ask::State,
    /// The calls that passed review, by position.
    reviewed: Vec<Option<Call>>,
    /// Dropping the set aborts its tasks.
    running: JoinSet<(usize, Outcome)>,
    early: EarlyCalls,
    answer_retries: u32,
    answer: Value,
    settled: bool,
}

impl Driver {
    pub(super) fn new(agent: Agent, conversation: Conversation) -> Self {
        Self {
            options: Arc::clone(&agent.options),
            agent,
            handle: RunHandle::new(),
            events: Sink::default(),
            ledger: Arc::default(),
            format: None,
            cancel_on: None,
            deadline: None,
            earlier: conversation.messages().len(),
            machine: Machine::new(conversation),
            prompted: false,
            asking: ask::State::default(),
            reviewed: Vec::new(),
            running: JoinSet::new(),
            early: EarlyCalls::default(),
            answer_retries: 0,
            answer: Value::Null,
            settled: false,
        }
    }

    pub(super) fn prompt(&mut self, prompt: Prompt) {
        self.prompted = true;
        self.machine.prompt(prompt);
    }

    pub(super) async fn run(&mut self) -> Ending {
        let span = trace::run(&*self.agent.core.provider, self.machine.conversation().id());
        let ending = self.run_until_stopped().instrument(span.clone()).await;
        self.settle();
        if !self.running.is_empty() {
            // A tool that blocks its thread cannot be stopped, and must not hold up the caller.
            let _ = timeout(GRACE, self.running.shutdown()).await;
        }
        let ending = match ending {
            // The store holds the progress of the copy that won, or has just failed.
            Err(ErrorKind::AlreadyClaimed { .. } | ErrorKind::Store(_)) => ending,
            _ => self.last_checkpoint().instrument(span.clone()).await.and(ending),
        };
        self.handle.publish(self.machine.conversation());

        let (conversation, usage) =
            (std::mem::take(self.machine.conversation_mut()), self.machine.usage());
        trace::usage(&span, usage);
        match ending {
            Ok(finish) => {
                Ok((Reply::new(finish, conversation, self.earlier, usage), self.answer.take()))
            }
            Err(kind) => {
                trace::ending(&span, &kind);
                Err(Error::new(kind, conversation, usage))
            }
        }
    }

    async fn run_until_stopped(&mut self) -> Result<Finish, ErrorKind> {
        let now = || tokio::time::Instant::now().into_std();
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(now()));
        let time = left.into_iter().chain(self.options.max_time).min();
        // A timer takes a tick to fire, in which a call could start.
        if time == Some(Duration::ZERO) {
            return Err(ErrorKind::Limit(Limit::Time(Duration::ZERO)));
        }
        let (own, other) = (self.handle.cancellation().clone(), self.cancel_on.clone());
        let stop = tokio::select! {
            biased;
            () = own.cancelled() => ErrorKind::Cancelled,
            () = or_never(other.as_ref().map(CancellationToken::cancelled)) => ErrorKind::Cancelled,
            () = or_never(time.map(tokio::time::sleep)) => ErrorKind::Limit(Limit::Time(time.unwrap_or_default())),
            ending = self.drive() => match ending {
                Err(ErrorKind::Cancelled) => ErrorKind::Cancelled,
                ending => return ending,
            },
        };
        own.cancel();
        let _ = timeout(GRACE, async {
            while let Some(Ok((index, outcome))) = self.running.join_next().await {
                self.finish(index, outcome);
            }
        })
        .await;
        Err(stop)
    }

    async fn drive(&mut self) -> Result<Finish, ErrorKind> {
        let scope = Arc::new(Scope::new(self)?);
        self.machine.set_budget(self.options.budget);
        self.asking.retreats = self.agent.core.retreats.load(Relaxed);
        loop {
            // A hook or a tool may have cancelled the run since it last yielded.
            if self
                .cancel_on
                .iter()
                .chain([self.handle.cancellation()])
                .any(CancellationToken::is_cancelled)
            {
                return Err(ErrorKind::Cancelled);
            }
            self.handle.take_messages().into_iter().for_each(|message| self.machine.add(message));
            let done = match self.machine.next() {
                Step::Ask => self.ask(&scope).await,
                Step::Review(index) => self.review(&scope, index).await,
                Step::Close(index) => self.close(index).await,
                Step::Run(index) => self.start(&scope, index).await,
                Step::Wait => self.wait().await,
                Step::Decide => self.decide().await,
                Step::End(ending) => match ending? {
                    finish if self.accepts(&finish)? && self.handle.close_if_empty() => {
                        return Ok(finish);
                    }
                    _ => Ok(()),
                },
            };
            if let Err(why) = done {
                self.machine.fail(why);
            }
        }
    }

    /// Checks a typed answer. If it is wrong and tries are left, tells the model and returns `false`.
    fn accepts(&mut self, finish: &Finish) -> Result<bool, ErrorKind> {
        let Some(format) = &self.format else { return Ok(true) };
        match format.read(finish, self.machine.conversation()) {
            Ok(answer) => self.answer = answer,
            Err(why) if self.answer_retries == MAX_ANSWER_RETRIES || *finish != Finish::Model => {
                return Err(ErrorKind::InvalidAnswer(why));
            }
            Err(why) => {
                self.answer_retries += 1;
                self.say(format!(
                    "That answer cannot be used: {why}. Give it again, corrected, as JSON alone."
                ));
                let (attempt, reason) =
                    (self.answer_retries, ErrorKind::InvalidAnswer(why).to_string());
                self.events.send(|| Event::Retry { attempt, delay: Duration::ZERO, reason });
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn say(&mut self, text: String) {
        Prompt::from(text).into_message().into_iter().for_each(|message| self.machine.add(message));
    }

    async fn checkpoint(
        &mut self,
        copy: impl FnOnce(&mut Machine) -> Conversation,
    ) -> Result<(), ErrorKind> {
        let Some(store) = &self.options.checkpoint else { return Ok(()) };
        self.announce_calls();
        store(copy(&mut self.machine)).await.map_err(|error| ErrorKind::Store(error.to_string()))
    }

    async fn last_checkpoint(&mut self) -> Result<(), ErrorKind> {
        if self.options.checkpoint.is_none() {
            return Ok(());
        }
        let late = |_| ErrorKind::Store(format!("a checkpoint took more than {LAST_CHECKPOINT:?}"));
        timeout(LAST_CHECKPOINT, self.checkpoint(Machine::snapshot)).await.map_err(late)?
    }

    /// Leaves the conversation sendable and no task running, however the run ended.
    fn settle(&mut self) {
        if std::mem::replace(&mut self.settled, true) {
            return;
        }
        while let Some(joined) = self.running.try_join_next() {
            joined.into_iter().for_each(|(index, outcome)| self.finish(index, outcome));
        }
        self.running.abort_all();
        self.early = EarlyCalls::default();
        self.charge_broken_reply();
        self.collect_charges();
        for (call, error) in self.machine.interrupt() {
            self.events.send(|| Event::CallResult {
                id: call.id,
                name: call.name,
                result: Err(error),
            });
        }
        self.announce_calls();
        self.handle.close().into_iter().for_each(|message| self.machine.add(message));
    }

    fn collect_charges(&mut self) {
        self.ledger.take().into_iter().for_each(|(usage, cost)| self.machine.charge(usage, cost));
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if !self.running.is_empty() {
            self.handle.cancel();
        }
        self.settle();
        self.handle.publish(self.machine.conversation());
    }
}

async fn or_never(future: Option<impl Future<Output = ()>>) {
    match future {
        Some(future) => future.await,
        None => pending().await,
    }
}
