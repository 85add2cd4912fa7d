use std::sync::LazyLock;

use opentelemetry::trace::{SpanKind, Status, TracerProvider};
use opentelemetry_sdk::trace::{InMemorySpanExporter, SdkTracerProvider, SpanData};
use tool_runtime::testing::{Turn, call, say, think};
use tool_runtime::{Output, Run, Tool, ToolError, Value, json};
use tracing_subscriber::layer::SubscriberExt;

use crate::{Bench, assert_has, shop};

/// Global, as in an app: whether a span is enabled is cached for all threads.
static EXPORTER: LazyLock<InMemorySpanExporter> = LazyLock::new(|| {
    let exporter = InMemorySpanExporter::default();
    let provider = SdkTracerProvider::builder().with_simple_exporter(exporter.clone()).build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("test"));
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();
    exporter
});

/// The spans of a run's trace, in the order in which they ended.
async fn spans(run: Run) -> Vec<SpanData> {
    let (exporter, handle) = (&*EXPORTER, run.handle());
    let _ = run.await;
    let id = handle.ended().await.id().to_owned();
    let mut spans = exporter.get_finished_spans().unwrap();
    let own = spans.iter().find(|span| attribute(span, "gen_ai.conversation.id") == id).unwrap();
    let trace = own.span_context.trace_id();
    spans.retain(|span| span.span_context.trace_id() == trace);
    spans
}

fn attribute(span: &SpanData, key: &str) -> Value {
    match span.attributes.iter().rfind(|pair| pair.key.as_str() == key).map(|pair| &pair.value) {
        Some(opentelemetry::Value::I64(number)) => json!(number),
        other => json!(other.map(ToString::to_string)),
    }
}

#[tokio::test]
async fn spans_follow_the_conventions() {
    let first = Turn::new().call_as("call_1", "balance", json!({})).cached(100, 20);
    let bench = Bench::new([first, say("Done")]);
    let spans = spans(bench.agent.run("Go")).await;
    let names: Vec<_> = spans.iter().map(|span| &*span.name).collect();
    let chat = "chat claude-sonnet-5-6";
    assert_eq!(names, [chat, "execute_tool balance", chat, "invoke_agent"]);
    assert!(spans[..3].iter().all(|span| span.parent_span_id == spans[3].span_context.span_id()));
    assert_eq!(spans[0].span_kind, SpanKind::Client);
    for (span, key, value) in [
        (0, "operation.name", json!("chat")),
        (0, "provider.name", json!("anthropic")),
        (0, "request.model", json!("claude-sonnet-5-6")),
        (0, "response.finish_reasons", json!(r#"["tool_call"]"#)),
        (0, "usage.input_tokens", json!(130)),
        (0, "usage.cache_read.input_tokens", json!(100)),
        (1, "operation.name", json!("execute_tool")),
        (1, "tool.name", json!("balance")),
        (1, "tool.call.id", json!("call_1")),
        (3, "operation.name", json!("invoke_agent")),
        (3, "usage.output_tokens", json!(10)),
    ] {
        assert_eq!(attribute(&spans[span], &format!("gen_ai.{key}")), value, "{key}");
    }
}

#[tokio::test(start_paused = true)]
async fn failures_are_marked_with_their_type_and_a_pause_is_none() {
    let bench = Bench::new([Turn::status(529), call("ship", json!({})), crate::refunding(5)]);
    let failed = spans(bench.agent.run("Go").max_turns(1)).await;
    let types: Value = failed.iter().map(|span| attribute(span, "error.type")).collect();
    assert_eq!(types, json!(["Overloaded", null, "OutcomeUnknown", "Limit"]));
    assert!(matches!(failed[0].status, Status::Error { .. }));
    assert!(spans(bench.agent.run("Go")).await.iter().all(|span| span.status == Status::Unset));
}

#[tokio::test]
async fn a_sub_agents_spans_are_under_its_call() {
    let bench = Bench::new([call("clerk", json!({"task": "Do it"})), say("Did it"), say("Done")]);
    let spans =
        spans(bench.deploy(bench.deploy(shop()).into_tool("clerk", "Ask.")).run("Go")).await;
    assert_eq!([&spans[2].name, &spans[3].name], ["invoke_agent", "execute_tool clerk"]);
    assert_eq!(spans[2].parent_span_id, spans[3].span_context.span_id());
}

#[tokio::test]
async fn content_is_left_out_unless_asked_for() {
    let run = || {
        let tool = |name, result: Result<&'static str, ToolError>| {
            Tool::new(name, "Do.", json!({"type": "object"}), move |_| {
                std::future::ready(result.clone())
            })
        };
        let calls = think("private thought").call("good", json!({"a": "private argument"}));
        let calls = calls.call("bad", json!({})).call("private_name", json!({}));
        let bench = Bench::new([calls, say("private answer").stop("max_tokens")]);
        let tools = shop().with(tool("good", Ok("private result")));
        let tools = tools.with(tool("bad", Err(ToolError::new("private error"))));
        bench.deploy(tools).run("private prompt").system("private system")
    };
    let quiet = format!("{:?}", spans(run()).await);
    assert!(!quiet.contains("private") && !quiet.contains("secret"), "{quiet}");
    let full = format!("{:?}", spans(run().trace_content()).await);
    for content in ["prompt", "system", "argument", "result", "error", "answer"] {
        assert_has(&full, &format!("private {content}"));
    }
    assert!(!full.contains("secret"));
}

#[tokio::test]
async fn data_for_the_app_is_in_no_span() {
    let tool = Tool::new("query", "Query.", json!({"type": "object"}), |_| async {
        Output::new("3 rows").for_app("for the app")
    });
    let bench = Bench::new([call("query", json!({})), say("Done")]);
    let full = format!("{:?}", spans(bench.deploy(tool).run("Go").trace_content()).await);
    assert!(full.contains("3 rows") && !full.contains("for the app"), "{full}");
}
