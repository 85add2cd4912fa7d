//! A scripted model plays the real API here.

use std::fs;

use serde_json::json;
use tool_runtime::testing::{At, Fault, Recorder, Recording, ScriptedModel, Turn, call, say};
use tool_runtime::{Agent, Anthropic, Tool};

const KEY: &str = "sk-ant-very-secret";
const TOKEN: &str = "tok\"en-雪-4471";

fn agent(url: &str, result: &'static str) -> Agent {
    let schema = json!({ "type": "object" });
    let tool = Tool::new("look", "Looks it up.", schema, move |_| async move { result });
    Agent::new(Anthropic::new("claude-sonnet-5-6", KEY).base_url(url), tool)
}

/// Records a run in which the tool returns `result`, and gives the answer too.
async fn record(
    turns: impl IntoIterator<Item = Turn>,
    result: &'static str,
) -> (Recording, String) {
    let api = ScriptedModel::start(turns).await;
    let recorder = Recorder::start(api.url()).await.redact(TOKEN);
    let agent = agent(&format!("{}?key=in-the-query", recorder.url()), result);
    let reply = agent.header("x-gateway-token", "Bearer gateway-pass").run("Look").await.unwrap();
    assert_eq!(api.requests()[0].header("x-api-key"), Some(KEY));
    (recorder.recording(), reply.text().into())
}

#[tokio::test]
async fn a_saved_run_replays_with_its_failures() {
    let turns = [
        Turn::status(429).header("retry-after-ms", "1"),
        say("Lost").fault(At::End, Fault::Reset),
        call("look", json!({})),
        say("It is 雪").chunks([1]),
    ];
    let (recording, answer) = record(turns, "snow").await;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/run.json");
    recording.save(&path).unwrap();

    let model = ScriptedModel::start(Recording::load(&path).unwrap().replay()).await;
    let agent = agent(model.url(), "snow");
    assert_eq!(agent.run("Look").await.unwrap().text(), answer);
    assert_eq!(model.requests().len(), 4);
    assert!(agent.run("Look").await.unwrap_err().to_string().contains("have been used"));

    let edited = format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n"));
    fs::write(&path, edited).unwrap();
    assert_eq!(Recording::load(&path).unwrap(), recording);
    fs::write(&path, "{").unwrap();
    assert!(Recording::load(&path).unwrap_err().to_string().contains("run.json: EOF"));
}

#[tokio::test]
async fn a_changed_request_is_told_where_it_differs() {
    let (recording, _) = record([call("look", json!({})), say("Cold")], "snow").await;
    let model = ScriptedModel::start(recording.clone().replay()).await;
    let error = agent(model.url(), "rain").run("Look").await.unwrap_err().to_string();
    assert!(
        error.contains(r#"body.messages[2].content[0].content was "snow" and is now "rain""#),
        "{error}"
    );

    let model = ScriptedModel::start(recording.turns()).await;
    assert_eq!(agent(model.url(), "rain").run("Look").await.unwrap().text(), "Cold");
}

#[tokio::test]
async fn secrets_are_removed_even_when_split_across_events() {
    let text = format!("Use {TOKEN}, {KEY} and gateway-pass.");
    let turns = [
        call("look", json!({ "with": TOKEN })).fragments(3).header("set-cookie", "session=1"),
        say(&text).fragments(2),
    ];
    let (recording, answer) = record(turns, TOKEN).await;
    assert_eq!(answer, text);
    let saved = serde_json::to_string(&recording).unwrap();
    for secret in ["雪", "very-secret", "gateway-pass", "in-the-query", "session"] {
        assert!(!saved.contains(secret), "{secret} in {saved}");
    }

    // The tool still returns the real token, which the removed one stands for.
    let model = ScriptedModel::start(recording.replay()).await;
    let reply = agent(model.url(), TOKEN).run("Look").await.unwrap();
    assert_eq!(reply.text(), "Use [REDACTED], [REDACTED] and [REDACTED].");
    assert_eq!(model.calls()[0].arguments, json!({ "with": "[REDACTED]" }));
}

#[tokio::test]
async fn the_value_of_any_custom_header_is_removed_wherever_it_is_echoed() {
    let echo = Turn::error(403, "No access for open-sesame or in-the-query.");
    let api = ScriptedModel::start([echo.header("request-id", "req-open-sesame")]).await;
    let recorder = Recorder::start(api.url()).await;
    let agent = agent(&format!("{}?sig=in-the-query", recorder.url()), "");
    agent.header("x-tenant", "open-sesame").run("Look").await.unwrap_err();
    let saved = serde_json::to_string(&recorder.recording()).unwrap();
    assert!(saved.contains("No access for [REDACTED] or [REDACTED]."), "{saved}");
    assert!(!saved.contains("open-sesame") && saved.contains("application/json"), "{saved}");
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = ScriptedModel::start([say("Hi")]).await;
    let target = format!("{}/v1/messages", elsewhere.url());
    let api = ScriptedModel::start([Turn::raw(307, "").header("location", target)]).await;
    let recorder = Recorder::start(api.url()).await;
    assert!(agent(recorder.url(), "").max_retries(0).run("Look").await.is_err());
    assert!(elsewhere.requests().is_empty());
}
