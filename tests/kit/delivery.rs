//! What a plain HTTP client sees of each turn and fault.

use std::time::Duration;

use futures_util::FutureExt;
use serde_json::json;
use tool_runtime::testing::{At, Fault, Gate, Script, ScriptedModel, Step, Turn, call, say};

use crate::rules::{HEADERS, hello, send};

async fn post(model: &ScriptedModel) -> reqwest::Result<reqwest::Response> {
    let client = reqwest::Client::builder().no_proxy().build()?;
    let request = client.post(format!("{}/v1/messages", model.url())).body(hello().to_string());
    HEADERS
        .iter()
        .fold(request, |request, (name, value)| request.header(*name, *value))
        .send()
        .await
}

/// The body until it ends or breaks, and whether it broke.
async fn read(mut response: reqwest::Response) -> (String, bool) {
    let mut bytes = Vec::new();
    loop {
        match response.chunk().await {
            Ok(Some(chunk)) => bytes.extend(chunk),
            end => return (String::from_utf8(bytes).unwrap(), end.is_err()),
        }
    }
}

fn events(body: &str) -> Vec<&str> {
    body.lines().filter_map(|line| line.strip_prefix("event: ")).collect()
}

const TEXT: [&str; 4] =
    ["message_start", "content_block_start", "content_block_delta", "content_block_stop"];

#[tokio::test]
async fn turns_are_served_in_order_until_they_run_out() {
    let limited = Turn::status(429).header("Retry-After", "7");
    let model = ScriptedModel::start([limited, say("Hi")]).await;

    let response = post(&model).await.unwrap();
    assert_eq!(response.status(), 429);
    assert_eq!(response.headers()["retry-after"], "7");
    assert!(read(response).await.0.contains("rate_limit_error"));

    let (body, broke) = read(post(&model).await.unwrap()).await;
    assert_eq!(events(&body), [&TEXT[..], &["message_delta", "message_stop"]].concat());
    assert!(!broke);

    assert!(read(post(&model).await.unwrap()).await.0.contains("no turn left for request 3"));
    assert_eq!(model.requests().len(), 3);
    assert_eq!(model.requests()[1].prompt(), "Hello");
    assert!(!format!("{:?}", model.requests()).contains("test-key"));
}

#[tokio::test]
async fn a_fault_ends_the_stream_where_it_is_placed() {
    for (at, fault, expected, breaks) in [
        (At::End, Fault::Cut, TEXT.to_vec(), false),
        (At::Block(1), Fault::Reset, TEXT.to_vec(), true),
        (At::Event(2), Fault::Reset, TEXT[..2].to_vec(), true),
        (At::Event(0), Fault::Reset, vec![], true),
        (At::Block(0), Fault::Error(529), vec!["message_start", "error"], false),
    ] {
        let model = ScriptedModel::start([say("Hi").fault(at, fault)]).await;
        let (body, broke) = read(post(&model).await.unwrap()).await;
        assert_eq!((events(&body), broke), (expected, breaks), "{at:?}");
    }
}

#[tokio::test]
async fn a_reset_at_the_start_sends_no_status() {
    let model = ScriptedModel::start([say("Hi").fault(At::Start, Fault::Reset)]).await;
    assert!(post(&model).await.is_err());
}

#[tokio::test]
async fn a_gate_holds_the_response_until_it_is_opened() {
    let gate = Gate::new();
    let model = ScriptedModel::start([say("Hi").fault(At::Start, Fault::Wait(gate.clone()))]).await;
    let mut response = Box::pin(post(&model));
    tokio::select! {
        _ = &mut response => panic!("answered through a closed gate"),
        () = gate.reached() => gate.open(),
    }
    assert_eq!(response.await.unwrap().status(), 200);
}

#[tokio::test]
async fn a_stall_lasts_until_the_model_is_dropped() {
    let model = ScriptedModel::start([say("Hi").fault(At::Event(0), Fault::Stall)]).await;
    let mut response = post(&model).await.unwrap();
    assert!(response.chunk().now_or_never().is_none());
    drop(model);
    assert_eq!(read(response).await, (String::new(), true));
}

#[test]
fn pings_and_delays_let_the_reply_go_on() {
    let second = Duration::from_secs(1);
    let turn =
        say("Hi").fault(At::End, Fault::Pings(2, second)).fault(At::Start, Fault::Delay(second));
    let response = send(&Script::new([turn]), &hello());
    assert!(matches!(response.before[..], [Step::Sleep(pause)] if pause == second));
    let body = String::from_utf8(response.bytes()).unwrap();
    assert_eq!(events(&body)[4..], ["ping", "ping", "message_delta", "message_stop"]);
}

#[test]
fn chunks_change_the_writes_but_not_the_bytes() {
    let turn = call("note", json!({ "text": "雪" }));
    let whole = send(&Script::new([turn.clone()]), &hello());
    let split = send(&Script::new([turn.chunks([7, usize::MAX])]), &hello());
    assert!(matches!(&split.body[..], [Step::Send(first), Step::Send(_)] if first.len() == 7));
    assert_eq!(split.bytes(), whole.bytes());
}

#[test]
fn an_unlogged_script_keeps_no_requests() {
    let script = Script::from_fn(|request| say(request.index().to_string())).unlogged();
    send(&script, &hello());
    assert!(String::from_utf8(send(&script, &hello()).bytes()).unwrap().contains(r#""text":"1""#));
    assert!(script.requests().is_empty());
}
