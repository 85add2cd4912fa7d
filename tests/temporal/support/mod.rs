//! A task queue, a store and a model for each test.

mod history;
pub(crate) mod processes;
pub(crate) mod tools;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

pub(crate) use history::History;
use tempfile::TempDir;
use tool_runtime::Agent;
use tool_runtime::temporal::{Directory, Error, Temporal, Worker};
use tool_runtime::testing::{Script, ScriptedModel};
use tools::Ledger;

pub(crate) const MODEL: &str = "claude-sonnet-5-6";
const HANG_GUARD: Duration = Duration::from_secs(600);

pub(crate) struct Site {
    pub(crate) temporal: Temporal,
    pub(crate) model: ScriptedModel,
    pub(crate) ledger: Ledger,
    folder: TempDir,
}

impl Site {
    pub(crate) async fn new(script: impl Into<Script>) -> Self {
        let folder = tempfile::Builder::new().prefix("temporal-").tempdir().unwrap();
        let (temporal, ledger) = open(folder.path()).await;
        Self { temporal, model: ScriptedModel::start(script).await, ledger, folder }
    }

    /// A name that no other test on the server has.
    pub(crate) fn id(&self, name: impl std::fmt::Display) -> String {
        format!("{}-{name}", queue(self.folder.path()))
    }

    pub(crate) fn queue(&self) -> &str {
        queue(self.folder.path())
    }

    pub(crate) fn agent(&self) -> Agent {
        Agent::new(self.model.anthropic(MODEL), tools::toolset()).context(self.ledger.clone())
    }

    pub(crate) fn worker(&self) -> Worker {
        self.temporal.worker(self.agent())
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.folder.path().join("store")
    }

    pub(crate) fn stored_files(&self, id: &str) -> Vec<PathBuf> {
        let files = fs::read_dir(self.store().join("runs").join(id)).unwrap();
        files.map(|file| file.unwrap().path()).collect()
    }

    pub(crate) fn stored_bytes(&self, id: &str) -> Vec<u8> {
        self.stored_files(id).iter().flat_map(|file| fs::read(file).unwrap()).collect()
    }
}

async fn open(folder: &Path) -> (Temporal, Ledger) {
    env::var("TEMPORAL_ADDRESS").expect("tests/temporal.sh starts a server and names it");
    let temporal = Temporal::connect(queue(folder), Directory::new(folder.join("store"))).await;
    (temporal.unwrap(), Ledger(folder.join("ledger")))
}

fn queue(folder: &Path) -> &str {
    folder.file_name().unwrap().to_str().unwrap()
}

/// Runs `test` while `worker` works in this process.
pub(crate) async fn with<T>(worker: Worker, test: impl Future<Output = T>) -> T {
    let mut done = None;
    guarded(worker.run_until(async { done = Some(Box::pin(test).await) })).await.unwrap();
    done.expect("the worker ended early")
}

pub(crate) async fn guarded<T>(test: impl Future<Output = T>) -> T {
    tokio::time::timeout(HANG_GUARD, Box::pin(test)).await.expect("the test hangs")
}

/// Waits for something that another process does.
pub(crate) async fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    loop {
        match look() {
            Some(found) => return found,
            None => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

pub(crate) fn run_error<T: std::fmt::Debug>(ending: Result<T, Error>) -> tool_runtime::Error {
    match ending {
        Err(Error::Run(error)) => error,
        other => panic!("the run ended with {other:?}"),
    }
}
