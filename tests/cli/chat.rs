use serde_json::json;
use tool_runtime::testing::{ScriptedModel, Turn, call, say};

use crate::app::{App, DELETED, app};

pub(crate) fn chat(model: &ScriptedModel, more: &[&str]) -> App {
    app(&[&["chat", "--model", "claude-sonnet-5-6"], more].concat()).model_at(model.url())
}

#[tokio::test(flavor = "multi_thread")]
async fn each_line_is_a_prompt_of_one_conversation() {
    let first = say("Let me see.").call("echo_text", json!({"text": "hi", "times": 2}));
    let model = ScriptedModel::start([first, say("It said hihi."), say("Twice.")]).await;

    let ended = chat(&model, &[]).input("\u{feff}Say hi\r\n\r\nHow often?").run();

    assert!(ended.err.contains("-> echo_text {") && ended.err.contains("<- echo_text hihi\n"));
    assert_eq!(ended.success(), "Let me see.\nIt said hihi.\nTwice.\n");
    let requests = model.requests();
    assert_eq!((requests[0].prompt(), requests[0].system()), ("Say hi", "Be brief."));
    assert_eq!(requests[2].body()["messages"].as_array().unwrap().len(), 5);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_from_a_tool_is_printed() {
    let model = ScriptedModel::start([call("hang_up", json!({}))]).await;
    assert_eq!(
        chat(&model, &["Bye", "--system", "Hi."]).run().success(),
        "Goodbye from the tool.\n"
    );
    assert_eq!(model.requests()[0].system(), "Hi.");
}

#[tokio::test(flavor = "multi_thread")]
async fn neither_a_model_nor_a_tool_controls_the_terminal() {
    let sly = "a\u{1b}]52;c;aGk=\u{7}\rb\u{9b}2J\u{202e}";
    let turns = [call("echo_text", json!({"text": sly})), say(sly).fragments(1)];
    let model = ScriptedModel::start(turns).await;

    // With colour forced, nothing is stripped for being an escape sequence.
    let ended = chat(&model, &["Go"]).variable("CLICOLOR_FORCE", "1").run();

    let without_colour = ended.err.replace("\u{1b}[2m", "").replace("\u{1b}[0m", "");
    assert!(!without_colour.contains(['\u{1b}', '\u{7}', '\r', '\u{9b}', '\u{202e}']), "{ended:?}");
    assert_eq!(ended.success(), "a\\u001b]52;c;aGk=\\u0007b\\u009b2J\\u202e\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn piped_input_approves_nothing() {
    let turns = [call("delete_note", json!({"id": 7})), say("I could not."), say("Why?")];
    let model = ScriptedModel::start(turns).await;

    let ended = chat(&model, &[]).input("Delete note 7\ny\n").run();

    assert!(!ended.err.contains(DELETED) && ended.err.contains("no terminal"), "{ended:?}");
    assert_eq!(ended.success(), "I could not.\nWhy?\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn failures_end_a_script_and_name_their_cause() {
    let model = ScriptedModel::start([Turn::error(401, "bad key")]).await;
    chat(&model, &[]).input("One\nTwo\n").run().assert_fails(1, "bad key");
    assert_eq!(model.requests().len(), 1);

    app(&["chat", "Hi"]).run().assert_fails(2, "--model");
    app(&["chat", "Hi", "-m", "claude-sonnet-5-6"]).run().assert_fails(2, "ANTHROPIC_API_KEY");
}
