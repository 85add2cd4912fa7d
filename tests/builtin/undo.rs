use std::fs;
use std::path::Path;

use tool_runtime::Toolset;
use tool_runtime::builtin::TextEditor;

use crate::support::{EDITOR, Project, assert_has, assert_refused, replacing, tree};

#[tokio::test]
async fn undoing_everything_leaves_the_tree_as_it_was() {
    let project = Project::with("one\r\n");
    fs::create_dir(project.path("empty")).unwrap();
    project.replace("one", "two").await.unwrap();
    project.replace("absent", "x").await.unwrap_err();
    assert_has(&project.replace("two", "two").await.unwrap(), "left as it is");
    project.create("empty/new/b.txt", "b").await.unwrap();
    project.insert(1, "three").await.unwrap();
    assert_eq!(tree(&project.path("")), ["a.txt", "empty", "empty/new", "empty/new/b.txt"]);
    assert_eq!(project.editor.changes().len(), 3);

    while project.editor.undo().unwrap().is_some() {}
    assert_eq!(tree(&project.path("")), ["a.txt", "empty"]);
    assert_eq!(project.text(), "one\r\n");
}

#[tokio::test]
async fn undo_never_loses_later_work() {
    let project = Project::with("one");
    project.replace("one", "two").await.unwrap();
    let change = project.editor.changes().remove(0);
    for later in ["owt", "two and more"] {
        project.write("a.txt", later);
        assert_has(&project.editor.undo().unwrap_err().to_string(), "a.txt: the file has changed");
        assert_eq!(project.text(), later);
    }
    assert_eq!(project.editor.original(&change).unwrap().unwrap(), b"one");
}

#[tokio::test]
async fn one_conversations_change_can_be_taken_back_alone() {
    let project = Project::with("one");
    let tools = Toolset::from(project.editor.clone());
    tools.call(EDITOR, replacing("one", "two")).conversation_id("ann").await.unwrap();
    project.create("b.txt", "b").await.unwrap();
    let change = project.editor.changes().remove(0);
    assert_eq!((change.path(), change.conversation_id()), (Path::new("a.txt"), Some("ann")));
    project.editor.revert(&change).unwrap();
    assert_eq!((project.text(), project.path("b.txt").exists()), ("one".into(), true));
    assert_has(&project.editor.revert(&change).unwrap_err().to_string(), "was undone");
}

#[tokio::test]
async fn default_backups_outlast_their_editor_and_undo_leaves_them_alone() {
    let project = Project::with("one");
    let root = project.path("");
    project.create("a.txt", "two").await.unwrap();
    let project = project.configured(|_| TextEditor::new(&root).unwrap());
    project.create("a.txt", "three").await.unwrap();
    assert_eq!(project.editor.changes().len(), 1);
    while project.editor.undo().unwrap().is_some() {}
    assert_eq!(project.text(), "two");

    let [earlier] = &project.editor.earlier_changes().unwrap()[..] else { panic!("not one") };
    project.editor.revert(earlier).unwrap();
    assert_eq!((project.text(), tree(&root).len()), ("one".into(), 1));
}

#[tokio::test]
async fn default_backups_go_when_their_root_has_gone() {
    let (gone, kept) = (Project::with("one"), Project::with("one"));
    for project in [&gone, &kept] {
        project.replace("one", "two").await.unwrap();
    }
    fs::remove_dir_all(gone.path("")).unwrap();
    Project::with("one").replace("one", "two").await.unwrap();
    let original = |project: &Project| project.editor.original(&project.editor.changes()[0]);
    assert_has(&original(&gone).unwrap_err().to_string(), "its backup is gone");
    assert_eq!(original(&kept).unwrap().unwrap(), b"one");
}

#[tokio::test]
async fn lasting_backups_are_found_again_and_hidden_from_the_model() {
    let project = Project::with("one");
    let root = project.path("");
    let reopened = |_| TextEditor::new(&root).unwrap().backups_in(&root).unwrap();
    let project = project.configured(reopened);
    project.replace("one", "two").await.unwrap();
    project.replace("two", "three").await.unwrap();

    let backups = &tree(&root)[0];
    assert!(!project.view(".").await.unwrap().contains("backups"));
    assert_refused(project.view(backups).await, "reserved");
    assert_refused(project.create(&format!("{}/x", backups.to_uppercase()), "").await, "reserved");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&root.join(backups).metadata().unwrap()) & 0o77,
        0
    );

    let project = project.configured(reopened);
    while project.editor.undo().unwrap().is_some() {}
    assert_eq!((project.text(), tree(&root).len()), ("one".into(), 2));
}

#[tokio::test]
async fn nothing_is_changed_without_a_backup() {
    let project = Project::with("one");
    let backups = project.scratch.path().join("backups");
    let project = project.configured(|editor| editor.backups_in(&backups).unwrap());
    fs::remove_dir_all(&backups).unwrap();
    assert_refused(project.replace("one", "two").await, "could not be backed up");
    assert_eq!(project.text(), "one");
}

#[tokio::test]
async fn the_oldest_backups_make_room() {
    let project = Project::with("0000");
    let backups = project.scratch.path().join("backups");
    let project = project.configured(|it| it.backups_in(&backups).unwrap().max_backup_bytes(8));
    for text in ["1111", "2222", "3333", "4444"] {
        project.create("a.txt", text).await.unwrap();
    }
    assert_eq!(tree(&backups).len(), 1 + 2 * 2);
    while project.editor.undo().unwrap().is_some() {}
    assert_eq!(project.text(), "2222");
}
