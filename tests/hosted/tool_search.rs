use tool_runtime::hosted::ToolSearch;
use tool_runtime::testing::{say, think};
use tool_runtime::{Native, tools};

use crate::*;

fn summary(tools: &Value) -> Vec<(&str, bool)> {
    let tools = tools.as_array().unwrap().iter();
    tools.map(|tool| (tool["name"].as_str().unwrap(), tool["defer_loading"] == true)).collect()
}

fn finds(tool: &str) -> Turn {
    let references = json!([{"type": "tool_reference", "tool_name": tool}]);
    think("Search.")
        .block(server_call("s1", "tool_search_tool_bm25", json!({"query": tool})))
        .block(server_result("s1", "tool_search", json!({"tool_references": references})))
}

fn finds_and_calls(tool: &str) -> Turn {
    finds(tool).call(tool, json!({}))
}

#[tokio::test]
async fn deferred_tools_can_always_be_found() {
    let (bm25, regex) = (("tool_search_tool_bm25", false), ("tool_search_tool_regex", false));
    let deferred = || tools![time].deferred();
    let search_too = || tools![time].with(ToolSearch::regex()).map(Tool::deferred);
    for (model, tools, expected) in [
        (SONNET, deferred(), &[("time", true), bm25][..]),
        (SONNET, search_too(), &[("time", true), regex]),
        ("some-other-model", deferred(), &[("time", false)]),
        ("some-other-model", search_too(), &[("time", true), regex]),
    ] {
        assert_eq!(summary(&declared(model, tools).await), expected);
    }
}

#[tokio::test]
async fn one_of_a_thousand_tools_is_found_and_runs() {
    let all = (0..1000).map(|n| giving(&format!("tool_{n}"), Output::new(n.to_string())));
    let model = scripted([finds_and_calls("tool_777"), say("Ok")]).await;
    agent(&model, Toolset::from_iter(all).deferred()).run("Hi").await.unwrap();
    assert_eq!(model.calls()[0].result, "777");
    let body = sent(&model, 1);
    assert_eq!(summary(&body["tools"]).iter().filter(|(_, deferred)| !deferred).count(), 1);
}

#[tokio::test]
async fn a_tool_that_was_found_can_be_taken_away() {
    let other = || Toolset::from(giving("other", Output::default()));
    for model_id in [SONNET, "claude-sonnet-4-6"] {
        for left in [tools![], other(), other().deferred()] {
            let turns = [finds_and_calls("time"), say("Ok"), asks_time(), say("Gone")];
            let model = scripted(turns).await;
            let agent = Agent::new(model.anthropic(model_id), tools![time].deferred());
            let before = reloaded(agent.run("Hi").await.unwrap().conversation());
            agent.with_tools(left).resume(before).prompt("Again").await.unwrap();
            assert!(model.calls()[1].result.contains("no tool named `time`"));
        }
    }
}

#[tokio::test]
async fn taking_the_search_away_leaves_deferred_tools_findable() {
    let model = scripted([say("Ok"), say("Ok")]).await;
    let agent = agent(&model, tools![time].deferred().with(ToolSearch::regex()));
    let reply = agent.run("Hi").await.unwrap();
    agent
        .with_tools(tools![time].deferred())
        .resume(reply.conversation())
        .prompt("Hi")
        .await
        .unwrap();
    assert_eq!(model.requests()[1].tools(), ["time", "tool_search_tool_bm25"]);
}

#[tokio::test]
async fn a_found_tool_that_only_the_server_knows_gets_no_stand_in() {
    let remote = json!({"type": "mcp_toolset", "mcp_server_name": "crm"});
    let remote = Tool::hosted("crm", "Remote tools.", Native::new("anthropic", remote));
    let model = scripted([finds("crm_search").say("Ok"), say("Ok")]).await;
    let agent = agent(&model, remote.deferred());
    let reply = agent.run("Hi").await.unwrap();
    agent.resume(reply.conversation()).prompt("Hi").await.unwrap();
    assert_eq!(sent(&model, 0)["tools"], sent(&model, 1)["tools"]);
}
