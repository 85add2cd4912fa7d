//! The many ways in which servers of Chat Completions write a reply.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tool_runtime::provider::{Delta, Provider};
use tool_runtime::testing::{ScriptedModel, Turn, say};
use tool_runtime::{ApiErrorKind, ErrorKind, OpenAi};

use crate::{last_body, on_chat, ran, stream, whole};

fn chunk(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

fn reply(deltas: impl IntoIterator<Item = Value>, reason: &str) -> Turn {
    let last = json!({"choices": [{"finish_reason": reason}]});
    stream(deltas.into_iter().map(chunk).chain([last, json!("[DONE]")]))
}

/// A delta from `index|id|name|arguments`, where `-` leaves a field out.
fn piece(fields: &str) -> Value {
    let [index, id, name, arguments] = Vec::from_iter(fields.split('|'))[..] else { panic!() };
    let mut call = json!({"function": {}});
    if let Ok(index) = index.parse::<u8>() {
        call["index"] = index.into();
    }
    if id != "-" {
        call["id"] = id.into();
    }
    for (field, value) in [("name", name), ("arguments", arguments)] {
        if value != "-" {
            call["function"][field] = value.replace('\'', "\"").into();
        }
    }
    json!({"tool_calls": [call]})
}

async fn answered(first: Turn) -> ScriptedModel {
    let model = ScriptedModel::start([first, say("Done.")]).await;
    on_chat(&model).run("Go").max_retries(0).await.unwrap();
    model
}

#[tokio::test]
async fn pieces_find_their_calls() {
    let (one, two) = (r#"a{"x":1}"#, r#"a{"x":2}"#);
    let cases: [(&str, &[&str], &[&str]); 14] = [
        ("no index", &["-|p|a|{'x':", "-|-|-|1}", "-|q|a|{'x':2}"], &[one, two]),
        ("from 1", &["1|p|a|{'x':", "1|-|-|1}", "2|q|a|{'x':2}"], &[one, two]),
        ("always 0", &["0|p|a|", "0|-|-|{'x':1}", "0|q|a|", "0|-|-|{'x':2}"], &[one, two]),
        ("interleaved", &["0|p|a|{'x':", "1|q|a|{'x':", "1|-|-|2}", "0|-|-|1}"], &[one, two]),
        ("by id alone", &["0|p|a|{'x':", "0|q|a|{'x':", "0|p|-|1}", "0|q|-|2}"], &[one, two]),
        ("neither", &["-||a|{'x':1}", "-||a|{'x':1}", "-|-|b|-"], &[one, one, "b{}"]),
        ("same id", &["-|p|a|{'x':1}", "-|p|a|{'x':2}"], &[one, two]),
        ("empty later", &["0|p|a|{'x'", "0|||:1}", "0|||"], &[one]),
        ("repeated head", &["0|p|a|{'x':", "0|p|a|{}", "0|p|a|}", "0|p|a|"], &[r#"a{"x":{}}"#]),
        ("fresh id each time", &["0|p|a|{'x':", "0|q|-|1}", "0|r|-|"], &[one]),
        ("restated", &["0|p|a|{'x':", "0|-|-|1}", "0|p|a|{'x':1}"], &[one]),
        ("late name", &["0|p|-|{'x':", "0|-|a|1}"], &[one]),
        ("no arguments", &["0|p|a|null", "1|q|a|-", "2|r|a|"], &["a{}", "a{}", "a{}"]),
        ("braces in text", &["-||a|{'x':'}", "-||a|{'}"], &[r#"a{"x":"}{"}"#]),
    ];
    for (case, pieces, expected) in cases {
        let model = answered(reply(pieces.iter().copied().map(piece), "tool_calls")).await;
        assert_eq!(ran(&model), expected, "{case}");
    }
}

#[tokio::test]
async fn arguments_sent_as_an_object_go_back_as_a_string() {
    let call = json!({"id": "p", "function": {"name": "a", "arguments": {"x": 1}}});
    let model = answered(whole(&json!({"choices": [{"message": {"tool_calls": [call]}}]}))).await;
    let echoed = &last_body(&model)["messages"][1]["tool_calls"][0];
    assert_eq!(echoed["function"]["arguments"], r#"{"x":1}"#);
    assert_eq!(echoed["id"], "p");
}

#[tokio::test]
async fn calls_count_whatever_the_reason_says() {
    for reason in ["stop", "", "function_call", "NEW_REASON"] {
        assert_eq!(ran(&answered(reply([piece("0|p|a|{}")], reason)).await), ["a{}"], "{reason}");
    }
    let without_done = [chunk(piece("0|p|a|{}")), json!({"choices": [{"finish_reason": "stop"}]})];
    assert_eq!(ran(&answered(stream(without_done)).await), ["a{}"]);
}

#[tokio::test]
async fn a_cut_stands_whatever_follows() {
    let reasons = ["length", "tool_calls"].map(|it| json!({"choices": [{"finish_reason": it}]}));
    let model =
        ScriptedModel::start([stream([chunk(piece("0|p|a|"))].into_iter().chain(reasons))]).await;
    let error = on_chat(&model).run("Go").await.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::MaxTokens { .. }), "{error}");
}

#[tokio::test]
async fn a_malformed_call_is_asked_for_again() {
    let model = answered(reply([], "function_call_filter: MALFORMED_FUNCTION_CALL")).await;
    assert_eq!(model.requests()[0].bytes(), model.requests()[1].bytes());
}

#[tokio::test]
async fn unknown_fields_go_back_where_they_came() {
    let signature = json!({"vendor": {"signature": "s1"}});
    let detail = |fields: Value| json!({"reasoning_details": [fields]});
    let deltas = [
        json!({"reasoning": "Le", "channel": "analysis", "audio": {"id": "", "expires_at": 0}}),
        json!({"reasoning": "t's", "novel": "kept"}),
        detail(json!({"index": 0, "type": "text", "text": "a", "signature": ""})),
        detail(json!({"index": 0, "type": "text", "text": "b"})),
        detail(json!({"index": 0, "type": "text", "signature": "s2"})),
        detail(json!({"index": 0, "type": "text", "text": "c"})),
        detail(json!({"index": 0, "type": "sealed", "data": "d"})),
        detail(json!({"index": 0, "type": "sealed", "data": "e"})),
        piece("0|p|a|{}"),
        json!({"tool_calls": [{"index": 1, "extra_content": signature}]}),
    ];
    let model = answered(reply(deltas, "stop")).await;
    let function = json!({"name": "a", "arguments": "{}"});
    let expected = json!({
        "role": "assistant",
        "content": null,
        "novel": "kept",
        "reasoning": "Let's",
        "reasoning_details": [
            {"index": 0, "type": "text", "text": "ab", "signature": "s2"},
            {"index": 0, "type": "text", "text": "c"},
            {"index": 0, "type": "sealed", "data": "d"},
            {"index": 0, "type": "sealed", "data": "e"},
        ],
        "tool_calls": [{"id": "p", "type": "function", "function": function, "extra_content": signature}],
    });
    assert_eq!(last_body(&model)["messages"][1], expected);
}

#[tokio::test]
async fn content_can_be_a_list_and_the_last_usage_wins() {
    let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]});
    let usage = |output: u8| json!({"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": output}});
    let events = [
        usage(1),
        chunk(json!({"content": [thinking, {"type": "text", "text": "Yes"}]})),
        chunk(json!({"content": ", sure."})),
        usage(4),
        json!("[DONE]"),
    ];
    let model = ScriptedModel::start([stream(events).header("content-type", "text/plain")]).await;
    let reply = on_chat(&model).run("Go").await.unwrap();
    assert_eq!((reply.text(), reply.usage().total_tokens()), ("Yes, sure.", 13));
}

#[tokio::test]
async fn what_is_no_reply_is_an_error() {
    use ApiErrorKind::{Connection, Malformed, ResponseTooLarge, Server};
    let many = (0..10_001).map(|n| piece(&format!("-|id{n}|a|{{}}")));
    let cases = [
        (stream([json!("[DONE]")]), Connection),
        (stream([chunk(json!({"content": "Half"}))]), Connection),
        (Turn::raw(200, "<html>Welcome</html>"), Connection),
        (stream([json!("{not json")]), Malformed),
        (reply([json!({"content": 5})], "stop"), Malformed),
        (reply([piece("0|p|-|{}")], "stop"), Malformed),
        (reply([json!({"content": "Half"})], "error"), Server),
        (whole(&json!({"choices": []})), Server),
        (reply(many, "stop"), ResponseTooLarge),
    ];
    for (turn, kind) in cases {
        let model = ScriptedModel::start([turn]).await;
        let error = on_chat(&model).run("Go").max_retries(0).await.unwrap_err();
        assert_eq!(error.api().map(|error| error.kind), Some(kind), "{error}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_order_of_pieces_panics_or_completes_a_call_twice(
        pieces in prop::collection::vec(r"[-01]\|[-pq]?\|[-ab]?\|[{}'\\雪]{0,4}", 0..12)
    ) {
        let mut decoder = OpenAi::compatible("http://localhost/v1", "local").unwrap().decoder();
        let (mut started, mut completed) = (0, 0);
        let chunks = pieces.iter().map(|fields| chunk(piece(fields)).to_string());
        for data in chunks.chain(["[DONE]".into()]) {
            decoder.event(&data, &mut |delta| {
                started += usize::from(matches!(delta, Delta::CallStarted { .. }));
                completed += usize::from(matches!(delta, Delta::CallComplete { .. }));
            }).unwrap();
        }
        prop_assert!(completed <= started);
        if let Ok(turn) = decoder.finish() {
            prop_assert_eq!(turn.blocks.len(), started);
        }
    }
}

#[tokio::test]
async fn interleaved_calls_without_ids_keep_their_own_fragments() {
    use tool_runtime::Event;

    let piece = |index: u8, function: serde_json::Value| {
        let call = json!({"index": index, "function": function});
        json!({"choices": [{"delta": {"tool_calls": [call]}}]})
    };
    let pieces = [
        piece(0, json!({"name": "a", "arguments": r#"{"x":"#})),
        piece(1, json!({"name": "b", "arguments": r#"{"y":"#})),
        piece(0, json!({"arguments": "1}"})),
        piece(1, json!({"arguments": "2}"})),
        json!("[DONE]"),
    ];
    let model = ScriptedModel::start([crate::stream(pieces), say("Done.")]).await;
    let mut streamed = std::collections::BTreeMap::<String, String>::new();
    let (mut events, mut requested) = (on_chat(&model).run("Go").stream(), Vec::new());
    while let Some(event) = events.next().await {
        match event.unwrap() {
            Event::CallArguments { id, fragment } => *streamed.entry(id).or_default() += &fragment,
            Event::CallRequested(call) => requested.push(streamed.remove(&call.id)),
            _ => {}
        }
    }
    assert_eq!(requested, [Some(r#"{"x":1}"#.into()), Some(r#"{"y":2}"#.into())]);
}
