//! Error bodies, in all the shapes that servers give them.

use serde_json::Value;

use crate::conversation::{ApiError, ApiErrorKind as Kind};
use crate::provider::blames_strictness;

/// The server checked the model's call and found it wrong. Another try may go better.
const BAD_GENERATION: [&str; 2] = ["tool_use_failed", "json_validate_failed"];

const TOO_LONG: [&str; 4] =
    ["maximum context length", "context window", "prompt is too long", "input token count"];

pub(super) fn parse(status: u16, body: &str) -> ApiError {
    let whole: Value = serde_json::from_str(body).unwrap_or_default();
    let outer = whole.get(0).unwrap_or(&whole);
    let error = outer.get("error").filter(|inner| inner.is_object()).unwrap_or(outer);

    let said = [&error["message"], &error["error"], &error["detail"]];
    let mut message = said.into_iter().find_map(Value::as_str).unwrap_or(body.trim()).to_owned();
    // A gateway's own message says little without that of the server behind it.
    if let Some(upstream) = error["metadata"]["raw"].as_str() {
        message = format!("{message}: {upstream}");
    }

    let names = [&error["code"], &error["type"], &error["status"]].map(Value::as_str);
    let code = names.into_iter().flatten().next();
    let inner_status = [&error["status_code"], &error["code"]]
        .into_iter()
        .find_map(|code| u16::try_from(code.as_u64()?).ok().filter(|n| (400..600).contains(n)));
    // Some servers call a request that can never fit a rate limit, which waiting would not cure.
    let named = names.into_iter().flatten().find_map(kind_named).filter(|_| status != 413);
    let kind = named.unwrap_or_else(|| match (status, inner_status) {
        (200, None) if names.contains(&Some("invalid_request_error")) => Kind::InvalidRequest,
        (200, inner) => inner.map_or(Kind::Server, Kind::of_status),
        _ => Kind::of_status(status),
    });

    let try_again = code.is_some_and(|code| BAD_GENERATION.contains(&code));
    let kind = if kind == Kind::InvalidRequest && !try_again { refine(&message) } else { kind };
    let mut error = ApiError { code: code.map(str::to_owned), ..ApiError::new(kind, message) };
    error.retryable |= try_again;
    error
}

fn kind_named(name: &str) -> Option<Kind> {
    Some(match name {
        "invalid_api_key" | "authentication_error" => Kind::Authentication,
        "insufficient_quota" | "credit_balance_exhausted" | "billing_not_active" => Kind::Billing,
        _ if name.ends_with("_spend_limit_exceeded") => Kind::Billing,
        "model_not_found" => Kind::NotFound,
        "context_length_exceeded" | "exceed_context_size_error" => Kind::PromptTooLong,
        "invalid_function_parameters" | "invalid_json_schema" => Kind::SchemaTooComplex,
        "invalid_prompt" | "invalid_image" | "invalid_image_url" => Kind::InvalidRequest,
        "rate_limit_exceeded" => Kind::RateLimit,
        "server_is_overloaded" | "overloaded_error" => Kind::Overloaded,
        _ => return None,
    })
}

/// Most servers have no codes for these.
fn refine(message: &str) -> Kind {
    let message = message.to_lowercase();
    if TOO_LONG.iter().any(|words| message.contains(words)) {
        Kind::PromptTooLong
    } else if blames_strictness(&message) {
        Kind::SchemaTooComplex
    } else {
        Kind::InvalidRequest
    }
}

pub(super) fn malformed(why: impl ToString) -> ApiError {
    ApiError::new(Kind::Malformed, why.to_string())
}

pub(super) fn ended_early() -> ApiError {
    ApiError::new(Kind::Connection, "the stream ended before the reply was complete")
}
