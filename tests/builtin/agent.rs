//! The built-in tools under an agent, against the scripted model.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use tool_runtime::builtin::{Action, Bash, Computer, Memory, MemoryScope, TextEditor};
use tool_runtime::schema::Dialect;
use tool_runtime::testing::{ScriptedModel, Turn, call, say};
use tool_runtime::{Agent, Anthropic, Conversation, Decision, Toolset};

use crate::computer::Recorder;
use crate::support::assert_has;

fn agent(model: &ScriptedModel, tools: impl Into<Toolset>) -> Agent {
    Agent::new(Anthropic::new("claude-sonnet-5-6", "key").base_url(model.url()), tools)
}

fn everything(folder: &TempDir) -> Toolset {
    Toolset::from(TextEditor::new(folder).unwrap().max_characters(9000))
        .with(Memory::new(folder).unwrap().shared())
        .with(Bash::new(folder).unwrap())
        .with(Computer::new(Recorder::default()))
}

fn declared(model: &ScriptedModel) -> Vec<Value> {
    let mut tools = model.requests()[0].body()["tools"].as_array().unwrap().clone();
    tools.iter_mut().for_each(|tool| _ = tool.as_object_mut().unwrap().remove("cache_control"));
    tools
}

fn run(command: &str) -> Value {
    json!({"command": command})
}

fn results(model: &ScriptedModel) -> Vec<String> {
    model.calls().into_iter().map(|call| call.result).collect()
}

#[tokio::test]
async fn claude_gets_its_own_definitions() {
    let (folder, model) = (TempDir::new().unwrap(), ScriptedModel::start([say("Hi.")]).await);
    agent(&model, everything(&folder)).run("Hello.").await.unwrap();
    let editor = "str_replace_based_edit_tool";
    assert_eq!(
        declared(&model),
        [
            json!({"type": "text_editor_20250728", "name": editor, "max_characters": 9000}),
            json!({"type": "memory_20250818", "name": "memory"}),
            json!({"type": "bash_20250124", "name": "bash"}),
            json!({"type": "computer_toolset_20260801"}),
        ]
    );
}

#[tokio::test]
async fn the_plain_forms_are_strict_for_every_provider() {
    let (folder, model) = (TempDir::new().unwrap(), ScriptedModel::start([say("Hi.")]).await);
    let tools = everything(&folder).with(Computer::new(Recorder::default()).single_tool());
    for tool in &tools {
        assert_eq!(tool.schema().strict(Dialect::OpenAi).err(), None, "{tool:?}");
    }
    // Some models write keys in the schema's order, and cannot go back to one.
    let editor = tools.iter().next().unwrap().schema().json();
    assert!(editor.find("old_str").unwrap() < editor.find("new_str").unwrap());
    agent(&model, tools.prefixed("my")).run("Hello.").await.unwrap();
    let declared = declared(&model);
    assert_eq!(declared.iter().filter(|tool| tool["strict"] == true).count(), 3 + 17 + 1);
}

#[tokio::test]
async fn the_single_computer_tool_names_its_screen_and_its_beta() {
    let model = ScriptedModel::start([say("Hi.")]).await;
    let provider = Anthropic::new("claude-sonnet-4-6", "key").base_url(model.url());
    let computer = Computer::new(Recorder::default()).single_tool();
    Agent::new(provider, computer).run("Hello.").await.unwrap();
    let [tool] = &declared(&model)[..] else { panic!("not one tool") };
    assert_eq!(
        (&tool["type"], &tool["display_width_px"]),
        (&json!("computer_20251124"), &json!(800))
    );
    assert_has(model.requests()[0].header("anthropic-beta").unwrap(), "computer-use-2025-11-24");
}

#[tokio::test]
async fn input_stops_at_the_first_failed_action_of_a_reply() {
    let act = |turn: Turn, (id, name, input): (&str, &str, Value)| {
        turn.block(json!({
            "type": "tool_use", "id": id, "toolset_name": "computer", "name": name, "input": input,
        }))
    };
    let first = [
        ("a", "left_click", json!({"coordinate": [900, 0]})),
        ("b", "type", json!({"text": "lost"})),
        ("c", "screenshot", json!({})),
    ];
    let second = act(Turn::new(), ("d", "type", json!({"text": "typed"})));
    let third = [("e", "type", json!({"text": "crash"})), ("f", "type", json!({"text": "lost"}))];
    let third = third.into_iter().fold(Turn::new(), act);
    let turns =
        [first.into_iter().fold(Turn::new(), act), second, third].map(|it| it.stop("tool_use"));
    let model =
        ScriptedModel::start(turns.into_iter().chain([say("Done.")]).collect::<Vec<_>>()).await;
    let desktop = Recorder::default();
    agent(&model, Computer::new(desktop.clone()).unattended()).run("Go.").await.unwrap();

    assert_eq!(*desktop.actions.lock().unwrap(), [Action::Type("typed".into())]);
    assert_has(&results(&model)[1], "an earlier action of this turn failed");
    let screenshot = model.requests()[1].body()["messages"][2]["content"][2].clone();
    assert_eq!(screenshot["toolset_name"], "computer");
    assert_eq!(screenshot["content"][0]["type"], "image");
}

