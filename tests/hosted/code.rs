use tool_runtime::hosted::CodeExecution;
use tool_runtime::testing::say;
use tool_runtime::{Decision, Document, Image, SearchResult, ToolChoice, tools};

use crate::*;

/// Count the stock.
#[tool(programmatic)]
async fn stock() -> u32 {
    3
}

fn in_container(turn: Turn, id: &str) -> Turn {
    turn.field("container", json!({"id": id}))
}

fn code_calls(tool: &str) -> Turn {
    let caller = json!({"type": "code_execution_20260120", "tool_id": "code"});
    let turn =
        Turn::new().block(server_call("code", "code_execution", json!({"code": "..."}))).block(
            json!({"type": "tool_use", "id": "c1", "name": tool, "input": {}, "caller": caller}),
        );
    in_container(turn, "box")
}

fn code_ends() -> Turn {
    let run =
        json!({"type": "code_execution_result", "stdout": "", "stderr": "", "return_code": 0});
    Turn::new().block(server_result("code", "code_execution", run)).say("Done.")
}

#[tokio::test]
async fn the_callers_name_the_declared_version_and_the_tool_is_not_strict() {
    for date in ["20250825", "20260120", "20260521"] {
        let code = CodeExecution::new().version(date);
        let tools = declared(SONNET, tools![stock, time].with(code)).await;
        assert_eq!(tools[0]["allowed_callers"], json!(["direct", tools[2]["type"]]));
        assert_eq!((tools[0].get("strict"), &tools[1]["strict"]), (None, &json!(true)));
    }
}

#[tokio::test]
async fn without_code_that_can_call_it_the_tool_is_an_ordinary_one() {
    let with_code = tools![stock].with(CodeExecution::new());
    for (model, tools) in [(SONNET, tools![stock]), ("claude-haiku-4-5", with_code)] {
        assert_eq!(declared(model, tools).await[0].get("allowed_callers"), None);
    }
}

#[tokio::test]
async fn options_that_rule_out_calls_from_code_are_named() {
    let model = scripted([asks_time(), say("Ok")]).await;
    let tools = tools![stock, time].with(CodeExecution::new());
    let agent = Agent::new(model.anthropic("claude-sonnet-4-6"), tools);
    for run in [
        agent.run("Hi").disable_parallel_tool_use(),
        agent.run("Hi").tool_choice(ToolChoice::Any),
        agent.run("Hi").tool_choice(ToolChoice::tool("stock")),
    ] {
        assert_misconfigured(run.await, "`stock`, which is called from code");
    }
    agent.run("Hi").tool_choice(ToolChoice::tool("time")).await.unwrap();
}

#[tokio::test]
async fn code_gets_text_only_also_after_a_pause_for_approval() {
    let output = Output::new("a")
        .with(Document::text("b"))
        .with(SearchResult::new("wiki", "C", "c"))
        .with(Image::url("https://a.example/d.png"));
    let tools = tools![].with(giving("look", output).programmatic().confirm());
    let model = scripted([code_calls("look"), code_ends()]).await;
    let agent = agent(&model, tools.with(CodeExecution::new()));
    let mut paused = reloaded(agent.run("Hi").await.unwrap_err().conversation());
    paused.decide(&paused.pending()[0], Decision::Approve).unwrap();
    agent.resume(paused).await.unwrap();

    let result = &sent(&model, 1)["messages"][2]["content"][0]["content"];
    assert_eq!(result, "a\nb\nC (wiki)\nc\n[Content that is not text was left out.]");
}

#[tokio::test]
async fn the_container_outlives_runs_and_joins_the_apps_own_field() {
    let model = scripted([in_container(say("1"), "box"), say("2"), say("3")]).await;
    let agent = agent(&model, CodeExecution::new());
    let first = agent.run("Hi").await.unwrap();
    let second = agent.resume(reloaded(first.conversation())).prompt("More").await.unwrap();
    let third = agent.resume(second.conversation()).prompt("More");
    third.body_field("container", json!({"skills": []})).await.unwrap();
    let containers = [0, 1, 2].map(|request| sent(&model, request)["container"].take());
    assert_eq!(containers, [Value::Null, json!("box"), json!({"skills": [], "id": "box"})]);
}

#[tokio::test]
async fn a_lost_container_is_given_up_only_if_that_helps() {
    for lost in [Turn::error(404, "Container not found"), Turn::status(500)] {
        let first = in_container(say("1"), "box");
        let turns = [first, lost.clone(), Turn::status(500), lost, say("2"), say("3")];
        let model = scripted(turns).await;
        let agent = agent(&model, CodeExecution::new()).max_retries(0);
        let reply = agent.run("Hi").await.unwrap();
        let error = agent.resume(reply.conversation()).prompt("More").await.unwrap_err();
        let reply = agent.resume(error.conversation()).await.unwrap();
        agent.resume(reply.conversation()).prompt("More").await.unwrap();
        let has_container = [1, 2, 3, 4, 5].map(|at| sent(&model, at)["container"].is_string());
        assert_eq!(has_container, [true, false, true, false, false]);
    }
}

#[tokio::test]
async fn a_fault_of_the_server_costs_no_container_that_has_yet_to_expire() {
    let container = json!({"id": "box", "expires_at": "2200-01-01T00:00:00.969567Z"});
    let model = scripted([say("1").field("container", container), Turn::status(500)]).await;
    let agent = agent(&model, CodeExecution::new()).max_retries(0);
    let reply = agent.run("Hi").await.unwrap();
    agent.resume(reply.conversation()).prompt("More").await.unwrap_err();
    assert_eq!(model.requests().len(), 2);
}

#[tokio::test]
async fn waiting_code_keeps_its_container_and_its_error() {
    let model = scripted([code_calls("stock"), Turn::error(400, "The container expired")]).await;
    let run = agent(&model, tools![stock].with(CodeExecution::new())).run("Hi");
    assert!(run.await.unwrap_err().to_string().contains("The container expired"));
    assert_eq!(model.requests().len(), 2);
}

#[tokio::test]
async fn a_fault_of_the_server_in_mid_run_costs_no_container() {
    let model = scripted([in_container(asks_time(), "box"), Turn::status(500), say("Ok")]).await;
    let agent = agent(&model, tools![time].with(CodeExecution::new())).max_retries(0);
    agent.resume(agent.run("Hi").await.unwrap_err().conversation()).await.unwrap();
    assert_eq!(sent(&model, 2)["container"], "box");
}

#[tokio::test]
async fn a_new_prompt_gets_past_code_whose_container_has_expired() {
    let model = ScriptedModel::from_fn(|request| match request.index() {
        0 => code_calls("stock"),
        _ if request.body()["container"] == "box" => Turn::error(400, "The container expired"),
        _ => say("Anew."),
    });
    let model = model.await;
    let agent = agent(&model, tools![stock].with(CodeExecution::new()));
    let stuck = reloaded(agent.run("Hi").await.unwrap_err().conversation());
    let reply = agent.resume(stuck).prompt("Try again").await.unwrap();
    assert_eq!((reply.text(), reloaded(reply.conversation()).results().len()), ("Anew.", 1));
    assert_eq!(model.requests().pop().unwrap().prompt(), "Try again");
    let given_up = Some(Err(tool_runtime::hosted::HostedError::Unavailable));
    assert_eq!((&reply.hosted_calls()[0].result, model.refusals()), (&given_up, vec![]));
}
