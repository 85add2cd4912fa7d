//! Anthropic's server tools, citations, typed answers and long conversations.

mod answers;
mod caching;
mod changing_tools;
mod citations;
mod code;
mod context;
mod moving;
mod partial;
mod recorded;
mod threads;
mod tool_search;
mod web;

use futures_util::TryStreamExt;
use tool_runtime::testing::{Script, ScriptedModel, Turn, call};
use tool_runtime::{
    Agent, Anthropic, Call, Conversation, Error, ErrorKind, Event, Output, Run, Tool, Toolset,
    Value, json, tool,
};

const SONNET: &str = "claude-sonnet-5-6";

/// Give the time.
#[tool(read_only)]
async fn time() -> &'static str {
    "noon"
}

fn asks_time() -> Turn {
    call("time", json!({}))
}

/// A tool without arguments that always gives `output`.
fn giving(name: &str, output: Output) -> Tool {
    let schema = json!({"type": "object", "properties": {}, "additionalProperties": false});
    Tool::new(name, "A tool.", schema, move |_: Call| std::future::ready(output.clone()))
}

async fn scripted(turns: impl IntoIterator<Item = Turn>) -> ScriptedModel {
    ScriptedModel::start(Script::new(turns)).await
}

fn provider(model: &ScriptedModel) -> Anthropic {
    model.anthropic(SONNET)
}

fn agent(model: &ScriptedModel, tools: impl Into<Toolset>) -> Agent {
    Agent::new(provider(model), tools)
}

/// A request's body as it was sent, without what a thread adds.
fn sent(model: &ScriptedModel, request: usize) -> Value {
    serde_json::from_slice(model.requests()[request].bytes()).unwrap()
}

/// The tools that `model_id` is sent, without their cache marker.
async fn declared(model_id: &str, tools: impl Into<Toolset>) -> Value {
    let model = scripted([tool_runtime::testing::say("Hi.")]).await;
    let provider = model.anthropic(model_id).cache(tool_runtime::Cache::Off);
    Agent::new(provider, tools).run("Hi").await.unwrap();
    sent(&model, 0)["tools"].take()
}

fn reloaded(conversation: &Conversation) -> Conversation {
    serde_json::from_str(&serde_json::to_string(conversation).unwrap()).unwrap()
}

async fn events(run: Run) -> Vec<Event> {
    run.stream().try_collect().await.unwrap()
}

#[track_caller]
fn assert_misconfigured<T: std::fmt::Debug>(outcome: Result<T, Error>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Config(why) if why.contains(words)), "{error}");
}

fn server_call(id: &str, name: &str, input: Value) -> Value {
    json!({"type": "server_tool_use", "id": id, "name": name, "input": input})
}

fn server_result(id: &str, tool: &str, content: Value) -> Value {
    json!({"type": format!("{tool}_tool_result"), "tool_use_id": id, "content": content})
}

fn cited(text: &str, citations: impl IntoIterator<Item = Value>) -> Value {
    json!({"type": "text", "text": text, "citations": Vec::from_iter(citations)})
}
