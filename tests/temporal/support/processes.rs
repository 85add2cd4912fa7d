//! Workers in processes of their own: this test program, started again.

use std::env;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tool_runtime::{Agent, Anthropic};

use super::{MODEL, Site, open, tools};

const FOLDER: &str = "TOOL_RUNTIME_TEST_FOLDER";
const SLOTS: &str = "TOOL_RUNTIME_TEST_SLOTS";
/// Tells the model which process is asking.
pub(crate) const PROCESS_HEADER: &str = "x-process";

/// Killed when it is dropped.
pub(crate) struct Process(Child);

impl Process {
    pub(crate) fn start(site: &Site, max_activities: usize) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--ignored", "--no-capture", "worker_process"]);
        command.env(FOLDER, site.folder.path()).env(SLOTS, max_activities.to_string());
        command.env("ANTHROPIC_BASE_URL", site.model.url()).env("ANTHROPIC_API_KEY", "test-key");
        Self(command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap())
    }

    pub(crate) fn id(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "the other tests start it"]
async fn worker_process() {
    // The pipe closes if the test that started this is killed.
    std::thread::spawn(|| {
        std::io::stdin().lines().count();
        std::process::exit(1);
    });
    let (temporal, ledger) = open(Path::new(&env::var(FOLDER).unwrap())).await;
    let agent = Agent::new(Anthropic::from_env(MODEL).unwrap(), tools::toolset())
        .context(ledger)
        .header(PROCESS_HEADER, std::process::id().to_string());
    let worker = temporal.worker(agent).max_activities(env::var(SLOTS).unwrap().parse().unwrap());
    worker.heartbeat_timeout(Duration::from_secs(6)).run().await.unwrap();
}
