//! What is particular to the Responses API and to Chat Completions. `protocols` has the rest.

mod chat_replies;
mod errors;
mod kit;
mod recordings;
mod requests;
mod responses_replies;
mod servers;
mod settings;

use serde_json::{Value, json};
use tool_runtime::testing::{ScriptedModel, Turn};
use tool_runtime::{Agent, Call, Tool, Toolset};

/// Tools that take anything and return what they got.
fn echoes<'a>(names: impl IntoIterator<Item = &'a str>) -> Toolset {
    let echo = |name| {
        let run = |call: Call| async move { call.arguments().to_string() };
        Tool::new(name, "Echo.", json!({"type": "object"}), run).strict(false)
    };
    names.into_iter().map(echo).fold(Toolset::new(), Toolset::with)
}

fn on_chat(model: &ScriptedModel) -> Agent {
    Agent::new(model.compatible("local"), echoes(["a", "b"]))
}

fn on_responses(model: &ScriptedModel) -> Agent {
    Agent::new(model.openai("gpt-6-sol"), echoes(["a", "b"]))
}

/// A stream of exactly these events.
fn stream(events: impl IntoIterator<Item = Value>) -> Turn {
    let frame = |event: Value| match event {
        Value::String(text) => format!("data: {text}\n\n"),
        event => format!("data: {event}\n\n"),
    };
    Turn::raw(200, String::from_iter(events.into_iter().map(frame)))
}

fn whole(body: &Value) -> Turn {
    Turn::raw(200, body.to_string()).header("content-type", "application/json")
}

/// Each call that ran, as its tool's name and the arguments that it got.
fn ran(model: &ScriptedModel) -> Vec<String> {
    assert_eq!(model.refusals(), [""; 0]);
    model.calls().iter().map(|call| format!("{}{}", call.name, call.result)).collect()
}

fn last_body(model: &ScriptedModel) -> Value {
    model.requests().pop().unwrap().body().clone()
}
