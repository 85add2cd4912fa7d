//! Streams as servers really send them, and the events that an app sees.

use tool_runtime::testing::{Turn, say, think};
use tool_runtime::{ApiErrorKind, Event, Value, json, tool, tools};

use crate::{Bench, events, noting};

fn sse(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn start(index: usize, block: Value) -> Value {
    json!({"type": "content_block_start", "index": index, "content_block": block})
}

fn delta(index: usize, delta: Value) -> Value {
    json!({"type": "content_block_delta", "index": index, "delta": delta})
}

fn ending(reason: &str) -> [Value; 2] {
    [
        json!({"type": "message_delta", "delta": {"stop_reason": reason}}),
        json!({"type": "message_stop"}),
    ]
}

#[tokio::test]
async fn events_tell_the_whole_run_in_order() {
    let first = think("hm").say("Noting.").call("note", json!({"text": "milk"})).fragments(8);
    let bench = Bench::new([first, say("Done.")]).await;
    let describe = |event| match event {
        Event::Thinking(text) => format!("thinking {text}"),
        Event::Text(text) => format!("text {text}"),
        Event::CallStarted { name, .. } => format!("started {name}"),
        Event::CallArguments { fragment, .. } => format!("arguments {fragment}"),
        Event::CallRequested(call) => format!("requested {}", call.arguments),
        Event::CallResult { result, .. } => format!("result {}", result.unwrap()),
        Event::Usage(usage) => format!("usage {}", usage.output_tokens),
        Event::Done(reply) => format!("done {reply}"),
        other => panic!("{other:?}"),
    };
    let seen: Vec<_> = events(bench.agent.run("Go")).await.into_iter().map(describe).collect();
    let expected = [
        "thinking hm",
        "text Noting.",
        "started note",
        r#"arguments {"text":"#,
        r#"arguments "milk"}"#,
        "usage 5",
        r#"requested {"text":"milk"}"#,
        "result noted milk",
        "text Done.",
        "usage 5",
        "done Done.",
    ];
    assert_eq!(seen, expected);
}

#[tokio::test]
async fn a_stream_ends_with_the_error_and_nothing_after_it() {
    let bench = Bench::new([say("Half").stop("max_tokens")]).await;
    let items: Vec<_> = futures_util::StreamExt::collect(bench.agent.run("Go").stream()).await;
    assert!(matches!(items[..], [Ok(Event::Text(_)), Ok(Event::Usage(_)), Err(_)]), "{items:?}");
}

#[tokio::test]
async fn the_outcome_is_the_same_wherever_the_bytes_are_split() {
    for size in 1..=4 {
        let bench = Bench::new([noting("雪🙂שלום").chunks([size]), say("雪").chunks([size])]).await;
        assert_eq!(bench.agent.run("Go").await.unwrap().text(), "雪");
        assert_eq!(bench.journal.entries(), ["雪🙂שלום"]);
    }
}

#[tokio::test]
async fn a_call_without_arguments_runs_with_an_empty_object() {
    /// Check the line.
    #[tool]
    async fn ping() -> &'static str {
        "pong"
    }
    // The first two overlap and have no `input`, as llama.cpp sends them.
    let stream = [
        start(0, json!({"type": "tool_use", "id": "a", "name": "ping"})),
        start(1, json!({"type": "tool_use", "id": "b", "name": "ping"})),
        delta(0, json!({"type": "input_json_delta", "partial_json": ""})),
        start(2, json!({"type": "tool_use", "id": "c", "name": "ping", "input": {}})),
    ];
    let turn = Turn::raw(200, sse(&stream) + &sse(&ending("tool_use")));
    let bench = Bench::with("claude-sonnet-5-6", tools![ping], [turn, say("Up.")]).await;
    bench.agent.run("Go").await.unwrap();
    let calls: Vec<_> =
        bench.model.calls().into_iter().map(|call| (call.arguments, call.result)).collect();
    assert_eq!(calls, vec![(json!({}), "pong".to_owned()); 3]);
}

#[tokio::test]
async fn new_events_other_line_endings_and_a_plain_body_are_all_read() {
    let stream = [
        json!({"type": "newer_event", "index": "x", "delta": 3}),
        start(0, json!({"type": "text", "text": "H"})),
        delta(0, json!({"type": "newer_delta", "text": {"a": 1}})),
        delta(0, json!({"type": "text_delta", "text": "i"})),
    ];
    let stream = sse(&stream) + &sse(&ending("end_turn"));
    let whole = json!({"type": "message", "content": [{"type": "text", "text": "Hi"}], "stop_reason": "end_turn"});
    for turn in [
        Turn::raw(200, format!("\u{feff}: comment\n\n{stream}").replace('\n', "\r\n")),
        Turn::raw(200, stream.trim_end()).header("content-type", "application/json"),
        Turn::raw(200, format!("\n {whole}")).chunks([1]),
        Turn::raw(200, whole.to_string()).header("content-type", "application/json"),
    ] {
        assert_eq!(Bench::new([turn]).await.agent.run("Go").await.unwrap().text(), "Hi");
    }
}

