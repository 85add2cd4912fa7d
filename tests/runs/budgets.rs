use std::future::ready;
use std::time::Duration;

use tool_runtime::testing::{At, Fault, call, say};
use tool_runtime::{Decision, ErrorKind, Limit, Prices, Run, json};

use crate::{Bench, charging, refunding, reloaded};

pub(crate) const PRICES: Prices =
    Prices { input: 3.0, cache_read: 0.5, cache_write: 4.0, output: 15.0, web_search: 0.01 };

#[tokio::test(start_paused = true)]
async fn each_budget_stops_with_its_own_type_and_a_resume_does_the_rest_once() {
    let time = Duration::from_secs(25);
    // A turn takes 10 seconds and 5 million tokens, and costs 3 + 2 × 0.5 + 4 + 15.
    let budgets: [(&dyn Fn(Run) -> Run, _); 5] = [
        (&|run| run.max_turns(2), Limit::Turns(2)),
        (&|run| run.max_tool_calls(2), Limit::ToolCalls(2)),
        (&|run| run.max_total_tokens(5_000_001), Limit::Tokens(5_000_001)),
        (&|run| run.max_cost(23.5, PRICES), Limit::Cost(23.5)),
        (&|run| run.max_time(time), Limit::Time(time)),
    ];
    for (budget, limit) in budgets {
        let mut turns = vec![charging(1), charging(2), charging(3), say("Done")];
        let is_cut_short = limit == Limit::Time(time);
        if is_cut_short {
            turns.insert(2, say("Cut short"));
        }
        let bench = Bench::new(turns.into_iter().map(|turn| {
            let turn = turn.usage(1_000_000, 1_000_000).cached(2_000_000, 1_000_000);
            turn.fault(At::End, Fault::Delay(Duration::from_secs(10)))
        }));
        let error = budget(bench.agent.run("Go")).await.unwrap_err();
        assert_eq!(error.kind(), &ErrorKind::Limit(limit));
        assert_eq!(bench.effects.all(), ["charge 1", "charge 2"]);

        let reply = budget(bench.agent.resume(reloaded(error.conversation()))).await.unwrap();
        assert_eq!(bench.effects.all(), ["charge 1", "charge 2", "charge 3"]);
        let runs = error.usage().output_tokens + reply.usage().output_tokens;
        // A reply reports one token of output as it starts.
        let expected = 4_000_000 + u64::from(is_cut_short);
        assert_eq!([runs, reply.conversation().usage().output_tokens], [expected; 2]);
    }
}

#[tokio::test]
async fn the_limit_on_calls_holds_inside_one_reply_and_for_early_calls() {
    let reads = (0..4).fold(call("balance", json!({})), |turn, _| turn.call("balance", json!({})));
    let bench = Bench::new([reads]);
    let error = bench.agent.run("Go").start_calls_early().max_tool_calls(3).await.unwrap_err();
    assert_eq!(error.conversation().results().len(), 3);
}

#[tokio::test]
async fn a_model_that_repeats_a_failing_call_is_stopped_however_it_fails() {
    let spellings = [r#"{"a":1,"b":2}"#, r#"{"b": 2, "a": 1}"#];
    let turns = [
        [0, 1, 0, 1].map(|index| say("Again").call_raw("charge", spellings[index])),
        [(); 4].map(|()| call("nothing", json!({}))),
        [5; 4].map(refunding),
    ];
    for (turns, tool) in turns.into_iter().zip(["charge", "nothing", "refund"]) {
        let bench = Bench::new(turns.into_iter().chain([say("Sorry")]));
        let agent = bench.agent.clone().approver(|_| ready(Decision::Deny("No".into())));
        let error = agent.run("Go").await.unwrap_err();
        assert_eq!(error.kind(), &ErrorKind::Limit(Limit::RepeatedFailure(tool.into())));
        assert_eq!(bench.script.requests().len(), 4);
        agent.resume(error.into_conversation()).prompt("Stop that").await.unwrap();
    }
}

#[tokio::test]
async fn failures_with_other_arguments_or_a_change_in_between_are_not_repeats() {
    let varied = (0..6).map(|amount| refunding(2000 + amount));
    let fixing = (0..6).flat_map(|amount| [refunding(2000), charging(amount)]);
    let bench = Bench::new(varied.chain(fixing).chain([say("Done")]));
    assert_eq!(bench.agent.run("Go").await.unwrap().text(), "Done");
}
