//! An agent as a worker.

mod activities;

use std::collections::BTreeMap;
use std::fmt;
use std::future::pending;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

pub(super) use activities::Activities;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, WorkerOptions};
use tool_runtime_core::machine::Runner;
use tool_runtime_core::{Agent, ErrorKind};

use super::workflow::AgentRun;
use super::{Error, Temporal};

/// The SDK's own default.
const SLOTS: usize = 100;

/// Does the steps of runs with one agent. Made by [`Temporal::worker`].
///
/// All workers for the same runs should have the same agent and the same settings.
#[must_use = "a worker does nothing until it is run"]
pub struct Worker {
    temporal: Temporal,
    activities: Activities,
    tool_queue: Option<String>,
    max_activities: usize,
}

impl Worker {
    pub(super) fn new(temporal: Temporal, agent: Agent) -> Self {
        let activities = Activities {
            agent,
            with_answer: |runner| runner,
            per_run: None,
            heartbeat_timeout: Duration::from_secs(30),
            routes: BTreeMap::new(),
            store: temporal.store.clone(),
            histories: Arc::clone(&temporal.histories),
        };
        Self { temporal, activities, tool_queue: None, max_activities: SLOTS }
    }

    /// Fits the agent to each run's [`input`](super::Start::input), such as by adding the signed-in
    /// user as context. It is called for each step, on the worker that does the step.
    pub fn per_run<T: DeserializeOwned>(
        mut self,
        fit: impl Fn(Agent, T) -> Agent + Send + Sync + 'static,
    ) -> Self {
        self.activities.per_run =
            Some(Box::new(move |agent, input| Ok(fit(agent, serde_json::from_str(input)?))));
        self
    }

    /// Asks for each run's final answer as a `T`, like [`Run::answer`](tool_runtime_core::Run::answer).
    pub fn answer<T: DeserializeOwned + JsonSchema>(mut self) -> Self {
        self.activities.with_answer = Runner::answer::<T>;
        self
    }

    /// Sends the calls of `tool` to another task queue, where they wait for a worker that
    /// [`serves`](Self::serve) it.
    pub fn route(mut self, tool: impl Into<String>, task_queue: impl Into<String>) -> Self {
        self.activities.routes.insert(tool.into(), task_queue.into());
        self
    }

    /// Takes only the calls that are [routed](Self::route) to `task_queue`.
    pub fn serve(mut self, task_queue: impl Into<String>) -> Self {
        self.tool_queue = Some(task_queue.into());
        self
    }

    /// How many requests and calls it works on at once. The default is 100.
    pub fn max_activities(mut self, activities: usize) -> Self {
        self.max_activities = activities;
        self
    }

    /// How long a worker may be silent before it counts as lost. The default is 30 seconds.
    pub fn heartbeat_timeout(mut self, timeout: Duration) -> Self {
        self.activities.heartbeat_timeout = timeout;
        self
    }

    /// Works for as long as the process lives. The future is not `Send`: await it in `main`.
    /// To stop it, use [`run_until`](Self::run_until): Temporal's SDK panics if it is dropped.
    ///
    /// # Errors
    /// The agent has an option that does not work on Temporal, or Temporal refuses the worker.
    pub async fn run(self) -> Result<(), Error> {
        self.run_until(pending::<()>()).await
    }

    /// Like [`run`](Self::run). Once `stop` is ready it takes no new work, and returns when its
    /// requests and calls have finished.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub async fn run_until(self, stop: impl Future) -> Result<(), Error> {
        self.verify().map_err(|why| Error::Config(why.to_string()))?;
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(Error::service)?;
        let client = self.temporal.client.clone();
        let mut worker = temporalio_sdk::Worker::new(&runtime, client, self.into_options()?)
            .map_err(Error::service)?;
        let shut_down = worker.shutdown_handle();
        let mut work = pin!(worker.run());
        tokio::select! {
            biased;
            ended = &mut work => return ended.map_err(Error::service),
            _ = stop => shut_down(),
        }
        work.await.map_err(Error::service)
    }

    fn verify(&self) -> Result<(), ErrorKind> {
        let Activities { agent, per_run, heartbeat_timeout, routes, .. } = &self.activities;
        let refuse = |why: String| Err(ErrorKind::Config(why));
        if let Some(tool) = routes.keys().find(|tool| agent.tools().get(tool).is_none()) {
            return refuse(format!("`route` names `{tool}`, which the agent does not have"));
        }
        if self.max_activities == 0 {
            return refuse("`max_activities` has to be at least 1".into());
        }
        if *heartbeat_timeout < Duration::from_secs(1) {
            return refuse("`heartbeat_timeout` has to be at least one second".into());
        }
        if per_run.is_none() {
            return self.activities.runner(&None, "").map(drop);
        }
        // The context is complete only once a run has its input.
        activities::verify_options(&Runner::new(agent.clone(), ""))?;
        Ok(agent.tools().verify()?)
    }

    fn into_options(self) -> Result<WorkerOptions, Error> {
        let slots = FixedSizeSlotSupplier::new;
        let tuner = TunerHolder::builder()
            .activity_task_slot_supplier(slots(self.max_activities))
            .workflow_task_slot_supplier(slots(SLOTS))
            .local_activity_task_slot_supplier(slots(SLOTS))
            .nexus_task_slot_supplier(slots(SLOTS));
        let task_queue = self.tool_queue.as_ref().unwrap_or(&self.temporal.task_queue);
        let has_workflows = *task_queue == self.temporal.task_queue;
        let mut options = WorkerOptions::new(task_queue)
            .tuner(tuner.build())
            // The SDK's default leaves a fifth of the timeout, which a busy worker can miss.
            .max_heartbeat_throttle_interval(self.activities.heartbeat_timeout / 4)
            .register_activities(self.activities)
            .build();
        if has_workflows {
            options.register_workflow::<AgentRun>().map_err(Error::service)?;
        }
        Ok(options)
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker").field("temporal", &self.temporal).finish_non_exhaustive()
    }
}