#[tokio::test]
async fn a_run_without_a_memory_scope_is_told_how_to_name_one() {
    let note = json!({"command": "create", "path": "/memories/a", "file_text": "tea"});
    let model = ScriptedModel::start([call("memory", note), say("Noted.")]).await;
    let folder = TempDir::new().unwrap();
    let memory = Memory::new(&folder).unwrap();
    let agent = agent(&model, memory.clone());

    let error = agent.run("Remember.").await.unwrap_err().to_string();
    assert_has(&error, "`.context(MemoryScope::new(user_id))`");
    assert_has(&error, ".shared()");
    assert!(model.requests().is_empty());

    agent.run("Remember.").context(MemoryScope::new(7)).await.unwrap();
    let file = memory.folder(&MemoryScope::new(7)).unwrap().join("a");
    assert_eq!(fs::read(file).unwrap(), b"tea");
}

#[tokio::test]
async fn commands_pending_for_a_shell_that_is_gone_are_not_run() {
    let model = ScriptedModel::start([
        call("bash", run("mkdir build; cd build")),
        call("bash", run("rm -f keep")).call("bash", run("rm -f ./*")),
        call("bash", run("ls")),
        say("Done."),
    ])
    .await;
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("keep"), "").unwrap();
    let approved = |mut conversation: Conversation| {
        for call in conversation.pending() {
            conversation.decide(&call, Decision::Approve).unwrap();
        }
        conversation
    };
    let process = || agent(&model, Bash::new(&folder).unwrap());

    let first = process();
    let paused = first.run("Clean.").await.unwrap_err().into_conversation();
    let paused = first.resume(approved(paused)).await.unwrap_err().into_conversation();
    let saved = serde_json::to_string(&paused).unwrap();

    let (second, loaded) = (process(), serde_json::from_str(&saved).unwrap());
    let paused = second.resume(approved(loaded)).await.unwrap_err().into_conversation();
    second.resume(approved(paused)).await.unwrap();

    let results = results(&model);
    results[1..3].iter().for_each(|result| assert_has(result, "Not run: the shell"));
    assert_eq!(results[3], "build\nkeep\n");
}

#[tokio::test]
async fn a_model_that_was_told_gets_a_fresh_shell_in_any_process() {
    let model = ScriptedModel::start([
        call("bash", run("x=1")),
        call("bash", run("echo $x")),
        call("bash", run("x=2; echo $x")).call("bash", run("echo $x$x")),
        call("bash", json!({"restart": true})),
        call("bash", run("echo \"<$x>\"")),
        call("bash", run("echo blind")),
        say("Done."),
    ])
    .await;
    let folder = TempDir::new().unwrap();
    let process = || agent(&model, Bash::new(&folder).unwrap());
    let mut outcome = process().run("Go.").await;
    for _ in 0..7 {
        let mut paused = outcome.unwrap_err().into_conversation();
        paused.decide(&paused.pending()[0], Decision::Approve).unwrap();
        outcome = process().resume(paused).await;
    }
    outcome.unwrap();

    let results = results(&model);
    assert_eq!([&results[2], &results[5]], ["2\n", "<>\n"]);
    [1, 3, 6].into_iter().for_each(|index| assert_has(&results[index], "Not run: the shell"));
}

#[tokio::test]
async fn a_shell_that_missed_commands_elsewhere_is_not_used() {
    let restart = |command| json!({"command": command, "restart": true});
    let calls = [run("x=here"), restart("x=there"), run("echo $x"), restart("echo ran")];
    let turns = calls.map(|it| [call("bash", it), say("Done.")]).concat();
    let (folder, model) = (TempDir::new().unwrap(), ScriptedModel::start(turns).await);
    let [here, there] = [(); 2].map(|()| agent(&model, Bash::new(&folder).unwrap().unattended()));

    let mut reply = here.run("One.").await.unwrap();
    for agent in [&there, &here, &there] {
        reply = agent.resume(reply.into_conversation()).prompt("More.").await.unwrap();
    }
    assert_has(&results(&model)[2], "Not run: the shell");
    assert_eq!(results(&model)[3], "ran\n");
}

#[tokio::test]
async fn the_rest_of_a_reply_does_not_run_after_its_shell_has_ended() {
    let model = ScriptedModel::start([
        call("bash", run("x=1")).call("bash", run("echo $x; exit")).call("bash", run("echo blind")),
        call("bash", run("echo fresh")),
        say("Done."),
    ])
    .await;
    let folder = TempDir::new().unwrap();
    agent(&model, Bash::new(&folder).unwrap().unattended()).run("Go.").await.unwrap();
    let results = results(&model);
    assert_has(&results[1], "1\n[Exit code 0. The shell has exited.");
    assert_has(&results[2], "Not run: the shell");
    assert_eq!(results[3], "fresh\n");
}
