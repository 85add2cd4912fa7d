//! Calls, their arguments and their results.

use tool_runtime::testing::{Turn, call, say};
use tool_runtime::{Decision, Document, Image, Output, Tool, ToolChoice, json, tools};

use crate::Protocol;

on_every_protocol![
    a_call_and_its_result_make_a_round_trip,
    parallel_calls_are_answered_in_order,
    bad_arguments_get_an_error_and_the_run_goes_on,
    null_gives_the_default_at_any_depth,
    a_call_without_arguments_runs_with_an_empty_object,
    a_large_id_keeps_every_digit,
    empty_odd_and_reused_ids_still_pair_calls_with_results,
    descriptions_and_examples_reach_the_model,
    an_approver_decides_each_call,
    forcing_lasts_for_one_turn,
    images_and_documents_reach_the_model,
];

async fn a_call_and_its_result_make_a_round_trip(protocol: Protocol) {
    let first = say("Looking.").call("search", json!({"query": "lamp", "limit": 2}));
    let scene =
        protocol.start([first.usage(100, 20).cached(300, 40), say("Two lamps.").usage(7, 3)]).await;
    let reply = scene.agent().system("Be brief.").run("Any lamps?").await.unwrap();

    assert_eq!(reply.text(), "Two lamps.");
    assert_eq!(scene.results(), ["lamp None 2"]);
    let last = scene.requests().pop().unwrap();
    assert_eq!((last.system(), last.prompt(), last.tools().len()), ("Be brief.", "Any lamps?", 7));
    assert!(scene.last_body().contains("Looking."));
    let used = reply.usage();
    let counts =
        [used.input_tokens, used.cache_read_tokens, used.cache_write_tokens, used.output_tokens];
    assert_eq!(counts, [107, 300, 40, 23]);
}

async fn parallel_calls_are_answered_in_order(protocol: Protocol) {
    let calls = call("order", json!({"id": 7}))
        .call("order", json!({"id": 0}))
        .call("serch", json!({}))
        .call("tag", json!({"labels": {"a": "1", "b": "2"}}));
    let scene = protocol.start([calls, say("Done.")]).await;
    scene.agent().run("Go").await.unwrap();

    let calls = scene.calls();
    assert_eq!(Vec::from_iter(calls.iter().map(|call| call.is_error)), [false, true, true, false]);
    assert_eq!([&calls[0].result, &calls[1].result, &calls[3].result], ["7", "no such order", "2"]);
    assert!(calls[2].result.contains("serch"), "{calls:?}");
}

