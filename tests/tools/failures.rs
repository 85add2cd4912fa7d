//! Errors, panics and timeouts become results.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use tool_runtime::{Call, Tool, ToolError, ToolErrorKind, Toolset, json};

use crate::{error, log, tool_of};

fn explode() -> String {
    panic!("password hunter2")
}

#[tokio::test]
async fn a_panic_goes_to_the_log_and_not_to_the_model() {
    for tool in [
        tool_of("later", async |_| explode()),
        tool_of("at_once", |_| std::future::ready(explode())),
        Tool::blocking("blocking", "Blocks.", json!({"type": "object"}), |_| explode()),
    ] {
        let error = error(&tool.clone().into(), json!({})).await;
        assert_eq!(error.kind(), ToolErrorKind::Panicked);
        assert!(!error.to_string().contains("hunter2"));
        assert!(
            log::text().lines().any(|line| line.contains(tool.name()) && line.contains("hunter2"))
        );
    }
}

#[tokio::test]
async fn the_secrets_in_urls_reach_neither_the_model_nor_the_log() {
    for (message, expected) in [
        (
            "no route to postgres://app:s3cret@db:5432/crm.",
            "no route to postgres://[redacted]@db:5432/crm.",
        ),
        (
            "sending (https://a.example/v1?key=s3cret&b=2): reset",
            "sending (https://a.example/v1?[redacted]): reset",
        ),
        (
            "https://s3cret@git.example/x and http://b/#s3cret",
            "https://[redacted]@git.example/x and http://b/#[redacted]",
        ),
        ("bad url redis://:s3/cr?et@[::1]:6379", "bad url redis://[redacted]@[::1]:6379"),
        ("amqp://u:12/s3cret@mq/ is down", "amqp://[redacted]@mq/ is down"),
        ("tried a://u:s3cret@one,a://u:s3cret@two", "tried a://[redacted]@one,a://[redacted]@two"),
        (r#"{"url":"https://h/p?to=a@b.c&t=s3cret"}"#, r#"{"url":"https://h/p?[redacted]"}"#),
        ("https://h:8080/@bob is private", "https://h:8080/@bob is private"),
    ] {
        let tool = tool_of("fetch", move |_| async move { Err::<(), _>(message) });
        assert_eq!(error(&tool.into(), json!({})).await.message(), expected);
        assert!(!log::text().contains("s3cret"));
    }
}

#[tokio::test]
async fn structure_reaches_the_model_without_secrets() {
    let tool = tool_of("fetch", async |_| {
        Err::<(), _>(
            ToolError::new("busy").code("rate").details(json!({"at": ["https://h/?k=s3cret"]})),
        )
    });
    let expected = r#"{"error":"busy","code":"rate","details":{"at":["https://h/?[redacted]"]}}"#;
    assert_eq!(error(&tool.into(), json!({})).await.to_string(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_timeout_leaves_the_outcome_unknown_unless_nothing_can_have_changed() {
    let hang = || tool_of("hang", |_| std::future::pending::<()>());
    let write = error(&hang().into(), json!({})).await;
    assert_eq!(write.kind(), ToolErrorKind::OutcomeUnknown);
    assert!(
        write.message().starts_with("The call timed out after 60s; outcome unknown"),
        "{write}"
    );

    let read = error(&hang().read_only().timeout(Duration::from_secs(2)).into(), json!({})).await;
    assert_eq!(
        (read.kind(), read.message()),
        (ToolErrorKind::TimedOut, "The call timed out after 2s.")
    );
}

#[tokio::test]
async fn the_repeat_of_a_timed_out_blocking_call_does_not_overlap_it() {
    let (release, released) = mpsc::channel::<()>();
    let (started, mut has_started) = tokio::sync::mpsc::unbounded_channel();
    let (released, entered) = (Mutex::new(released), Arc::new(AtomicUsize::new(0)));
    let count = Arc::clone(&entered);
    let tools = Toolset::from(Tool::blocking(
        "write",
        "Blocks.",
        json!({"type": "object"}),
        move |call: Call| {
            count.fetch_add(1, SeqCst);
            started.send(call).unwrap();
            let _ = released.lock().unwrap().recv();
        },
    ));

    // Giving a call up is what a timeout does, without the wait.
    let first = tokio::select! {
        _ = tools.call("write", "{}") => unreachable!(),
        call = has_started.recv() => call.unwrap(),
    };
    assert!(first.cancellation().is_cancelled());

    let repeat =
        tools.call("write", "{}").tool_timeout(Duration::from_millis(20)).await.unwrap_err();
    assert!(repeat.message().contains("without starting"), "{repeat}");
    assert_eq!(entered.load(SeqCst), 1);

    drop(release);
    tools.call("write", "{}").await.unwrap();
    assert_eq!(entered.load(SeqCst), 2);
}
