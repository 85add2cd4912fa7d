//! Where keys come from, and where they never go.

use std::process::Command;

use tool_runtime::provider::{Http, Transport};
use tool_runtime::testing::{ScriptedModel, Turn, say};
use tool_runtime::{Agent, Anthropic, ApiError, json, tools};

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

/// Calls on a token service, and adds its credentials as it sends.
struct Signing {
    token_service: String,
}

impl Transport for Signing {
    async fn send(
        &self,
        http: &Http,
        mut request: reqwest::Request,
    ) -> Result<reqwest::Response, ApiError> {
        let service = self.token_service.parse().unwrap();
        http.send(reqwest::Request::new(reqwest::Method::POST, service)).await?;
        request.headers_mut().insert("authorization", "Bearer signed-token".parse().unwrap());
        request.url_mut().set_query(Some("sig=signed-query"));
        http.send(request).await
    }
}

#[tokio::test]
async fn no_field_of_an_error_quotes_a_credential_wherever_it_was_added() {
    let echo = format!("{KEY} custom-value signed-token signed-query");
    let body = json!({"error": {"type": echo, "message": echo}}).to_string();
    let model = ScriptedModel::start([Turn::raw(401, body).header("request-id", &echo)]).await;
    let inner = Anthropic::new("claude-sonnet-5-6", KEY).base_url(model.url());
    let agent =
        Agent::new(inner.transport(Signing { token_service: model.url().into() }), tools![]);
    let error = agent.run("Go").header("x-tenant", "custom-value").await.unwrap_err();
    let ApiError { message, code, request_id, .. } = error.api().unwrap().clone();
    let hidden = ["[redacted]"; 4].join(" ");
    assert_eq!([message, code.unwrap(), request_id.unwrap()], [&*hidden; 3]);
}

#[tokio::test]
async fn a_request_to_loopback_does_not_take_the_proxy_from_later_ones() {
    const TEST: &str = "a_request_to_loopback_does_not_take_the_proxy_from_later_ones";
    if std::env::var_os(CHILD).is_some() {
        // The name leads to this server, unless the request goes through the proxy.
        let direct = ScriptedModel::start([say("Direct.")]).await;
        let address: std::net::SocketAddr = direct.url()["http://".len()..].parse().unwrap();
        let url = format!("http://model.test:{}", address.port());
        let inner = Anthropic::new("claude-sonnet-5-6", KEY).base_url(url);
        let agent =
            Agent::new(inner.transport(Signing { token_service: direct.url().into() }), tools![]);
        let agent = agent.configure_http(move |client| client.resolve("model.test", address));
        return println!("{}", agent.run("Go").await.unwrap());
    }
    let proxy = ScriptedModel::start([say("By proxy.")]).await;
    let variables = [("HTTP_PROXY", proxy.url()), ("http_proxy", proxy.url()), ("NO_PROXY", "")];
    let output = in_child(TEST, &variables).await;
    assert!(output.contains("By proxy."), "{output}");
}
