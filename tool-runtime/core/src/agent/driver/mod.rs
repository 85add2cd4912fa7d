//! Performs the machine's effects on tokio.

mod early;

use std::collections::BTreeMap;
use std::future::pending;
use std::sync::Arc;
use std::time::{Duration, Instant};

use early::EarlyCalls;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span};

use super::claims::IN_MEMORY;
use super::{RunHandle, Runner, trace};
use crate::conversation::machine::{Effect, Input, Job, Machine};
use crate::conversation::{Conversation, Error, ErrorKind, Limit, Stop, Usage};
use crate::tool::{Call, CallResult};

/// How long tools get to end by themselves after a cancellation.
const GRACE: Duration = Duration::from_millis(100);
/// How long the last checkpoint may take, since nothing else can end the run by then.
const LAST_CHECKPOINT: Duration = Duration::from_secs(30);

/// A machine that is stopped, and whose conversation reaches its handle, however it is let go.
pub(super) struct Guarded {
    pub(super) machine: Machine,
    pub(super) handle: RunHandle,
}

impl Guarded {
    fn stop(&mut self, why: Option<ErrorKind>) {
        if self.machine.ending().is_none() {
            self.machine.handle(Input::Stopped(why));
            self.handle.close().into_iter().for_each(|it| self.machine.handle(Input::Message(it)));
        }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        self.stop(Some(ErrorKind::Cancelled));
        self.handle.publish(self.machine.conversation());
    }
}

pub(super) struct Driver {
    run: Guarded,
    runner: Arc<Runner>,
    /// The calls that passed review, by position.
    reviewed: BTreeMap<usize, Call>,
    /// Dropping the set aborts its tasks.
    running: JoinSet<(usize, CallResult)>,
    early: EarlyCalls,
    /// What the reply that is streaming has used so far.
    streaming: Usage,
    /// The latest error with a cause, which the machine does not keep.
    failure: Option<Error>,
}

impl Driver {
    pub(super) fn new(run: Guarded, runner: Runner) -> Self {
        let (reviewed, running, early, streaming, failure) = Default::default();
        Self { run, runner: Arc::new(runner), reviewed, running, early, streaming, failure }
    }

    /// Gives the stopped machine to `conclude`.
    pub(super) async fn run<T>(
        &mut self,
        cancel_on: Option<CancellationToken>,
        deadline: Option<Instant>,
        conclude: impl FnOnce(&mut Machine) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let span =
            trace::run(&*self.runner.agent.core.provider, self.run.machine.conversation().id());
        let why = self.until_stopped(cancel_on, deadline).instrument(span.clone()).await;
        self.stop(why);
        self.runner.functions.close();
        if !self.running.is_empty() {
            // A tool that blocks its thread cannot be stopped, and must not hold up the caller.
            let _ = timeout(GRACE, async {
                tokio::join!(self.running.shutdown(), self.runner.functions.wait())
            })
            .await;
        }
        if let Effect::Checkpoint(conversation) = self.run.machine.poll() {
            let late = |_| {
                Input::Failed(ErrorKind::Store(format!(
                    "a checkpoint took more than {LAST_CHECKPOINT:?}"
                )))
            };
            let stored =
                timeout(LAST_CHECKPOINT, self.store(conversation)).instrument(span.clone()).await;
            self.handle(stored.unwrap_or_else(late));
        }
        let Guarded { machine, handle } = &mut self.run;
        handle.publish(machine.conversation());
        trace::usage(&span, machine.usage());
        if let Some(Err(why)) = machine.ending() {
            trace::ending(&span, why);
        }
        conclude(machine).map_err(|error| error.with_cause_of(self.failure.take()))
    }

    /// The reason, if it is not the machine that stops the run.
    async fn until_stopped(
        &mut self,
        other: Option<CancellationToken>,
        deadline: Option<Instant>,
    ) -> Option<ErrorKind> {
        let now = || tokio::time::Instant::now().into_std();
        let left = deadline.map(|deadline| deadline.saturating_duration_since(now()));
        let time = left.into_iter().chain(self.runner.max_time()).min();
        let out_of_time = ErrorKind::Limit(Limit::Time(time.unwrap_or_default()));
        // A timer takes a tick to fire, in which a call could start.
        if time == Some(Duration::ZERO) {
            return Some(out_of_time);
        }
        if let Err(error) = self.runner.verify() {
            return Some(self.failure.insert(error).kind().clone());
        }
        let own = self.runner.cancellation.clone();
        // A hook or a tool may cancel the run between two moments at which it yields.
        let is_cancelled = || other.iter().chain([&own]).any(CancellationToken::is_cancelled);
        let why = tokio::select! {
            biased;
            () = own.cancelled() => ErrorKind::Cancelled,
            () = or_never(other.as_ref().map(CancellationToken::cancelled)) => ErrorKind::Cancelled,
            () = or_never(time.map(tokio::time::sleep)) => out_of_time,
            why = self.drive(is_cancelled) => why?,
        };
        own.cancel();
        let _ = timeout(GRACE, async {
            while let Some(Ok((position, result))) = self.running.join_next().await {
                self.handle(Input::Finished(position, result));
            }
        })
        .await;
        Some(why)
    }

