//! Decisions, added messages and cancellation.

use std::time::Duration;

use tool_runtime::temporal::Error;
use tool_runtime::testing::{At, Fault, Gate, Script, call, say};
use tool_runtime::{Decision, ErrorKind, Limit, Output, Part, json};

use crate::support::{Site, eventually, run_error, with};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn a_decision_counts_once_and_only_for_the_exact_arguments() {
    let site = Site::new([call("refund", json!({ "order": "a" })).usage(5, 3), say("Done.")]).await;
    with(site.worker(), async {
        let run = site.temporal.start(site.id("run"), "Go.").await.unwrap();
        let call = run.next_pending().await.unwrap().unwrap();
        let status = run.status().await.unwrap();
        assert_eq!((status.turns, status.usage.output_tokens, status.ended), (1, 3, false));
        assert_eq!(run.messages().await.unwrap().len(), 2);

        let mut other = call.clone();
        other.arguments = json!({ "order": "b" }).to_string();
        assert!(matches!(run.decide(&other, Decision::Approve).await, Err(Error::NotPending(_))));
        assert_eq!(run.status().await.unwrap().pending, std::slice::from_ref(&call));

        let approve = || run.decide(&call, Decision::Approve);
        let both = tokio::join!(approve(), approve());
        let once = matches!(
            both,
            (Ok(()), Err(Error::NotPending(_))) | (Err(Error::NotPending(_)), Ok(()))
        );
        assert!(once, "{both:?}");
        assert_eq!(run.next_pending().await.unwrap(), None);
        assert!(matches!(approve().await, Err(Error::NotPending(_))));
        assert!(run.status().await.unwrap().ended);
    })
    .await;
    assert_eq!(site.ledger.orders("refund"), ["a"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn each_kind_of_decision_reaches_the_model() {
    let order = || json!({ "order": "a" });
    let four = (0..3).fold(call("refund", order()), |turn, _| turn.call("refund", order()));
    let site = Site::new([four, say("Done.")]).await;
    let decisions = [
        Decision::ApproveWith(json!({ "order": "edited" })),
        Decision::ApproveWith(json!({ "order": 5 })),
        Decision::Deny("Too late.".into()),
        Decision::Answer(Ok(Output::new("y".repeat(50_000)))),
    ];
    with(site.worker(), async {
        let run = site.temporal.start(site.id("run"), "Go.").await.unwrap();
        for decision in decisions {
            run.decide(&run.next_pending().await.unwrap().unwrap(), decision).await.unwrap();
        }
        run.reply().await.unwrap();
    })
    .await;
    assert_eq!(site.ledger.orders("refund"), ["edited"]);
    let told = site.model.calls();
    assert!(told[0].result.contains("refunded") && told[1].result.contains("Invalid arguments"));
    assert!(told[2].result.contains("Too late.") && told[3].result.len() == 50_000);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn a_message_added_during_the_last_request_is_answered() {
    let gate = Gate::new();
    let site =
        Site::new([say("One.").fault(At::End, Fault::Wait(gate.clone())), say("Two.")]).await;
    with(site.worker(), async {
        let run = site.temporal.start(site.id("run"), "Go.").await.unwrap();
        gate.reached().await;
        assert!(run.add_message("And more.").await.unwrap());
        gate.open();
        assert_eq!(run.reply().await.unwrap().text(), "Two.");
        assert!(!run.add_message("Too late.").await.unwrap());
    })
    .await;
    assert_eq!(site.model.requests()[1].prompt(), "And more.");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn cancelling_reaches_the_tool_and_leaves_a_conversation_that_resumes() {
    let hang = || call("charge", json!({ "order": "hang-in-charge" }));
    let site = Site::new([hang(), hang(), say("Done.")]).await;
    with(site.worker().heartbeat_timeout(Duration::from_secs(8)), async {
        let run = site.temporal.start(site.id("run"), "Go.").await.unwrap();
        eventually(|| site.ledger.entries("charge").pop()).await;
        assert_eq!(run.status().await.unwrap().running[0].name, "charge");
        run.cancel().await.unwrap();
        let error = run_error(run.reply().await);
        assert_eq!(*error.kind(), ErrorKind::Cancelled);
        eventually(|| site.ledger.entries("cancellation").pop()).await;

        let resumed = site.temporal.resume(site.id("again"), error.conversation()).await.unwrap();
        resumed.reply().await.unwrap();
    })
    .await;
    let told = site.model.calls();
    assert!(told[0].result.contains("outcome unknown") && told[1].result.starts_with("Not run"));
    assert_eq!(site.ledger.entries("charge").len(), 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn max_time_ends_a_wait_for_approval() {
    let site = Site::new([call("refund", json!({ "order": "a" }))]).await;
    let time = Duration::from_secs(2);
    let ending = with(site.temporal.worker(site.agent().max_time(time)), async {
        site.temporal.start(site.id("run"), "Go.").await?.reply().await
    });
    assert_eq!(*run_error(ending.await).kind(), ErrorKind::Limit(Limit::Time(time)));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn of_two_copies_of_a_paused_conversation_one_takes_the_call() {
    let site = Site::new(Script::from_fn(|request| match request.calls() {
        [] => call("refund", json!({ "order": "a" })),
        _ => say("Done."),
    }))
    .await;
    let mut paused = site.agent().run("Go.").await.unwrap_err().into_conversation();
    paused.decide(&paused.pending()[0], Decision::Approve).unwrap();
    let resume = async |name| site.temporal.resume(site.id(name), &paused).await?.reply().await;
    let (first, second) = with(site.worker(), async { (resume(1).await, resume(2).await) }).await;

    assert!(matches!(
        first.unwrap().conversation().results()[0],
        Part::Result { is_error: false, .. }
    ));
    assert!(matches!(run_error(second).kind(), ErrorKind::AlreadyClaimed { .. }));
    assert_eq!(site.ledger.orders("refund"), ["a"]);
}
