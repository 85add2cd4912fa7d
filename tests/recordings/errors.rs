use serde_json::Value;
use tool_runtime::testing::ScriptedModel;
use tool_runtime::{Agent, ApiErrorKind, tools};

use crate::{recordings, text};

fn expected_kind(recording: &str) -> ApiErrorKind {
    match recording.strip_prefix("error-").unwrap() {
        "400-prompt-too-long" => ApiErrorKind::PromptTooLong,
        "400-strict-17-union-params"
        | "400-strict-21-tools"
        | "400-strict-25-optional-params"
        | "400-strict-too-complex-24-optional-in-one-tool" => ApiErrorKind::SchemaTooComplex,
        other => match &other[..3] {
            "400" => ApiErrorKind::InvalidRequest,
            "401" => ApiErrorKind::Authentication,
            "404" => ApiErrorKind::NotFound,
            "429" => ApiErrorKind::RateLimit,
            _ => panic!("no kind is listed for {recording}"),
        },
    }
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn every_error_is_typed_and_keeps_its_message_and_request_id() {
    let mut seen = 0;
    for (name, exchanges) in recordings() {
        for exchange in exchanges.iter().filter(|exchange| exchange.status != 200) {
            let body: Value = serde_json::from_str(&exchange.body).unwrap();
            // Without the header, the id has to come from the body.
            let model = ScriptedModel::start([exchange.turn().header("request-id", "")]).await;
            let agent = Agent::new(model.anthropic("claude-sonnet-4-6"), tools![]).max_retries(0);
            let error = agent.run("Hello").await.unwrap_err();

            let api = error.api().unwrap_or_else(|| panic!("{name}: {error}"));
            assert_eq!(api.kind, expected_kind(&name), "{name}");
            assert_eq!(api.status, Some(exchange.status), "{name}");
            assert_eq!(api.message, text(&body["error"]["message"]), "{name}");
            assert_eq!(api.request_id.as_deref(), body["request_id"].as_str(), "{name}");
            assert_eq!(api.retryable, exchange.status == 429, "{name}");
            assert_eq!(error.conversation().messages().len(), 1, "{name}");
            seen += 1;
        }
    }
    assert!(seen >= 13, "only {seen} errors were found");
}