    async fn drive(&mut self, is_cancelled: impl Fn() -> bool) -> Option<ErrorKind> {
        while !is_cancelled() {
            self.run
                .handle
                .take_messages()
                .into_iter()
                .for_each(|it| self.handle(Input::Message(it)));
            let effect = self.run.machine.poll();
            self.runner.publish(&mut self.run.machine);
            let input = match effect {
                Effect::Ask => self.ask().await,
                Effect::Review(job) => self.review(job).await,
                Effect::Decide => self.decide().await,
                Effect::Claim(position, key) => match self.runner.claim(&key, &*IN_MEMORY).await {
                    Ok(won) => Input::Claimed(position, won),
                    Err(error) => self.failed(error),
                },
                Effect::Checkpoint(conversation) => self.store(conversation).await,
                Effect::Run(job) => self.start(job),
                // A task fails only when the runtime shuts down.
                Effect::Wait => match self.running.join_next().await {
                    Some(Ok((position, result))) => Input::Finished(position, result),
                    _ => break,
                },
                // A message that has just come is not accepted and then ignored.
                Effect::Stop | Effect::End if self.run.handle.close_if_empty() => return None,
                Effect::Stop | Effect::End => continue,
                other => self.runner.support_request(&self.run.machine, other).await?,
            };
            self.handle(input);
        }
        Some(ErrorKind::Cancelled)
    }

    fn handle(&mut self, input: Input) {
        let machine = &mut self.run.machine;
        for (usage, cost) in self.runner.take_charges() {
            machine.handle(Input::Charged(usage, cost));
        }
        machine.handle(input);
        self.runner.publish(machine);
    }

    fn failed(&mut self, error: Error) -> Input {
        Input::Failed(self.failure.insert(error).kind().clone())
    }

    async fn ask(&mut self) -> Input {
        let (runner, machine, span) = (&self.runner, &self.run.machine, Span::current());
        let room =
            if runner.agent.options.start_early { machine.room_for_early_calls() } else { 0 };
        self.early = EarlyCalls::with_room(room);
        let on_call = |call: [&str; 3], key: &str| self.early.offer(runner, &span, key, call);
        let input = runner.ask(machine, &mut self.streaming, on_call).await;
        if !matches!(&input, Input::Replied { turn, .. } if turn.stop == Stop::ToolUse) {
            self.early = EarlyCalls::default();
        }
        input
    }

    async fn review(&mut self, job: Job) -> Input {
        let (review, call) = match self.early.review(job.position, &job.call).await {
            Some(reviewed) => reviewed,
            None => self.runner.admit(&job.call, &job.precedent).await,
        };
        self.reviewed.extend(call.map(|call| (job.position, call)));
        Input::Reviewed(job.position, review)
    }

    /// Asks the app's approver about the first pending call, or pauses.
    async fn decide(&mut self) -> Input {
        let pending = self.run.machine.conversation().pending();
        match (&self.runner.agent.options.approver, pending.first()) {
            (Some(approver), Some(call)) => {
                Input::Decided(call.clone(), approver(call.clone()).await)
            }
            _ => Input::Failed(ErrorKind::AwaitingApproval(
                pending.into_iter().map(|it| it.name).collect(),
            )),
        }
    }

    async fn store(&mut self, conversation: Conversation) -> Input {
        let Some(store) = &self.runner.agent.options.checkpoint else { return Input::Stored };
        match store(conversation).await {
            Ok(()) => Input::Stored,
            Err(error) => self.failed(Error::caused(ErrorKind::Store, error)),
        }
    }

    fn start(&mut self, Job { position, history, .. }: Job) -> Input {
        let call = self.reviewed.remove(&position).expect("a call is ready only after its review");
        let (runner, early) = (Arc::clone(&self.runner), self.early.take_result(position));
        let run = async move {
            match early {
                Some(early) => (position, early.await),
                None => (position, runner.execute(call.with_context(history)).await),
            }
        };
        self.running.spawn(run.in_current_span());
        Input::Started(position)
    }

    /// Counts the input of the first request, with the retries that the request itself would get.
    pub(super) async fn count_tokens(&mut self) -> Result<u64, Error> {
        self.runner.verify()?;
        loop {
            let input = match self.run.machine.poll() {
                Effect::Ask => match self.runner.count(&self.run.machine).await {
                    Ok(tokens) => return Ok(tokens),
                    Err(failure) => *failure,
                },
                Effect::CheckAnswer => break,
                other => match self.runner.support_request(&self.run.machine, other).await {
                    Some(input) => input,
                    None => break,
                },
            };
            self.handle(input);
        }
        let (machine, nothing) = (
            &self.run.machine,
            "the conversation has no request to count: it needs a prompt, or the results of its open calls",
        );
        let why = machine
            .ending
            .clone()
            .and_then(Result::err)
            .unwrap_or(ErrorKind::Config(nothing.into()));
        Err(Error::new(why, machine.conversation().clone(), machine.usage()))
    }

    /// Leaves no task running, however the run ended.
    fn stop(&mut self, why: Option<ErrorKind>) {
        while let Some(joined) = self.running.try_join_next() {
            joined
                .into_iter()
                .for_each(|(position, result)| self.handle(Input::Finished(position, result)));
        }
        self.running.abort_all();
        self.early = EarlyCalls::default();
        for (usage, cost) in self.runner.take_charges() {
            self.run.machine.handle(Input::Charged(usage, cost));
        }
        if self.streaming != Usage::default() {
            self.run.machine.use_tokens(std::mem::take(&mut self.streaming));
        }
        self.run.stop(why);
        self.runner.publish(&mut self.run.machine);
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if self.run.machine.ending().is_none() {
            if !self.running.is_empty() {
                self.run.handle.cancel();
            }
            self.stop(Some(ErrorKind::Cancelled));
        }
    }
}

async fn or_never(future: Option<impl Future<Output = ()>>) {
    match future {
        Some(future) => future.await,
        None => pending().await,
    }
}
