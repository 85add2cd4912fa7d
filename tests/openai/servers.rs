//! Servers that want something else than most do, and conversations that move between them.

use serde_json::json;
use tool_runtime::testing::{Request, ScriptedModel, Turn, call, say, think};
use tool_runtime::{Agent, Image, OpenAi, Output, Tool, tool, tools};

use crate::{echoes, last_body, on_responses, ran};

/// Says yes.
#[tool]
async fn agree() -> bool {
    true
}

/// Refuses with `message` any request that mentions `field`.
async fn refusing(field: &'static str, message: &'static str) -> ScriptedModel {
    ScriptedModel::from_fn(move |request: &Request| {
        match request.body().to_string().contains(field) {
            true => Turn::error(400, message).header("retry-after-ms", "1"),
            false => say(r#"{"value": 1}"#),
        }
    })
    .await
}

#[tokio::test]
async fn a_refused_field_is_left_out_from_then_on() {
    let cases = [
        ("stream_options", r#"Invalid JSON payload received. Unknown name "stream_options"."#),
        (
            r#""max_tokens""#,
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        ),
        (r#""strict""#, "tools.0.function.strict: Extra inputs are not permitted"),
    ];
    for (field, message) in cases {
        let model = refusing(field, message).await;
        let agent = Agent::new(model.compatible("local"), tools![agree]).max_tokens(50);
        agent.run("One").await.unwrap();
        let asked = model.requests().len();
        agent.run("Two").await.unwrap();
        assert_eq!(model.requests().len(), asked + 1, "{field}");
        assert!(last_body(&model).to_string().contains(r#"_tokens":50"#));
    }
    let model = refusing("include", "Encrypted content is not supported with this model.").await;
    on_responses(&model).run("Go").await.unwrap();
}

#[tokio::test]
async fn an_answer_is_asked_for_in_words_where_its_format_is_refused() {
    let model = refusing("json_schema", "This response_format type is unavailable now").await;
    let agent = Agent::new(model.compatible("local"), tools![]);
    assert_eq!(agent.run("Go").answer::<u8>().await.unwrap().value, 1);
}

#[tokio::test]
async fn a_model_without_eyes_is_told_that_an_image_is_missing() {
    let look = Tool::new("look", "Look.", json!({"type": "object"}), |_| async {
        Output::new(Image::url("https://example.com/shelf.png"))
    });
    let refusal = Turn::error(500, "image input is not supported").header("retry-after-ms", "1");
    let model =
        ScriptedModel::start([call("look", json!({})), refusal, say("I cannot see.")]).await;
    Agent::new(model.compatible("local"), look).run("Go").await.unwrap();
    assert!(model.calls()[0].result.contains("left out"));
    assert!(!last_body(&model).to_string().contains("shelf.png"));
}

#[tokio::test]
async fn a_refused_image_changes_its_own_conversation_only() {
    let look = Tool::new("look", "Look.", json!({"type": "object"}), |call| async move {
        let name = call.arguments()["name"].as_str().unwrap().to_owned();
        Output::new(Image::url(format!("https://example.com/shelf.{name}")))
    });
    let model = ScriptedModel::from_fn(|request| match request.calls() {
        [] => call("look", json!({"name": request.prompt()})),
        _ if request.body().to_string().contains("shelf.gif") => {
            Turn::error(400, "Invalid image input: image/gif is not supported")
        }
        _ => say("Seen."),
    })
    .await;
    let agent = Agent::new(model.compatible("local"), look).max_retries(0);
    let refused = agent.run("gif").await.unwrap();
    agent.run("png").await.unwrap();
    assert!(last_body(&model).to_string().contains("shelf.png"));

    let saved = serde_json::to_string(refused.conversation()).unwrap();
    let loaded: tool_runtime::Conversation = serde_json::from_str(&saved).unwrap();
    let asked = model.requests().len();
    agent.resume(loaded).prompt("More").await.unwrap();
    assert_eq!(model.requests().len(), asked + 1, "the conversation itself remembers");
}

#[tokio::test]
async fn a_field_stays_unless_leaving_it_out_has_shown_that_the_server_refuses_it() {
    let refusal = || Turn::error(400, "Could not read stream_options.png");
    let did_not_help = ("Go", refusal());
    let only_quoted = ("Read stream_options.png", say("Read."));
    for (prompt, second) in [did_not_help, only_quoted] {
        let model = ScriptedModel::start([refusal(), second, say("Two.")]).await;
        let agent = Agent::new(model.compatible("local"), tools![]).max_retries(0);
        let _ = agent.run(prompt).await;
        agent.run("Two").await.unwrap();
        let asks_for_usage = |request: &Request| request.body().get("stream_options").is_some();
        let asked = Vec::from_iter(model.requests().iter().map(asks_for_usage));
        assert_eq!(asked, [true, false, true], "{prompt}");
    }
}

#[tokio::test]
async fn a_conversation_tours_servers_with_rules_of_their_own() {
    let model = ScriptedModel::from_fn(|request| match request.prompt() {
        _ if request.results().is_empty() => {
            think(format!("Thought of {}.", request.model())).call("a", json!({}))
        }
        _ => say("Done."),
    })
    .await;
    let providers = [
        model.openai("gpt-6-sol"),
        model.compatible("gemini-3-pro"),
        model.compatible("mistral-large"),
        model.compatible("deepseek-v4"),
        model.compatible("gemini-3-flash"),
        model.openai("gpt-6-luna"),
    ];
    let mut conversation = tool_runtime::Conversation::new();
    for (stop, provider) in providers.into_iter().enumerate() {
        let run = Agent::new(provider, echoes(["a"])).resume(conversation).prompt("Again");
        conversation = run.await.unwrap().into_conversation();
        assert_eq!(model.calls().len(), stop + 1);
        assert_eq!(last_body(&model).to_string().matches("Thought of").count(), 1);
    }
    // Each server that wants a field on the calls of others has to say so once.
    assert_eq!(model.refusals().len(), 3, "{:?}", model.refusals());
}

#[tokio::test]
async fn a_prompt_can_follow_results_on_a_server_that_wants_a_reply_between() {
    let model = ScriptedModel::start([call("a", json!({})), Turn::status(400), say("Fine.")]).await;
    let agent = Agent::new(model.compatible("mistral-large"), echoes(["a"]));
    let error = agent.run("Go").await.unwrap_err();
    agent.resume(error.conversation()).prompt("Stop").await.unwrap();
    assert_eq!(model.refusals(), ["Unexpected role 'user' after role 'tool'"]);
}

#[tokio::test]
async fn what_one_server_signed_never_reaches_another_with_the_same_model() {
    let providers: [fn(&ScriptedModel) -> OpenAi; 2] =
        [|it| it.openai("m"), |it| it.compatible("m")];
    for provider in providers {
        let first =
            ScriptedModel::start([think("Private.").call("a", json!({})), say("One.")]).await;
        let second = ScriptedModel::start([say("Two.")]).await;
        let reply = Agent::new(provider(&first), echoes(["a"])).run("Go").await.unwrap();
        let agent = Agent::new(provider(&second), echoes(["a"]));
        agent.resume(reply.conversation()).prompt("More").await.unwrap();
        assert!(last_body(&first).to_string().contains("Private."));
        assert!(!last_body(&second).to_string().contains("Private."));
        assert_eq!(ran(&second), ["a{}"]);
    }
}

#[tokio::test]
async fn what_anthropics_servers_did_is_dropped_and_the_text_is_kept() {
    let used =
        json!({"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}});
    let found =
        json!({"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []});
    let paused = Turn::new().block(used).stop("pause_turn");
    let turns = [paused, Turn::new().block(found).say("It rains."), say("Yes."), say("Yes.")];
    let model = ScriptedModel::start(turns).await;
    let reply = Agent::new(model.anthropic("claude-haiku-4-5"), tools![]).run("Go").await.unwrap();
    for provider in [model.openai("m"), model.compatible("m")] {
        Agent::new(provider, tools![]).resume(reply.conversation()).prompt("Sure?").await.unwrap();
        let body = last_body(&model).to_string();
        assert!(body.contains("It rains.") && !body.contains("srvtoolu"), "{body}");
    }
}
