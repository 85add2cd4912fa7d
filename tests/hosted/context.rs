use tool_runtime::hosted::{CodeExecution, WebSearch};
use tool_runtime::testing::{say, think};
use tool_runtime::{Clearing, Compaction, tools};

use crate::*;

#[tokio::test]
async fn edits_go_out_in_the_order_that_the_api_wants_with_their_betas() {
    let model = scripted([say("Ok")]).await;
    let clearing = Clearing::new().above_calls(9).keep(2).at_least_tokens(500);
    let provider = provider(&model)
        .compact(Compaction::new().above_tokens(60_000).instructions("Keep the ids."))
        .clear_results(clearing.except(["memory"]).with_arguments())
        .clear_thinking(2);
    Agent::new(provider, tools![]).run("Hi").await.unwrap();

    let amount = |unit, value: u32| json!({"type": unit, "value": value});
    let expected = json!([
        {"type": "clear_thinking_20251015", "keep": amount("thinking_turns", 2)},
        {
            "type": "clear_tool_uses_20250919", "trigger": amount("tool_uses", 9),
            "keep": amount("tool_uses", 2), "clear_at_least": amount("input_tokens", 500),
            "exclude_tools": ["memory"], "clear_tool_inputs": true,
        },
        {
            "type": "compact_20260112", "trigger": amount("input_tokens", 60_000),
            "instructions": "Keep the ids.",
        },
    ]);
    assert_eq!(sent(&model, 0)["context_management"]["edits"], expected);
    let betas = "compact-2026-01-12,context-management-2025-06-27";
    assert_eq!(model.requests()[0].header("anthropic-beta"), Some(betas));
}

#[tokio::test]
async fn options_that_the_api_refuses_are_named() {
    let model = scripted([]).await;
    for (provider, words) in [
        (provider(&model).compact(Compaction::new().above_tokens(49_999)), "below 50000"),
        (provider(&model).clear_results(Clearing::new()).threads(), "in a thread"),
    ] {
        assert_misconfigured(Agent::new(provider, tools![]).run("Hi").await, words);
    }
}

#[tokio::test]
async fn a_summary_goes_back_even_after_compaction_is_turned_off() {
    let summary = json!({"type": "compaction", "content": "So far: hi."});
    let pause = Turn::new().block(summary.clone()).stop("compaction");
    let model = scripted([pause, say("Ok"), say("Bye")]).await;
    let compacting = Agent::new(provider(&model).compact(Compaction::new()), tools![]);
    let reply = compacting.run("Hi").await.unwrap();
    assert_eq!(reply.text(), "Ok");

    let threaded = Agent::new(provider(&model).threads(), tools![]);
    threaded.resume(reloaded(reply.conversation())).prompt("More").await.unwrap();
    assert_eq!(sent(&model, 2)["messages"][1]["content"], json!([summary]));
}

#[tokio::test]
async fn counting_sends_the_next_request_to_its_own_endpoint_and_runs_nothing() {
    let model = scripted([think("Hm.").say("Ok")]).await;
    let hidden = giving("hidden", Output::default()).deferred();
    let tools = tools![time].map(Tool::programmatic).with(hidden);
    let tools = tools.with(WebSearch::new()).with(CodeExecution::new());
    let agent = Agent::new(provider(&model).threads(), tools).system("Be brief.");

    let short = agent.run("Hi").count_tokens().await.unwrap();
    let reply = agent.run("Hi").await.unwrap();
    let long = agent.resume(reply.conversation()).prompt("More").count_tokens().await.unwrap();

    let request = &model.requests()[2];
    assert_eq!(request.path(), "/v1/messages/count_tokens");
    assert_eq!((request.tools(), request.system()), (&["time".to_owned()][..], "Be brief."));
    assert!(short < long && long == request.bytes().len().div_ceil(4) as u64);
    assert_misconfigured(agent.resume(reply.conversation()).count_tokens().await, "needs a prompt");
}

#[tokio::test]
async fn a_count_that_fails_is_an_error_of_the_api() {
    let model = scripted([]).await;
    let run = agent(&model, tools![]).run("Hi").header("anthropic-version", "1999");
    assert_eq!(run.count_tokens().await.unwrap_err().api().unwrap().status, Some(400));
}
