//! Spans, named and filled by OpenTelemetry's conventions for generative AI.

use serde_json::{Value, json};
use tracing::field::Empty;
use tracing::{Span, info_span};

use crate::conversation::{Block, ErrorKind, Part, Role, Stop, Turn, Usage};
use crate::provider::{Declaration, Provider, Request};
use crate::tool::{Call, Content, Output, ToolError};

macro_rules! model_span {
    ($operation:literal, $provider:expr, $conversation:expr, $($field:tt)*) => {
        info_span!(
            $operation,
            otel.status_code = Empty,
            error.type = Empty,
            gen_ai.operation.name = $operation,
            gen_ai.provider.name = $provider.name(),
            gen_ai.request.model = $provider.model(),
            gen_ai.conversation.id = $conversation,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            gen_ai.usage.cache_read.input_tokens = Empty,
            gen_ai.usage.cache_creation.input_tokens = Empty,
            $($field)*
        )
    };
}

pub(super) fn run(provider: &dyn Provider, conversation: &str) -> Span {
    model_span!("invoke_agent", provider, conversation,)
}

pub(super) fn chat(provider: &dyn Provider, conversation: &str) -> Span {
    model_span!(
        "chat",
        provider,
        conversation,
        otel.name = format!("chat {}", provider.model()),
        otel.kind = "client",
        gen_ai.response.id = Empty,
        gen_ai.response.finish_reasons = Empty,
        gen_ai.system_instructions = Empty,
        gen_ai.input.messages = Empty,
        gen_ai.output.messages = Empty,
    )
}

pub(super) fn tool(call: &Call, with_content: bool) -> Span {
    info_span!(
        "execute_tool",
        otel.name = format!("execute_tool {}", call.tool().name()),
        otel.status_code = Empty,
        error.type = Empty,
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = call.tool().name(),
        gen_ai.tool.type = "function",
        gen_ai.tool.call.id = call.id(),
        gen_ai.tool.call.arguments = with_content.then(|| call.arguments().to_string()),
        gen_ai.tool.call.result = Empty,
    )
}

pub(super) fn usage(span: &Span, usage: Usage) {
    // Exporters have no unsigned integers, and would write them as text.
    let count = |tokens| i64::try_from(tokens).unwrap_or(i64::MAX);
    span.record("gen_ai.usage.input_tokens", count(usage.total_input_tokens()));
    span.record("gen_ai.usage.output_tokens", count(usage.output_tokens));
    span.record("gen_ai.usage.cache_read.input_tokens", count(usage.cache_read_tokens));
    span.record("gen_ai.usage.cache_creation.input_tokens", count(usage.cache_write_tokens));
}

pub(super) fn request_content(span: &Span, request: &Request<'_>) {
    let messages = request.messages.iter().map(|sent| message(sent.role(), sent.parts()));
    span.record("gen_ai.input.messages", Value::from_iter(messages).to_string());
    let system = request.system.map(|text| json!([{"type": "text", "content": text}]).to_string());
    span.record("gen_ai.system_instructions", system);
}

pub(super) fn turn(span: &Span, turn: &Turn, with_content: bool) {
    if span.is_disabled() {
        return;
    }
    let reason = match &turn.stop {
        Stop::Finished => "stop",
        Stop::ToolUse => "tool_call",
        Stop::Paused => "pause",
        Stop::MaxTokens | Stop::ContextWindow => "length",
        Stop::Refused { .. } => "content_filter",
        Stop::Discarded(reason) | Stop::Other(reason) => reason,
    };
    usage(span, turn.usage);
    span.record("gen_ai.response.id", turn.id.as_deref());
    span.record("gen_ai.response.finish_reasons", json!([reason]).to_string());
    if with_content {
        let mut reply = message(Role::Assistant, turn.blocks.iter().map(Block::to_part).collect());
        reply["finish_reason"] = reason.into();
        span.record("gen_ai.output.messages", json!([reply]).to_string());
    }
}

fn message(role: Role, parts: Vec<Part>) -> Value {
    let parts = parts.into_iter().map(|part| match part {
        Part::Content(Content::Text { text }) => json!({"type": "text", "content": text}),
        Part::Content(other) => json!({"type": json!(other)["type"]}),
        Part::Call { id, name, arguments } => {
            json!({"type": "tool_call", "id": id, "name": name, "arguments": arguments})
        }
        Part::Result { id, output, .. } => {
            json!({"type": "tool_call_response", "id": id, "response": output.text()})
        }
    });
    json!({"role": role, "parts": Value::from_iter(parts)})
}

pub(super) fn outcome(span: &Span, outcome: &Result<Output, ToolError>, with_content: bool) {
    if let Err(error) = outcome {
        failure(span, &error.kind());
    }
    if with_content {
        span.record(
            "gen_ai.tool.call.result",
            outcome.as_ref().map_or_else(ToString::to_string, ToString::to_string),
        );
    }
}

pub(super) fn ending(span: &Span, kind: &ErrorKind) {
    match kind {
        ErrorKind::AwaitingApproval(_) => {}
        ErrorKind::Api(error) => failure(span, &error.kind),
        other => failure(span, other),
    }
}

/// Records only the variant's name, since its fields can quote the conversation.
pub(super) fn failure(span: &Span, kind: &dyn std::fmt::Debug) {
    if !span.is_disabled() {
        span.record("otel.status_code", "ERROR");
        span.record("error.type", format!("{kind:?}").split(['(', ' ']).next());
    }
}

pub(super) fn not_strict(declaration: &Declaration) {
    let reasons = declaration
        .tools
        .iter()
        .filter_map(|tool| Some(format!("{}: {}", tool.name, tool.not_strict_because.as_ref()?)));
    let reasons: Vec<_> = reasons.collect();
    if !reasons.is_empty() {
        let (model, count) = (&declaration.model, reasons.len());
        tracing::warn!(
            model,
            ?reasons,
            "{count} tools go out without the strict flag; their arguments are still checked"
        );
    }
}
