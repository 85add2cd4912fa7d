use std::fs;

use serde_json::{Value, json};
use tool_runtime::catalogue::Manifest;
use tool_runtime::tools;

use crate::app::{BROKEN, app, toolset, windows_forms};

fn json_of(arguments: &[&str]) -> Value {
    serde_json::from_str(&app(arguments).run().success()).unwrap()
}

#[test]
fn help_succeeds_and_a_wrong_command_line_does_not() {
    let help = app(&["--help"]).run().success();
    assert!(help.starts_with("Keeps notes.") && help.contains("Usage: notes <COMMAND>"), "{help}");
    app(&[]).run().assert_fails(2, "Usage:");
    app(&["lst"]).run().assert_fails(2, "list");
    app(&["check", "--model", "gpt"]).run().assert_fails(2, "openai:MODEL");
}

#[test]
fn list_has_a_line_for_each_tool() {
    assert_eq!(
        app(&["list"]).run().success(),
        "echo_text    Repeat a text, as often as asked.  [read-only]\n\
         delete_note  Delete one of the user's notes for good.  [may write, needs approval]\n\
         hang_up      Ends it.  [read-only]\n"
    );
}

#[test]
fn schema_prints_the_plain_form_or_what_a_model_is_sent() {
    let plain = json_of(&["schema", "echo_text"]);
    assert_eq!(plain["properties"]["times"]["minimum"], 1);
    assert_eq!(json_of(&["schema"])["echo_text"], plain);

    let sent = json_of(&["schema", "echo_text", "--model", "claude-haiku-5-5"]);
    assert_eq!(sent["strict"], true);
    assert_eq!(sent["input_schema"]["properties"]["times"].get("minimum"), None);
    assert_eq!(json_of(&["schema", "--model", "claude-haiku-5-5"])[0], sent);

    assert_eq!(json_of(&["schema", "-m", "openai:any"])[0]["parameters"]["required"][1], "times");
    let compatible = json_of(&["schema", "-m", "qwen3:8b@http://localhost:1/v1"]);
    assert_eq!(compatible[0]["function"]["name"], "echo_text");

    app(&["schema", "echo"]).run().assert_fails(2, "The tools are: echo_text");
}

#[test]
fn docs_takes_the_format_from_the_file_and_tells_when_it_is_stale() {
    let folder = tempfile::tempdir().unwrap();
    for (name, start) in [("a.md", "# Notes"), ("a.HTML", "<!doctype"), ("a.json", "{")] {
        let path = folder.path().join(name);
        let check = || app(&["docs", "--check", "-o", path.to_str().unwrap()]).run();
        check().assert_fails(2, name);

        app(&["docs", "-o", path.to_str().unwrap()]).run().success();
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.starts_with(start), "{text}");
        for saved in windows_forms(&text) {
            fs::write(&path, saved).unwrap();
            check().success();
        }

        let stale = text.replace("How often", "How many");
        fs::write(&path, &stale).unwrap();
        check().assert_fails(1, "out of date");
        assert_eq!(fs::read_to_string(&path).unwrap(), stale);
    }
}

#[test]
fn check_fails_on_errors_and_on_advice_only_if_asked() {
    let report = app(&["check", "-m", "claude-haiku-5-5"]).run().success();
    assert!(report.starts_with("claude-haiku-5-5: 3 of 3 strict"), "{report}");
    assert!(report.contains("advice: `hang_up` has a thin description"), "{report}");
    app(&["check", "--deny-advice"]).run().assert_fails(1, "advice");
    app(&["check", "--deny-advice", "--allow", "thin-description"]).run().success();

    let broken = app(&["check"]).variable(BROKEN, "1").run();
    assert!(broken.code == 1 && broken.out.contains("two tools have this name"), "{broken:?}");
    app(&["docs"]).variable(BROKEN, "1").run().assert_fails(1, "two tools have this name");
}

#[test]
fn diff_fails_on_breaking_changes_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("empty.json");
    fs::write(&path, Manifest::new(&tools![]).to_string()).unwrap();
    let (path, now) = (path.to_str().unwrap(), app(&["docs", "-f", "json"]).run().success());

    assert!(app(&["diff", path]).run().success().ends_with("was added\n0 breaking, 3 safe\n"));
    let removed = app(&["diff", "-", path]).input(now).run();
    removed.assert_fails(1, "breaking changes");
    assert!(removed.out.contains("breaking: `echo_text` was removed"), "{removed:?}");
}

#[test]
fn diff_reads_files_as_people_save_them_and_names_what_it_cannot_read() {
    for saved in windows_forms(&Manifest::new(&toolset()).to_string()) {
        assert_eq!(app(&["diff", "-"]).input(saved).run().success(), "0 breaking, 0 safe\n");
    }
    app(&["diff", "-"]).input(b"{\"caf\xe9\"").run().assert_fails(2, "not UTF-8");
    app(&["diff", "-"]).input(json!({"a": 1}).to_string()).run().assert_fails(2, "not a manifest");
    app(&["diff", "missing.json"]).run().assert_fails(2, "cannot read missing.json");
}
