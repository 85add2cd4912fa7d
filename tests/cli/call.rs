use crate::app::{DELETED, app, windows_forms};

#[test]
fn the_result_goes_to_a_pipe_whole_and_unchanged() {
    let arguments = r#"{"text": "a\r\n\u001b", "times": 50000}"#;
    let out = app(&["call", "echo_text", arguments]).run().success();
    assert!(out == "a\r\n\u{1b}".repeat(50_000) + "\n");
    assert_eq!(app(&["call", "hang_up"]).run().success(), "Goodbye from the tool.\n");
}

#[test]
fn arguments_come_from_a_file_or_standard_input_too() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for saved in windows_forms("{\n\"text\": \"שלום\"\n}") {
        std::fs::write(&file, &saved).unwrap();
        let named = format!("@{}", file.path().display());
        assert_eq!(app(&["call", "echo_text", &named]).run().success(), "שלום\n");
        assert_eq!(app(&["call", "echo_text", "-"]).input(saved).run().success(), "שלום\n");
    }
}

#[test]
fn failures_name_their_cause() {
    app(&["call", "echo_text", r#"{"times": 0}"#]).run().assert_fails(1, "`text` is missing");
    app(&["call", "echo_text", "{text"]).run().assert_fails(1, "not valid JSON");
    app(&["call", "delete_note", r#"{"id": 0}"#, "-y"]).run().assert_fails(1, "no note 0");
    app(&["call", "\u{1b}[2J"]).run().assert_fails(2, r"no tool named `\u001b[2J`");
}

#[test]
fn a_confirm_tool_needs_an_explicit_yes_and_then_runs_once() {
    let piped = app(&["call", "delete_note", r#"{"id": 7}"#]).input("y\n").run();
    piped.assert_fails(1, "--yes");
    assert!(!piped.err.contains(DELETED));

    let approved = app(&["call", "delete_note", r#"{"id": 7}"#, "--yes"]).run();
    assert_eq!(approved.err.matches(DELETED).count(), 1);
    assert_eq!(approved.success(), "deleted\n");
}
