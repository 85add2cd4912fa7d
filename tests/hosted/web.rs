use tool_runtime::hosted::{
    CodeExecution, HostedError, HostedOutput, Location, WebFetch, WebSearch,
};
use tool_runtime::testing::say;
use tool_runtime::{Limit, Native, ToolChoice, tools};

use crate::*;

fn searching(id: &str) -> Turn {
    Turn::new().block(server_call(id, "web_search", json!({"query": "rust"})))
}

fn found(id: &str) -> Value {
    let hit = json!({"type": "web_search_result", "url": "https://a.example/", "title": "A"});
    server_result(id, "web_search", json!([hit]))
}

#[tokio::test]
async fn options_reach_the_definition() {
    let oslo = Location::country("no").region("Oslo").city("Oslo").timezone("Europe/Oslo");
    let search = WebSearch::new().max_uses(3).allowed_domains(["nrk.no"]).user_location(oslo);
    let fetch = WebFetch::new().version("20260318").blocked_domains(["a.example"]).citable();
    let fetch = fetch.max_content_tokens(900).direct().option("use_cache", false);
    let expected = json!([
        {
            "type": "web_search_20260209", "name": "web_search", "max_uses": 3,
            "allowed_domains": ["nrk.no"],
            "user_location": {
                "type": "approximate", "country": "NO", "region": "Oslo", "city": "Oslo",
                "timezone": "Europe/Oslo",
            },
        },
        {
            "type": "web_fetch_20260318", "name": "web_fetch", "blocked_domains": ["a.example"],
            "citations": {"enabled": true}, "max_content_tokens": 900,
            "allowed_callers": ["direct"], "use_cache": false,
        },
    ]);
    assert_eq!(declared(SONNET, tools![].with(search).with(fetch)).await, expected);
}

#[tokio::test]
async fn web_tools_are_direct_where_code_cannot_call_them() {
    let old_sandbox = CodeExecution::new().version("20250825").into();
    for (model, more) in [("claude-haiku-4-5", tools![]), (SONNET, old_sandbox)] {
        let tools = declared(model, tools![].with(WebSearch::new()).with(more)).await;
        assert_eq!(tools[0]["allowed_callers"], json!(["direct"]));
    }
}

