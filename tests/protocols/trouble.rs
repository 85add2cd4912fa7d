//! Replies that are cut or refused, and requests that fail.

use std::time::Duration;

use tool_runtime::testing::{At, Fault, Turn, call, say};
use tool_runtime::{ApiErrorKind, ErrorKind, Event, json};

use crate::{Protocol, events_of};

on_every_protocol![
    a_cut_reply_runs_nothing_and_can_be_resumed,
    a_refused_reply_runs_nothing,
    an_unknown_reason_to_stop_is_no_answer,
    a_retry_never_repeats_a_tool,
    a_broken_stream_is_discarded_and_retried,
    errors_are_typed,
    silence_is_a_timeout,
    pings_are_skipped,
];

fn shipping() -> Turn {
    call("ship", json!({"to": [{"city": "Oslo"}]}))
}

async fn a_cut_reply_runs_nothing_and_can_be_resumed(protocol: Protocol) {
    let cuts = [r#"{"to": [{"city": "Os"#, ""].map(|arguments| {
        say("Sending.").call("ping", json!({})).call_raw("ship", arguments).stop("max_tokens")
    });
    for cut in cuts {
        let scene = protocol.start([cut, say("Again.")]).await;
        let error = scene.agent().run("Go").await.unwrap_err();
        assert_eq!(error.kind(), &ErrorKind::MaxTokens { partial: "Sending.".into() });
        scene.agent().resume(error.conversation()).await.unwrap();
        assert!(scene.done().is_empty() && !scene.last_body().contains("Sending."));
    }
}

async fn a_refused_reply_runs_nothing(protocol: Protocol) {
    let scene = protocol.start([shipping().stop("refusal")]).await;
    let error = scene.agent().run("Go").await.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Refused { .. }), "{error}");
    assert!(scene.done().is_empty());
}

async fn an_unknown_reason_to_stop_is_no_answer(protocol: Protocol) {
    let scene = protocol.start([say("Half").stop("out_of_ink")]).await;
    let error = scene.agent().run("Go").await.unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::Incomplete { reason: "out_of_ink".into() });
}

async fn a_retry_never_repeats_a_tool(protocol: Protocol) {
    let failing = |status| Turn::status(status).header("retry-after-ms", "1");
    let turns = [failing(429), shipping(), failing(500), failing(503), say("Sent.")];
    let scene = protocol.start(turns).await;
    assert_eq!(scene.agent().run("Go").await.unwrap().text(), "Sent.");
    assert_eq!(scene.done(), ["Oslo None false"]);
    let requests = scene.requests();
    assert_eq!(requests[2].bytes(), requests[4].bytes());
}

async fn a_broken_stream_is_discarded_and_retried(protocol: Protocol) {
    let faults =
        [(Fault::Error(529), "overloaded"), (Fault::Cut, "ended"), (Fault::Reset, "connection")];
    for (fault, words) in faults {
        let broken = shipping().say("Lost").fault(At::End, fault).header("retry-after-ms", "1");
        let scene = protocol.start([broken, say("Whole.")]).await;
        let events = events_of(scene.agent().run("Go")).await;
        let told =
            |event: &Event| matches!(event, Event::Retry { reason, .. } if reason.contains(words));
        assert!(events.iter().any(told), "{events:?}");
        assert!(scene.done().is_empty() && !scene.last_body().contains("Lost"));
    }
}

async fn errors_are_typed(protocol: Protocol) {
    use ApiErrorKind::{Authentication, Billing, InvalidRequest, NotFound, Permission};
    let kinds = [
        (400, InvalidRequest),
        (401, Authentication),
        (402, Billing),
        (403, Permission),
        (404, NotFound),
    ];
    for (status, kind) in kinds {
        let scene = protocol.start([Turn::error(status, "No.")]).await;
        let error = scene.agent().run("Go").await.unwrap_err();
        let error = error.api().unwrap();
        assert_eq!((error.kind, error.status, &*error.message), (kind, Some(status), "No."));
        assert_eq!(error.request_id.as_deref(), Some("req_scripted_0"));
    }
}

async fn silence_is_a_timeout(protocol: Protocol) {
    let scene = protocol.start([say("Never").fault(At::Event(1), Fault::Stall)]).await;
    let run = scene.agent().run("Go").idle_timeout(Duration::from_millis(50)).max_retries(0);
    let error = run.await.unwrap_err();
    let error = error.api().unwrap();
    assert!(error.kind == ApiErrorKind::Timeout && error.retryable, "{error}");
}

async fn pings_are_skipped(protocol: Protocol) {
    let scene =
        protocol.start([say("Late.").fault(At::Event(1), Fault::Pings(3, Duration::ZERO))]).await;
    assert_eq!(scene.agent().run("Go").max_retries(0).await.unwrap().text(), "Late.");
}
