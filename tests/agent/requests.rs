//! What goes on the wire.

use tool_runtime::testing::{Turn, say, think};
use tool_runtime::{
    Agent, Anthropic, Document, Effort, ErrorKind, Image, Limit, Prompt, Thinking, ToolChoice,
    json, tools,
};

use crate::{Bench, note, noting, reloaded};

#[tokio::test]
async fn the_default_request() {
    let bench = Bench::new([say("Hi.")]).await;
    bench.agent.run("Hello").await.unwrap();
    let cache = json!({"type": "ephemeral"});
    let expected = json!({
        "model": "claude-sonnet-5-6",
        "max_tokens": 32_000,
        "stream": true,
        "cache_control": cache,
        "tools": [{
            "name": "note",
            "description": "Write a note.\n\nNotes are permanent.",
            "input_schema": {
                "type": "object",
                "properties": {"text": {"type": "string", "description": "What to write."}},
                "required": ["text"],
                "additionalProperties": false,
            },
            "strict": true,
            "input_examples": [{"text": "milk"}],
            "cache_control": cache,
        }],
        "messages": [{"role": "user", "content": [{"type": "text", "text": "Hello"}]}],
    });
    assert_eq!(bench.body(0), expected);
    let request = &bench.model.requests()[0];
    assert_eq!(
        (request.path(), request.header("anthropic-version")),
        ("/v1/messages", Some("2023-06-01"))
    );
    assert_eq!(request.header("anthropic-beta"), None);
}

#[tokio::test]
async fn options_reach_the_request_and_a_run_overrides_its_agent() {
    let bench = Bench::new([say("Hi.")]).await;
    let provider = Anthropic::new("claude-sonnet-5-6", "test-key")
        .base_url(format!("{}/gateway/", bench.model.url()));
    let agent = Agent::new(provider.version("2026-10-21").beta("one"), tools![])
        .system("Be \"brief\".")
        .max_tokens(5);
    let prompt = Prompt::from(Image::url("https://example.com/a.png"))
        .with(Document::text("Terms").title("T"))
        .with("Compare");
    (agent.run(prompt).max_tokens(2000).thinking(Thinking::Summarized).effort(Effort::XHigh))
        .stop_sequences(["END"])
        .body_field("metadata", json!({"user_id": "u1"}))
        .body_field("output_config", json!({"task_budget": null}))
        .header("anthropic-beta", "two")
        .header("x-tenant", "acme")
        .await
        .unwrap();

    let (request, body) = (&bench.model.requests()[0], bench.body(0));
    assert_eq!((request.path(), request.system()), ("/gateway/v1/messages", "Be \"brief\"."));
    let headers = ["anthropic-version", "anthropic-beta", "x-tenant"]
        .map(|name| request.header(name).unwrap());
    assert_eq!(headers, ["2026-10-21", "one,two", "acme"]);
    assert_eq!(body["max_tokens"], 2000);
    assert_eq!(body["thinking"], json!({"type": "adaptive", "display": "summarized"}));
    assert_eq!(body["output_config"], json!({"effort": "xhigh", "task_budget": null}));
    assert_eq!(
        (&body["stop_sequences"], &body["metadata"]["user_id"]),
        (&json!(["END"]), &json!("u1"))
    );
    let kinds: Vec<_> = body["messages"][0]["content"]
        .as_array()
        .unwrap()
        .iter()
        .map(|block| &block["type"])
        .collect();
    assert_eq!(kinds, ["image", "document", "text"]);
    assert!(body.get("tools").is_none());
}

#[tokio::test]
async fn forcing_lasts_one_turn_of_each_prompt_unless_asked_otherwise() {
    let turns = [noting("a"), say("Done."), noting("b"), noting("c"), noting("d")];
    let bench = Bench::with("claude-sonnet-5", tools![note], turns).await;
    let agent = bench.agent.clone().tool_choice(ToolChoice::tool("note"));

    let stopped = agent.run("Go").max_turns(1).await.unwrap_err();
    let reply = agent.resume(stopped.conversation()).await.unwrap();
    agent.resume(reply.conversation()).prompt("More").max_turns(1).await.unwrap_err();
    let run = agent.run("Go").tool_choice_every_turn(ToolChoice::Any).disable_parallel_tool_use();
    assert_eq!(*run.max_turns(2).await.unwrap_err().kind(), ErrorKind::Limit(Limit::Turns(2)));

    let (named, any) = (
        json!({"type": "tool", "name": "note"}),
        json!({"type": "any", "disable_parallel_tool_use": true}),
    );
    let choices = [0, 1, 2, 3, 4].map(|request| bench.body(request)["tool_choice"].clone());
    assert_eq!(choices, [named.clone(), json!(null), named, any.clone(), any]);
}

