//! Refused schemas, and what one conversation's refusals mean for the others.

use tool_runtime::json;
use tool_runtime::testing::{Request, ScriptedModel, Turn, say};

use crate::{Protocol, Scene};

on_every_protocol![
    any_refusal_of_a_strict_schema_falls_back_and_is_remembered,
    a_refused_answer_format_is_asked_for_in_words,
    a_fallback_that_did_not_help_is_not_remembered,
    a_refusal_that_quotes_a_file_is_not_about_schemas,
    a_conversation_with_an_older_list_catches_up_with_the_agent,
];

const TOO_COMPLEX: &str = "Invalid schema: too complex for compilation";

fn strict_in(request: &Request) -> usize {
    request.body().to_string().matches(r#""strict":true"#).count()
}

/// How many tools were strict in each request.
fn strict_tools(scene: &Scene) -> Vec<usize> {
    scene.requests().iter().map(strict_in).collect()
}

async fn any_refusal_of_a_strict_schema_falls_back_and_is_remembered(protocol: Protocol) {
    for message in [
        "tools.0.custom: Invalid schema: Enum value 'a' does not match declared type",
        "tools.1.custom: For 'integer' type, property 'minimum' is not supported",
        "tools.0.custom.strict: Extra inputs are not permitted",
        "This model does not support strict tools.",
        "Invalid schema for function 'ship': 'required' is required to be supplied",
        r#"Unknown name "const" at 'tools[0].function_declarations[0].parameters'"#,
        "Failed to compile the grammar",
    ] {
        let scene = protocol.start([Turn::error(400, message), say("One."), say("Two.")]).await;
        let agent = scene.agent().max_retries(0);
        agent.run("One").await.unwrap();
        agent.run("Two").await.unwrap();
        assert_eq!(strict_tools(&scene), [6, 3, 3], "{message}");
    }
}

async fn a_refused_answer_format_is_asked_for_in_words(protocol: Protocol) {
    for message in [
        "output_config.format.schema: For 'integer' type, property 'minimum' is not supported",
        "output_config.format: Extra inputs are not permitted",
        "Invalid parameter: 'text.format' is not supported with this model.",
        "This model does not support structured outputs.",
    ] {
        let refusal = || Turn::error(400, message);
        let answer = say(json!({"value": 1}).to_string());
        let scene = protocol.start([refusal(), refusal(), answer, say("Two.")]).await;
        let agent = scene.agent();
        assert_eq!(agent.run("One").answer::<u8>().await.unwrap().value, 1);
        assert!(!scene.last_body().contains("json_schema"), "{message}");
        agent.run("Two").await.unwrap();
        assert_eq!(strict_tools(&scene)[3], 6, "one run's answer says nothing about the tools");
    }
}

async fn a_fallback_that_did_not_help_is_not_remembered(protocol: Protocol) {
    let refusal = || Turn::error(400, TOO_COMPLEX);
    let scene = protocol.start([refusal(), refusal(), refusal(), say("Two.")]).await;
    let agent = scene.agent();
    agent.run("One").await.unwrap_err();
    agent.run("Two").await.unwrap();
    assert_eq!(strict_tools(&scene), [6, 3, 0, 6]);
}

async fn a_refusal_that_quotes_a_file_is_not_about_schemas(protocol: Protocol) {
    for message in [
        "Error while downloading district-map.png.",
        "Could not read 'strict.pdf'.",
        "Timeout while downloading https://example.com/json_schema/a.png?strict=1",
        "messages.0.content.1: the file 'strict rules' is empty",
    ] {
        let scene = protocol.start([Turn::error(400, message), say("Two.")]).await;
        let agent = scene.agent();
        agent.run("One").await.unwrap_err();
        agent.run("Two").await.unwrap();
        assert_eq!(strict_tools(&scene), [6, 6], "{message}");
    }
}

async fn a_conversation_with_an_older_list_catches_up_with_the_agent(protocol: Protocol) {
    let model = ScriptedModel::from_fn(|request| match strict_in(request) {
        4.. if request.index() > 0 => Turn::error(400, TOO_COMPLEX),
        _ => say("Hi."),
    });
    let scene = Scene { protocol, model: model.await, ledger: Default::default() };
    let agent = scene.agent();
    let old = agent.run("Old").await.unwrap();
    agent.run("New").await.unwrap();
    agent.resume(old.conversation()).prompt("More").await.unwrap();
    agent.run("Newer").await.unwrap();
    assert!(strict_tools(&scene).ends_with(&[3, 3]), "{:?}", strict_tools(&scene));
}
