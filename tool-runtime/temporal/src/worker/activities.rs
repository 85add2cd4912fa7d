//! The steps that do I/O, each on whichever worker takes it.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio_util::task::AbortOnDropHandle;
use tool_runtime_core::machine::{Review, Runner};
use tool_runtime_core::{Agent, ErrorKind, ToolError};

use crate::store::{BoxError, Histories, MAX_INLINE_BYTES, Parcel, PayloadStore};
use crate::wire::{Called, Prepared, RunInput, Settings, Stored, Task};

/// The inputs of the calls that start together go to Temporal in one message of at most 4 MB.
const MAX_PARALLEL_CALLS: usize = 3_200_000 / MAX_INLINE_BYTES;

pub(super) type PerRun = Box<dyn Fn(Agent, &str) -> serde_json::Result<Agent> + Send + Sync>;

/// An error of the agent's is a result, which ends the run. Any other has Temporal try again.
type Reported<T> = Parcel<Result<T, ErrorKind>>;

pub(crate) struct Activities {
    pub(super) agent: Agent,
    /// Makes a runner ask for a typed answer, if the worker wants one.
    pub(super) with_answer: fn(Runner) -> Runner,
    pub(super) per_run: Option<PerRun>,
    pub(super) heartbeat_timeout: Duration,
    pub(super) routes: BTreeMap<String, String>,
    pub(super) store: PayloadStore,
    pub(super) histories: Arc<Histories>,
}

#[activities]
impl Activities {
    #[activity(name = "tool-runtime.prepare")]
    pub(crate) async fn prepare(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<Task<Stored>>,
    ) -> Result<Reported<Prepared>, ActivityError> {
        let Parcel { run, value: task } = parcel;
        let prepared = self.step(&ctx, task, async |runner, stored| {
            // The run has only just been stored, so this is no outage to wait out.
            self.histories.restore(&run, stored).await.map_err(|error| {
                ErrorKind::Store(format!("{error}; workers and clients need the same store"))
            })?;
            let (max_time, routes) = (runner.max_time(), self.routes.clone());
            Ok((
                Settings { max_time, heartbeat_timeout: self.heartbeat_timeout, routes },
                runner.settings(),
            ))
        });
        Ok(Parcel::new(&run, prepared.await?))
    }

    #[activity(name = "tool-runtime.ask")]
    pub(crate) async fn ask(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<Task<Stored>>,
    ) -> Result<Reported<Stored>, ActivityError> {
        let Parcel { run, value: task } = parcel;
        let turn = self
            .step(&ctx, task, async |runner, stored| Ok(self.turn(&runner, &run, stored).await));
        let stored = match turn.await? {
            Ok(stored) => Ok(stored.map_err(ApplicationFailure::new)?),
            Err(why) => Err(why),
        };
        Ok(Parcel::new(&run, stored))
    }

    #[activity(name = "tool-runtime.review")]
    pub(crate) async fn review(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<Task>,
    ) -> Result<Reported<Review>, ActivityError> {
        let review =
            self.step(&ctx, parcel.value, async |runner, job| Ok(runner.review(&job).await));
        Ok(Parcel::new(&parcel.run, review.await?))
    }

    #[activity(name = "tool-runtime.claim")]
    pub(crate) async fn claim(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<Task<String>>,
    ) -> Result<Reported<bool>, ActivityError> {
        let won = self.step(&ctx, parcel.value, async |runner, key| {
            runner.claim(&key, &self.store).await.map_err(|error| error.kind().clone())
        });
        Ok(Parcel::new(&parcel.run, won.await?))
    }

    #[activity(name = "tool-runtime.call")]
    pub(crate) async fn call(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<Task>,
    ) -> Result<Parcel<Called>, ActivityError> {
        // The workflow allows a repeat by what the tool was at its review.
        let tool = self.agent.tools().get(&parcel.value.subject.call.name);
        if ctx.info().attempt > 1 && tool.is_some_and(|tool| !tool.effects().is_repeatable()) {
            let why = "the tool is no longer safe to repeat";
            return Err(ApplicationFailure::non_retryable(why).into());
        }
        let called = self.step(&ctx, parcel.value, async |runner, job| {
            Ok((runner.run(job).await, runner.take_charges()))
        });
        let (result, charges) =
            called.await?.unwrap_or_else(|why| (Err(ToolError::new(why).end_run()), Vec::new()));
        Ok(Parcel::new(&parcel.run, Called { result: result.into(), charges }))
    }
}

