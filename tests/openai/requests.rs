//! What goes out: tools and options.

use serde_json::json;
use tool_runtime::testing::{ScriptedModel, say};
use tool_runtime::{Agent, Effort, Native, Thinking, Tool, ToolChoice, tool, tools};

use crate::{echoes, last_body, on_chat, on_responses};

/// Find things.
#[tool(example(text = "lamp"))]
async fn find(
    /// What.
    text: &str,
    /// How many.
    #[arg(default = 5, min = 1, max = 9)]
    limit: u8,
) -> String {
    format!("{limit} {text}")
}

async fn agreeable() -> ScriptedModel {
    ScriptedModel::from_fn(|_| say(r#"{"value": 1}"#)).await
}

#[tokio::test]
async fn tools_are_strict_where_they_can_be_and_always_say_so() {
    let (model, tools) = (agreeable().await, tools![find].with(echoes(["open"])));
    let limit = json!({
        "description": "How many.\n(default: 5)",
        "anyOf": [{"type": "integer", "minimum": 1, "maximum": 9}, {"type": "null"}],
    });
    let mut find = json!({
        "name": "find",
        "description": "Find things.\n\nExample arguments:\n{\"text\":\"lamp\"}",
        "strict": true,
        "parameters": {
            "type": "object",
            "properties": {"text": {"type": "string", "description": "What."}, "limit": limit},
            "required": ["text", "limit"],
            "additionalProperties": false,
        },
    });

    Agent::new(model.compatible("local"), tools.clone()).run("Go").await.unwrap();
    let sent = &last_body(&model)["tools"];
    assert_eq!(sent[0], json!({"type": "function", "function": find}));
    assert_eq!(sent[1]["function"]["strict"], false);

    Agent::new(model.openai("gpt-6-sol"), tools).run("Go").await.unwrap();
    let sent = &last_body(&model)["tools"];
    find["type"] = "function".into();
    assert_eq!((&sent[0], &sent[1]["strict"]), (&find, &json!(false)));
}

#[tokio::test]
async fn strictness_can_be_turned_off() {
    let model = agreeable().await;
    Agent::new(model.compatible("local").strict(false), tools![find]).run("Go").await.unwrap();
    let function = &last_body(&model)["tools"][0]["function"];
    assert_eq!(
        (function.get("strict"), &function["parameters"]["required"]),
        (None, &json!(["text"]))
    );

    let agent = Agent::new(model.openai("gpt-6-sol").strict(false), tools![find]);
    agent.run("Go").answer::<u8>().await.unwrap();
    let body = last_body(&model);
    assert_eq!((&body["tools"][0]["strict"], body.get("text")), (&json!(false), None));
}

#[tokio::test]
async fn by_default_little_is_sent() {
    let model = agreeable().await;
    Agent::new(model.openai("m"), tools![]).run("Go").await.unwrap();
    let input = json!([{"type": "message", "role": "user", "content": "Go"}]);
    let include = ["reasoning.encrypted_content"];
    let expected =
        json!({"model": "m", "stream": true, "store": false, "include": include, "input": input});
    assert_eq!(last_body(&model), expected);

    let agent = Agent::new(model.compatible("m"), tools![]).disable_parallel_tool_use();
    agent.run("Go").tool_choice(ToolChoice::None).await.unwrap();
    let (messages, options) =
        (json!([{"role": "user", "content": "Go"}]), json!({"include_usage": true}));
    let expected =
        json!({"model": "m", "stream": true, "stream_options": options, "messages": messages});
    assert_eq!(last_body(&model), expected);
}

#[tokio::test]
async fn options_take_each_apis_names() {
    let model = agreeable().await;
    let tuned = |agent: Agent| {
        let agent = agent.max_tokens(99).effort(Effort::XHigh).disable_parallel_tool_use();
        agent.tool_choice(ToolChoice::Any).thinking(Thinking::Summarized).run("Go")
    };
    let fields = |names: [&str; 5]| json!(names.map(|name| last_body(&model)[name].clone()));

    tuned(on_responses(&model)).body_field("temperature", 0).await.unwrap();
    assert_eq!(
        fields([
            "max_output_tokens",
            "reasoning",
            "parallel_tool_calls",
            "tool_choice",
            "temperature"
        ]),
        json!([99, {"effort": "xhigh", "summary": "auto"}, false, "required", 0])
    );
    tuned(on_chat(&model)).thinking(Thinking::Disabled).stop_sequences(["END"]).await.unwrap();
    assert_eq!(
        fields(["max_tokens", "reasoning_effort", "parallel_tool_calls", "tool_choice", "stop"]),
        json!([99, "none", false, "required", ["END"]])
    );
}

#[tokio::test]
async fn a_typed_answer_is_enforced_unless_that_would_keep_the_model_from_its_tools() {
    let model = agreeable().await;
    let run = on_responses(&model).run("Go").body_field("text", json!({"verbosity": "low"}));
    run.answer::<u8>().await.unwrap();
    let text = &last_body(&model)["text"];
    assert_eq!((&text["verbosity"], &text["format"]["strict"]), (&json!("low"), &json!(true)));

    Agent::new(model.compatible("local"), tools![]).run("Go").answer::<u8>().await.unwrap();
    let schema = &last_body(&model)["response_format"]["json_schema"]["schema"];
    assert_eq!(schema, &text["format"]["schema"]);

    on_chat(&model).run("Go").system("Be brief.").answer::<u8>().await.unwrap();
    let last = model.requests().pop().unwrap();
    assert_eq!(last.body().get("response_format"), None);
    assert!(last.system().starts_with("Be brief.") && last.system().contains(r#""value""#));
}

#[tokio::test]
async fn a_tool_that_anthropic_defines_goes_out_plain() {
    let model = agreeable().await;
    let folder = tempfile::tempdir().unwrap();
    let editor = tool_runtime::builtin::TextEditor::new(folder.path()).unwrap();
    Agent::new(model.openai("gpt-6-sol"), tools![].with(editor)).run("Go").await.unwrap();
    let sent = &last_body(&model)["tools"][0];
    assert!(sent["type"] == "function" && sent["parameters"]["properties"]["path"].is_object());
    assert_eq!(model.refusals(), [""; 0]);
}

#[tokio::test]
async fn what_the_api_cannot_do_is_an_error_before_any_request() {
    let model = agreeable().await;
    let native =
        Native::new("anthropic", json!({"type": "web_search_20250305", "name": "web_search"}));
    let hosted = tools![].with(Tool::hosted("web_search", "Search.", native));
    let cases = [
        (Agent::new(model.openai("m"), hosted.clone()), "web_search"),
        (Agent::new(model.compatible("m"), hosted), "web_search"),
        (on_chat(&model).thinking(Thinking::Budget(2000)), "effort"),
        (on_responses(&model).stop_sequences(["END"]), "stop sequences"),
        (on_responses(&model).body_field("previous_response_id", "r"), "previous_response_id"),
        (on_chat(&model).body_field("n", 2), "`n`"),
    ];
    for (agent, words) in cases {
        let error = agent.run("Go").await.unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    assert!(model.requests().is_empty());
}