async fn bad_arguments_get_an_error_and_the_run_goes_on(protocol: Protocol) {
    let calls = call("search", json!({"query": "lamp", "limit": 300}))
        .call("search", json!({"query": "lamp", "limit": 5.5}))
        .call("ship", json!({"to": [{"city": "Oslo"}, {"ctiy": "Rome"}]}))
        .call_raw("search", r#"{"query": "lam"#)
        .call_raw("search", "[1]");
    let mended = call("search", json!({"query": "lamp", "limit": 5.0}));
    let scene = protocol.start([calls, mended, say("Done.")]).await;
    scene.agent().run("Go").await.unwrap();

    assert_eq!(scene.done(), ["lamp None 5"]);
    for (call, mentions) in scene.calls().iter().zip(["limit", "5.5", "to[1]", "JSON", "object"]) {
        assert!(call.is_error && call.result.contains(mentions), "{call:?}");
    }
}

async fn null_gives_the_default_at_any_depth(protocol: Protocol) {
    let calls = call("search", json!({"query": "lamp", "colour": null, "limit": null}))
        .call("ship", json!({"to": [{"city": "Oslo", "floor": null, "ring": null}]}));
    let scene = protocol.start([calls, say("Done.")]).await;
    scene.agent().run("Go").await.unwrap();
    assert_eq!(scene.results(), ["lamp None 10", "Oslo None false"]);
}

async fn a_call_without_arguments_runs_with_an_empty_object(protocol: Protocol) {
    let calls = say("").call_raw("ping", "").call("ping", json!({}));
    let scene = protocol.start([calls, say("Open.")]).await;
    scene.agent().run("Open?").await.unwrap();
    assert_eq!(scene.results(), ["open", "open"]);
    assert!(scene.calls().iter().all(|call| call.arguments == json!({})));
}

async fn a_large_id_keeps_every_digit(protocol: Protocol) {
    let id = json!({"id": 9_007_199_254_740_995_u64});
    let scene = protocol.start([call("order", id.clone()), say("Found."), say("Yes.")]).await;
    let saved = crate::saved_and_loaded(scene.agent().run("Go").await.unwrap().conversation());
    scene.agent().resume(saved).prompt("Sure?").await.unwrap();
    assert_eq!(scene.results(), ["9007199254740995"]);
    assert_eq!(scene.calls()[0].arguments, id);
}

async fn empty_odd_and_reused_ids_still_pair_calls_with_results(protocol: Protocol) {
    let turn = |ids: &[&str], first: usize| {
        let add = |turn: Turn, (id, n)| turn.call_as(id, "order", json!({"id": n}));
        ids.iter().copied().zip(first..).fold(Turn::new(), add)
    };
    let turns = [turn(&["", "", "same", "same"], 1), turn(&["same", "order:0"], 5), say("Done.")];
    let scene = protocol.start(turns).await;
    scene.agent().run("Go").await.unwrap();

    assert_eq!(scene.results(), ["1", "2", "3", "4", "5", "6"]);
    assert!(scene.calls().iter().all(|call| call.arguments["id"] == call.json()));
}

async fn descriptions_and_examples_reach_the_model(protocol: Protocol) {
    let scene = protocol.start([say("Hello.")]).await;
    scene.agent().run("Hi").await.unwrap();
    let tools = scene.requests()[0].body()["tools"].to_string();
    for words in ["Search the catalogue.", "Words in English.", "The floor.", "teak stool"] {
        assert!(tools.contains(words), "{words} is not in {tools}");
    }
    assert!(!tools.contains("$ref") && !tools.contains("uint8"), "{tools}");
}

async fn an_approver_decides_each_call(protocol: Protocol) {
    let calls = call("refund", json!({"cents": 5})).call("refund", json!({"cents": 900}));
    let scene = protocol.start([calls, say("Done.")]).await;
    let agent = scene.agent().approver(|call| async move {
        match call.arguments.contains("900") {
            true => Decision::Deny("Too much.".into()),
            false => Decision::Approve,
        }
    });
    agent.run("Go").await.unwrap();

    assert_eq!(scene.done(), ["refunded 5"]);
    let denied = &scene.calls()[1];
    assert!(denied.is_error && denied.result.contains("Too much."));
}

async fn forcing_lasts_for_one_turn(protocol: Protocol) {
    let scene = protocol.start([call("ping", json!({})), say("Open.")]).await;
    scene.agent().run("Open?").tool_choice(ToolChoice::tool("ping")).await.unwrap();
    let requests = scene.requests();
    assert!(requests[0].body()["tool_choice"].to_string().contains("ping"));
    assert!(requests[1].body().get("tool_choice").is_none());
}

async fn images_and_documents_reach_the_model(protocol: Protocol) {
    let look = Tool::new("look", "Look.", json!({"type": "object"}), |_| async {
        let pdf = Document::pdf(b"%PDF-1.7").unwrap();
        let photo = Image::url("https://example.com/shelf.png");
        Output::new("A shelf.").with(photo).with(pdf).with(Document::text("Aisle nine"))
    });
    let calls = call("look", json!({})).call("look", json!({}));
    let scene = protocol.start([calls, say("Nice.")]).await;
    let prompt =
        tool_runtime::Prompt::from(Image::url("https://example.com/wish.png")).with("This?");
    scene.agent_with(tools![].with(look)).run(prompt).await.unwrap();

    assert!(scene.results().iter().all(|result| result.starts_with("A shelf.")));
    let body = scene.last_body();
    let counts =
        ["wish.png", "shelf.png", "JVBERi0xLjc=", "Aisle nine"].map(|it| body.matches(it).count());
    assert_eq!(counts, [1, 2, 2, 2]);
}
