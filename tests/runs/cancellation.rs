use std::future::pending;
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::runtime::Handle;
use tokio::time::Instant;
use tool_runtime::testing::{At, Fault, Gate, Turn, call, say};
use tool_runtime::{
    Call, CancellationToken, Conversation, Decision, ErrorKind, Event, Limit, Output, Progress,
    Tool, ToolError, json,
};

use crate::{Bench, Log, assert_has, charging, decided, paused, refunding, reloaded, results};

#[derive(Clone, Copy, Debug)]
enum Way {
    Token,
    Handle,
    Deadline,
    Drop,
    DropStream,
}

const WAYS: [Way; 5] = [Way::Token, Way::Handle, Way::Deadline, Way::Drop, Way::DropStream];
const SECOND: Duration = Duration::from_secs(1);

/// Stops a run after a second of paused time, by when it is stuck.
async fn stopped(run: tool_runtime::Run, way: Way) -> Conversation {
    let (token, handle) = (CancellationToken::new(), run.handle());
    let run = run.cancel_on(token.clone());
    let cancel = async {
        tokio::time::sleep(SECOND).await;
        if matches!(way, Way::Token) { token.cancel() } else { handle.cancel() }
    };
    match way {
        Way::Token | Way::Handle => {
            let (ending, ()) = tokio::join!(run.into_future(), cancel);
            assert_eq!(ending.unwrap_err().kind(), &ErrorKind::Cancelled);
        }
        Way::Deadline => {
            let error = run.deadline(Instant::now() + SECOND).await.unwrap_err();
            assert_eq!(error.kind(), &ErrorKind::Limit(Limit::Time(SECOND)));
        }
        Way::Drop => drop(tokio::time::timeout(SECOND, run).await.unwrap_err()),
        Way::DropStream => {
            let events = run.stream().try_collect::<Vec<_>>();
            tokio::time::timeout(SECOND, events).await.unwrap_err();
        }
    }
    if matches!(way, Way::Drop | Way::DropStream) {
        // Nobody is left to wait for the aborted tasks.
        tokio::task::yield_now().await;
    }
    assert_eq!(Handle::current().metrics().num_alive_tasks(), 0, "{way:?}");
    reloaded(&handle.ended().await)
}

