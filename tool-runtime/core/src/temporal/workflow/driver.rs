//! Does what the state machine asks for, with activities.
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

use super::AgentRun;
use crate::conversation::{
    Admission, ApiError, ApiErrorKind, ErrorKind, Finish, Limit, Machine, Step, ToolCall,
};
use crate::temporal::store::Parcel;
use crate::temporal::wire::{Called, Input, Job, Record, Reviewed, Shelved};
use crate::temporal::worker::Activities;
use crate::tool::{ToolError, with_causes};

/// Keeps replays short, and far from Temporal's limit of 51,200 events.
const MAX_EVENTS: u32 = 2_000;
/// For what is safe to repeat. The pauses double from one second, to about seven minutes in all.
const MAX_ATTEMPTS: u32 = 10;
/// Workers enforce the agent's timeouts, and heartbeats tell of a lost worker.
const UNLIMITED: Duration = Duration::from_secs(365 * 24 * 60 * 60);
const FIRST_HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(10);
const LOST: &str = "The worker that had the call was lost, or could not store its result";

type Finished = (usize, Result<Parcel<Called>, ActivityExecutionError>);

pub(super) struct Driver<'a> {
    ctx: &'a WorkflowContext<AgentRun>,
    /// Polled in order, so that a replay sees them finish in the same order.
    running: Vec<LocalBoxFuture<'a, Finished>>,
}

impl<'a> Driver<'a> {
    pub(super) fn new(ctx: &'a WorkflowContext<AgentRun>) -> Self {
        Self { ctx, running: Vec::new() }
    }

    /// Gives the record its ending, or leaves it ready to continue as new.
    pub(super) async fn run(mut self) {
        let ctx = self.ctx;
        let first = select(ctx.cancelled().boxed_local(), self.until_deadline().boxed_local());
        let ending = match first.await {
            Either::Left(_) => Some(Err(ErrorKind::Cancelled)),
            Either::Right((ending, _)) => ending,
        };
        let Some(ending) = ending else { return };
        self.updates_finished().await;
        // Calls that are still running learn from their next heartbeat that the workflow has closed.
        for call in std::mem::take(&mut self.running) {
            call.now_or_never().into_iter().for_each(|finished| self.finish(finished));
        }
        self.machine(Machine::interrupt);
        self.take_messages();
        self.record(|record| record.ending = Some(ending));
    }

