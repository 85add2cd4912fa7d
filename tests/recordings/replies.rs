//! Every recorded reply goes through an agent, and must come back in a later request unchanged.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tool_runtime::testing::{ScriptedModel, Turn, say};
use tool_runtime::{Agent, Call, Conversation, ErrorKind, Tool, Toolset};

use crate::{Exchange, recordings, text};

/// The message that a response stands for, put together without the crate's decoder.
fn message(exchange: &Exchange) -> Value {
    if let Ok(whole) = serde_json::from_str(&exchange.body) {
        return whole;
    }
    let (mut message, mut inputs) = (Value::Null, BTreeMap::<usize, String>::new());
    for data in exchange.body.lines().filter_map(|line| line.strip_prefix("data:")) {
        let mut event: Value = serde_json::from_str(data).unwrap();
        let (index, delta) = (event["index"].as_u64().unwrap_or(0) as usize, event["delta"].take());
        match text(&event["type"]) {
            "message_start" => message = event["message"].take(),
            "content_block_start" => push(&mut message["content"], event["content_block"].take()),
            "content_block_delta" if delta["type"] == "input_json_delta" => {
                inputs.entry(index).or_default().push_str(text(&delta["partial_json"]));
            }
            "content_block_delta" => apply(&mut message["content"][index], &delta),
            "message_delta" => {
                message["usage"] = event["usage"].take();
                for (field, value) in delta.as_object().unwrap() {
                    message[field] = value.clone();
                }
            }
            _ => {}
        }
    }
    for (index, input) in inputs {
        if let Ok(input) = serde_json::from_str(&input) {
            message["content"][index]["input"] = input;
        }
    }
    message
}

fn push(list: &mut Value, item: Value) {
    *list = list.as_array().into_iter().flatten().cloned().chain([item]).collect();
}

fn apply(block: &mut Value, delta: &Value) {
    for (field, piece) in delta.as_object().unwrap().iter().filter(|(field, _)| *field != "type") {
        match field.as_str() {
            "citation" => push(&mut block["citations"], piece.clone()),
            _ => block[field] = format!("{}{}", text(&block[field]), text(piece)).into(),
        }
    }
}

fn blocks(message: &Value) -> impl Iterator<Item = &Value> {
    message["content"].as_array().into_iter().flatten()
}

/// One tool for each name that is called. Each answers with the arguments that it got.
fn mirrors(messages: &[Value]) -> Toolset {
    let calls = messages.iter().flat_map(blocks).filter(|block| block["type"] == "tool_use");
    let names: BTreeSet<_> = calls.map(|call| text(&call["name"])).collect();
    let mirror = |call: Call| async move { call.arguments().to_string() };
    let tool =
        |name| Tool::new(name, "Repeats its arguments.", json!({ "type": "object" }), mirror);
    names.into_iter().map(tool).collect()
}

/// Serves `turns`, which stand for `messages`, and talks to the model until all have come back.
async fn check(name: &str, messages: &[Value], turns: Vec<Turn>) {
    let model = ScriptedModel::start(turns.into_iter().chain([say("End").usage(0, 0)])).await;
    let agent = Agent::new(model.anthropic("claude-sonnet-4-6"), mirrors(messages)).max_retries(0);
    let (mut conversation, mut stops) = (Conversation::new(), Vec::new());
    while model.requests().len() <= messages.len() {
        conversation = match agent.resume(conversation).prompt("Go on").await {
            Ok(reply) => reply.into_conversation(),
            Err(error) => {
                stops.push(match error.kind() {
                    ErrorKind::MaxTokens { .. } => "max_tokens",
                    ErrorKind::Refused { .. } => "refusal",
                    _ => panic!("{name}: {error}"),
                });
                error.into_conversation()
            }
        };
    }

    let is_unfinished = |m: &&Value| matches!(text(&m["stop_reason"]), "max_tokens" | "refusal");
    let (unfinished, kept): (Vec<_>, Vec<_>) = messages.iter().partition(is_unfinished);
    assert_eq!(stops, Vec::from_iter(unfinished.iter().map(|m| text(&m["stop_reason"]))), "{name}");

    let last = model.requests().pop().unwrap();
    let sent = last.body()["messages"].as_array().unwrap().iter();
    let sent: Vec<_> = sent.filter(|m| m["role"] == "assistant").flat_map(blocks).collect();
    let expected: Vec<_> = kept.into_iter().flat_map(blocks).filter(|b| b["text"] != "").collect();
    assert_eq!(sent, expected, "{name}");

    for call in last.calls() {
        assert_eq!(call.is_error, name.contains("invalid-tool-json"), "{name}: {call:?}");
        assert!(call.is_error || call.json() == call.arguments, "{name}: {call:?}");
    }
    let output_tokens: u64 = messages.iter().map(output_tokens).sum();
    assert_eq!(conversation.usage().output_tokens, output_tokens, "{name}");
}

/// Compaction is counted only among the iterations.
fn output_tokens(message: &Value) -> u64 {
    let usage = &message["usage"];
    let parts = usage["iterations"].as_array().map_or(std::slice::from_ref(usage), Vec::as_slice);
    parts.iter().filter_map(|part| part["output_tokens"].as_u64()).sum()
}

/// Checks every recording, with each reply delivered as `deliver` says.
async fn check_all(mut deliver: impl FnMut(&Exchange, &Value) -> Turn) {
    let mut replies = 0;
    for (name, mut exchanges) in recordings() {
        exchanges.retain(|exchange| exchange.status == 200);
        let messages: Vec<_> = exchanges.iter().map(message).collect();
        let turns = exchanges.iter().zip(&messages).map(|(e, message)| deliver(e, message));
        check(&name, &messages, turns.collect()).await;
        replies += messages.len();
    }
    println!("{replies} replies came back unchanged");
    assert!(replies >= 59);
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn as_recorded() {
    check_all(|exchange, _| exchange.turn()).await;
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn with_streams_sent_byte_by_byte() {
    let is_stream = |exchange: &Exchange| exchange.content_type.contains("event-stream");
    check_all(|e, _| if is_stream(e) { e.turn().chunks([1]) } else { e.turn() }).await;
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn split_at_random_bytes() {
    let mut random = fastrand::Rng::with_seed(2);
    check_all(|exchange, _| exchange.turn().chunks((0..97).map(|_| random.usize(1..400)))).await;
}

/// Many replies were recorded whole, while the agent always asks for a stream.
#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn with_whole_replies_turned_into_streams() {
    check_all(|exchange, message| {
        if exchange.content_type.contains("event-stream") {
            return exchange.turn();
        }
        let turn = blocks(message).cloned().fold(Turn::new(), Turn::block);
        let turn = turn.stop(text(&message["stop_reason"])).usage(0, output_tokens(message));
        turn.field("container", message["container"].clone()).chunks([61])
    })
    .await;
}
