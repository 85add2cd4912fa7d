//! Conversations that go to another provider and come back.

use tool_runtime::hosted::WebSearch;
use tool_runtime::testing::say;
use tool_runtime::{Compaction, OpenAi, tools};

use crate::*;

fn elsewhere(model: &ScriptedModel) -> Agent {
    Agent::new(OpenAi::compatible(format!("{}/v1", model.url()), "qwen3").unwrap(), tools![])
}

#[tokio::test]
async fn the_summary_and_the_container_are_still_there() {
    let summary = Turn::new().block(json!({"type": "compaction", "content": "So far: hi."}));
    let first = summary.say("Ok").field("container", json!({"id": "box"}));
    let model = scripted([first, say("Away"), say("Back")]).await;
    let compacting = Agent::new(provider(&model).compact(Compaction::new()), tools![]);
    let reply = compacting.run("Hi").await.unwrap();
    let reply = elsewhere(&model).resume(reply.conversation()).prompt("More").await.unwrap();
    agent(&model, tools![]).resume(reloaded(reply.conversation())).prompt("More").await.unwrap();
    let back = sent(&model, 2);
    assert_eq!(back["context_management"]["edits"][0]["type"], "compact_20260112");
    assert_eq!(back["container"], "box");
}

#[tokio::test]
async fn a_search_that_was_left_open_does_not_bar_the_way_back() {
    let paused = Turn::new().block(server_call("s1", "web_search", json!({}))).stop("pause_turn");
    let model = scripted([paused, say("Away"), say("Back")]).await;
    let agent = agent(&model, WebSearch::new());
    let error = agent.run("Hi").max_turns(1).await.unwrap_err();
    let reply = elsewhere(&model).resume(error.conversation()).await.unwrap();
    assert_eq!(reply.text(), "Away");
    let back = agent.resume(reloaded(reply.conversation())).prompt("More").await.unwrap();
    assert_eq!(back.text(), "Back");
}

#[tokio::test]
async fn a_name_that_the_model_made_up_goes_on_in_a_form_that_is_allowed() {
    let made_up = call("multi_tool_use.parallel", json!({})).call("n".repeat(70), json!({}));
    let model = scripted([made_up, say("Ok")]).await;
    let error = agent(&model, tools![time]).run("Hi").max_turns(1).await.unwrap_err();
    elsewhere(&model).resume(error.conversation()).await.unwrap();
    let names = Vec::from_iter(model.calls().into_iter().map(|call| call.name));
    assert_eq!(names, ["multi_tool_use_parallel", &"n".repeat(64)]);
}
