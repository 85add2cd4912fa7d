//! Traffic that others recorded from real servers, in `$TOOL_RUNTIME_RECORDINGS/openai`.

use std::collections::BTreeSet;
use std::{env, fs};

use serde_json::{Value, json};
use tool_runtime::testing::{Script, ScriptedModel, Turn, say};
use tool_runtime::{Agent, ErrorKind, Part};

use crate::{echoes, last_body};

/// How each exchange of each file ends: in so many calls, in text, or in an error, with `+` if
/// that is worth a retry.
const ENDINGS: [(&str, &str); 33] = [
    ("chat-alibaba-stream-empty-id-in-later-deltas", "1"),
    ("chat-deepseek-error-400-forced-tool-choice", "InvalidRequest InvalidRequest"),
    ("chat-deepseek-parallel-second-call-cut", "cut"),
    ("chat-deepseek-stream-reasoning-content-echo", "1 text"),
    ("chat-gemini-empty-call-id-thought-signature", "1 text"),
    ("chat-groq-error-400-tool-use-failed", "InvalidRequest+ 1 text"),
    ("chat-groq-stream-error-event-tool-use-failed", "InvalidRequest+ 1 text"),
    ("chat-groq-stream-parallel-null-arguments", "2 text"),
    ("chat-llamacpp-stream-reasoning-tool-roundtrip", "1 text"),
    ("chat-mistral-stream-no-index-no-type", "1"),
    ("chat-ollama-reasoning-tool-output", "text 1"),
    ("chat-openai-error-404-unknown-model", "NotFound"),
    ("chat-openai-parallel-strict-tools", "2 text"),
    ("chat-openai-stream-arguments-cut-by-length", "cut"),
    ("chat-openai-stream-parallel-calls", "2 text"),
    ("chat-openai-stream-refusal", "refused"),
    ("chat-openai-stream-strict-tool-roundtrip", "1 text"),
    ("chat-openrouter-error-429", "RateLimit+ RateLimit+ RateLimit+"),
    ("chat-openrouter-missing-arguments-key", "1"),
    ("chat-openrouter-stream-comments-signed-reasoning", "1 text"),
    ("chat-openrouter-stream-cut-call-reported-as-tool-calls", "cut"),
    ("chat-openrouter-stream-error-inside-200", "InvalidRequest"),
    ("chat-snowflake-empty-finish-reason", "1 text"),
    ("responses-bedrock-call-id-reused-across-turns", "1 1 text text"),
    ("responses-chatgpt-stream-empty-final-output", "2 text"),
    ("responses-deepseek-stream-tool-roundtrip", "1 text"),
    ("responses-openai-encrypted-reasoning-phase", "1 text"),
    ("responses-openai-error-400-orphan-reasoning-item", "text InvalidRequest text"),
    ("responses-openai-stream-error-quota", "Billing"),
    ("responses-openai-stream-incomplete-mid-call", "cut"),
    ("responses-openai-stream-parallel-calls", "2 text"),
    ("responses-openai-stream-three-turn-reasoning", "1 text text"),
    ("responses-openai-strict-tool-roundtrip", "1 text"),
];

