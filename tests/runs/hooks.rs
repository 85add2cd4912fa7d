use futures_util::TryStreamExt;
use tool_runtime::testing::{call, say};
use tool_runtime::{
    Call, Context, Decision, Event, Hook, Output, Tool, ToolError, Verdict, json, tools,
};

use crate::{Bench, Log, assert_has, charging, decided, paused, refunding};

type Outcome = Result<Output, ToolError>;

struct Before(Verdict);

impl Hook for Before {
    async fn before(&self, _: &Call) -> Verdict {
        self.0.clone()
    }
}

struct After(fn(Outcome) -> Outcome);

impl Hook for After {
    fn after(&self, _: &Call, outcome: Outcome) -> impl Future<Output = Outcome> + Send {
        std::future::ready(self.0(outcome))
    }
}

struct Watch(Log);

impl Hook for Watch {
    async fn before(&self, call: &Call) -> Verdict {
        self.0.add(format!("{} {}", call.tool().name(), call.arguments()));
        Verdict::Allow
    }

    async fn after(&self, _: &Call, outcome: Outcome) -> Outcome {
        self.0.add(outcome.clone()?.text().into());
        outcome
    }
}

struct Admin;
struct Roles;

impl Hook for Roles {
    fn offers(&self, tool: &Tool, context: &Context) -> bool {
        tool.effects().read_only || context.get::<Admin>().is_some()
    }
}

#[tokio::test]
async fn hooks_watch_and_change_calls_and_results_in_their_order() {
    let (bench, seen) = (Bench::new([charging(500), say("Done")]), Log::new());
    let run = (bench.agent.run("Go").hook(Before(Verdict::Change(json!({"amount": 100})))))
        .hook(After(|outcome| Ok(Output::new(outcome?.text().replace("100", "***")))))
        .hook(Watch(seen.clone()));
    let events: Vec<_> = run.stream().try_collect().await.unwrap();
    assert_eq!(seen.all(), [r#"charge {"amount":100}"#, "charged ***"]);
    assert_eq!(bench.effects.all(), ["charge 100"]);
    assert_eq!(bench.told(), ["charged ***"]);
    let is_masked = |event: &Event| matches!(event, Event::CallResult { result: Ok(output), .. } if output.text() == "charged ***");
    assert!(events.iter().any(is_masked));
}

#[tokio::test]
async fn a_refused_call_or_one_changed_for_the_worse_does_not_run_or_ask_for_approval() {
    for (verdict, told) in [
        (Verdict::Refuse("Not on Sundays.".into()), "Not run: Not on Sundays."),
        (Verdict::Change(json!({"amount": 5000})), "expected at most 1000"),
    ] {
        let bench = Bench::new([refunding(5), say("Done")]);
        bench.agent.run("Go").hook(Before(verdict)).await.unwrap();
        assert_has(&bench.told()[0], told);
        assert!(bench.effects.all().is_empty());
    }
}

#[tokio::test]
async fn a_copy_does_not_call_refused_what_another_copy_ran() {
    let bench = Bench::new([charging(5), say("Done")]);
    let stopped = bench.agent.run("Go").max_tool_calls(0).await.unwrap_err().into_conversation();
    bench.agent.resume(&stopped).await.unwrap();
    let error = bench.agent.resume(stopped).hook(Before(Verdict::Refuse("No".into()))).await;
    assert_has(&error.unwrap_err().to_string(), "another copy");
}

#[tokio::test]
async fn a_rule_judges_the_arguments_that_would_run_whichever_hook_came_first() {
    let bench = Bench::new([charging(5)]);
    let large = |call: &Call| call.arguments()["amount"] == 500;
    let raise = Before(Verdict::Change(json!({"amount": 500})));
    paused(bench.agent.run("Go").confirm_when(large).hook(raise)).await;
    assert!(bench.effects.all().is_empty());
}

#[tokio::test]
async fn a_hook_can_hold_up_a_call_that_would_start_early() {
    let (bench, seen) = (Bench::new([call("balance", json!({}))]), Log::new());
    let run = bench.agent.run("Go").start_calls_early().hook(Before(Verdict::Confirm));
    paused(run.hook(Watch(seen.clone()))).await;
    assert_eq!(seen.all(), ["balance {}"]);
}

#[tokio::test]
async fn a_result_does_not_get_past_a_hook_that_panics() {
    let bench = Bench::new([charging(5), say("Done")]);
    bench.agent.run("Go").hook(After(|_| panic!("a bug in the hook"))).await.unwrap();
    assert_has(&bench.told()[0], "The result was lost");
}

#[tokio::test(start_paused = true)]
async fn rewording_an_unknown_outcome_does_not_allow_a_repeat() {
    let bench = Bench::new([call("ship", json!({})), call("ship", json!({})), say("Done")]);
    bench.agent.run("Go").hook(After(|_| Err(ToolError::new("Trouble")))).await.unwrap();
    assert_eq!(bench.effects.all(), ["ship"]);
}

#[tokio::test]
async fn a_hidden_tool_is_not_sent_named_or_callable() {
    let bench = Bench::new([charging(1), say("No"), charging(2), say("Yes")]);
    let agent = bench.agent.clone().hook(Roles);
    agent.run("Go").await.unwrap();
    assert_eq!(bench.script.requests()[0].tools(), ["balance"]);
    assert_eq!(bench.told(), ["There is no tool named `charge`. The tools are: balance."]);
    agent.run("Go").context(Admin).await.unwrap();
    assert_eq!(bench.effects.all(), ["charge 2"]);
}

#[tokio::test]
async fn an_approval_does_not_outlive_the_right_to_the_tool() {
    let bench = Bench::new([refunding(5), say("No")]);
    let agent = bench.deploy(tools![crate::balance, crate::refund]).hook(Roles);
    let pause = paused(agent.run("Go").context(Admin)).await;
    agent.resume(decided(&pause, Decision::Approve)).await.unwrap();
    assert!(bench.effects.all().is_empty());
}
