use tool_runtime::testing::think;
use tool_runtime::{Native, ToolChoice, tools};

use crate::*;

fn date() -> Tool {
    giving("date", Output::new("today"))
}

/// Runs one prompt with each toolset in turn, on a model that thinks and calls its first tool.
async fn walk(model_id: &str, toolsets: &[Toolset]) -> ScriptedModel {
    let model = ScriptedModel::from_fn(|request| match (request.results(), request.tools()) {
        ([], [first, ..]) => think("Hm.").call(first, json!({})),
        _ => think("Hm.").say("Ok"),
    });
    let (model, mut conversation) = (model.await, Conversation::new());
    let agent = Agent::new(model.anthropic(model_id), tools![]);
    for tools in toolsets {
        let reply = agent.with_tools(tools.clone()).resume(conversation).prompt("Go").await;
        conversation = reloaded(reply.unwrap().conversation());
    }
    model
}

fn results(model: &ScriptedModel) -> Vec<String> {
    model.calls().into_iter().map(|call| call.result).collect()
}

#[tokio::test]
async fn tools_come_go_and_return_without_a_change_to_what_was_sent() {
    let model = walk(SONNET, &[tools![time], date().into(), tools![], tools![time]]).await;
    assert_eq!(results(&model), ["noon", "today", "noon"]);
    for pair in model.requests().windows(2) {
        let [before, after] = [0, 1].map(|at| pair[at].body());
        assert_eq!((&before["tools"], after.get("thinking")), (&after["tools"], None));
        let [before, after] = [before, after].map(|body| body["messages"].as_array().unwrap());
        assert!(after.starts_with(before));
    }
}

#[tokio::test]
async fn a_change_that_no_message_can_make_gets_a_new_list_and_drops_stale_thinking() {
    let reworded = Toolset::from(giving("time", Output::new("night")));
    let toolset = json!({"type": "computer_toolset_20260801"});
    let member =
        giving("computer_key", Output::default()).native(Native::new("anthropic", toolset));
    for toolsets in [
        [tools![time], tools![time].with(date()), reworded.clone()],
        [tools![time], tools![time].with(member), reworded.clone().prefixed("new")],
    ] {
        let model = walk(SONNET, &toolsets).await;
        assert_eq!(results(&model), ["noon", "noon", "night"]);
        let last = sent(&model, 5);
        assert_eq!(last["tools"].as_array().unwrap().len(), 1);
        assert_eq!(last["thinking"]["block_binding"]["prefix_mismatch_behavior"], "drop_block");
    }
}

#[tokio::test]
async fn an_older_model_gets_a_new_list() {
    let model = walk("claude-haiku-4-5", &[tools![time], date().into()]).await;
    assert_eq!(results(&model), ["noon", "today"]);
    assert_eq!(sent(&model, 2)["tools"][0]["name"], "date");
}

#[tokio::test]
async fn the_choice_applies_to_tools_that_only_a_message_has_added() {
    let model = ScriptedModel::from_fn(|_| think("Hm.").say("Ok")).await;
    let agent = agent(&model, tools![]);
    let reply = agent.run("Hi").await.unwrap();
    let run = agent.with_tools(date()).resume(reply.conversation()).prompt("Hi");
    run.tool_choice(ToolChoice::None).await.unwrap();
    assert_eq!(sent(&model, 1)["tool_choice"], json!({"type": "none"}));
}
