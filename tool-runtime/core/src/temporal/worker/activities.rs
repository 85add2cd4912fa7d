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

use crate::agent::Agent;
use crate::agent::remote::Steps;
use crate::conversation::ErrorKind;
use crate::temporal::store::{BoxError, Histories, MAX_INLINE_BYTES, Parcel, Shelf};
use crate::temporal::wire::{Called, Input, Job, Reviewed, Settings, Shelved};
use crate::tool::ToolError;

/// The inputs of the calls that start together go to Temporal in one message of at most 4 MB.
const MAX_PARALLEL_CALLS: usize = 3_200_000 / MAX_INLINE_BYTES;

pub(super) type PerRun = Box<dyn Fn(Agent, &str) -> serde_json::Result<Agent> + Send + Sync>;

/// An error of the agent's is a result, which ends the run. Any other has Temporal try again.
type Reported<T> = Parcel<Result<T, ErrorKind>>;

pub(crate) struct Activities {
    pub(super) steps: Steps,
    pub(super) per_run: Option<PerRun>,
    pub(super) heartbeat_timeout: Duration,
    pub(super) routes: BTreeMap<String, String>,
    pub(super) shelf: Shelf,
    pub(super) histories: Arc<Histories>,
}

#[activities]
impl Activities {
    #[activity(name = "tool-runtime.prepare")]
    pub(crate) async fn prepare(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<(Input, Shelved)>,
    ) -> Result<Reported<Settings>, ActivityError> {
        let Parcel { run, value: (input, shelved) } = parcel;
        let settings = self.step(&ctx, &input, async |steps| {
            steps.verify_run()?;
            // The run has only just been stored, so this is no outage to wait out.
            self.histories.restore(&run, shelved).await.map_err(|error| {
                ErrorKind::Store(format!("{error}; workers and clients need the same store"))
            })?;
            let ((budget, max_time), routes) = (steps.limits(), self.routes.clone());
            Ok(Settings { budget, max_time, heartbeat_timeout: self.heartbeat_timeout, routes })
        });
        Ok(Parcel::new(&run, settings.await?))
    }

    #[activity(name = "tool-runtime.ask")]
    pub(crate) async fn ask(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<(Input, Shelved)>,
    ) -> Result<Reported<Shelved>, ActivityError> {
        let Parcel { run, value: (input, shelved) } = parcel;
        let turn =
            self.step(&ctx, &input, async |steps| Ok(self.turn(&steps, &run, shelved).await));
        let shelved = match turn.await? {
            Ok(stored) => Ok(stored.map_err(ApplicationFailure::new)?),
            Err(why) => Err(why),
        };
        Ok(Parcel::new(&run, shelved))
    }

    #[activity(name = "tool-runtime.review")]
    pub(crate) async fn review(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<Job>,
    ) -> Result<Reported<Reviewed>, ActivityError> {
        let Job { input, conversation, call, .. } = &parcel.value;
        let review = self.step(&ctx, input, async |steps| steps.review(conversation, call).await);
        Ok(Parcel::new(&parcel.run, review.await?.map(Reviewed::from)))
    }

    #[activity(name = "tool-runtime.claim")]
    pub(crate) async fn claim(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<(Input, String)>,
    ) -> Result<Reported<bool>, ActivityError> {
        let (input, key) = &parcel.value;
        let won = self.step(&ctx, input, async |steps| steps.claim(key, &self.shelf).await);
        Ok(Parcel::new(&parcel.run, won.await?))
    }

    #[activity(name = "tool-runtime.call")]
    pub(crate) async fn call(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<Job>,
    ) -> Result<Parcel<Called>, ActivityError> {
        let Job { input, conversation, call, earlier_calls } = &parcel.value;
        // The workflow allows a repeat by what the tool was at its review.
        let tool = self.steps.agent.tools().get(&call.name);
        if ctx.info().attempt > 1 && tool.is_some_and(|tool| !tool.effects().is_repeatable()) {
            let why = "the tool is no longer safe to repeat";
            return Err(ApplicationFailure::non_retryable(why).into());
        }
        let called = self.step(&ctx, input, async |steps| {
            Ok(steps.call(conversation, call, *earlier_calls).await)
        });
        let (outcome, charges) =
            called.await?.unwrap_or_else(|why| (Err(ToolError::new(why).end_run()), Vec::new()));
        Ok(Parcel::new(&parcel.run, Called { outcome: outcome.into(), charges }))
    }
}

impl Activities {
    /// Does `work` with the run's own agent.
    async fn step<T, F: Future<Output = Result<T, ErrorKind>>>(
        &self,
        ctx: &ActivityContext,
        input: &Input,
        work: impl FnOnce(Steps) -> F,
    ) -> Result<Result<T, ErrorKind>, ActivityError> {
        // Another attempt would pay for the request again, and the panic's words may hold secrets.
        let panicked = "a hook, a provider or `per_run` panicked; see the worker's log";
        let work = AssertUnwindSafe(async { work(self.steps_for(input)?).await }).catch_unwind();
        Ok(with_heartbeats(ctx, work).await?.unwrap_or(Err(ErrorKind::Config(panicked.into()))))
    }

    async fn turn(&self, steps: &Steps, run: &str, shelved: Shelved) -> Result<Shelved, BoxError> {
        let (mut state, history) = self.histories.restore(run, shelved).await?;
        steps.ask(&mut state).await;
        self.histories.shelve(run, state, history).await
    }

    /// The agent for a run with this input.
    fn steps_for(&self, input: &Input) -> Result<Steps, ErrorKind> {
        let mut steps = self.steps.clone();
        steps.agent = match (&self.per_run, input) {
            (None, None) => return Ok(steps),
            (None, Some(_)) => {
                let why = "the run has an `input`, and the worker has no `per_run` to take it";
                return Err(ErrorKind::Config(why.into()));
            }
            (Some(per_run), _) => per_run(steps.agent, input.as_deref().unwrap_or("null"))
                .map_err(|error| {
                    ErrorKind::Config(format!("the run's `input` does not fit `per_run`: {error}"))
                })?,
        };
        verify(&steps).map(|()| steps)
    }
}

/// Refuses an agent that cannot work on Temporal.
pub(super) fn verify(steps: &Steps) -> Result<(), ErrorKind> {
    if steps.limits().0.parallel_calls > MAX_PARALLEL_CALLS {
        let why = format!("on Temporal, `max_parallel_calls` can be at most {MAX_PARALLEL_CALLS}");
        return Err(ErrorKind::Config(why));
    }
    steps.verify_agent()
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
