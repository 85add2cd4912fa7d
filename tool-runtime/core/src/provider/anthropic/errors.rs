//! Error bodies, which come with a failed status or as an event inside a stream.

use serde_json::Value;

use crate::conversation::{ApiError, ApiErrorKind as Kind};
use crate::provider::blames_strictness;

pub(super) const FORCING_ADVICE: &str = "Leave the choice on `ToolChoice::Auto` and ask for the tool in the \
    prompt, or use `.answer::<T>()` to get structured data.";

/// The API has no codes for these. If it rewords one, the error is still an invalid request.
const TOO_COMPLEX: [&str; 5] = [
    "too complex for compilation",
    "compiled grammar is too large",
    "Too many strict tools",
    "too many optional parameters",
    "too many parameters with union types",
];

pub(super) fn parse(status: u16, body: &str) -> ApiError {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    let error = &parsed["error"];
    let mut message =
        error["message"].as_str().or(error.as_str()).unwrap_or(body.trim()).to_owned();
    let kind = match error["type"].as_str().unwrap_or_default() {
        "authentication_error" => Kind::Authentication,
        "billing_error" => Kind::Billing,
        "permission_error" => Kind::Permission,
        "not_found_error" => Kind::NotFound,
        "request_too_large" => Kind::RequestTooLarge,
        "rate_limit_error" => Kind::RateLimit,
        "timeout_error" => Kind::Timeout,
        "overloaded_error" => Kind::Overloaded,
        "exceed_context_size_error" => Kind::PromptTooLong,
        "invalid_request_error" if status == 200 => Kind::InvalidRequest,
        _ if status == 200 => Kind::Server,
        _ => Kind::of_status(status),
    };
    let blames_schema = kind == Kind::InvalidRequest && blames_strictness(&message);
    let kind = match kind {
        Kind::InvalidRequest if message.contains("prompt is too long") => Kind::PromptTooLong,
        Kind::InvalidRequest if TOO_COMPLEX.iter().any(|words| message.contains(words)) => {
            Kind::SchemaTooComplex
        }
        Kind::InvalidRequest if message.contains("tool_choice") => {
            message = format!("{message} {FORCING_ADVICE}");
            kind
        }
        _ => kind,
    };
    let code = error["details"]["error_code"].as_str().or(error["type"].as_str());
    let request_id = parsed["request_id"].as_str();
    ApiError {
        code: code.map(str::to_owned),
        request_id: request_id.map(str::to_owned),
        blames_schema,
        ..ApiError::new(kind, message)
    }
}