#[tokio::test(start_paused = true)]
async fn a_run_stopped_inside_a_call_tells_what_happened_and_goes_on() {
    for way in WAYS {
        let calls = charging(1).call("ship", json!({})).call("charge", json!({"amount": 2}));
        let bench = Bench::new([calls, say("Done")]);
        let conversation = stopped(bench.agent.run("Go"), way).await;
        let [charged, shipped] = &results(&conversation)[..] else { panic!("{way:?}") };
        assert_eq!(charged, "charged 1");
        assert_has(shipped, "outcome unknown");
        assert_eq!(bench.effects.all(), ["charge 1", "ship"]);

        bench.agent.resume(conversation).await.unwrap();
        assert_eq!(bench.effects.all(), ["charge 1", "ship", "charge 2"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_stopped_in_a_stream_a_backoff_or_an_approver_has_no_effect_and_goes_on() {
    for way in WAYS {
        let streaming = call("balance", json!({})).call("charge", json!({"amount": 1}));
        let stuck = [
            streaming.fault(At::End, Fault::Stall),
            Turn::status(429).header("retry-after", "60"),
            refunding(5),
        ];
        for turn in stuck {
            let bench = Bench::new([turn, say("Done")]);
            let run = bench.agent.run("Go").start_calls_early().approver(|_| pending());
            let conversation = stopped(run, way).await;
            bench.agent.resume(conversation).prompt("Leave it").await.unwrap();
            assert!(bench.effects.all().is_empty());
        }
    }
}

#[tokio::test]
async fn a_run_that_is_over_before_it_begins_starts_nothing() {
    let bench = Bench::new([refunding(5), say("Done")]);
    let approved = decided(&paused(bench.agent.run("Go")).await, Decision::Approve);
    let token = CancellationToken::new();
    token.cancel();
    bench.agent.resume(&approved).cancel_on(token).await.unwrap_err();
    bench.agent.resume(&approved).deadline(Instant::now()).await.unwrap_err();
    drop(bench.agent.resume(&approved));
    assert!(bench.effects.all().is_empty());
    bench.agent.resume(approved).await.unwrap();
    assert_eq!(bench.effects.all(), ["refund 5"]);
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_sees_the_cancellation_can_give_its_own_result() {
    let tool = Tool::new("work", "Work.", json!({"type": "object"}), |call: Call| async move {
        call.cancellation().cancelled().await;
        Err::<(), _>(ToolError::new("Rolled back"))
    });
    let bench = Bench::new([call("work", json!({}))]);
    let conversation = stopped(bench.deploy(tool).run("Go"), Way::Token).await;
    assert_eq!(results(&conversation), ["Rolled back"]);
}

#[tokio::test]
async fn a_blocking_tool_learns_that_its_run_was_dropped() {
    let (started, ended) = (Gate::new(), Gate::new());
    let gates = (started.clone(), ended.clone());
    let tool = Tool::blocking("work", "Work.", json!({"type": "object"}), move |call: Call| {
        gates.0.open();
        Handle::current().block_on(call.cancellation().cancelled());
        gates.1.open();
    });
    let bench = Bench::new([call("work", json!({}))]);
    tokio::select! {
        ending = bench.deploy(tool).run("Go") => panic!("{ending:?}"),
        () = started.pass() => {}
    }
    tokio::time::timeout(60 * SECOND, ended.pass()).await.unwrap();
}

#[tokio::test]
async fn a_tool_sees_its_id_and_key_and_reports_progress() {
    let tool = Tool::new("work", "Work.", json!({"type": "object"}), |call: Call| async move {
        call.progress(Progress::steps(1, 2, "Half"));
        format!("{} {}", call.id(), call.idempotency_key())
    });
    let bench = Bench::new([call("work", json!({})), call("work", json!({})), say("Done")]);
    let events: Vec<_> = bench.deploy(tool).run("Go").stream().try_collect().await.unwrap();
    let (mut calls, mut reports) = (Vec::new(), Vec::new());
    for event in events {
        match event {
            Event::CallRequested(call) => calls.push(call),
            Event::CallProgress { id, progress } => reports.push((id, progress)),
            _ => {}
        }
    }
    assert_ne!(calls[0].key, calls[1].key);
    for (index, call) in calls.into_iter().enumerate() {
        assert_eq!(bench.told()[index], format!("{} {}", call.id, call.key));
        assert_eq!(reports[index], (call.id, Progress::steps(1, 2, "Half")));
    }
}

#[tokio::test]
async fn a_message_added_at_any_moment_is_answered_before_the_run_ends() {
    let streaming = Gate::new();
    let answering = say("Almost").fault(At::End, Fault::Wait(streaming.clone()));
    let bench = Bench::new([call("ship", json!({})), answering, say("Done")]);
    let run = bench.agent.run("Ship");
    let handle = run.handle();
    let user = async {
        for (gate, text) in [(&bench.gate, "By air"), (&streaming, "And gift-wrap it")] {
            gate.reached().await;
            assert!(handle.add_message(text));
            gate.open();
        }
    };
    let (reply, ()) = tokio::join!(run.into_future(), user);
    assert_eq!(reply.unwrap().text(), "Done");
    let requests = bench.script.requests();
    assert_eq!([requests[1].prompt(), requests[2].prompt()], ["By air", "And gift-wrap it"]);
    assert!(!handle.add_message("Too late"));
}

#[tokio::test]
async fn a_waiting_message_is_answered_even_if_a_tool_ends_the_run() {
    let schema = json!({"type": "object"});
    let tool = Tool::new("end", "End.", schema, |_| async { Output::new("Bye").end_run() });
    let bench = Bench::new([call("end", json!({})), say("One more thing")]);
    let agent = bench.deploy(tool.confirm());
    let approved = decided(&paused(agent.run("Go")).await, Decision::Approve);
    assert_eq!(agent.resume(approved).prompt("Wait").await.unwrap().text(), "One more thing");
}

#[tokio::test(start_paused = true)]
async fn a_message_added_to_a_run_that_is_then_stopped_is_kept_and_stored() {
    let (bench, store) = (Bench::new([call("ship", json!({})), say("Done")]), Log::new());
    let run = crate::storing(bench.agent.run("Ship"), &store);
    let handle = run.handle();
    let user = async {
        bench.gate.reached().await;
        assert!(handle.add_message("By air"));
    };
    tokio::join!(stopped(run, Way::Token), user);
    bench.agent.resume(store.all().pop().unwrap()).await.unwrap();
    assert_eq!(bench.script.requests()[1].prompt(), "By air");
}
