//! Typed answers.

use std::collections::BTreeMap;

use tool_runtime::testing::{call, say};
use tool_runtime::{input, json, tools};

use crate::Protocol;

on_every_protocol![
    a_typed_answer_follows_calls,
    a_wrong_answer_is_asked_for_again,
    an_answer_need_not_be_an_object_or_fit_strict_mode,
];

/// A price.
#[input]
#[derive(Debug, PartialEq)]
struct Quote {
    /// In cents.
    total_cents: u32,
    /// Anything else to know.
    note: Option<String>,
}

async fn a_typed_answer_follows_calls(protocol: Protocol) {
    let answer = say(r#"{"total_cents": 1250, "note": null}"#);
    let scene = protocol.start([call("ping", json!({})), answer]).await;
    let answer = scene.agent().run("Price?").answer::<Quote>().await.unwrap();
    assert_eq!(answer.value, Quote { total_cents: 1250, note: None });
    assert!(scene.requests()[0].body().to_string().contains("total_cents"));
}

async fn a_wrong_answer_is_asked_for_again(protocol: Protocol) {
    let scene = protocol.start([say(r#"{"total_cents": -1}"#), say(r#"{"total_cents": 1}"#)]).await;
    let answer = scene.agent_with(tools![]).run("Price?").answer::<Quote>().await.unwrap();
    assert_eq!(answer.value.total_cents, 1);
    assert!(scene.requests()[1].prompt().contains("total_cents"));
}

async fn an_answer_need_not_be_an_object_or_fit_strict_mode(protocol: Protocol) {
    let scene = protocol.start([say(r#"{"value": [1, 2]}"#), say(r#"{"lamp": 3}"#)]).await;
    let agent = scene.agent_with(tools![]);
    assert_eq!(agent.run("List").answer::<Vec<u8>>().await.unwrap().value, [1, 2]);
    let stock = agent.run("Stock").answer::<BTreeMap<String, u8>>().await.unwrap();
    assert_eq!(stock.value["lamp"], 3);
}
