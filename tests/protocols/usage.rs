//! Replies that break off are billed too.

use tool_runtime::testing::{Turn, say};
use tool_runtime::{ErrorKind, Event, Limit, json};

use crate::{Protocol, events_of};

on_every_protocol![
    every_attempt_is_counted,
    a_run_that_fails_has_its_usage,
    a_spent_budget_stops_the_retries,
];

/// Reports 100,000 tokens of input, and then fails.
fn broken(protocol: Protocol) -> Turn {
    let event = match protocol {
        Protocol::Messages => {
            json!({"type": "message_start", "message": {"usage": {"input_tokens": 100_000}}})
        }
        Protocol::Responses => json!({"type": "response.failed", "response": {
            "error": {"code": "server_error", "message": "Oops."},
            "usage": {"input_tokens": 100_000},
        }}),
        Protocol::Chat => json!({"error": {"code": 500}, "usage": {"prompt_tokens": 100_000}}),
    };
    Turn::raw(200, format!("data: {event}\n\n")).header("retry-after-ms", "1")
}

async fn every_attempt_is_counted(protocol: Protocol) {
    let scene = protocol.start([broken(protocol), broken(protocol), say("Hi.").usage(7, 1)]).await;
    let (mut told, mut totals) = (Vec::new(), None);
    for event in events_of(scene.agent().run("Go")).await {
        match event {
            Event::Usage(usage) => told.push(usage.input_tokens),
            Event::Done(reply) => totals = Some([reply.usage(), reply.conversation().usage()]),
            _ => {}
        }
    }
    assert_eq!(told, [100_000, 100_000, 7]);
    assert_eq!(totals.unwrap().map(|usage| usage.input_tokens), [200_007; 2]);
}

async fn a_run_that_fails_has_its_usage(protocol: Protocol) {
    let scene = protocol.start([broken(protocol), broken(protocol)]).await;
    let error = scene.agent().run("Go").max_retries(1).await.unwrap_err();
    assert!(error.api().is_some(), "{error}");
    assert_eq!(error.usage().input_tokens, 200_000);
}

async fn a_spent_budget_stops_the_retries(protocol: Protocol) {
    let scene = protocol.start((0..5).map(|_| broken(protocol))).await;
    let error = scene.agent().run("Go").max_total_tokens(150_000).await.unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::Limit(Limit::Tokens(150_000)));
    assert_eq!((scene.requests().len(), error.usage().input_tokens), (2, 200_000));
}