#[tokio::test]
async fn with_no_tools_allowed_a_call_is_not_run() {
    let bench = Bench::new([noting("anyway"), say("Fine.")]).await;
    bench.agent.run("Go").tool_choice(ToolChoice::None).disable_parallel_tool_use().await.unwrap();
    assert_eq!(bench.body(1)["tool_choice"], json!({"type": "none"}));
    assert!(bench.journal.entries().is_empty());
}

#[tokio::test]
async fn what_cannot_work_is_refused_before_any_request() {
    let bench = Bench::new([]).await;
    let agent = &bench.agent;
    let provider = || Anthropic::new("claude-sonnet-5", "test-key").base_url(bench.model.url());
    for (run, expected) in [
        (
            agent.run("Go").tool_choice(ToolChoice::Any),
            "claude-sonnet-5-6 refuses a forced `tool_choice`. Leave the choice on",
        ),
        (agent.run("Go").tool_choice(ToolChoice::tool("nope")), "names `nope`"),
        (agent.run(" \n"), "the prompt is empty"),
        (agent.resume(tool_runtime::Conversation::new()), "the conversation is empty"),
        (agent.run("Go").body_field("messages", 1), "`messages` belongs to the agent loop"),
        (agent.run("Go").header("x-user", "a\r\nx-admin: 1"), "the value for `x-user`"),
        (Agent::new(provider(), tools![note]).run("Go"), "tool `note`: needs a `agent::Journal`"),
        (
            Agent::new(provider(), tools![note].with(tools![note])).run("Go"),
            "two tools have this name",
        ),
        (
            Agent::new(provider().base_url("localhost:1"), tools![]).run("Go"),
            "must start with http",
        ),
    ] {
        let error = run.await.unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::Config(why) if why.contains(expected)),
            "{error}"
        );
    }
    assert!(bench.model.requests().is_empty());
}

#[tokio::test]
async fn an_unknown_model_that_refuses_forcing_gets_the_same_advice() {
    let refusal = Turn::error(400, "tool_choice: type \"any\" is not supported for this model.");
    let bench = Bench::with("claude-next", tools![note], [refusal]).await;
    let error = bench.agent.run("Go").tool_choice(ToolChoice::Any).await.unwrap_err();
    assert!(error.to_string().contains("`ToolChoice::Auto`"), "{error}");
}

#[tokio::test]
async fn each_request_extends_the_last_byte_for_byte_across_a_store() {
    let turn = think("hm").call_raw("note", r#"{ "text" : "\u00e9" }"#);
    let bench = Bench::new([turn, say("Done."), say("Yes.")]).await;
    let agent = bench.agent.clone().system("Be brief.");
    let reply = agent.run("Go").await.unwrap();
    agent.resume(reloaded(reply.conversation())).prompt("Sure?").await.unwrap();

    let sent: Vec<_> =
        bench.model.requests().iter().map(|request| request.bytes().to_vec()).collect();
    for pair in sent.windows(2) {
        assert!(pair[1].starts_with(pair[0].strip_suffix(b"]}").unwrap()));
    }
    assert!(String::from_utf8_lossy(&sent[2]).contains(r#"{ "text" : "\u00e9" }"#));
}

#[tokio::test]
async fn a_budget_for_thinking_leaves_room_for_the_answer_and_rules_out_forcing() {
    let bench = Bench::with("claude-haiku-4-5", tools![note], [say("One."), say("Two.")]).await;
    let run = |budget| bench.agent.run("Go").thinking(Thinking::Budget(budget));
    run(2_000).disable_parallel_tool_use().await.unwrap();
    run(40_000).await.unwrap();
    assert_eq!([0, 1].map(|request| bench.body(request)["max_tokens"].take()), [32_000, 48_000]);
    let one_call = json!({"type": "auto", "disable_parallel_tool_use": true});
    assert_eq!(bench.body(0)["tool_choice"], one_call);

    let error = run(2_000).tool_choice(ToolChoice::Any).await.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Config(why) if why.contains("`Thinking::Budget`")));
}

#[tokio::test]
async fn a_new_system_prompt_can_be_sent_under_any_thinking() {
    for (model, thinking, sent) in [
        ("claude-sonnet-5-5", Thinking::BetweenTools, "adaptive"),
        ("claude-haiku-5-5", Thinking::Disabled, "adaptive"),
        ("claude-sonnet-5-6", Thinking::Summarized, "adaptive"),
        ("gateway/haiku", Thinking::Budget(2_000), "enabled"),
    ] {
        let bench = Bench::with(model, tools![], (0..3).map(|_| think("hm").say("Hi."))).await;
        let reply = bench.agent.run("Go").await.unwrap();
        let deployed = bench.agent.clone().system("Be brief.").thinking(thinking);
        let reply = deployed.resume(reply.conversation()).prompt("More").await.unwrap();

        let before = bench.model.requests().len();
        deployed.resume(reloaded(reply.conversation())).prompt("More").await.unwrap();
        assert_eq!(bench.model.requests().len(), before + 1, "{model} is refused only once");
        assert_eq!(bench.body(before)["thinking"]["type"], sent, "{model}");
    }
}
