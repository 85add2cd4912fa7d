//! Input past each stated limit. `capped.sh` runs these under a memory cap.

#![allow(dead_code, reason = "the recursive arguments are only parsed")]

use std::convert::Infallible;
use std::future::ready;
use std::time::Duration;

use futures_util::stream;
use tool_runtime::testing::{Turn, call, say};
use tool_runtime::{
    Agent, Anthropic, ApiErrorKind, ToolErrorKind, Toolset, Value, input, json, tool, tools,
};

use crate::offline::{Answer, Offline};
use crate::{Bench, assert_has, shop};

fn event(data: &Value) -> String {
    format!("data: {data}\n\n")
}

fn start(index: usize, block: &Value) -> String {
    event(&json!({"type": "content_block_start", "index": index, "content_block": block}))
}

/// The error for a response of `head`, and then chunks without end.
async fn endless(
    (status, kind): (u16, &'static str),
    head: String,
    chunk: impl Fn(usize) -> String + Clone + Send + Sync + 'static,
) -> tool_runtime::ApiError {
    let answer = move |_| -> Answer {
        let chunks = [head.clone()].into_iter().chain((1..).map(chunk.clone()));
        let body = reqwest::Body::wrap_stream(stream::iter(chunks.map(Ok::<_, Infallible>)));
        let head = axum::http::Response::builder().status(status).header("content-type", kind);
        Box::pin(ready(Ok(head.body(body).unwrap().into())))
    };
    let agent =
        Agent::new(Anthropic::new("claude-sonnet-5-6", "key").transport(Offline(answer)), tools![]);
    agent.run("Go").await.unwrap_err().api().unwrap().clone()
}

#[tokio::test]
async fn a_response_without_end_is_refused() {
    let (events, text) = ((200, "text/event-stream"), json!({"type": "text", "text": ""}));
    let filler = |_| "x".repeat(1 << 16);
    let delta = json!({"type": "text_delta", "text": filler(0)});
    let delta = event(&json!({"type": "content_block_delta", "index": 0, "delta": delta}));
    let comment = format!(":{}\n", filler(0));
    for (error, limit) in [
        (endless(events, "data: ".into(), filler).await, "32000000 bytes in one event"),
        (
            endless(events, start(0, &text), move |_| delta.clone()).await,
            "32000000 bytes of content",
        ),
        (endless(events, String::new(), move |at| start(at, &text)).await, "10000 blocks"),
        (endless(events, String::new(), move |_| comment.clone()).await, "512000000 bytes"),
        (endless((200, "application/json"), "{".into(), filler).await, "32000000 bytes"),
    ] {
        assert_eq!((error.kind, error.retryable), (ApiErrorKind::ResponseTooLarge, false));
        assert_has(&error.message, limit);
    }
    let error = endless((400, "application/json"), "{".into(), filler).await;
    assert_eq!(error.kind, ApiErrorKind::InvalidRequest);
}

#[tokio::test]
async fn a_reply_may_have_a_thousand_calls_and_no_more() {
    let calls = |count| (0..count).fold(Turn::new(), |turn, _| turn.call("balance", json!({})));
    let bench = Bench::new([calls(1000), say("Done"), calls(1001)]);
    bench.agent.run("Go").await.unwrap();
    assert_eq!(bench.told().len(), 1000);
    assert_has(&bench.agent.run("Go").await.unwrap_err().to_string(), "more than 1000 calls");
}

#[tokio::test]
async fn arguments_that_are_too_long_are_refused_unread() {
    let arguments = format!(r#"{{"amount":"{}"}}"#, "x".repeat(16_000_000));
    let error = shop().call("balance", arguments).await.unwrap_err();
    assert_has(error.message(), "the limit is 16000000");
}

#[tokio::test]
async fn nesting_at_any_depth_leaves_the_history_sendable() {
    for depth in [50, 119, 120, 122, 124, 126, 128, 100_000] {
        let arguments = format!(r#"{{"amount":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
        let turn = Turn::new().call_raw("charge", arguments).fragments(10_000);
        let bench = Bench::new([turn, call("balance", json!({})), say("Done")]);
        let reply = bench.agent.run("Go").await.unwrap_or_else(|error| panic!("{depth}: {error}"));
        crate::reloaded(reply.conversation());
        assert!(bench.script.calls()[0].is_error);
    }
}

#[input]
#[serde(tag = "op")]
enum Tagged {
    All { of: Box<Tagged> },
    Any { of: Box<Tagged> },
    Leaf,
}

#[input]
#[serde(tag = "op", content = "of")]
enum Adjacent {
    All(Box<Adjacent>),
    Any(Box<Adjacent>),
    Leaf,
}

#[input]
#[serde(untagged)]
enum OtherKeys {
    Plus { of: Box<OtherKeys>, plus: u8 },
    Minus { of: Box<OtherKeys>, sub: u8 },
    Leaf(u8),
}

#[input]
#[serde(untagged)]
enum SameKeys {
    Numbered { of: Box<SameKeys>, tag: u8 },
    Named { of: Box<SameKeys>, tag: String },
    Leaf(u8),
}

/// Take trees.
#[tool(strict = false)]
async fn trees(
    /// A tree.
    tagged: Option<Tagged>,
    /// A tree.
    adjacent: Option<Adjacent>,
    /// A tree.
    other_keys: Option<OtherKeys>,
    /// A tree.
    same_keys: Option<SameKeys>,
) {
    drop((tagged, adjacent, other_keys, same_keys));
}

/// On a thread of its own, since a computation cannot be timed out.
fn outcome_in_time(tools: &Toolset, arguments: Value) -> Result<(), tool_runtime::ToolError> {
    let (tools, (sender, outcome)) = (tools.clone(), std::sync::mpsc::channel());
    let shown = format!("{:.80}", arguments.to_string());
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        sender.send(runtime.block_on(async { tools.call("trees", arguments).await.map(drop) }))
    });
    outcome.recv_timeout(Duration::from_secs(60)).unwrap_or_else(|_| panic!("stuck on {shown}"))
}

#[test]
fn a_deep_recursive_argument_does_not_take_exponential_time() {
    let tools = tools![trees];
    for (name, node, leaf) in [
        ("tagged", json!({"op": "Any"}), json!({"op": "Leaf"})),
        ("adjacent", json!({"op": "Any"}), json!({"op": "Leaf"})),
        ("other_keys", json!({"sub": 1}), json!(1)),
        ("same_keys", json!({"tag": "a"}), json!(1)),
    ] {
        let nested = |leaf, depth| {
            let tree = (0..depth).fold(leaf, |of, _| {
                let mut node = node.clone();
                node["of"] = of;
                node
            });
            json!({name: tree})
        };
        outcome_in_time(&tools, nested(leaf.clone(), 5)).unwrap();
        let error = outcome_in_time(&tools, nested(json!(true), 60)).unwrap_err();
        assert_eq!(error.kind(), ToolErrorKind::InvalidArguments);
        outcome_in_time(&tools, nested(leaf, 60)).unwrap();
    }
}
