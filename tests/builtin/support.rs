use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use tool_runtime::Toolset;
use tool_runtime::builtin::TextEditor;

pub(crate) const EDITOR: &str = "str_replace_based_edit_tool";

/// What a model would read.
pub(crate) type Told = Result<String, String>;

pub(crate) async fn told(call: tool_runtime::tooling::Dispatch<'_>) -> Told {
    call.await.map(|output| output.to_string()).map_err(|error| error.to_string())
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text:.2000}");
}

#[track_caller]
pub(crate) fn assert_refused(outcome: Told, cause: &str) {
    assert_has(&outcome.expect_err(cause), cause);
}

/// An editor on the folder `root` of a scratch folder, whose other contents are outside it.
pub(crate) struct Project {
    pub(crate) scratch: TempDir,
    pub(crate) editor: TextEditor,
}

impl Project {
    pub(crate) fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        fs::create_dir(scratch.path().join("root")).unwrap();
        Self { editor: TextEditor::new(scratch.path().join("root")).unwrap(), scratch }
    }

    /// With one file, `a.txt`.
    pub(crate) fn with(bytes: impl AsRef<[u8]>) -> Self {
        let project = Self::new();
        project.write("a.txt", bytes);
        project
    }

    pub(crate) fn configured(self, change: impl FnOnce(TextEditor) -> TextEditor) -> Self {
        Self { editor: change(self.editor), ..self }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join("root").join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        fs::read(self.path("a.txt")).unwrap()
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    pub(crate) async fn call(&self, arguments: Value) -> Told {
        told(Toolset::from(self.editor.clone()).call(EDITOR, arguments)).await
    }

    pub(crate) async fn view(&self, path: &str) -> Told {
        self.call(json!({"command": "view", "path": path})).await
    }

    pub(crate) async fn create(&self, path: &str, text: &str) -> Told {
        self.call(json!({"command": "create", "path": path, "file_text": text})).await
    }

    pub(crate) async fn replace(&self, old: &str, new: &str) -> Told {
        self.call(replacing(old, new)).await
    }

    pub(crate) async fn insert(&self, line: usize, text: &str) -> Told {
        let arguments =
            json!({"command": "insert", "path": "a.txt", "insert_line": line, "insert_text": text});
        self.call(arguments).await
    }
}

pub(crate) fn replacing(old: &str, new: &str) -> Value {
    json!({"command": "str_replace", "path": "a.txt", "old_str": old, "new_str": new})
}

/// Every path under a folder, sorted.
pub(crate) fn tree(folder: &Path) -> Vec<String> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            paths.extend(tree(&entry.path()).iter().map(|inner| format!("{name}/{inner}")));
        }
        paths.push(name);
    }
    paths.sort();
    paths
}
