//! The default claim store in a process that lives long.

use tool_runtime::testing::{Turn, say};
use tool_runtime::{Conversation, Decision, ErrorKind, Limit, json};

use crate::{Bench, decided, paused, refunding};

/// Makes more claims than the store knows exactly, by denying calls that each have a new key.
async fn make_the_store_forget() {
    let refunds = (0..25).fold(Turn::new(), |turn, _| turn.call("refund", json!({"amount": 1})));
    let bench = Bench::new([refunds]);
    let mut pause = paused(bench.agent.run("Go")).await;
    let calls = pause.pending();
    calls.iter().for_each(|call| pause.decide(call, Decision::Deny(String::new())).unwrap());
    let (saved, reply_key) = (json!(pause).to_string(), calls[0].key.rsplit_once('-').unwrap().0);
    for number in 0..4_001 {
        let other = saved.replace(reply_key, &format!("{reply_key}-{number}"));
        let other: Conversation = serde_json::from_str(&other).unwrap();
        let error = bench.agent.resume(other).max_turns(0).await.unwrap_err();
        assert_eq!(*error.kind(), ErrorKind::Limit(Limit::Turns(0)));
    }
}

#[tokio::test]
async fn after_100_000_claims_an_old_copy_is_still_refused_and_an_old_approval_still_runs() {
    let bench = Bench::new([refunding(1), refunding(2), say("Done"), say("Done")]);
    let taken = decided(&paused(bench.agent.run("Go")).await, Decision::Approve);
    let waiting = decided(&paused(bench.agent.run("Go")).await, Decision::Approve);
    bench.agent.resume(&taken).await.unwrap();

    make_the_store_forget().await;
    let error = bench.agent.resume(taken).await.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::AlreadyClaimed { .. }));
    bench.agent.resume(waiting).await.unwrap();
    assert_eq!(bench.effects.all(), ["refund 1", "refund 2"]);
}
