//! Error bodies in all their shapes.

use serde_json::json;
use tool_runtime::ApiErrorKind::{self, *};
use tool_runtime::testing::{ScriptedModel, Turn};
use tool_runtime::{Agent, ApiError};

use crate::{on_chat, on_responses, stream};

async fn error_of(turn: Turn, agent: fn(&ScriptedModel) -> Agent) -> ApiError {
    let model = ScriptedModel::start([turn]).await;
    agent(&model).run("Go").max_retries(0).await.unwrap_err().api().unwrap().clone()
}

#[tokio::test]
async fn each_shape_gives_its_kind_and_message() {
    let coded = |code: &str| json!({"error": {"message": "Why.", "code": code}});
    let cases: [(u16, _, ApiErrorKind); 11] = [
        (400, coded("model_not_found"), NotFound),
        (400, coded("context_length_exceeded"), PromptTooLong),
        (429, coded("insufficient_quota"), Billing),
        (429, coded("project_spend_limit_exceeded"), Billing),
        (429, coded("rate_limit_exceeded"), RateLimit),
        (413, coded("rate_limit_exceeded"), RequestTooLarge),
        (
            400,
            json!({"error": {"code": 400, "message": "Why.", "type": "exceed_context_size_error"}}),
            PromptTooLong,
        ),
        (400, json!({"object": "error", "message": "Why.", "code": "3051"}), InvalidRequest),
        (403, json!({"code": "Denied", "error": "Why."}), Permission),
        (401, json!({"detail": "Why."}), Authentication),
        (
            503,
            json!([{"error": {"code": 503, "message": "Why.", "status": "UNAVAILABLE"}}]),
            Overloaded,
        ),
    ];
    for (status, body, kind) in cases {
        let error = error_of(Turn::raw(status, body.to_string()), on_chat).await;
        assert_eq!((error.kind, &*error.message), (kind, "Why."), "{body}");
        assert_eq!(error.retryable, matches!(kind, RateLimit | Overloaded), "{body}");
    }
}

#[tokio::test]
async fn a_body_of_no_known_shape_is_quoted() {
    for body in ["<h1>Bad gateway</h1>", r#"{"detail":[{"loc":["body"]}]}"#] {
        let error = error_of(Turn::raw(502, body), on_chat).await;
        assert_eq!((error.kind, &*error.message), (Server, body));
    }
}

#[tokio::test]
async fn errors_inside_a_stream_are_typed() {
    let limit = json!({"code": "rate_limit_exceeded", "message": "Why."});
    let flat = json!({"type": "error", "code": "rate_limit_exceeded", "message": "Why."});
    let failed = json!({"type": "response.failed", "response": {"error": limit}});
    let in_choice = json!({"choices": [{"error": {"code": 429, "message": "Why."}}]});
    let errors = [
        error_of(stream([flat.clone()]), on_responses).await,
        error_of(stream([failed]), on_responses).await,
        error_of(stream([json!({"error": limit})]), on_responses).await,
        error_of(stream([flat]), on_chat).await,
        error_of(stream([in_choice]), on_chat).await,
    ];
    for error in errors {
        assert_eq!((error.kind, &*error.message), (RateLimit, "Why."));
    }
}
