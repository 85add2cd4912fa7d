//! The workflow: its record, and the messages that read and change it.

mod driver;

use std::error::Error;

use driver::Driver;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ApplicationFailure, ContinueAsNewOptions, SyncWorkflowContext, WorkflowContext,
    WorkflowContextView, WorkflowResult, WorkflowTermination,
};
use tool_runtime_core::machine::Input;
use tool_runtime_core::{ErrorKind, Message};

use super::store::Parcel;
use super::wire::{Record, Ruling, Status, Stored};

#[workflow]
pub(crate) struct AgentRun {
    record: Record,
    /// An update has come since the driver last looked.
    touched: bool,
}

#[workflow_methods]
impl AgentRun {
    #[init]
    fn new(_: &WorkflowContextView, record: Parcel<Record>) -> Self {
        Self { record: record.value, touched: false }
    }

    #[run(name = "tool-runtime.run")]
    pub(crate) async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<Parcel<Record>> {
        Driver::new(ctx).run().await;
        let record = Parcel::new(ctx.workflow_id(), ctx.state(|this| this.record.clone()));
        // However it ends, the record goes with it, and gives the caller the conversation.
        match record.value.run.machine.ending() {
            Some(Ok(())) => Ok(record),
            Some(Err(ErrorKind::Cancelled)) => {
                Err(WorkflowTermination::cancelled_with_details(record))
            }
            Some(Err(why)) => Err(failure(variant_name(why), record).into()),
            None => match ctx.continue_as_new(record, ContinueAsNewOptions::default())? {},
        }
    }

    #[query]
    pub(crate) fn status(&self, ctx: &WorkflowContextView) -> Parcel<Status> {
        let machine = &self.record.run.machine;
        let ended = machine.ending().is_some();
        let status = Status {
            pending: if ended { Vec::new() } else { machine.conversation().pending() },
            running: machine.running_calls(),
            turns: machine.turns(),
            usage: machine.usage(),
            ended,
        };
        Parcel::new(ctx.workflow_id(), status)
    }

    #[query]
    pub(crate) fn snapshot(&self, ctx: &WorkflowContextView) -> Parcel<Stored> {
        Parcel::new(ctx.workflow_id(), self.record.run.clone())
    }

    /// Keeps a stale decision out of the history.
    #[update_validator(decide)]
    fn is_pending(
        &self,
        _: &WorkflowContextView,
        ruling: &Parcel<Ruling>,
    ) -> Result<(), Box<dyn Error + Send + Sync>> {
        let pending = self.record.run.machine.conversation().pending();
        pending.contains(&ruling.value.call).then_some(()).ok_or("the call is not pending".into())
    }

    /// Says whether the decision counts: of two that passed the validator together, one does not.
    #[update]
    pub(crate) fn decide(
        &mut self,
        _ctx: &mut SyncWorkflowContext<Self>,
        ruling: Parcel<Ruling>,
    ) -> bool {
        self.touched = true;
        let Ruling { call, decision } = ruling.value;
        let machine = &mut self.record.run.machine;
        let counts = machine.conversation().pending().contains(&call);
        machine.handle(Input::Decided(call, decision));
        counts
    }

    #[update]
    pub(crate) fn add_message(
        &mut self,
        _ctx: &mut SyncWorkflowContext<Self>,
        message: Parcel<Message>,
    ) {
        self.touched = true;
        self.record.inbox.push(message.value);
    }
}

/// A payload codec does not encrypt a failure's message, so that has only the kind of the error.
fn failure(kind: String, record: Parcel<Record>) -> ApplicationFailure {
    ApplicationFailure::builder(format!("the run ended with ErrorKind::{kind}"))
        .type_name(kind)
        .non_retryable(true)
        .details(record)
        .build()
}

fn variant_name(kind: &ErrorKind) -> String {
    format!("{kind:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}
