//! Performs the machine's effects with activities.
//!
//! It has to replay: all that it knows comes from its input, its updates and its activities.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::{Duration, UNIX_EPOCH};

use futures_util::FutureExt;
use futures_util::future::{Either, LocalBoxFuture, pending, select};
use temporalio_common::RetryPolicy;
use temporalio_sdk::{
    ActivityExecutionError, ActivityOptions, WaitConditionOptions, WorkflowCancellationToken,
    WorkflowContext,
};
use tool_runtime_core::machine::{Effect, Input, Job, Machine};
use tool_runtime_core::{ApiError, ApiErrorKind, ErrorKind, Limit, ToolError};

use super::AgentRun;
use crate::store::Parcel;
use crate::wire::{Called, Record, Task};
use crate::worker::Activities;

/// Keeps replays short, and far from Temporal's limit of 51,200 events.
const MAX_EVENTS: u32 = 2_000;
/// For what is safe to repeat. The pauses double from one second, to about seven minutes in all.
const MAX_ATTEMPTS: u32 = 10;
/// Workers enforce the agent's timeouts, and heartbeats tell of a lost worker.
const UNLIMITED: Duration = Duration::from_secs(365 * 24 * 60 * 60);
const FIRST_HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(10);
const LOST: &str = "The worker that had the call was lost, or could not store its result";

/// A call's position, whether it only reads, and what its activity gave.
type Finished = (usize, bool, Result<Parcel<Called>, ActivityExecutionError>);

/// Why the driver leaves its loop without an error.
enum Exit {
    MachineStopped,
    HistoryIsLong,
}

pub(super) struct Driver<'a> {
    ctx: &'a WorkflowContext<AgentRun>,
    /// Polled in order, so that a replay sees them finish in the same order.
    running: Vec<LocalBoxFuture<'a, Finished>>,
}

impl<'a> Driver<'a> {
    pub(super) fn new(ctx: &'a WorkflowContext<AgentRun>) -> Self {
        Self { ctx, running: Vec::new() }
    }

    /// Stops the machine, or leaves the record ready to continue as new.
    pub(super) async fn run(mut self) {
        let ctx = self.ctx;
        let first = select(ctx.cancelled().boxed_local(), self.until_deadline().boxed_local());
        let why = match first.await {
            Either::Left(_) => Some(ErrorKind::Cancelled),
            Either::Right((Ok(Exit::HistoryIsLong), _)) => return,
            Either::Right((exit, _)) => exit.err(),
        };
        self.updates_finished().await;
        // Calls that are still running learn from their next heartbeat that the workflow has closed.
        for call in std::mem::take(&mut self.running) {
            call.now_or_never().into_iter().for_each(|finished| self.finish(finished));
        }
        self.handle(Input::Stopped(why));
        self.take_messages();
    }

    async fn until_deadline(&mut self) -> Result<Exit, ErrorKind> {
        self.prepare().await?;
        let (ctx, now) = (self.ctx, self.ctx.workflow_time().unwrap_or(UNIX_EPOCH));
        let limit = self.record(|record| {
            let max_time = record.settings.as_ref()?.max_time?;
            record.deadline = record.deadline.or(now.checked_add(max_time));
            Some((max_time, record.deadline?.duration_since(now).unwrap_or_default()))
        });
        let expiry = async {
            let Some((max_time, left)) = limit else { return pending().await };
            if !left.is_zero() {
                ctx.timer(left).await;
            }
            Err(ErrorKind::Limit(Limit::Time(max_time)))
        };
        select(pin!(expiry), pin!(self.drive().map(Ok))).await.factor_first().0
    }

    async fn prepare(&self) -> Result<(), ErrorKind> {
        if self.record(|record| record.settings.is_none()) {
            let (run, options) =
                (self.task(self.record(|record| record.run.clone())), self.options(MAX_ATTEMPTS));
            let prepared = self.ctx.execute_activity(Activities::prepare, run, options).await;
            let (own, machines) = prepared.map_err(given_up)?.value?;
            self.handle(Input::Begin(machines));
            self.record(|record| record.settings = Some(own));
        }
        Ok(())
    }

    async fn drive(&mut self) -> Exit {
        loop {
            // From here to a return nothing yields, so no update is accepted and then ignored.
            self.updates_finished().await;
            let is_long =
                self.ctx.history_length() >= MAX_EVENTS || self.ctx.continue_as_new_suggested();
            if is_long && self.running.is_empty() {
                return Exit::HistoryIsLong;
            }
            self.take_messages();
            let done = match self.machine(Machine::poll) {
                Effect::Declare(_)
                | Effect::Ask
                | Effect::Recover(_)
                | Effect::Sleep(_)
                | Effect::CheckAnswer => self.take_turn().await,
                Effect::Review(job) => self.review(job).await,
                Effect::Claim(position, key) => self.claim(position, key).await,
                Effect::Run(job) => {
                    self.start(job);
                    Ok(())
                }
                Effect::Wait | Effect::Decide => {
                    self.wait().await;
                    Ok(())
                }
                Effect::Checkpoint(_) => {
                    Err(ErrorKind::Config("the workflow is its own checkpoint".into()))
                }
                Effect::Stop | Effect::End => return Exit::MachineStopped,
            };
            done.unwrap_or_else(|why| self.handle(Input::Failed(why)));
        }
    }

