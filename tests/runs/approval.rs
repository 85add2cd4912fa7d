use std::error::Error;
use std::future::ready;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tool_runtime::testing::say;
use tool_runtime::{
    Call, ClaimStore, Decision, ErrorKind, Hook, Output, ToolError, Verdict, json, tools,
};

use crate::{Bench, Log, assert_has, charging, decided, paused, refunding, reloaded, results};

#[tokio::test]
async fn without_a_decision_a_confirm_tool_never_runs() {
    let bench = Bench::new([refunding(5)]);
    let error = bench.agent.run("Refund").await.unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::AwaitingApproval(vec!["refund".into()]));
    let again = paused(bench.agent.resume(error.conversation())).await;
    assert_eq!(again.pending(), error.conversation().pending());
    assert_eq!(again.pending()[0].arguments, r#"{"amount":5}"#);
    assert!(bench.effects.all().is_empty());
}

#[tokio::test]
async fn a_waiting_call_displays_on_one_line_with_nothing_hidden() {
    let bench = Bench::new([refunding(5)]);
    let mut call = paused(bench.agent.run("Refund")).await.pending().remove(0);
    assert_eq!(call.to_string(), r#"refund {"amount":5}"#);
    call.arguments = "{\n\"to\":\"\u{202e}é\u{9b}\"}".into();
    assert_eq!(call.to_string(), r#"refund { "to":"\u202eé\u009b"}"#);
}

#[tokio::test]
async fn a_rule_holds_up_only_the_calls_that_match_it_and_outlives_its_agent() {
    let bench = Bench::new([charging(5), charging(500), say("Done")]);
    let large = |call: &Call| call.argument::<u32>("amount").is_ok_and(|amount| amount > 100);
    let pause = paused(bench.agent.run("Charge").confirm_when(large)).await;
    let pause = paused(bench.agent.resume(pause)).await;
    assert_eq!(bench.effects.all(), ["charge 5"]);
    bench.agent.resume(decided(&pause, Decision::Approve)).await.unwrap();
    assert_eq!(bench.effects.all(), ["charge 5", "charge 500"]);
}

#[tokio::test]
async fn each_decision_does_the_same_in_a_callback_and_after_a_pause() {
    let edit = |amount| Decision::ApproveWith(json!({"amount": amount}));
    let cases: [(_, &[&str], _); 7] = [
        (Decision::Approve, &["refund 5"], "refunded 5"),
        (edit(3), &["refund 3"], r#"changed the arguments to {"amount":3}"#),
        (edit(5000), &[], "expected at most 1000"),
        (Decision::ApproveWith(json!("all")), &[], "Invalid arguments"),
        (Decision::Deny("Too late.".into()), &[], "denied this call. Too late."),
        (Decision::Answer(Ok(Output::new("Paid in cash"))), &[], "Paid in cash"),
        (Decision::Answer(Err(ToolError::new("Till closed"))), &[], "Till closed"),
    ];
    for (decision, effects, told) in cases {
        let bench = Bench::new([refunding(5), say("Done")]);
        let pause = paused(bench.agent.run("Refund")).await;
        bench.deploy(crate::shop()).resume(decided(&pause, decision.clone())).await.unwrap();
        assert_eq!(bench.effects.all(), effects);
        assert_has(&bench.told()[0], told);

        let live = Bench::new([refunding(5), say("Done")]);
        live.agent.run("Refund").approver(move |_| ready(decision.clone())).await.unwrap();
        assert_eq!((live.effects.all(), live.told()), (bench.effects.all(), bench.told()));
    }
}

#[tokio::test]
async fn a_decision_belongs_to_one_call_and_its_exact_arguments() {
    let twice = refunding(5).call("refund", json!({"amount": 5}));
    let bench = Bench::new([twice, refunding(5)]);
    let mut pause = paused(bench.agent.run("Refund")).await;
    let first = pause.pending().remove(0);

    let mut altered = first.clone();
    altered.arguments = r#"{"amount":900}"#.into();
    assert!(pause.decide(&altered, Decision::Approve).is_err());
    let other = Bench::new([refunding(5)]);
    assert!(paused(other.agent.run("Refund")).await.decide(&first, Decision::Approve).is_err());

    pause.decide(&first, Decision::Approve).unwrap();
    assert!(pause.decide(&first, Decision::Deny("No".into())).is_err());
    let pause = paused(bench.agent.resume(pause)).await;
    assert_eq!(bench.effects.all(), ["refund 5"]);
    let pause = paused(bench.agent.resume(decided(&pause, Decision::Approve))).await;
    assert_eq!((bench.effects.all().len(), pause.pending().len()), (2, 1));
}

#[tokio::test]
async fn calls_before_a_pending_one_run_and_those_after_it_wait() {
    let three =
        charging(1).call("refund", json!({"amount": 2})).call("charge", json!({"amount": 3}));
    let bench = Bench::new([three, say("Done")]);
    let pause = paused(bench.agent.run("Go")).await;
    assert_eq!(results(&pause), ["charged 1"]);
    bench.agent.resume(decided(&pause, Decision::Approve)).await.unwrap();
    assert_eq!(bench.effects.all(), ["charge 1", "refund 2", "charge 3"]);
}

#[tokio::test]
async fn a_new_prompt_gives_up_a_pending_call_for_every_copy() {
    let bench = Bench::new([refunding(5), say("Fine")]);
    let pause = paused(bench.agent.run("Refund")).await;
    bench.agent.resume(&pause).prompt("Never mind").await.unwrap();
    assert_has(&bench.told()[0], "Not run");
    let late = bench.agent.resume(decided(&pause, Decision::Approve)).await.unwrap_err();
    assert!(matches!(late.kind(), ErrorKind::AlreadyClaimed { .. }));
    assert!(bench.effects.all().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn of_many_copies_of_one_pause_one_runs_the_call() {
    let bench = Bench::new([refunding(5), say("Done")]);
    let approved = decided(&paused(bench.agent.run("Refund")).await, Decision::Approve);
    let copies = (0..16).map(|_| bench.deploy(crate::shop()).resume(reloaded(&approved)));
    let copies: Vec<_> = copies.map(|run| tokio::spawn(run.into_future())).collect();
    let mut losers = 0;
    for copy in copies {
        if let Err(error) = copy.await.unwrap() {
            assert!(matches!(error.kind(), ErrorKind::AlreadyClaimed { .. }), "{error}");
            assert_has(&results(error.conversation())[0], "outcome unknown");
            losers += 1;
        }
    }
    assert_eq!((losers, bench.effects.all()), (15, vec!["refund 5".to_owned()]));
}

#[tokio::test]
async fn no_copy_is_told_that_a_call_did_not_run_when_another_ran_it() {
    for second in [Decision::Deny("No".into()), Decision::ApproveWith(json!({"amount": 5000}))] {
        let bench = Bench::new([refunding(5), say("Done")]);
        let pause = paused(bench.agent.run("Refund")).await;
        bench.agent.resume(decided(&pause, Decision::Approve)).await.unwrap();
        let error = bench.agent.resume(decided(&pause, second)).await.unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::AlreadyClaimed { .. }), "{error}");
    }
}

/// Gives one answer to every claim, or fails.
struct Fixed(Option<bool>, Log);

impl ClaimStore for Fixed {
    async fn claim(&self, key: &str) -> Result<bool, Box<dyn Error + Send + Sync>> {
        self.1.add(key.into());
        Ok(self.0.ok_or("the database is down")?)
    }
}

#[tokio::test]
async fn a_call_runs_only_if_the_claim_store_says_so() {
    let (bench, keys) = (Bench::new([refunding(5), say("Done")]), Log::new());
    let approved = decided(&paused(bench.agent.run("Refund")).await, Decision::Approve);
    let resume = |from, answer| bench.agent.resume(from).claims(Fixed(answer, keys.clone()));

    let taken = resume(approved.clone(), Some(false)).await.unwrap_err();
    assert!(matches!(taken.kind(), ErrorKind::AlreadyClaimed { .. }));
    let down = resume(approved, None).await.unwrap_err();
    assert_eq!(down.kind(), &ErrorKind::Store("the database is down".into()));
    assert!(bench.effects.all().is_empty());

    resume(down.into_conversation(), Some(true)).await.unwrap();
    assert_eq!(bench.effects.all(), ["refund 5"]);
    assert_eq!(keys.all(), vec![keys.all()[0].clone(); 3]);
}

#[tokio::test]
async fn a_call_of_which_no_copy_exists_takes_no_claim() {
    let (bench, keys) = (Bench::new([charging(1), charging(2), say("Done")]), Log::new());
    let run = bench.agent.run("Charge").claims(Fixed(Some(true), keys.clone()));
    crate::storing(run, &Log::new()).await.unwrap();
    assert!(keys.all().is_empty());
}

/// Sets the amount, to this much more each time.
struct Reprice(AtomicU32, u32);

impl Hook for Reprice {
    async fn before(&self, _: &Call) -> Verdict {
        Verdict::Change(json!({"amount": self.0.fetch_add(self.1, Relaxed)}))
    }
}

#[tokio::test]
async fn an_approval_is_of_what_the_hooks_made_and_lapses_if_that_changes() {
    let bench = Bench::new([refunding(5), say("Done")]);
    let repriced =
        |amount: u32| bench.deploy(tools![crate::refund]).hook(Reprice(amount.into(), 0));
    let pause = paused(repriced(4).run("Refund")).await;
    assert_eq!(pause.pending()[0].arguments, r#"{"amount":4}"#);
    let pause = paused(repriced(9).resume(decided(&pause, Decision::Approve))).await;
    assert_eq!(pause.pending()[0].arguments, r#"{"amount":9}"#);
    repriced(9).resume(decided(&pause, Decision::Approve)).await.unwrap();
    assert_eq!(bench.effects.all(), ["refund 9"]);
}

#[tokio::test]
async fn arguments_that_never_settle_are_not_asked_about_for_ever() {
    let bench = Bench::new([refunding(5), say("Done")]);
    let run = bench.agent.run("Refund").hook(Reprice(1.into(), 1));
    run.approver(|_| ready(Decision::Approve)).await.unwrap();
    assert_has(&bench.told()[0], "kept changing");
    assert!(bench.effects.all().is_empty());
}
