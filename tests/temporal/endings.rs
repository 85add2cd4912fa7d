//! How a run's end shows in Temporal, and what the caller gets back.

use tool_runtime::temporal::temporalio_client::WorkflowExecutionStatus;
use tool_runtime::testing::{call, say};
use tool_runtime::{Decision, ErrorKind, Limit, Output, Part, Tool, json};

use crate::support::tools::toolset;
use crate::support::{History, Site, run_error, with};

/// So large that the run's last record goes through the store.
const LARGE: usize = 50_000;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn a_failed_run_shows_as_failed_and_gives_its_conversation() {
    let site = Site::new([call("fill", json!({ "bytes": LARGE })), say("Done.")]).await;
    with(site.temporal.worker(site.agent().max_turns(1)), async {
        let run = site.temporal.start(site.id("run"), "Go.").await.unwrap();
        assert_eq!(run.next_pending().await.unwrap(), None);
        let error = run_error(run.reply().await);
        assert_eq!(*error.kind(), ErrorKind::Limit(Limit::Turns(1)));
        assert_eq!(History::status(run.id()).await, WorkflowExecutionStatus::Failed);
        assert!(run.status().await.unwrap().ended);

        let again = site.temporal.resume(site.id("again"), error.conversation()).await.unwrap();
        again.reply().await.unwrap();
        assert_eq!(History::status(again.id()).await, WorkflowExecutionStatus::Completed);
    })
    .await;
    assert_eq!(site.model.calls()[0].result.len(), LARGE);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn a_cancelled_run_shows_as_cancelled_and_gives_its_conversation() {
    let refund = call("refund", json!({ "order": "a" }));
    let site = Site::new([refund.say("x".repeat(LARGE))]).await;
    with(site.worker(), async {
        let run = site.temporal.start(site.id("run"), "Go.").await.unwrap();
        let waiting = run.next_pending().await.unwrap().unwrap();
        run.cancel().await.unwrap();
        let error = run_error(run.reply().await);
        assert_eq!(*error.kind(), ErrorKind::Cancelled);
        assert_eq!(error.conversation().pending(), [waiting]);
        assert_eq!(History::status(run.id()).await, WorkflowExecutionStatus::Canceled);
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn an_answer_ends_the_run_and_data_for_the_app_comes_back() {
    let site = Site::new([call("query", json!({})), call("refund", json!({ "order": "a" }))]).await;
    let query = Tool::new("query", "Query.", json!({ "type": "object" }), |_| async {
        Output::new("3 rows").for_app("for the app")
    });
    let agent = site.agent().with_tools(toolset().with(query)).max_result_bytes(200_000);
    let long = "x".repeat(150_000);
    let reply = with(site.temporal.worker(agent), async {
        let run = site.temporal.start(site.id("run"), "Go.").await?;
        let answer = Output::new(&*long).for_app(7).end_run();
        run.decide(&run.next_pending().await?.unwrap(), Decision::Answer(Ok(answer))).await?;
        run.reply().await
    });
    let reply = reply.await.unwrap();
    assert!(reply.text() == long);
    let data = reply.conversation().results().into_iter().filter_map(|part| match part {
        Part::Result { output, .. } => output.app_data().cloned(),
        _ => None,
    });
    assert_eq!(Vec::from_iter(data), [json!("for the app"), json!(7)]);
    assert!(!site.model.requests()[1].body().to_string().contains("for the app"));
}
