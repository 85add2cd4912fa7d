use std::future::ready;
use std::time::Duration;

use tool_runtime::testing::{Script, Turn, call, say};
use tool_runtime::{Agent, Decision, ErrorKind, Limit, Toolset, json};

use crate::budgets::PRICES;
use crate::{Bench, assert_has, charging, refunding, results, shop};

fn delegating() -> Turn {
    call("clerk", json!({"task": "Do it"}))
}

/// An agent without context of its own.
fn clerk(tools: impl Into<Toolset>, turns: impl IntoIterator<Item = Turn>) -> Agent {
    Bench::connect(&Script::new(turns), tools.into())
}

fn above(bench: &Bench, clerk: Agent) -> Agent {
    bench.deploy(clerk.into_tool("clerk", "Ask the clerk."))
}

#[tokio::test]
async fn context_goes_down_and_usage_comes_up_through_every_level() {
    let inner = clerk(shop(), [charging(1), say("Charged")]).into_tool("clerk", "Ask.");
    let middle = clerk(inner, [delegating(), say("It is charged")]);
    let bench = Bench::new([delegating(), say("Done")]);
    let reply = above(&bench, middle).run("Go").await.unwrap();
    assert_eq!(bench.told(), ["It is charged"]);
    assert_eq!(bench.effects.all(), ["charge 1"]);
    assert_eq!(reply.usage().output_tokens, 6 * 5);
}

#[tokio::test]
async fn what_it_spends_counts_against_the_callers_budget() {
    let bench = Bench::new([delegating()]);
    let agent = above(&bench, clerk(shop(), [say("Costly").usage(0, 1_000_000)]));
    let error = agent.run("Go").max_cost(10.0, PRICES).await.unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::Limit(Limit::Cost(10.0)));
}

#[tokio::test(start_paused = true)]
async fn stopping_the_caller_stops_it_and_keeps_its_usage() {
    let bench = Bench::new([delegating()]);
    let agent = above(&bench, clerk(shop(), [call("ship", json!({}))]));
    let error = agent.run("Go").max_time(Duration::from_secs(1)).await.unwrap_err();
    assert_has(&results(error.conversation())[0], "outcome unknown");
    assert_eq!(error.usage().output_tokens, 2 * 5);
    tokio::task::yield_now().await;
    assert_eq!(tokio::runtime::Handle::current().metrics().num_alive_tasks(), 0);
}

#[tokio::test]
async fn a_task_that_failed_after_a_side_effect_is_not_done_again() {
    let turns = [Turn::status(400), charging(1), Turn::status(400), charging(1), say("Charged")];
    let bench = Bench::new([delegating(), delegating(), delegating(), say("Done")]);
    above(&bench, clerk(shop(), turns)).run("Go").await.unwrap();
    assert_eq!(bench.effects.all(), ["charge 1"]);
    assert_has(&bench.told()[2], "Not run");
}

#[tokio::test]
async fn its_confirm_tools_need_its_own_approver() {
    let bench = Bench::new([delegating(), say("No"), delegating(), say("Yes")]);
    let clerk = clerk(shop(), [refunding(1), refunding(2), say("Refunded")]);
    above(&bench, clerk.clone()).run("Go").await.unwrap();
    assert_has(&bench.told()[0], "waiting for approval");
    above(&bench, clerk.approver(|_| ready(Decision::Approve))).run("Go").await.unwrap();
    assert_eq!(bench.effects.all(), ["refund 2"]);
}
