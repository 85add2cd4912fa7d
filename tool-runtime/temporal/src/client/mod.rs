//! The app's side: connecting, starting runs and reaching them.

mod execution;
mod start;

use std::fmt;
use std::sync::Arc;

pub use execution::Execution;
pub use start::Start;
use temporalio_client::{Client, ClientOptions};
use temporalio_common::data_converters::{
    DataConverter, DefaultFailureConverter, PayloadConverter,
};
use tool_runtime_core::{Agent, Conversation, Prompt};

use super::store::{Histories, PayloadStore};
use super::{Error, Store, Worker};

/// One agent's task queue on Temporal, and the store for its runs. Cheap to clone.
#[derive(Clone)]
pub struct Temporal {
    pub(super) client: Client,
    pub(super) task_queue: String,
    pub(super) store: PayloadStore,
    pub(super) histories: Arc<Histories>,
}

impl Temporal {
    /// Connects as Temporal's own tools do: by `TEMPORAL_ADDRESS`, `TEMPORAL_NAMESPACE`,
    /// `TEMPORAL_API_KEY` and the like, by `temporal.toml`, or else to `localhost:7233`.
    ///
    /// # Errors
    /// The settings are malformed, or the server cannot be reached.
    pub async fn connect(task_queue: impl Into<String>, store: impl Store) -> Result<Self, Error> {
        let (connection, options) = ClientOptions::load_from_config(Default::default())
            .map_err(|error| Error::Config(error.to_string()))?;
        let address = connection.target.authority().rsplit('@').next().map(str::to_owned);
        let client = Client::connect(connection, options).await.map_err(|error| {
            Error::Connect { address: address.unwrap_or_default(), source: error.into() }
        })?;
        Ok(Self::new(client, task_queue, store))
    }

    /// Uses the app's own client. If that has a payload codec, such as one that encrypts, it also
    /// applies to what goes into the store.
    pub fn new(mut client: Client, task_queue: impl Into<String>, store: impl Store) -> Self {
        let converter = &mut client.options_mut().data_converter;
        let store = PayloadStore::new(store, converter.clone());
        let (payloads, failures) =
            (PayloadConverter::default(), DefaultFailureConverter::default());
        *converter = DataConverter::new(payloads, failures, store.clone());
        let histories = Arc::new(Histories::new(store.clone()));
        Self { client, task_queue: task_queue.into(), store, histories }
    }

    /// A worker that does the steps of this queue's runs with `agent`.
    pub fn worker(&self, agent: Agent) -> Worker {
        Worker::new(self.clone(), agent)
    }

    /// Starts a conversation as the workflow `id`. An id is taken once, so starting is safe to retry.
    pub fn start(&self, id: impl Into<String>, prompt: impl Into<Prompt>) -> Start {
        self.resume(id, Conversation::new()).prompt(prompt)
    }

    /// Goes on from where a conversation stopped, here or in a local run, as the new workflow `id`.
    pub fn resume(&self, id: impl Into<String>, conversation: impl Into<Conversation>) -> Start {
        Start::new(self.execution(id), conversation.into())
    }

    /// The run that was started as `id`, by any process.
    pub fn execution(&self, id: impl Into<String>) -> Execution {
        Execution { temporal: self.clone(), id: id.into() }
    }
}

impl fmt::Debug for Temporal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Temporal").field("task_queue", &self.task_queue).finish_non_exhaustive()
    }
}
