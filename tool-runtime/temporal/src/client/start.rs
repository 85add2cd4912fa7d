//! A run that is about to be started.

use std::fmt;

use futures_util::future::BoxFuture;
use serde::Serialize;
use temporalio_client::errors::WorkflowStartError;
use temporalio_client::{WorkflowIdReusePolicy, WorkflowStartOptions};
use tool_runtime_core::machine::{Input, Machine};
use tool_runtime_core::{Conversation, Prompt};

use super::Execution;
use crate::Error;
use crate::store::Parcel;
use crate::wire::Record;
use crate::workflow::AgentRun;

/// A run that has not begun. Awaiting it hands it to Temporal, and gives its [`Execution`].
#[must_use = "a run does not start until it is awaited"]
pub struct Start {
    execution: Execution,
    machine: Machine,
    input: Option<serde_json::Result<String>>,
}

impl Start {
    pub(super) fn new(execution: Execution, conversation: Conversation) -> Self {
        Self { execution, machine: Machine::new(conversation), input: None }
    }

    /// Adds a user message. Open calls that have no decision are answered as not run.
    pub fn prompt(mut self, prompt: impl Into<Prompt>) -> Self {
        self.machine.handle(Input::Prompt(prompt.into()));
        self
    }

    /// The value for the workers' [`per_run`](crate::Worker::per_run). The model never
    /// sees it, but Temporal's history keeps it: pass a user's id, and not their token.
    pub fn input(mut self, value: impl Serialize) -> Self {
        self.input = Some(serde_json::to_string(&value));
        self
    }

    async fn send(self) -> Result<Execution, Error> {
        let Execution { temporal, id } = &self.execution;
        let input = (self.input.transpose())
            .map_err(|error| Error::Config(format!("the `input` has no JSON form: {error}")))?;
        if id.is_empty() {
            return Err(Error::Config("a run needs an id".into()));
        }
        let run = temporal.histories.store(id, self.machine, Default::default()).await;
        let run = run.map_err(Error::Store)?;
        let (settings, deadline, inbox) = Default::default();
        let record = Parcel::new(id, Record { run, input, settings, deadline, inbox });
        let options = WorkflowStartOptions::new(temporal.task_queue.clone(), id.clone())
            .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate);
        match temporal.client.start_workflow(AgentRun::run, record, options.build()).await {
            Ok(_) => Ok(self.execution),
            Err(WorkflowStartError::AlreadyStarted { .. }) => {
                Err(Error::AlreadyStarted(id.clone()))
            }
            Err(error) => Err(Error::service(error)),
        }
    }
}

impl IntoFuture for Start {
    type Output = Result<Execution, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.send())
    }
}

impl fmt::Debug for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Start").field("id", &self.execution.id).finish_non_exhaustive()
    }
}
