//! What is refused at start-up.

use std::time::Duration;

use tool_runtime::temporal::Error;
use tool_runtime::testing::{Script, call};
use tool_runtime::{Agent, Decision, json};

use crate::support::{History, MODEL, Site, guarded, run_error, tools, with};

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
async fn a_hook_that_panics_ends_the_run_without_another_request() {
    let site = Site::new(Script::from_fn(|_| call("charge", json!({ "order": "a" })))).await;
    let agent = site.agent().confirm_when(|_| panic!("this test's very-secret panic"));
    let id = site.id("run");
    let ending = with(site.temporal.worker(agent), async {
        site.temporal.start(&id, "Go.").await?.reply().await
    });
    assert!(run_error(ending.await).to_string().contains("panicked"));
    assert_eq!((site.model.requests().len(), site.ledger.entries("charge").len()), (1, 0));
    assert!(!History::all(&id).await[0].contains("very-secret"));
}