#[tokio::test]
async fn deltas_that_only_look_like_their_neighbours_are_read_for_what_they_are() {
    let event = |index: usize, rest: &str| {
        let opening = r#"data: {"type":"content_block_delta","index":"#;
        format!("{opening}{index},\"delta\":{{\"type\":\"text_delta\",\"text\":{rest}\n\n")
    };
    let stream = [
        sse(&[1, 10].map(|index| start(index, json!({"type": "text", "text": ""})))),
        event(1, r#""a"}}"#),
        event(1, r#""}}\"\u00e9"}   } "#),
        event(1, r#""b","newer":{}}}"#),
        event(10, r#""z"}}"#),
        event(1, r#""c"},"newer":{"text":"no"}}"#),
        sse(&ending("end_turn")),
    ];
    let bench = Bench::new([Turn::raw(200, stream.concat())]).await;
    assert_eq!(bench.agent.run("Go").await.unwrap().text(), "a}}\"ébcz");
}

#[tokio::test]
async fn a_broken_stream_is_a_typed_error_and_runs_nothing() {
    let call = |index| {
        start(
            index,
            json!({"type": "tool_use", "id": format!("c{index}"), "name": "note", "input": {"text": "a"}}),
        )
    };
    let finished = |events: &[Value]| sse(events) + &sse(&ending("tool_use"));
    for (body, expected) in [
        (String::new(), ApiErrorKind::Connection),
        ("<html>gateway</html>".into(), ApiErrorKind::Connection),
        (sse(&[call(0), ending("tool_use")[0].clone()]), ApiErrorKind::Connection),
        (sse(&[call(0)]) + "data: {\"type\":\"mess", ApiErrorKind::Connection),
        ("data: {oops\n\n".to_owned() + &finished(&[call(0)]), ApiErrorKind::Malformed),
        (finished(&[call(0), call(0)]), ApiErrorKind::Malformed),
        (
            finished(&[delta(7, json!({"type": "text_delta", "text": "a"}))]),
            ApiErrorKind::Malformed,
        ),
        (finished(&[start(0, json!(3))]), ApiErrorKind::Malformed),
        (finished(&[call(0)]).replace(r#""note""#, r#""""#), ApiErrorKind::Malformed),
        (finished(&(0..1001).map(call).collect::<Vec<_>>()), ApiErrorKind::ResponseTooLarge),
    ] {
        let bench = Bench::new([Turn::raw(200, body.clone())]).await;
        let error = bench.agent.run("Go").max_retries(0).await.unwrap_err();
        assert_eq!(error.api().map(|error| error.kind), Some(expected), "{body:.200}: {error}");
        assert!(bench.journal.entries().is_empty());
    }
}

#[tokio::test]
async fn a_reply_without_a_stop_reason_is_no_answer() {
    let stream = [start(0, json!({"type": "text", "text": "Hi"})), json!({"type": "message_stop"})];
    let error = Bench::new([Turn::raw(200, sse(&stream))]).await.agent.run("Go").await.unwrap_err();
    assert!(matches!(error.kind(), tool_runtime::ErrorKind::Incomplete { .. }), "{error}");
}

#[tokio::test]
async fn a_megabyte_arrives_whole_in_small_fragments() {
    let text = "0123456789".repeat(100_000);
    let fragments = (0..100_000)
        .map(|_| delta(0, json!({"type": "input_json_delta", "partial_json": "0123456789"})));
    let piece = |json: &str| delta(0, json!({"type": "input_json_delta", "partial_json": json}));
    let opening = [
        start(0, json!({"type": "tool_use", "id": "a", "name": "note", "input": {}})),
        piece(r#"{"text":""#),
    ];
    let stream: Vec<_> = opening
        .into_iter()
        .chain(fragments)
        .chain([piece(r#""}"#)])
        .chain(ending("tool_use"))
        .collect();
    let bench = Bench::new([Turn::raw(200, sse(&stream)), say("Done.")]).await;
    bench.agent.run("Go").await.unwrap();
    assert_eq!(bench.journal.entries(), [text]);
}