    async fn until_deadline(&mut self) -> Option<Result<Finish, ErrorKind>> {
        if let Err(why) = self.prepare().await {
            return Some(Err(why));
        }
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
            Some(Err(ErrorKind::Limit(Limit::Time(max_time))))
        };
        select(pin!(expiry), pin!(self.drive())).await.factor_first().0
    }

    async fn prepare(&self) -> Result<(), ErrorKind> {
        if self.record(|record| record.settings.is_none()) {
            let (run, options) = (self.whole_run(), self.options(MAX_ATTEMPTS));
            let settings = self.ctx.execute_activity(Activities::prepare, run, options).await;
            let settings = settings.map_err(given_up)?.value?;
            self.machine(|machine| machine.set_budget(settings.budget));
            self.record(|record| record.settings = Some(settings));
        }
        Ok(())
    }

    /// `None` when it is time to continue as new.
    async fn drive(&mut self) -> Option<Result<Finish, ErrorKind>> {
        loop {
            // From here to a return nothing yields, so no update is accepted and then ignored.
            self.updates_finished().await;
            let is_long =
                self.ctx.history_length() >= MAX_EVENTS || self.ctx.continue_as_new_suggested();
            if is_long && self.running.is_empty() {
                return None;
            }
            self.take_messages();
            let accepted = self.record(|record| record.run.state.accepted);
            let done = match self.machine(Machine::next) {
                Step::End(ending) if accepted || ending.is_err() => return Some(ending),
                Step::Ask | Step::End(_) => self.ask().await,
                Step::Review(index) => self.review(index).await,
                Step::Close(index) => self.close(index).await,
                Step::Run(index) => self.start(index).await,
                Step::Wait | Step::Decide => self.wait().await,
            };
            if let Err(why) = done {
                self.machine(|machine| machine.fail(why));
            }
        }
    }

    /// No call is open, so no update changes the machine while a worker has it.
    async fn ask(&self) -> Result<(), ErrorKind> {
        let (run, options) = (self.whole_run(), self.options(MAX_ATTEMPTS));
        let run = self.ctx.execute_activity(Activities::ask, run, options).await;
        let run = run.map_err(given_up)?.value?;
        self.record(|record| record.run = run);
        Ok(())
    }

    async fn review(&self, index: usize) -> Result<(), ErrorKind> {
        let job = self.job(self.machine(|machine| machine.call(index).clone()), 0);
        let review = self.ctx.execute_activity(Activities::review, job, self.options(MAX_ATTEMPTS));
        match review.await.map_err(given_up)?.value? {
            Reviewed::Admitted { effects, rewritten } => {
                self.machine(|machine| machine.review(index, Admission { effects, rewritten }));
            }
            Reviewed::Refused(why) if self.claim(index).await? => self.machine(|machine| {
                machine.finish(index, &Err(machine.refusal(index, why.into_error())));
            }),
            Reviewed::Refused(_) => {}
        }
        Ok(())
    }

    async fn close(&self, index: usize) -> Result<(), ErrorKind> {
        if self.claim(index).await? {
            let _told = self.machine(|machine| machine.close(index));
        }
        Ok(())
    }

    async fn start(&mut self, index: usize) -> Result<(), ErrorKind> {
        if let Some(refusal) = self.machine(|machine| machine.bars_repeat(index)) {
            self.machine(|machine| machine.finish(index, &Err(refusal)));
        } else if self.claim(index).await? {
            let (call, repeatable, earlier_calls) = self.machine(|machine| {
                (machine.reviewed_call(index), machine.is_repeatable(index), machine.start(index))
            });
            let mut options = self.options(if repeatable { MAX_ATTEMPTS } else { 1 });
            options.summary = Some(call.name.clone());
            options.task_queue =
                self.record(|record| record.settings.as_ref()?.routes.get(&call.name).cloned());
            let job = self.job(call, earlier_calls);
            let called = self.ctx.execute_activity(Activities::call, job, options);
            self.running.push(called.map(move |called| (index, called)).boxed_local());
        }
        Ok(())
    }

    /// Waits until a call finishes or an update comes.
    async fn wait(&mut self) -> Result<(), ErrorKind> {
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
        Ok(())
    }

    fn finish(&self, (index, called): Finished) {
        self.machine(|machine| {
            let outcome = match called {
                Ok(Parcel { value: Called { outcome, charges }, .. }) => {
                    charges.into_iter().for_each(|(usage, cost)| machine.charge(usage, cost));
                    outcome.into_result()
                }
                // The cause is in the workflow's history. It is not the model's business.
                Err(_) if machine.is_read_only(index) => Err(ToolError::new(format!("{LOST}."))),
                Err(_) => Err(ToolError::outcome_unknown(LOST)),
            };
            machine.finish(index, &outcome);
        });
    }

    /// Whether this run may act on a call that came with its conversation. If not, it is finished.
    async fn claim(&self, index: usize) -> Result<bool, ErrorKind> {
        let Some(key) = self.machine(|machine| machine.claim_key(index)) else { return Ok(true) };
        let claim = self.parcel((self.record(|record| record.input.clone()), key));
        let won = self.ctx.execute_activity(Activities::claim, claim, self.options(MAX_ATTEMPTS));
        let won = won.await.map_err(given_up)?.value?;
        self.machine(|machine| match won {
            true => machine.won_claim(index),
            false => {
                let error = machine.lost_claim(index);
                machine.finish(index, &Err(error));
            }
        });
        Ok(won)
    }

    async fn updates_finished(&self) {
        let finished = |_: &AgentRun| self.ctx.all_handlers_finished();
        let _ = self.ctx.wait_condition_with_options(finished, uncancelled()).await;
    }

    fn take_messages(&self) {
        self.record(|Record { inbox, run, .. }| inbox.drain(..).for_each(|new| run.state.add(new)));
    }

    fn options(&self, attempts: u32) -> ActivityOptions {
        let heartbeat = self.record(|record| Some(record.settings.as_ref()?.heartbeat_timeout));
        ActivityOptions::with_start_to_close_timeout(UNLIMITED)
            .heartbeat_timeout(heartbeat.unwrap_or(FIRST_HEARTBEAT_TIMEOUT))
            .retry_policy(RetryPolicy::builder().maximum_attempts(attempts).build())
            .cancellation_token(WorkflowCancellationToken::new())
            .build()
    }

    fn whole_run(&self) -> Parcel<(Input, Shelved)> {
        self.parcel(self.record(|record| (record.input.clone(), record.run.clone())))
    }

    fn job(&self, call: ToolCall, earlier_calls: u32) -> Parcel<Job> {
        let conversation = self.machine(|machine| machine.conversation().id().to_owned());
        let input = self.record(|record| record.input.clone());
        self.parcel(Job { input, conversation, call, earlier_calls })
    }

    fn parcel<T>(&self, value: T) -> Parcel<T> {
        Parcel::new(self.ctx.workflow_id(), value)
    }

    fn record<R>(&self, change: impl FnOnce(&mut Record) -> R) -> R {
        self.ctx.state_mut(|this| change(&mut this.record))
    }

    fn machine<R>(&self, change: impl FnOnce(&mut Machine) -> R) -> R {
        self.record(|record| change(&mut record.run.state.machine))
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
        None => ErrorKind::Store(with_causes(&error)),
    }
}
