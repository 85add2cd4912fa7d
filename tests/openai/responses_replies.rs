//! Replies of the Responses API, and how they go back.

use serde_json::{Value, json};
use tool_runtime::testing::{ScriptedModel, Turn, say};
use tool_runtime::{ErrorKind, Event};

use crate::{last_body, on_responses, ran, stream, whole};

fn call_item() -> Value {
    json!({"type": "function_call", "id": "fc_1", "call_id": "p", "name": "a", "arguments": "{}"})
}

fn message(text: &str, phase: &str) -> Value {
    let content = json!([{"type": "output_text", "text": text}]);
    json!({"type": "message", "role": "assistant", "phase": phase, "content": content})
}

fn completed(output: &[Value]) -> Value {
    json!({"type": "response.completed", "response": {"status": "completed", "output": output}})
}

/// The items that go back after `first`, without the prompt and the result.
async fn echoed(first: Turn) -> Vec<Value> {
    let model = ScriptedModel::start([first, say("Done.")]).await;
    on_responses(&model).run("Go").max_retries(0).await.unwrap();
    let input = last_body(&model)["input"].as_array().unwrap().clone();
    input[1..input.len() - 1].into()
}

#[tokio::test]
async fn every_item_goes_back_whole_and_in_order() {
    let mut call = call_item();
    call["namespace"] = "shop".into();
    let output = [
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "abc"}),
        json!({"type": "novel_call", "id": 7, "name": {"deep": [1]}, "status": ["odd"]}),
        message("Looking.", "commentary"),
        call,
    ];
    let scripted = output.iter().cloned().fold(Turn::new(), Turn::block);
    let news = json!({"type": "response.novel", "delta": {"a": 1}, "item": 5, "item_id": []});
    let at_the_end = stream([news, completed(&output)]);
    for turn in [scripted, at_the_end, whole(&json!({"output": output}))] {
        assert_eq!(echoed(turn).await, output);
    }
}

#[tokio::test]
async fn reasoning_that_would_be_refused_stays_out() {
    let sealed =
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "abc"});
    assert_eq!(echoed(stream([completed(&[call_item(), sealed])])).await, [call_item()]);

    let only_an_id = json!({"type": "reasoning", "id": "rs_1", "summary": []});
    let mut untied = call_item();
    untied.as_object_mut().unwrap().remove("id");
    assert_eq!(echoed(stream([completed(&[only_an_id, call_item()])])).await, [untied]);
}

#[tokio::test]
async fn events_need_no_index_and_a_finished_call_need_not_restate_its_arguments() {
    let item = |id| json!({"type": "function_call", "call_id": id, "name": "a", "arguments": ""});
    let about =
        |kind, id| json!({"type": format!("response.output_item.{kind}"), "item": item(id)});
    let more = |id, delta| json!({"type": "response.function_call_arguments.delta", "item_id": id, "delta": delta});
    let events = [
        about("added", "p"),
        about("added", "q"),
        more("q", r#"{"x":2}"#),
        more("p", r#"{"x":1}"#),
        about("done", "p"),
        about("done", "q"),
        completed(&[]),
    ];
    let model = ScriptedModel::start([stream(events), say("Done.")]).await;
    on_responses(&model).run("Go").await.unwrap();
    assert_eq!(ran(&model), [r#"a{"x":1}"#, r#"a{"x":2}"#]);
}

#[tokio::test]
async fn two_messages_are_two_paragraphs() {
    let output = [message("One moment.", "commentary"), message("Sunny.", "final_answer")];
    let model = ScriptedModel::start([stream([completed(&output)])]).await;
    let (mut events, mut shown) = (on_responses(&model).run("Go").stream(), String::new());
    while let Some(event) = events.next().await {
        match event.unwrap() {
            Event::Text(text) => shown += &text,
            Event::Done(reply) => assert_eq!(reply.text(), shown),
            _ => {}
        }
    }
    assert_eq!(shown, "One moment.\n\nSunny.");
}

#[tokio::test]
async fn a_refusal_is_no_answer() {
    let refusal = json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
    let model = ScriptedModel::start([Turn::new().block(refusal)]).await;
    let error = on_responses(&model).run("Go").await.unwrap_err();
    assert_eq!(
        error.kind(),
        &ErrorKind::Refused { category: None, explanation: Some("No.".into()) }
    );
}

#[tokio::test]
async fn a_call_that_never_ends_is_not_lost_in_silence() {
    let added = json!({"type": "response.output_item.added", "item": call_item()});
    let model = ScriptedModel::start([stream([added, completed(&[])])]).await;
    let error = on_responses(&model).run("Go").max_retries(0).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "malformed response: a call never ended [request req_scripted_0]"
    );
}
