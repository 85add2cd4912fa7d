//! The strict budget of a whole request.

use tool_runtime::testing::{Turn, call, say};
use tool_runtime::{ApiErrorKind, Event, Tool, Toolset, Value, json};

use crate::{Bench, events};

fn tool(name: usize, optional: usize, property: &Value) -> Tool {
    let properties: serde_json::Map<_, _> =
        (0..optional).map(|index| (format!("p{index}"), property.clone())).collect();
    let schema = json!({"type": "object", "properties": properties, "additionalProperties": false});
    Tool::new(format!("t{name}"), "A test tool.", schema, async |_| "ran")
}

pub(crate) fn many(count: usize, optional: usize) -> Toolset {
    (0..count).map(|name| tool(name, optional, &json!({"type": "string"}))).collect()
}

fn strict_names(bench: &Bench, request: usize) -> Vec<String> {
    let body = bench.body(request);
    let strict = body["tools"].as_array().unwrap().iter().filter(|tool| tool["strict"] == true);
    strict.map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn any_number_of_tools_stays_within_each_models_budget() {
    let unions =
        || (0..9).map(|name| tool(name, 2, &json!({"type": ["string", "null"]}))).collect();
    for (model, tools, expected) in [
        ("claude-haiku-4-5", many(100, 0), 20),
        ("claude-haiku-4-5", many(9, 3), 8),
        ("claude-haiku-4-5", unions(), 8),
        ("claude-next", many(100, 2), 12),
        ("claude-sonnet-5-6", many(100, 3), 100),
        ("claude-sonnet-5-6", many(300, 0), 256),
    ] {
        let (count, bench) = (tools.iter().len(), Bench::with(model, tools, [say("Hi.")]).await);
        bench.agent.run("Go").await.unwrap();
        assert_eq!(
            (bench.model.requests()[0].tools().len(), strict_names(&bench, 0).len()),
            (count, expected),
            "{model}"
        );
    }
}

#[tokio::test]
async fn the_costliest_tool_loses_the_flag_and_is_still_checked() {
    let tools = Toolset::from(tool(99, 20, &json!({"type": "string"}))).with(many(3, 2));
    let bench =
        Bench::with("claude-haiku-4-5", tools, [call("t99", json!({"p0": 1})), say("Oh.")]).await;
    bench.agent.run("Go").await.unwrap();
    assert_eq!(strict_names(&bench, 0), ["t0", "t1", "t2"]);
    assert!(bench.results()[0].contains("`p0` is wrong"));
}

#[test]
fn each_tool_that_loses_the_flag_is_named_with_the_reason() {
    use tool_runtime::provider::Provider;

    let provider = tool_runtime::Anthropic::new("claude-haiku-4-5", "key");
    let tools = provider.declare(&many(9, 3), None, 0).unwrap().tools;
    let named =
        tools.iter().filter_map(|tool| Some((&*tool.name, tool.not_strict_because.as_deref()?)));
    let why = "its 3 optional properties do not fit in the request's 24";
    assert_eq!(Vec::from_iter(named), [("t8", why)]);
}

#[tokio::test]
async fn when_the_server_finds_the_schemas_too_complex_new_conversations_remember() {
    let too_complex = || Turn::error(400, "Schema is too complex for compilation.");
    let turns = [say("Old."), too_complex(), say("Hi."), say("New."), say("Still old.")];
    let bench = Bench::with("claude-haiku-4-5", many(4, 1), turns).await;
    let old = bench.agent.run("Go").await.unwrap();

    let seen = events(bench.agent.run("Go").max_retries(0)).await;
    assert!(matches!(&seen[0], Event::Retry { reason, .. } if reason.contains("too complex")));
    bench.agent.run("Go").await.unwrap();
    bench.agent.resume(old.conversation()).prompt("More").await.unwrap();
    assert_eq!([0, 1, 2, 3, 4].map(|request| strict_names(&bench, request).len()), [4, 4, 2, 2, 4]);
}

#[tokio::test]
async fn falling_back_ends_when_nothing_is_strict() {
    let turns = (0..9).map(|_| Turn::error(400, "The compiled grammar is too large"));
    let bench = Bench::with("claude-haiku-4-5", many(4, 1), turns).await;
    let error = bench.agent.run("Go").await.unwrap_err();
    assert_eq!(
        (error.api().unwrap().kind, bench.model.requests().len()),
        (ApiErrorKind::SchemaTooComplex, 3)
    );
}