#[tokio::test]
async fn a_definition_that_cannot_work_is_named_before_any_request() {
    let model = scripted([]).await;
    let search = WebSearch::new;
    let not_an_object = Tool::hosted("odd", "", Native::new("anthropic", json!(1))).deferred();
    for (tools, words) in [
        (search().allowed_domains(["a.no"]).blocked_domains(["b.no"]).into(), "both allowed"),
        (search().allowed_domains([""; 0]).into(), "is empty"),
        (search().blocked_domains(["https://a.no"]).into(), "without `https://`"),
        (search().max_uses(0).into(), "`max_uses` is 0"),
        (Toolset::from(search()).map(Tool::confirm), "cannot wait for approval"),
        (not_an_object.into(), "not a JSON object"),
    ] {
        assert_misconfigured(agent(&model, tools).run("Hi").await, words);
    }
    let forced = Agent::new(model.anthropic("claude-sonnet-4-6"), search());
    let forced = forced.tool_choice(ToolChoice::tool("web_search"));
    assert_misconfigured(forced.run("Hi").await, "`.direct()`");
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn calls_results_and_errors_are_typed_in_the_stream_and_on_the_reply() {
    let over = json!({"type": "web_search_tool_result_error", "error_code": "max_uses_exceeded"});
    let turn = (searching("s1").block(found("s1")))
        .block(server_call("s2", "web_search", json!({"query": "go"})))
        .block(server_result("s2", "web_search", over));
    let model = scripted([turn.say("Done.")]).await;
    let events = events(agent(&model, WebSearch::new().max_uses(1)).run("Hi")).await;

    let [
        Event::HostedCall { id, name, arguments },
        Event::HostedResult { result: Ok(HostedOutput::Search(hits)), .. },
        Event::HostedCall { .. },
        Event::HostedResult { result: Err(HostedError::MaxUsesExceeded), .. },
        ..,
        Event::Done(reply),
    ] = &events[..]
    else {
        panic!("{events:?}")
    };
    assert_eq!((&**id, &**name, arguments), ("s1", "web_search", &json!({"query": "rust"})));
    assert_eq!(hits[0].url, "https://a.example/");
    let results = reply.hosted_calls().into_iter().map(|call| call.result.unwrap());
    let expected = [Ok(HostedOutput::Search(hits.clone())), Err(HostedError::MaxUsesExceeded)];
    assert_eq!(Vec::from_iter(results), expected);
    assert_eq!(reply.usage().web_searches, 1);
}

#[tokio::test]
async fn a_search_beside_an_own_call_ends_in_the_next_reply() {
    let turns = [searching("s1").call("time", json!({})), Turn::new().block(found("s1")).say("Ok")];
    let model = scripted(turns).await;
    let reply = agent(&model, tools![time].with(WebSearch::new())).run("Hi").await.unwrap();
    assert!(matches!(reply.hosted_calls()[0].result, Some(Ok(HostedOutput::Search(_)))));
}

#[tokio::test]
async fn pauses_count_as_turns_and_a_new_prompt_waits_for_the_search() {
    let paused = searching("s1").stop("pause_turn");
    let model = scripted([paused, Turn::new().block(found("s1")).say("Ok"), say("Bye")]).await;
    let agent = agent(&model, WebSearch::new());
    let error = agent.run("Hi").max_turns(1).await.unwrap_err();
    assert_eq!(*error.kind(), ErrorKind::Limit(Limit::Turns(1)));

    let reply = agent.resume(reloaded(error.conversation())).prompt("And?").await.unwrap();
    assert_eq!((reply.text(), reply.hosted_calls().len()), ("Bye", 1));
    assert_eq!(model.requests()[2].prompt(), "And?");
}

#[tokio::test]
async fn a_newer_tool_is_declared_as_json_and_odd_results_are_kept_whole() {
    let definition = json!({"type": "advisor_20260301", "name": "advisor"});
    let native = Native::new("anthropic", definition).beta("advisor-tool-2026-03-01");
    let odd = [
        ("advisor", json!({"text": "Wait."})),
        ("web_search", json!([7])),
        ("web_fetch", json!("?")),
    ];
    let turn = odd.iter().fold(Turn::new(), |turn, (tool, content)| {
        turn.block(server_call(tool, tool, json!({}))).block(server_result(
            tool,
            tool,
            content.clone(),
        ))
    });
    let model = scripted([turn.say("Ok")]).await;
    let reply = agent(&model, Tool::hosted("advisor", "Ask.", native)).run("Hi").await.unwrap();

    assert_eq!(model.requests()[0].header("anthropic-beta"), Some("advisor-tool-2026-03-01"));
    let results = reply.hosted_calls().into_iter().map(|call| call.result.unwrap().unwrap());
    assert_eq!(Vec::from_iter(results), odd.map(|(_, content)| HostedOutput::Other(content)));
}

#[tokio::test]
async fn a_new_prompt_gets_past_a_pause_that_the_model_refuses_to_go_on_from() {
    let model = ScriptedModel::from_fn(|request| match (request.index(), request.prompt()) {
        (0, _) => searching("s1").stop("pause_turn"),
        (_, "Something else") => say("Gladly."),
        _ => Turn::new().stop("refusal"),
    });
    let model = model.await;
    let agent = agent(&model, WebSearch::new());
    let error = agent.run("Hi").await.unwrap_err();
    let error = agent.resume(error.conversation()).prompt("Something else").await.unwrap_err();
    assert_eq!(agent.resume(reloaded(error.conversation())).await.unwrap().text(), "Gladly.");
}