impl Activities {
    /// Does `work` with the run's own agent.
    async fn step<S, T, F: Future<Output = Result<T, ErrorKind>>>(
        &self,
        ctx: &ActivityContext,
        Task { input, conversation, subject }: Task<S>,
        work: impl FnOnce(Runner, S) -> F,
    ) -> Result<Result<T, ErrorKind>, ActivityError> {
        // Another attempt would pay for the request again, and the panic's words may hold secrets.
        let panicked = "a hook, a provider or `per_run` panicked; see the worker's log";
        let work = async { work(self.runner(&input, &conversation)?, subject).await };
        let work = AssertUnwindSafe(work).catch_unwind();
        Ok(with_heartbeats(ctx, work).await?.unwrap_or(Err(ErrorKind::Config(panicked.into()))))
    }

    async fn turn(&self, runner: &Runner, run: &str, stored: Stored) -> Result<Stored, BoxError> {
        let (mut machine, history) = self.histories.restore(run, stored).await?;
        runner.take_turn(&mut machine).await;
        self.histories.store(run, machine, history).await
    }

    /// The runner for a run with this input, if it can work.
    pub(super) fn runner(&self, input: &RunInput, conversation: &str) -> Result<Runner, ErrorKind> {
        let agent = match (&self.per_run, input) {
            (None, None) => self.agent.clone(),
            (None, Some(_)) => {
                let why = "the run has an `input`, and the worker has no `per_run` to take it";
                return Err(ErrorKind::Config(why.into()));
            }
            (Some(per_run), _) => per_run(self.agent.clone(), input.as_deref().unwrap_or("null"))
                .map_err(|error| {
                ErrorKind::Config(format!("the run's `input` does not fit `per_run`: {error}"))
            })?,
        };
        let runner = (self.with_answer)(Runner::new(agent, conversation));
        verify_options(&runner)?;
        runner.verify().map_err(|error| error.kind().clone())?;
        Ok(runner)
    }
}

/// Refuses the options that cannot work on Temporal.
pub(super) fn verify_options(runner: &Runner) -> Result<(), ErrorKind> {
    let refusals = runner.local_options().into_iter().map(|option| {
        let instead = match option {
            "approver" => "decide with `Execution::decide`",
            "checkpoint" => "the workflow records every step",
            _ => "a call starts once its reply is recorded",
        };
        format!("`{option}` does not work on Temporal: {instead}")
    });
    let too_many = (runner.settings().max_parallel_calls() > MAX_PARALLEL_CALLS)
        .then(|| format!("on Temporal, `max_parallel_calls` can be at most {MAX_PARALLEL_CALLS}"));
    match Vec::from_iter(too_many.into_iter().chain(refusals)).join("; ") {
        refusals if refusals.is_empty() => Ok(()),
        refusals => Err(ErrorKind::Config(refusals)),
    }
}

/// Does `work` until Temporal no longer waits for it, which an activity learns by heartbeat.
async fn with_heartbeats<T>(
    ctx: &ActivityContext,
    work: impl Future<Output = T>,
) -> Result<T, ActivityError> {
    let (beating, pause) = (ctx.clone(), ctx.info().heartbeat_timeout.unwrap_or_default() / 4);
    // In a task of its own, so that a tool that holds its thread does not look like a lost worker.
    let _heart = AbortOnDropHandle::new(tokio::spawn(async move {
        loop {
            tokio::time::sleep(pause).await;
            let _ = beating.record_heartbeat(()).await;
        }
    }));
    tokio::select! {
        biased;
        () = ctx.cancelled() => Err(ActivityError::cancelled()),
        done = work => Ok(done),
    }
}
