//! The steps that do I/O, each on whichever worker takes it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio_util::task::AbortOnDropHandle;

use crate::agent::Agent;
use crate::agent::remote::Steps;
use crate::conversation::ErrorKind;
use crate::temporal::store::{Histories, MAX_INLINE_BYTES, Parcel, Shelf};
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
        _ctx: ActivityContext,
        parcel: Parcel<Input>,
    ) -> Result<Reported<Settings>, ActivityError> {
        let settings = self.steps_for(&parcel.value).and_then(|steps| {
            steps.verify_run()?;
            let ((budget, max_time), routes) = (steps.limits(), self.routes.clone());
            Ok(Settings { budget, max_time, heartbeat_timeout: self.heartbeat_timeout, routes })
        });
        Ok(Parcel::new(&parcel.run, settings))
    }

    #[activity(name = "tool-runtime.ask")]
    pub(crate) async fn ask(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<(Input, Shelved)>,
    ) -> Result<Reported<Shelved>, ActivityError> {
        let Parcel { run, value: (input, shelved) } = parcel;
        let steps = match self.steps_for(&input) {
            Ok(steps) => steps,
            Err(why) => return Ok(Parcel::new(&run, Err(why))),
        };
        let turn = async {
            let (mut state, history) = self.histories.restore(&run, shelved).await?;
            steps.ask(&mut state).await;
            self.histories.shelve(&run, state, history).await
        };
        let shelved = with_heartbeats(&ctx, turn).await?.map_err(ApplicationFailure::new)?;
        Ok(Parcel::new(&run, Ok(shelved)))
    }

    #[activity(name = "tool-runtime.review")]
    pub(crate) async fn review(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<Job>,
    ) -> Result<Reported<Reviewed>, ActivityError> {
        let Job { input, conversation, call, .. } = &parcel.value;
        let review = async { self.steps_for(input)?.review(conversation, call).await };
        Ok(Parcel::new(&parcel.run, with_heartbeats(&ctx, review).await?.map(Reviewed::from)))
    }

    #[activity(name = "tool-runtime.claim")]
    pub(crate) async fn claim(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<(Input, String)>,
    ) -> Result<Reported<bool>, ActivityError> {
        let (input, key) = &parcel.value;
        let claim = async { self.steps_for(input)?.claim(key, &self.shelf).await };
        Ok(Parcel::new(&parcel.run, with_heartbeats(&ctx, claim).await?))
    }

    #[activity(name = "tool-runtime.call")]
    pub(crate) async fn call(
        self: Arc<Self>,
        ctx: ActivityContext,
        parcel: Parcel<Job>,
    ) -> Result<Parcel<Called>, ActivityError> {
        let Job { input, conversation, call, earlier_calls } = &parcel.value;
        let (outcome, charges) = match self.steps_for(input) {
            Ok(steps) => {
                // The workflow allows a repeat by what the tool was at its review.
                let effects = steps.agent.tools().get(&call.name).map(|tool| tool.effects());
                if ctx.info().attempt > 1 && !effects.is_some_and(|now| now.is_repeatable()) {
                    let why = "the tool is no longer safe to repeat";
                    return Err(ApplicationFailure::non_retryable(why).into());
                }
                with_heartbeats(&ctx, steps.call(conversation, call, *earlier_calls)).await?
            }
            Err(why) => (Err(ToolError::new(why).end_run()), Vec::new()),
        };
        Ok(Parcel::new(&parcel.run, Called { outcome: outcome.into(), charges }))
    }
}

impl Activities {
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
