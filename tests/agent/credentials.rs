//! Where keys come from, and where they never go.

use std::process::Command;

use tool_runtime::testing::{ScriptedModel, Turn, say};
use tool_runtime::{Agent, Anthropic, tools};

use crate::strict::many;

const KEY: &str = "sk-ant-secret-0123456789";
const CHILD: &str = "TOOL_RUNTIME_TEST_CHILD";

/// Runs the calling test again in a new process with these variables, where `as_child` takes over.
async fn in_child(test: &str, variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    for name in ["API_KEY", "AUTH_TOKEN", "BASE_URL", "CUSTOM_HEADERS"] {
        command.env_remove(format!("ANTHROPIC_{name}"));
    }
    command
        .args([&format!("credentials::{test}"), "--exact", "--nocapture"])
        .env(CHILD, "1")
        .envs(variables.to_vec());
    String::from_utf8(tokio::process::Command::from(command).output().await.unwrap().stdout)
        .unwrap()
}

async fn as_child() -> bool {
    if std::env::var_os(CHILD).is_some() {
        let run = async {
            Agent::new(Anthropic::from_env("claude-haiku-4-5")?, many(12, 3)).run("Go").await
        };
        println!("{:?}", run.await.map(|reply| reply.to_string()));
    }
    std::env::var_os(CHILD).is_some()
}

#[tokio::test]
async fn settings_come_from_the_environment() {
    const TEST: &str = "settings_come_from_the_environment";
    if as_child().await {
        return;
    }
    let model = ScriptedModel::start([say("One."), say("Two.")]).await;
    let url = ("ANTHROPIC_BASE_URL", model.url());
    assert!(
        in_child(TEST, &[url, ("ANTHROPIC_API_KEY", "")])
            .await
            .contains("set the environment variable ANTHROPIC_API_KEY")
    );
    let malformed = in_child(TEST, &[url, ("ANTHROPIC_API_KEY", "sk-ant\nsecret")]).await;
    assert!(malformed.contains("x-api-key") && !malformed.contains("secret"), "{malformed}");

    let both = [url, ("ANTHROPIC_API_KEY", "key\r\n"), ("ANTHROPIC_AUTH_TOKEN", "token")];
    assert!(in_child(TEST, &both).await.contains("One."));
    let token =
        [url, ("ANTHROPIC_AUTH_TOKEN", "token"), ("ANTHROPIC_CUSTOM_HEADERS", "X-A: 1\nX-B: 2")];
    assert!(in_child(TEST, &token).await.contains("Two."));

    let requests = model.requests();
    let headers = |index: usize| {
        ["x-api-key", "authorization", "x-b"].map(|name| requests[index].header(name))
    };
    assert_eq!(headers(0), [Some("key"), None, None]);
    assert_eq!(headers(1), [None, Some("Bearer token"), Some("2")]);
    assert_eq!(requests[0].bytes(), requests[1].bytes(), "two processes send the same bytes");
}

#[tokio::test]
async fn a_key_is_in_no_output_even_if_the_server_quotes_it() {
    let model = ScriptedModel::start([Turn::error(401, format!("bad key {KEY}\u{1b}[2J"))]).await;
    let provider = Anthropic::new("claude-sonnet-5-6", KEY).base_url(model.url());
    let agent = Agent::new(provider.clone(), tools![]);
    let error = agent.run("Go").await.unwrap_err();
    let saved = serde_json::to_string(error.conversation()).unwrap();
    let shown = format!(
        "{provider:?} {agent:?} {:?} {error} {error:?} {:?} {saved}",
        agent.run("Go"),
        error.kind()
    );
    assert!(
        shown.contains("bad key [redacted]") && !shown.contains(KEY) && !shown.contains('\u{1b}'),
        "{shown}"
    );
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = ScriptedModel::start([say("Got your key.")]).await;
    let location = format!("{}/v1/messages", elsewhere.url());
    let model = ScriptedModel::start([Turn::raw(307, "").header("location", location)]).await;
    let agent =
        Agent::new(Anthropic::new("claude-sonnet-5-6", KEY).base_url(model.url()), tools![]);
    let run = agent
        .run("Go")
        .configure_http(|client| client.redirect(reqwest::redirect::Policy::limited(5)));
    assert!(run.await.unwrap_err().to_string().contains("redirects"));
    assert!(elsewhere.requests().is_empty());
}
