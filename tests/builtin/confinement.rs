//! "Outside" is a folder that each test makes beside the root.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;
use tool_runtime::builtin::TextEditor;

use crate::support::{Project, assert_has, assert_refused, tree};

/// Its name starts like the root's.
fn outside(project: &Project) -> PathBuf {
    let folder = project.scratch.path().join("root-old");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("a.txt"), "private").unwrap();
    folder
}

#[tokio::test]
async fn no_path_or_link_leads_outside() {
    let project = Project::with("inside");
    let outside = outside(&project);
    symlink(&outside, project.path("docs")).unwrap();
    symlink("../root-old", project.path("relative")).unwrap();
    symlink("docs", project.path("twice")).unwrap();
    symlink(outside.join("a.txt"), project.path("file")).unwrap();
    symlink(outside.join("b.txt"), project.path("dangling")).unwrap();

    let through_root = project.path("../root-old");
    let absolute = [outside.to_str().unwrap(), through_root.to_str().unwrap()];
    let folders = ["docs", "relative", "twice", "../root-old", "new/../../root-old", "new/../docs"];
    let inside =
        |folder: &&str| ["", "/a.txt", "/b.txt", "/c/d.txt"].map(|end| format!("{folder}{end}"));
    let paths = folders.iter().chain(&absolute).flat_map(inside);
    for path in paths.chain(["file", "dangling", ".."].map(String::from)) {
        assert_refused(project.view(&path).await, "leads outside");
        assert_refused(project.create(&path, "x").await, "leads outside");
        let insert =
            json!({"command": "insert", "path": path, "insert_line": 0, "insert_text": "x"});
        assert_refused(project.call(insert).await, "leads outside");
    }
    assert!(!project.view(".").await.unwrap().contains("docs/a.txt"));
    assert_eq!(tree(&outside), ["a.txt"]);
    assert_eq!(fs::read(outside.join("a.txt")).unwrap(), b"private");
    assert!(!project.path("new").exists());
}

#[tokio::test]
async fn links_that_stay_inside_are_followed_and_remain_links() {
    let project = Project::new();
    project.write("real/b.txt", "old");
    symlink(project.path("real"), project.path("absolute")).unwrap();
    symlink("absolute/b.txt", project.path("a.txt")).unwrap();
    project.replace("old", "new").await.unwrap();
    assert_eq!(fs::read(project.path("real/b.txt")).unwrap(), b"new");
    assert!(project.path("a.txt").is_symlink());
}

#[tokio::test]
async fn absolute_paths_work_under_either_spelling_of_the_root() {
    let project = Project::with("inside");
    let alias = project.scratch.path().join("alias");
    symlink(project.path(""), &alias).unwrap();
    let project = project.configured(|_| TextEditor::new(&alias).unwrap());
    for path in [alias.join("a.txt"), project.path("a.txt").canonicalize().unwrap()] {
        assert_has(&project.view(path.to_str().unwrap()).await.unwrap(), "inside");
    }
}

#[tokio::test]
async fn odd_files_and_paths_are_refused_at_once() {
    let project = Project::new();
    assert!(Command::new("mkfifo").arg(project.path("a.txt")).status().unwrap().success());
    assert_refused(project.view("a.txt").await, "not a regular file");
    assert_refused(project.create("a.txt", "x").await, "not a regular file");
    assert_refused(project.insert(0, "x").await, "not a regular file");
    assert_refused(project.create("a.txt/b", "x").await, "Not a directory");

    symlink("loop", project.path("loop")).unwrap();
    assert_refused(project.view("loop").await, "too many symbolic links");
    assert_refused(project.create(&"a/".repeat(200), "x").await, "100 levels");
    assert_refused(project.create(&"a".repeat(5000), "x").await, "4096 bytes");
    assert_refused(project.create("a\0b", "x").await, "Cannot create");
    assert_refused(project.create(&format!("new/{}", "a".repeat(300)), "x").await, "too long");
    assert_eq!(tree(&project.path("")), ["a.txt", "loop"]);
}

#[tokio::test]
async fn a_name_with_a_line_break_is_listed_as_one_entry() {
    let project = Project::new();
    project.write("a\nb", "");
    assert_has(&project.view(".").await.unwrap(), "\n\"a\\nb\" (0 bytes)\n");
}
