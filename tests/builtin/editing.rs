use std::fs;

use futures_util::future::join_all;
use serde_json::json;
use tool_runtime::Toolset;
use tool_runtime::builtin::TextEditor;

use crate::support::{EDITOR, Project, assert_has, assert_refused, replacing, told, tree};

#[tokio::test]
async fn create_makes_folders_and_writes_the_text_as_given() {
    let project = Project::new();
    project.create("new/folder/a.txt", "a\r\nb\nc").await.unwrap();
    assert_eq!(fs::read(project.path("new/folder/a.txt")).unwrap(), b"a\r\nb\nc");
    assert_refused(project.create("new", "x").await, "it is a folder");
    assert_refused(project.create("other/", "x").await, "names a folder");
    assert_refused(project.create("nul", "a\0").await, "NUL");
    assert_eq!(tree(&project.path("")), ["new", "new/folder", "new/folder/a.txt"]);
}

#[tokio::test]
async fn a_replacement_shows_the_lines_around_it() {
    let project = Project::with("1\n2\n3\n4\nfive\n6\n7\n8\n9\n");
    assert_eq!(
        project.replace("five", "5\n5.5").await.unwrap(),
        "Edited `a.txt`. Around the change it now reads:\n     2\t2\n     3\t3\n     4\t4\n     \
         5\t5\n     6\t5.5\n     7\t6\n     8\t7\n     9\t8\n"
    );
    assert_eq!(project.text(), "1\n2\n3\n4\n5\n5.5\n6\n7\n8\n9\n");
}

#[tokio::test]
async fn a_replacement_needs_exactly_one_match() {
    let text = format!("x = 1\ny\nx = 1\naaa\n{}", "z\n".repeat(500));
    let project = Project::with(&text);
    assert_refused(project.replace("x = 1", "").await, "2 matches, on lines 1, 3.");
    assert_refused(project.replace("aa", "").await, "2 matches, on lines 4, 4.");
    assert_refused(project.replace("z", "").await, "500 matches, on lines 5, 6, ");
    assert_refused(project.replace("x=1", "").await, "no match");
    assert_refused(project.replace("", "x").await, "`old_str` is empty");
    assert_eq!(project.text(), text);
}

#[tokio::test]
async fn no_new_text_deletes_unless_it_came_under_another_name() {
    let project = Project::with("keep drop");
    let mut call = json!({"command": "str_replace", "path": "a.txt", "old_str": " drop"});
    call["insert_text"] = "new".into();
    assert_refused(project.call(call.clone()).await, "needs `new_str`");
    call["insert_text"] = json!(null);
    project.call(call).await.unwrap();
    assert_eq!(project.text(), "keep");
    let emptying = project.call(json!({"command": "create", "path": "a.txt"})).await;
    assert_refused(emptying, "needs `file_text`");
}

#[tokio::test]
async fn insert_adds_whole_lines() {
    for (before, line, text, after) in [
        ("a\nb\n", 0, "x", "x\na\nb\n"),
        ("a\nb\n", 1, "x\ny\n", "a\nx\ny\nb\n"),
        ("a\nb\n", 2, "x", "a\nb\nx\n"),
        ("a\nb", 1, "x", "a\nx\nb"),
        ("a\nb", 2, "x", "a\nb\nx"),
        ("a\nb\n", 1, "", "a\n\nb\n"),
        ("", 0, "x", "x\n"),
    ] {
        let project = Project::with(before);
        project.insert(line, text).await.unwrap();
        assert_eq!(project.text(), after, "{before:?} {line} {text:?}");
    }
    let project = Project::with("a\n");
    assert_refused(project.insert(2, "x").await, "from 0 to 1");
    let older = json!({"command": "insert", "path": "a.txt", "insert_line": 1, "new_str": "x"});
    project.call(older).await.unwrap();
    assert_eq!(project.text(), "a\nx\n");
}

#[tokio::test]
async fn a_check_reports_to_the_model_and_the_edit_stays() {
    let is_json = |path: &std::path::Path| {
        let parsed = serde_json::from_slice::<serde_json::Value>(&fs::read(path).unwrap());
        parsed.map(drop).map_err(|error| error.to_string())
    };
    let project = Project::with("[1]").configured(|editor| editor.check(is_json));
    assert!(!project.replace("1", "2").await.unwrap().contains("check"));
    assert_has(&project.replace("2", "2,").await.unwrap(), "failed:\ntrailing comma");
    assert_eq!(project.text(), "[2,]");
}

#[tokio::test]
async fn a_read_only_editor_only_views() {
    let project = Project::with("a").configured(TextEditor::read_only);
    project.view("a.txt").await.unwrap();
    assert_refused(project.create("b.txt", "").await, "read-only");
    assert_refused(project.replace("a", "b").await, "read-only");
    assert_refused(project.insert(0, "b").await, "read-only");
    assert_eq!((project.text(), tree(&project.path("")).len()), ("a".into(), 1));
    assert!(Toolset::from(project.editor).get(EDITOR).unwrap().effects().read_only);
}

#[tokio::test]
async fn edits_from_many_editors_at_once_are_all_kept() {
    let lines = |word: &str| (0..24).map(|n| format!("<{word} {n}>\n")).collect::<String>();
    let project = Project::with(lines("old"));
    let edit = async |n| {
        let tools = Toolset::from(TextEditor::new(project.path("")).unwrap());
        told(tools.call(EDITOR, replacing(&format!("<old {n}>"), &format!("<new {n}>")))).await
    };
    for outcome in join_all((0..24).map(edit)).await {
        outcome.unwrap();
    }
    assert_eq!(project.text(), lines("new"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_reader_keeps_the_whole_old_file() {
    let project = Project::with("old text");
    let reader = fs::File::open(project.path("a.txt")).unwrap();
    project.replace("old", "new").await.unwrap();
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old text");
    assert_eq!(tree(&project.path("")), ["a.txt"]);
}

#[test]
fn a_missing_root_is_named() {
    let error = TextEditor::new(Project::new().path("absent")).unwrap_err();
    assert_has(&error.to_string(), "absent: ");
}
