//! A workflow's history as the server has it.

use base64::prelude::{BASE64_STANDARD, Engine};
use tool_runtime::Value;
use tool_runtime::temporal::temporalio_client::{
    Client, ClientOptions, WorkflowExecutionInfo, WorkflowExecutionStatus,
};
use tool_runtime::temporal::temporalio_common::protos::temporal::api::history::v1::HistoryEvent;
use tool_runtime::temporal::temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;

/// The events between two times that a workflow continues as new.
pub(crate) struct History {
    pub(crate) events: usize,
    /// Every string and every payload in them.
    pub(crate) pieces: Vec<Vec<u8>>,
}

impl History {
    pub(crate) async fn client() -> Client {
        let (connection, options) = ClientOptions::load_from_config(Default::default()).unwrap();
        Client::connect(connection, options).await.unwrap()
    }

    /// How Temporal shows the workflow.
    pub(crate) async fn status(id: &str) -> WorkflowExecutionStatus {
        let info = WorkflowExecutionInfo::builder().namespace("default").workflow_id(id);
        let handle = info.build().bind_untyped(Self::client().await);
        handle.describe(Default::default()).await.unwrap().status()
    }

    /// All of a workflow's, oldest first.
    pub(crate) async fn all(id: &str) -> Vec<Self> {
        let (client, mut histories, mut run) = (Self::client().await, Vec::new(), None);
        loop {
            let info = WorkflowExecutionInfo::builder().namespace("default").workflow_id(id);
            let handle = info.maybe_run_id(run).build().bind_untyped(client.clone());
            let events = handle.fetch_history(Default::default()).into_events().await.unwrap();
            let json = serde_json::to_value(&events).unwrap();
            let mut pieces = Vec::new();
            collect(&json, &mut pieces);
            histories.insert(0, Self { events: events.len(), pieces });
            run = previous_run(&events[0]);
            if run.is_none() {
                return histories;
            }
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.pieces.iter().map(Vec::len).sum()
    }

    pub(crate) fn contains(&self, text: &str) -> bool {
        self.pieces.iter().any(|piece| String::from_utf8_lossy(piece).contains(text))
    }
}

fn previous_run(first: &HistoryEvent) -> Option<String> {
    let Some(Attributes::WorkflowExecutionStartedEventAttributes(started)) = &first.attributes
    else {
        panic!("the history begins with {first:?}");
    };
    Some(started.continued_execution_run_id.clone()).filter(|id| !id.is_empty())
}

fn collect(json: &Value, pieces: &mut Vec<Vec<u8>>) {
    match json {
        Value::String(text) => {
            pieces.push(BASE64_STANDARD.decode(text).unwrap_or(text.clone().into()))
        }
        Value::Array(items) => items.iter().for_each(|item| collect(item, pieces)),
        Value::Object(fields) => fields.values().for_each(|field| collect(field, pieces)),
        _ => {}
    }
}
