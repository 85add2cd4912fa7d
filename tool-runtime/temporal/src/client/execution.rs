//! Reaching a run from any process.

use std::time::Duration;

use serde::de::DeserializeOwned;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowQueryError, WorkflowUpdateError};
use temporalio_client::tonic::Code;
use temporalio_client::{Client, WorkflowHandle};
use temporalio_common::error::IncomingError;
use tool_runtime_core::machine::Machine;
use tool_runtime_core::{Answer, Decision, Message, Prompt, Reply, ToolCall};

use super::Temporal;
use crate::store::Parcel;
use crate::wire::{Record, Ruling, Stored};
use crate::workflow::AgentRun;
use crate::{Error, Status};

/// How a query fails while no worker answers.
const NO_WORKER: [Code; 3] = [Code::FailedPrecondition, Code::DeadlineExceeded, Code::Cancelled];

/// A run on Temporal. Dropping this does nothing to the run. Cheap to clone.
///
/// Every method fails with [`Error::Service`] if Temporal cannot be reached.
#[derive(Clone, Debug)]
pub struct Execution {
    pub(super) temporal: Temporal,
    pub(super) id: String,
}

impl Execution {
    /// The workflow's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Waits until the run has ended.
    ///
    /// # Errors
    /// [`Error::Run`] if it ended without an answer.
    pub async fn reply(&self) -> Result<Reply, Error> {
        Ok(self.ended().await?.take_reply()?)
    }

    /// Like [`reply`](Self::reply), for workers that ask for an
    /// [`answer`](crate::Worker::answer) of this type.
    ///
    /// # Errors
    /// [`Error::Run`] if it ended without such an answer.
    pub async fn answer<T: DeserializeOwned>(&self) -> Result<Answer<T>, Error> {
        Ok(self.ended().await?.take_answer()?)
    }

    /// Where the run stands now.
    ///
    /// # Errors
    /// No worker is running to answer.
    pub async fn status(&self) -> Result<Status, Error> {
        self.query_status().await.map_err(Error::service)
    }

    /// The history so far, oldest first.
    ///
    /// # Errors
    /// No worker is running to answer, or the store fails.
    pub async fn messages(&self) -> Result<Vec<Message>, Error> {
        let run = self.handle().query(AgentRun::snapshot, (), Default::default()).await;
        let machine = self.restore(run.map_err(Error::service)?.value).await?;
        Ok(machine.conversation().messages().to_vec())
    }

    /// Waits until a call needs a decision, or gives `None` once the run has ended. It asks for the
    /// [`status`](Self::status) at growing intervals of up to five seconds.
    ///
    /// # Errors
    /// Temporal does not know the run, or has terminated it.
    pub async fn next_pending(&self) -> Result<Option<ToolCall>, Error> {
        let watch = async {
            let mut pause = Duration::from_millis(50);
            loop {
                match self.query_status().await {
                    Ok(mut status) if !status.pending.is_empty() => {
                        return Ok(Some(status.pending.remove(0)));
                    }
                    Ok(_) => {}
                    Err(WorkflowQueryError::Rpc(why)) if NO_WORKER.contains(&why.code()) => {}
                    Err(error) => return Err(Error::service(error)),
                }
                tokio::time::sleep(pause).await;
                pause = pause.mul_f32(1.5).min(Duration::from_secs(5));
            }
        };
        tokio::select! {
            biased;
            ended = self.last_record() => ended.map(|_| None),
            pending = watch => pending,
        }
    }

    /// Decides on a pending call, and returns once Temporal has recorded that.
    ///
    /// # Errors
    /// [`Error::NotPending`] if no call with exactly this id, key and arguments is waiting.
    pub async fn decide(&self, call: &ToolCall, decision: Decision) -> Result<(), Error> {
        let ruling = Parcel::new(&self.id, Ruling { call: call.clone(), decision });
        match self.handle().execute_update(AgentRun::decide, ruling, Default::default()).await {
            Ok(true) => Ok(()),
            Ok(false) | Err(WorkflowUpdateError::Failed(_) | WorkflowUpdateError::NotFound(_)) => {
                Err(Error::NotPending(call.id.clone()))
            }
            Err(error) => Err(Error::service(error)),
        }
    }

    /// Adds a user message, which the model sees with the next request. The run does not finish
    /// before the model has answered it.
    ///
    /// Returns `false`, and adds nothing, if the run is not open or the message is empty.
    ///
    /// # Errors
    /// Temporal or the store fails.
    pub async fn add_message(&self, prompt: impl Into<Prompt>) -> Result<bool, Error> {
        let Some(message) = prompt.into().into_message() else { return Ok(false) };
        let (handle, message) = (self.handle(), Parcel::new(&self.id, message));
        match handle.execute_update(AgentRun::add_message, message, Default::default()).await {
            Ok(()) => Ok(true),
            Err(WorkflowUpdateError::NotFound(_)) => Ok(false),
            Err(error) => Err(Error::service(error)),
        }
    }

    /// Ends the run with [`ErrorKind::Cancelled`](tool_runtime_core::ErrorKind::Cancelled), as `temporal workflow cancel` does.
    ///
    /// # Errors
    /// Temporal does not know the run.
    pub async fn cancel(&self) -> Result<(), Error> {
        self.handle().cancel(Default::default()).await.map_err(Error::service)
    }

    fn handle(&self) -> WorkflowHandle<Client, AgentRun> {
        self.temporal.client.get_workflow_handle(&self.id)
    }

    async fn query_status(&self) -> Result<Status, WorkflowQueryError> {
        Ok(self.handle().query(AgentRun::status, (), Default::default()).await?.value)
    }

    async fn last_record(&self) -> Result<Record, Error> {
        let record = self.handle().get_result(Default::default()).await;
        let record = record.or_else(|error| attached_record(&error).ok_or(Error::service(error)));
        Ok(record?.value)
    }

    async fn ended(&self) -> Result<Machine, Error> {
        self.restore(self.last_record().await?.run).await
    }

    async fn restore(&self, run: Stored) -> Result<Machine, Error> {
        let restored = self.temporal.histories.restore(&self.id, run).await;
        restored.map(|(machine, _)| machine).map_err(Error::Store)
    }
}

/// The record that a run leaves in the details of its failure or cancellation.
fn attached_record(error: &WorkflowGetResultError) -> Option<Parcel<Record>> {
    match error {
        WorkflowGetResultError::Cancelled { details } => details.deserialize().ok(),
        WorkflowGetResultError::Failed(failure) => match &**failure {
            IncomingError::Application(failure) => failure.details().ok()?,
            _ => None,
        },
        _ => None,
    }
}