    /// No call is open, so no update changes the machine while a worker has it.
    async fn take_turn(&self) -> Result<(), ErrorKind> {
        let run = self.task(self.record(|record| record.run.clone()));
        let run = self.ctx.execute_activity(Activities::ask, run, self.options(MAX_ATTEMPTS)).await;
        let run = run.map_err(given_up)?.value?;
        self.record(|record| record.run = run);
        Ok(())
    }

    async fn review(&self, job: Job) -> Result<(), ErrorKind> {
        let (position, options) = (job.position, self.options(MAX_ATTEMPTS));
        let review = self.ctx.execute_activity(Activities::review, self.task(job), options).await;
        self.handle(Input::Reviewed(position, review.map_err(given_up)?.value?));
        Ok(())
    }

    async fn claim(&self, position: usize, key: String) -> Result<(), ErrorKind> {
        let won = self.ctx.execute_activity(
            Activities::claim,
            self.task(key),
            self.options(MAX_ATTEMPTS),
        );
        self.handle(Input::Claimed(position, won.await.map_err(given_up)?.value?));
        Ok(())
    }

    fn start(&mut self, job: Job) {
        let Job { position, is_read_only, is_repeatable, ref call, .. } = job;
        let mut options = self.options(if is_repeatable { MAX_ATTEMPTS } else { 1 });
        options.summary = Some(call.name.clone());
        options.task_queue =
            self.record(|record| record.settings.as_ref()?.routes.get(&call.name).cloned());
        let called = self.ctx.execute_activity(Activities::call, self.task(job), options);
        self.running.push(called.map(move |called| (position, is_read_only, called)).boxed_local());
        self.handle(Input::Started(position));
    }

    /// Waits until a call finishes or an update comes.
    async fn wait(&mut self) {
        let ctx = self.ctx;
        ctx.state_mut(|this| this.touched = false);
        let mut update = pin!(ctx.wait_condition_with_options(|this| this.touched, uncancelled()));
        let finished = poll_fn(|cx| {
            for position in 0..self.running.len() {
                if let Poll::Ready(finished) = self.running[position].poll_unpin(cx) {
                    drop(self.running.remove(position));
                    return Poll::Ready(Some(finished));
                }
            }
            update.poll_unpin(cx).map(|_| None)
        });
        finished.await.into_iter().for_each(|finished| self.finish(finished));
    }

    fn finish(&self, (position, is_read_only, called): Finished) {
        let result = match called {
            Ok(Parcel { value: Called { result, charges }, .. }) => {
                charges
                    .into_iter()
                    .for_each(|(usage, cost)| self.handle(Input::Charged(usage, cost)));
                result.into_result()
            }
            // The cause is in the workflow's history. It is not the model's business.
            Err(_) if is_read_only => Err(ToolError::new(format!("{LOST}."))),
            Err(_) => Err(ToolError::outcome_unknown(LOST)),
        };
        self.handle(Input::Finished(position, result));
    }

    async fn updates_finished(&self) {
        let finished = |_: &AgentRun| self.ctx.all_handlers_finished();
        let _ = self.ctx.wait_condition_with_options(finished, uncancelled()).await;
    }

    fn take_messages(&self) {
        let inbox = self.record(|record| std::mem::take(&mut record.inbox));
        inbox.into_iter().for_each(|message| self.handle(Input::Message(message)));
    }

    fn options(&self, attempts: u32) -> ActivityOptions {
        let heartbeat = self.record(|record| Some(record.settings.as_ref()?.heartbeat_timeout));
        ActivityOptions::with_start_to_close_timeout(UNLIMITED)
            .heartbeat_timeout(heartbeat.unwrap_or(FIRST_HEARTBEAT_TIMEOUT))
            .retry_policy(RetryPolicy::builder().maximum_attempts(attempts).build())
            .cancellation_token(WorkflowCancellationToken::new())
            .build()
    }

    fn task<T>(&self, subject: T) -> Parcel<Task<T>> {
        let conversation = self.machine(|machine| machine.conversation().id().to_owned());
        let input = self.record(|record| record.input.clone());
        Parcel::new(self.ctx.workflow_id(), Task { input, conversation, subject })
    }

    fn handle(&self, input: Input) {
        self.machine(|machine| machine.handle(input));
    }

    fn record<R>(&self, change: impl FnOnce(&mut Record) -> R) -> R {
        self.ctx.state_mut(|this| change(&mut this.record))
    }

    fn machine<R>(&self, change: impl FnOnce(&mut Machine) -> R) -> R {
        self.record(|record| change(&mut record.run.machine))
    }
}

/// Cancellation is handled in one place, in [`Driver::run`].
fn uncancelled() -> WaitConditionOptions {
    WaitConditionOptions::builder().cancellation_token(WorkflowCancellationToken::new()).build()
}

/// An activity reports the agent's errors in its result, so it fails only with its worker or store.
fn given_up(error: ActivityExecutionError) -> ErrorKind {
    match error.as_timeout() {
        Some(_) => {
            let why = format!("{MAX_ATTEMPTS} workers in a row were lost during one step");
            ErrorKind::Api(ApiError::new(ApiErrorKind::Connection, why))
        }
        None => ErrorKind::Store(ToolError::from(error).to_string()),
    }
}