fn exchanges(name: &str) -> Vec<Value> {
    let path = format!("{}/openai/{name}.json", env::var("TOOL_RUNTIME_RECORDINGS").unwrap());
    let mut file: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    serde_json::from_value(file["exchanges"].take()).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The JSON of a whole response, or of each of its events.
fn payloads(response: &Value) -> Vec<Value> {
    let body = response["body"].as_str().unwrap();
    let events = body.lines().filter_map(|line| line.strip_prefix("data:"));
    [body].into_iter().chain(events).filter_map(|json| serde_json::from_str(json).ok()).collect()
}

/// Gives an agent one recorded response, and checks what it sends back.
async fn ending(is_chat: bool, response: &Value) -> String {
    let turn =
        Turn::raw(response["status"].as_u64().unwrap() as u16, response["body"].as_str().unwrap())
            .header("content-type", response["content_type"].as_str().unwrap());
    let model = ScriptedModel::start([turn, say("Done."), say("Done.")]).await;
    let provider = if is_chat { model.compatible("m") } else { model.openai("m") };
    let agent = Agent::new(provider, echoes([])).max_retries(0);
    let reply = match agent.run("Go").await {
        Ok(reply) => reply,
        Err(error) => {
            return match error.kind() {
                ErrorKind::Api(it) => {
                    format!("{:?}{}", it.kind, if it.retryable { "+" } else { "" })
                }
                ErrorKind::MaxTokens { .. } => "cut".into(),
                ErrorKind::Refused { explanation: Some(_), .. } => "refused".into(),
                other => panic!("{other}"),
            };
        }
    };
    assert!(reply.usage().output_tokens > 0 && !reply.text().is_empty());
    let saved: tool_runtime::Conversation =
        serde_json::from_value(json!(reply.conversation())).unwrap();
    agent.resume(saved).prompt("More").await.unwrap();

    let (sent, payloads) = (last_body(&model), payloads(response));
    if is_chat {
        check_message(&sent["messages"][1], &payloads);
    } else {
        check_items(&list(&sent["input"])[1..], &payloads);
    }
    let parts = reply.conversation().messages()[1].parts();
    match parts.iter().filter(|part| matches!(part, Part::Call { .. })).count() {
        0 => "text".into(),
        calls => calls.to_string(),
    }
}

fn check_items(sent: &[Value], payloads: &[Value]) {
    let done = payloads.iter().filter(|event| event["type"] == "response.output_item.done");
    let items = list(&payloads[0]["output"]).iter().chain(done.map(|event| &event["item"]));
    let items = Vec::from_iter(items.cloned());
    assert!(!items.is_empty());
    assert_eq!(sent[..items.len()], items);
}

fn check_message(sent: &Value, payloads: &[Value]) {
    let choices = payloads.iter().map(|payload| &payload["choices"][0]);
    let pieces = Vec::from_iter(choices.map(|it| it.get("delta").unwrap_or(&it["message"])));
    let joined = |values: &[&Value], pointer: &str| -> String {
        values.iter().filter_map(|value| value.pointer(pointer)?.as_str()).collect()
    };
    for pointer in [
        "/content",
        "/reasoning",
        "/reasoning_content",
        "/reasoning_details/0/text",
        "/reasoning_details/0/signature",
        "/extra_content/google/thought_signature",
    ] {
        assert_eq!(joined(&[sent], pointer), joined(&pieces, pointer), "{pointer}");
    }
    for refused in ["annotations", "audio", "channel", "function_call", "refusal"] {
        assert_eq!(sent.get(refused), None);
    }

    let got = Vec::from_iter(pieces.iter().flat_map(|piece| list(&piece["tool_calls"])));
    let sent = Vec::from_iter(list(&sent["tool_calls"]));
    assert_eq!(joined(&sent, "/function/name"), joined(&got, "/function/name"));
    let [sent_arguments, arguments] =
        [&sent, &got].map(|calls| joined(calls, "/function/arguments"));
    assert_eq!(sent_arguments.replace("{}", ""), arguments.replace("null", "").replace("{}", ""));
    match joined(&got, "/id") {
        ids if ids.is_empty() => assert_eq!(joined(&sent, "/id").len(), 9 * sent.len()),
        ids => assert_eq!(joined(&sent, "/id"), ids),
    }
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn every_reply_is_decoded_and_echoed_and_every_error_is_typed() {
    let folder = fs::read_dir(env::var("TOOL_RUNTIME_RECORDINGS").unwrap() + "/openai").unwrap();
    let files =
        BTreeSet::from_iter(folder.map(|file| file.unwrap().file_name().into_string().unwrap()));
    assert_eq!(files, ENDINGS.map(|(name, _)| format!("{name}.json")).into());

    for (name, expected) in ENDINGS {
        println!("{name}");
        let mut endings = Vec::new();
        for exchange in exchanges(name) {
            endings.push(ending(name.starts_with("chat"), &exchange["response"]).await);
        }
        assert_eq!(endings.join(" "), expected, "{name}");
    }
}

#[test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
fn the_scripted_model_takes_the_requests_that_real_servers_took() {
    let mut refused = Vec::new();
    for (name, _) in ENDINGS {
        for exchange in exchanges(name).iter().filter(|it| it["request"]["body"].is_object()) {
            let (script, request) = (Script::new([say("Hello.")]), &exchange["request"]);
            let (path, body) = (request["path"].as_str().unwrap(), request["body"].to_string());
            script.respond(path, [("authorization", "Bearer key")], body.as_bytes());
            refused.extend(script.refusals().into_iter().map(|why| (name, why)));
        }
    }
    // The one request that a real server refused for its form.
    let [(name, why)] = &refused[..] else { panic!("{refused:#?}") };
    assert!(
        name.ends_with("orphan-reasoning-item") && why.contains("following item"),
        "{name}: {why}"
    );
}
