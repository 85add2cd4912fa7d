//! What is refused at start-up, and the store.

use std::time::Duration;

use tool_runtime::temporal::{Directory, Error, Store};
use tool_runtime::{Agent, Decision};

use crate::support::{MODEL, Site, guarded, run_error, tools, with};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn options_that_cannot_carry_over_are_refused_by_name() {
    let site = Site::new([]).await;
    let worker = |agent| site.temporal.worker(agent);
    let refused = [
        (worker(site.agent().approver(async |_| Decision::Approve)), "`approver`"),
        (worker(site.agent().checkpoint(async |_| anyhow::Ok(()))), "`checkpoint`"),
        (worker(site.agent().start_calls_early()), "`start_calls_early`"),
        (worker(site.agent().max_parallel_calls(201)), "`max_parallel_calls`"),
        (worker(Agent::new(site.model.anthropic(MODEL), tools::toolset())), "Ledger"),
        (site.worker().route("chrage", "payments"), "`chrage`"),
        (site.worker().max_activities(0), "`max_activities`"),
        (site.worker().heartbeat_timeout(Duration::ZERO), "`heartbeat_timeout`"),
    ];
    for (worker, name) in refused {
        let ended = guarded(worker.run()).await;
        assert!(matches!(&ended, Err(Error::Config(why)) if why.contains(name)), "{ended:?}");
    }

    let late = site.worker().per_run(|agent, ()| agent.start_calls_early());
    let ending =
        with(late, async { site.temporal.start(site.id("run"), "Go.").await?.reply().await });
    assert!(run_error(ending.await).to_string().contains("`start_calls_early`"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn a_directory_creates_a_key_once_and_stays_in_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let store = Directory::new(folder.path().join("store"));
    let contents: Vec<_> = (0..16).map(|number| [number; 1_000]).collect();
    let attempts = contents.iter().map(|bytes| store.create("a/b", bytes));
    let won = futures_util::future::try_join_all(attempts).await.unwrap();
    let winners: Vec<_> = contents.iter().zip(won).filter(|(_, won)| *won).collect();
    assert_eq!(winners.len(), 1);
    assert_eq!(store.read("a/b").await.unwrap(), winners[0].0);

    assert!(store.create("../outside", b"x").await.is_err());
    assert!(!folder.path().join("outside").exists());
}
