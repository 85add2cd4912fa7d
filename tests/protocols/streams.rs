//! Events, and replies however they are cut up.

use tool_runtime::testing::{At, Fault, call, say, think};
use tool_runtime::{Event, json};

use crate::{Protocol, events_of};

on_every_protocol![
    events_come_in_order,
    bytes_can_be_split_anywhere,
    a_large_argument_arrives_whole,
    a_read_only_call_can_start_before_its_reply_ends,
];

async fn events_come_in_order(protocol: Protocol) {
    let first = think("Hm, ok").say("Wait.").call_as("c1", "order", json!({"id": 7})).fragments(4);
    let scene = protocol.start([first, say("Seven.")]).await;
    let describe = |event| match event {
        Event::Thinking(text) => format!("think {text}"),
        Event::Text(text) => format!("say {text}"),
        Event::CallStarted { id, name } => format!("start {id} {name}"),
        Event::CallArguments { id, fragment } => format!("more {id} {fragment}"),
        Event::Usage(usage) => format!("usage {}", usage.total_tokens()),
        Event::CallRequested(call) => format!("call {} {}", call.id, call.arguments),
        Event::CallResult { id, result, .. } => format!("result {id} {}", result.unwrap().text()),
        Event::Done(reply) => format!("done {reply}"),
        other => panic!("{other:?}"),
    };
    let events = events_of(scene.agent().run("Go")).await;
    let expected = [
        "think Hm, ",
        "think ok",
        "say Wait",
        "say .",
        "start c1 order",
        r#"more c1 {"id"#,
        r#"more c1 ":7}"#,
        "usage 15",
        r#"call c1 {"id":7}"#,
        "result c1 7",
        "say Seven.",
        "usage 15",
        "done Seven.",
    ];
    assert_eq!(Vec::from_iter(events.into_iter().map(describe)), expected);
}

async fn bytes_can_be_split_anywhere(protocol: Protocol) {
    let query = "雪 \"}{\\ 🌨";
    let turns = [call("search", json!({"query": query})), say("雪です")];
    let scene = protocol.start(turns.map(|turn| turn.fragments(1).chunks([1, 2]))).await;
    assert_eq!(scene.agent().run("Go").await.unwrap().text(), "雪です");
    assert_eq!(scene.done(), [format!("{query} None 10")]);
}

async fn a_large_argument_arrives_whole(protocol: Protocol) {
    let query = "}{".repeat(40_000);
    let first = call("search", json!({"query": query})).fragments(10).chunks([1 << 16]);
    let scene = protocol.start([first, say("Done.")]).await;
    scene.agent().run("Go").await.unwrap();
    assert!(scene.done() == [format!("{query} None 10")]);
    assert!(scene.calls()[0].arguments["query"] == query);
}

async fn a_read_only_call_can_start_before_its_reply_ends(protocol: Protocol) {
    let gate = tool_runtime::testing::Gate::new();
    let first = call("open", json!({"now": true})).fault(At::End, Fault::Wait(gate.clone()));
    let open = tool_runtime::Tool::new("open", "Open.", json!({"type": "object"}), move |_| {
        gate.open();
        async { "opened" }
    });
    let scene = protocol.start([first, say("Done.")]).await;
    let agent = scene.agent_with(open.read_only().into()).start_calls_early();
    agent.run("Go").max_time(std::time::Duration::from_secs(120)).await.unwrap();
    assert_eq!(scene.results(), ["opened"]);
}
