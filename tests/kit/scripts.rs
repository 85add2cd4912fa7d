//! Scripts as an agent's tests use them.

use serde_json::json;
use tool_runtime::testing::{ScriptedModel, call, say, think};
use tool_runtime::{Agent, tool, tools};

/// Doubles a number.
#[tool(read_only)]
async fn double(
    /// The number.
    n: u32,
) -> u32 {
    n * 2
}

#[tokio::test]
async fn a_closure_builds_each_turn_from_the_real_results() {
    let model = ScriptedModel::from_fn(|request| match request.results() {
        [] => think("Twice.").call("double", json!({ "n": 2 })).call("halve", json!({})),
        [doubled, _] => call("double", json!({ "n": doubled.json() })),
        [.., last] => say(format!("{} {}", request.prompt(), last.result)),
    })
    .await;
    let agent =
        Agent::new(model.anthropic("claude-sonnet-5-6"), tools![double]).system("Be brief.");
    assert_eq!(agent.run("Four twos?").await.unwrap().text(), "Four twos? 8");

    let calls = model.calls();
    let seen: Vec<_> = calls.iter().map(|call| (&*call.name, call.is_error)).collect();
    assert_eq!(seen, [("double", false), ("halve", true), ("double", false)]);
    let first = &model.requests()[0];
    assert_eq!((first.system(), first.tools()), ("Be brief.", &["double".to_owned()][..]));
}

#[tokio::test]
async fn a_conversation_with_thinking_goes_on_at_another_server() {
    let turns = || [think("Hm").call("double", json!({ "n": 1 })), say("Two")];
    let (first, second) =
        (ScriptedModel::start(turns()).await, ScriptedModel::start(turns()).await);
    let agent =
        |model: &ScriptedModel| Agent::new(model.anthropic("claude-opus-5-6"), tools![double]);
    let reply = agent(&first).run("Go").await.unwrap();
    agent(&second).resume(reply.conversation()).prompt("Again").await.unwrap();

    let calls = second.calls();
    assert!(calls.iter().all(|call| call.id.starts_with("toolu_")) && calls[0].id != calls[1].id);
}
