//! Each stop reason, and what stays in the history after it.

use tool_runtime::testing::{Turn, say, think};
use tool_runtime::{ErrorKind, Event, Limit, json};

use crate::{Bench, events, noting, reloaded};

#[tokio::test]
async fn an_unfinished_reply_runs_nothing_and_leaves_the_history_sendable() {
    let partial = || "Let me".to_owned();
    let incomplete = |reason: &str| ErrorKind::Incomplete { reason: reason.into() };
    for (stop, expected) in [
        ("max_tokens", ErrorKind::MaxTokens { partial: partial() }),
        ("model_context_window_exceeded", ErrorKind::ContextWindow { partial: partial() }),
        ("refusal", ErrorKind::Refused { category: Some("cyber".into()), explanation: None }),
        ("server_timeout", incomplete("server_timeout")),
        ("newer_reason", incomplete("newer_reason")),
        ("stop_sequence", incomplete("a call in a reply that asks for no results")),
    ] {
        let turn = say("Let me")
            .call("note", json!({"text": "whole"}))
            .call_raw("note", r#"{"text": "ha"#);
        let turn =
            turn.stop(stop).field("stop_details", json!({"type": "refusal", "category": "cyber"}));
        let bench = Bench::new([turn, say("Second try.")]).await;

        let error = bench.agent.run("Go").await.unwrap_err();
        assert_eq!(*error.kind(), expected);
        assert_eq!(error.usage().output_tokens, 5, "a dropped reply is still billed");
        assert_eq!(bench.agent.resume(error.conversation()).await.unwrap().text(), "Second try.");
        assert_eq!(bench.body(1)["messages"], bench.body(0)["messages"]);
        assert!(bench.journal.entries().is_empty());
    }
}

#[tokio::test]
async fn a_reply_that_failed_its_schema_is_asked_for_again_twice() {
    let failed = || noting("bad").stop("schema_enforcement_failed");
    let bench = Bench::new([failed(), failed(), say("Done."), failed(), failed(), failed()]).await;
    let seen = events(bench.agent.run("Go")).await;
    assert_eq!(seen.iter().filter(|event| matches!(event, Event::Retry { .. })).count(), 2);
    assert!(matches!(
        bench.agent.run("Go").await.unwrap_err().kind(),
        ErrorKind::Incomplete { .. }
    ));
    assert!(bench.journal.entries().is_empty());
}

#[tokio::test]
async fn a_reply_with_nothing_to_say_finishes_and_is_not_sent_back() {
    for empty in [Turn::new(), say(""), say("\n"), think("hm"), Turn::new().stop("stop_sequence")] {
        let bench = Bench::new([noting("a"), empty, say("Yes.")]).await;
        let reply = bench.agent.run("Go").await.unwrap();
        assert_eq!(reply.text(), "");
        bench.agent.resume(reply.conversation()).prompt("Done?").await.unwrap();
        assert_eq!(bench.body(2)["messages"].as_array().unwrap().len(), 4);
    }
}

#[tokio::test]
async fn tool_use_without_a_call_finishes() {
    let bench = Bench::new([say("Nothing to do.").stop("tool_use")]).await;
    let reply = bench.agent.run("Go").await.unwrap();
    assert_eq!(reply.text(), "Nothing to do.");
    assert_eq!(bench.agent.resume(reply.conversation()).await.unwrap().text(), "Nothing to do.");
    assert_eq!(bench.model.requests().len(), 1, "a finished conversation asks nothing");
}

#[tokio::test]
async fn thinking_and_unknown_blocks_go_back_whole_and_empty_text_does_not() {
    let unknown = json!({"type": "newer_block", "z": [1.5, null], "a": {"deep": true}});
    let turn = think("first")
        .think("second")
        .say("")
        .block(unknown.clone())
        .call("note", json!({"text": "a"}));
    let bench = Bench::new([turn, say("Done.")]).await;
    let error = bench.agent.run("Go").max_turns(1).await.unwrap_err();
    bench.agent.resume(reloaded(error.conversation())).await.unwrap();

    let content = &bench.body(1)["messages"][1]["content"];
    assert_eq!(
        (&content[0]["thinking"], &content[1]["thinking"]),
        (&json!("first"), &json!("second"))
    );
    assert_ne!(content[0]["signature"], content[1]["signature"]);
    assert_eq!((&content[2], &content[3]["type"]), (&unknown, &json!("tool_use")));
}

#[tokio::test]
async fn a_pause_goes_back_without_a_user_message_and_counts_as_a_turn() {
    let search = |id: u8| json!({"type": "server_tool_use", "id": format!("srvtoolu_{id}"), "name": "web_search", "input": {"query": "a"}});
    let found = |id: u8| json!({"type": "web_search_tool_result", "tool_use_id": format!("srvtoolu_{id}"), "content": []});
    let turns = [
        Turn::new().block(search(1)).stop("pause_turn"),
        Turn::new().block(found(1)).block(search(2)).stop("pause_turn"),
        Turn::new().block(found(2)).say("Found."),
        say("You too."),
    ];
    let native = tool_runtime::Native::new(
        "anthropic",
        json!({"type": "web_search_20250305", "name": "web_search"}),
    );
    let bench = Bench::with(
        "claude-sonnet-5-6",
        tool_runtime::Tool::hosted("web_search", "Search.", native).into(),
        turns,
    )
    .await;

    let error = bench.agent.run("Go").max_turns(2).await.unwrap_err();
    assert_eq!(*error.kind(), ErrorKind::Limit(Limit::Turns(2)));
    assert_eq!(bench.body(1)["messages"][1], json!({"role": "assistant", "content": [search(1)]}));
    assert_eq!(bench.body(1)["messages"].as_array().unwrap().len(), 2);

    let reply = bench.agent.resume(error.conversation()).prompt("Thanks").await.unwrap();
    assert_eq!(reply.text(), "You too.");
    assert_eq!(
        bench.body(2)["messages"].as_array().unwrap().len(),
        3,
        "the prompt waits for the server"
    );
}
