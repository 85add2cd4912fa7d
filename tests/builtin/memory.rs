use std::collections::HashSet;
use std::fs;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tempfile::TempDir;
use tool_runtime::Toolset;
use tool_runtime::builtin::{Memory, MemoryScope};

use crate::support::{Told, assert_has, assert_refused, told, tree};

fn memory() -> (TempDir, Memory) {
    let scratch = TempDir::new().unwrap();
    let memory = Memory::new(scratch.path().join("memories")).unwrap();
    (scratch, memory)
}

async fn call(memory: &Memory, user: &str, arguments: Value) -> Told {
    let tools = Toolset::from(memory.clone());
    told(tools.call("memory", arguments).context(MemoryScope::new(user))).await
}

fn create(path: &str, text: &str) -> Value {
    json!({"command": "create", "path": path, "file_text": text})
}

fn on(command: &str, path: &str) -> Value {
    json!({"command": command, "path": path})
}

fn rename(old: &str, new: &str) -> Value {
    json!({"command": "rename", "old_path": old, "new_path": new})
}

#[tokio::test]
async fn all_six_commands_work() {
    let (_scratch, memory) = memory();
    let ann = async |arguments| call(&memory, "ann", arguments).await.unwrap();
    assert_eq!(ann(on("view", "/memories")).await, "The folder `/memories` is empty.");
    let path = "/memories/a.md";
    ann(create(path, "tea\n")).await;
    ann(json!({"command": "str_replace", "path": path, "old_str": "tea", "new_str": "mate"})).await;
    ann(json!({"command": "insert", "path": path, "insert_line": 0, "insert_text": "Likes"})).await;
    ann(rename(path, "/memories/me/b.md")).await;
    assert_eq!(ann(on("view", "/memories/me/b.md")).await, "     1\tLikes\n     2\tmate\n");
    assert_has(&ann(on("view", "/memories/")).await, "\n/memories/me/b.md (11 bytes)\n");

    let folder = memory.folder(&MemoryScope::new("ann")).unwrap();
    assert_eq!(tree(&folder), ["me", "me/b.md"]);
    ann(on("delete", "/memories/me")).await;
    assert!(tree(&folder).is_empty());
}

#[tokio::test]
async fn paths_are_compared_by_component() {
    let (scratch, memory) = memory();
    let memory = memory.shared();
    call(&memory, "", create("/memories/a.md", "a")).await.unwrap();
    let real = scratch.path().join("memories/b.md");
    let real = real.to_str().unwrap();
    for path in ["/memories-old/a.md", "/memories/../b.md", "memories/b.md", real] {
        let moves = [rename("/memories/a.md", path), rename(path, "/memories/b.md")];
        for arguments in
            [create(path, "x"), on("view", path), on("delete", path)].into_iter().chain(moves)
        {
            assert_refused(call(&memory, "", arguments).await, "leads outside `/memories`");
        }
    }
    assert_eq!(tree(scratch.path()), ["memories", "memories/a.md"]);
}

#[tokio::test]
async fn rename_and_delete_lose_nothing_by_accident() {
    let (scratch, memory) = memory();
    let memory = memory.shared();
    for path in ["/memories/a", "/memories/d/b"] {
        call(&memory, "", create(path, "x")).await.unwrap();
    }
    for (arguments, cause) in [
        (rename("/memories/a", "/memories/d/b"), "already exists"),
        (rename("/memories/d", "/memories/d/e/f"), "inside what is being moved"),
        (rename("/memories/absent", "/memories/e/f"), "does not exist"),
        (rename("/memories/d", &format!("/memories{}", "/e".repeat(100))), "levels deep"),
        (rename("/memories", "/memories/e"), "the memory folder itself"),
        (on("delete", "/memories/d/.."), "the memory folder itself"),
        (json!({"command": "delete"}), "needs `path`"),
    ] {
        assert_refused(call(&memory, "", arguments).await, cause);
    }
    assert_eq!(tree(&scratch.path().join("memories")), ["a", "d", "d/b"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_link_to_another_scope_is_not_followed() {
    let (_scratch, memory) = memory();
    for user in ["ann", "bob"] {
        call(&memory, user, create("/memories/a", user)).await.unwrap();
    }
    let [ann, bob] = ["ann", "bob"].map(|user| memory.folder(&MemoryScope::new(user)).unwrap());
    std::os::unix::fs::symlink(&bob, ann.join("bob")).unwrap();
    for arguments in [on("view", "/memories/bob/a"), on("delete", "/memories/bob/a")] {
        assert_refused(call(&memory, "ann", arguments).await, "leads outside");
    }
    call(&memory, "ann", on("delete", "/memories/bob")).await.unwrap();
    assert_eq!((tree(&ann).len(), fs::read(bob.join("a")).unwrap()), (1, b"bob".to_vec()));
}

#[tokio::test]
async fn scopes_never_share_files_whatever_their_names() {
    let (_scratch, memory) = memory();
    let long = ["a".repeat(64), "a".repeat(65), "a".repeat(128), "É".repeat(256)];
    let odd = ["ann", "Ann", "%41nn", "ann ", "ann/a", "../ann", ".", "é", "e\u{301}", "nul", "\0"];
    let mut folders = HashSet::new();
    for user in odd.into_iter().chain(long.iter().map(String::as_str)) {
        let view = call(&memory, user, on("view", "/memories")).await.unwrap();
        assert_eq!(view, "The folder `/memories` is empty.", "{user:?}");
        call(&memory, user, create("/memories/a", "secret")).await.unwrap();
        let folder = memory.folder(&MemoryScope::new(user)).unwrap();
        assert!(folders.insert(folder.to_str().unwrap().to_lowercase()), "{user:?}");
    }
    assert_eq!(tree(&memory.folder(&MemoryScope::new(&long[0])).unwrap()), ["a"]);
    assert_refused(call(&memory, "", on("view", "/memories")).await, "1 to 512 bytes");

    let shared = memory.shared();
    assert_has(&call(&shared, "", on("view", "/memories")).await.unwrap(), "is empty");
    let scopes = on("view", "/memories/.tool-runtime-memories");
    assert_refused(call(&shared, "", scopes).await, "reserved");
}

#[tokio::test]
async fn the_quota_holds_for_each_scope_under_concurrent_writes() {
    let (_scratch, memory) = memory();
    let memory = memory.max_scope_bytes(30);
    let write = |n| call(&memory, "ann", create(&format!("/memories/{n}"), "0123456789"));
    let (written, refused): (Vec<_>, Vec<_>) =
        join_all((0..10).map(write)).await.into_iter().partition(Result::is_ok);
    assert_eq!(written.len(), 3);
    assert_refused(refused[0].clone(), "40 bytes, and its quota is 30");
    call(&memory, "bob", create("/memories/a", "0123456789")).await.unwrap();

    let lowered = memory.max_scope_bytes(1);
    call(&lowered, "bob", create("/memories/a", "shorter")).await.unwrap();
}

#[tokio::test]
async fn empty_files_have_a_quota_too() {
    let (scratch, memory) = memory();
    (0..4_999).for_each(|n| fs::write(scratch.path().join(format!("memories/{n}")), "").unwrap());
    let memory = memory.shared();
    assert_refused(call(&memory, "", create("/memories/a/b", "")).await, "5000 files and folders");
    call(&memory, "", create("/memories/a", "")).await.unwrap();
}
