use tool_runtime::hosted::WebSearch;
use tool_runtime::testing::{At, Fault, say, think};
use tool_runtime::{Effort, tools};

use crate::*;

fn threaded(model: &ScriptedModel, tools: impl Into<Toolset>) -> Agent {
    Agent::new(provider(model).threads(), tools).system("Be brief.")
}

/// For each request, its kind of thread and how many messages it brought.
fn traffic(model: &ScriptedModel) -> Vec<String> {
    let describe = |body: Value| {
        let kind = body["thread"]["type"].as_str().unwrap_or("plain");
        format!("{kind} {}", body["messages"].as_array().unwrap().len())
    };
    (0..model.requests().len()).map(|request| describe(sent(model, request))).collect()
}

async fn go_on(agent: &Agent, conversation: &Conversation) -> Conversation {
    reloaded(agent.resume(conversation).prompt("Go on").await.unwrap().conversation())
}

#[tokio::test]
async fn the_model_sees_the_same_conversation_from_less_traffic() {
    let script = || {
        let paused =
            Turn::new().block(server_call("s", "web_search", json!({}))).stop("pause_turn");
        let found = Turn::new().block(server_result("s", "web_search", json!([])));
        scripted([think("Hm.").call("time", json!({})), paused, found.say("Ok"), say("Bye")])
    };
    let (plain, held) = (script().await, script().await);
    let tools = tools![time].with(WebSearch::new());
    for agent in [agent(&plain, tools.clone()).system("Be brief."), threaded(&held, tools)] {
        go_on(&agent, &go_on(&agent, &Conversation::new()).await).await;
    }
    assert_eq!(traffic(&held), ["create 1", "continue 1", "continue 0", "continue 1"]);
    assert_eq!(sent(&plain, 3).get("thread"), None);
    for field in ["messages", "system", "tools"] {
        assert_eq!(held.requests()[3].body()[field], sent(&plain, 3)[field]);
    }
}

#[tokio::test]
async fn a_thread_that_is_gone_or_taken_by_a_copy_is_replayed() {
    let model = ScriptedModel::from_fn(|_| think("Hm.").say("Ok")).await;
    let agent = threaded(&model, tools![time]).max_retries(0);
    let first = go_on(&agent, &Conversation::new()).await;
    model.expire_threads();
    let second = go_on(&agent, &first).await;
    go_on(&agent, &second).await;
    go_on(&agent, &second).await;
    let expected = ["create 1", "continue 1", "create 3", "continue 1", "continue 1", "create 5"];
    assert_eq!(traffic(&model), expected);
    assert_eq!(model.refusals(), [""; 0]);
}

#[tokio::test]
async fn a_change_to_what_a_thread_fixes_starts_a_new_one() {
    let model = ScriptedModel::from_fn(|_| think("Hm.").say("Ok")).await;
    let agent = threaded(&model, tools![time]);
    for (changed, expected) in [
        (agent.clone().max_tokens(99), "continue 1"),
        (agent.clone().effort(Effort::Low), "create 3"),
        (agent.clone().system("Be kind."), "create 3"),
        (agent.with_tools(WebSearch::new()), "create 3"),
        (agent.with_tools(tools![]), "create 4"),
    ] {
        go_on(&changed, &go_on(&agent, &Conversation::new()).await).await;
        assert_eq!(traffic(&model).last().unwrap(), expected);
    }
    assert_eq!((model.requests().len(), model.refusals().len()), (10, 0));
}

#[tokio::test]
async fn a_reply_that_we_did_not_keep_as_it_came_stays_out_of_the_thread() {
    let cut = say("Lost").fault(At::End, Fault::Cut).header("retry-after-ms", "1");
    let unusable = say("Lost").stop("schema_enforcement_failed");
    let reused_id = Turn::new().call_as("same", "time", json!({}));
    for (odd, calls) in [(cut, 1), (unusable, 1), (reused_id.clone(), 2)] {
        let model = scripted([reused_id.clone(), odd, say("Ok")]).await;
        assert_eq!(threaded(&model, tools![time]).run("Hi").await.unwrap().text(), "Ok");
        let last = model.requests().pop().unwrap();
        assert!(!last.body().to_string().contains("Lost") && last.calls().len() == calls);
    }
}

#[tokio::test]
async fn an_account_without_threads_goes_on_without_them() {
    let error = json!({"type": "invalid_request_error", "details": {"error_code": "thread_unsupported_request"}});
    let refusal = Turn::raw(400, json!({"error": error}).to_string());
    let model = scripted([refusal, asks_time(), say("Ok")]).await;
    threaded(&model, tools![time]).run("Hi").await.unwrap();
    assert_eq!(traffic(&model), ["create 1", "plain 1", "plain 3"]);
}

#[tokio::test]
async fn an_error_that_a_replay_does_not_cure_is_reported() {
    let model = scripted([asks_time(), Turn::error(400, "No."), Turn::error(400, "No.")]).await;
    let error = threaded(&model, tools![time]).run("Hi").await.unwrap_err();
    assert_eq!(error.api().unwrap().message, "No.");
    assert_eq!(traffic(&model), ["create 1", "continue 1", "create 3"]);
}
