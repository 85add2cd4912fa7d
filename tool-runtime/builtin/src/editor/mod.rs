//! The text editor.

mod backups;
mod folders;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use backups::Backups;
pub use backups::FileEdit;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tool_runtime_core::schema::Schema;
use tool_runtime_core::{Call, Native, Tool, ToolError, Toolset};

use super::files::{self, Budget, Details, Edit, Edited, MAX_FILE_BYTES, Root, cannot, refusal};

const NAME: &str = "str_replace_based_edit_tool";
const MAX_BACKUP_BYTES: u64 = 256_000_000;

/// Lets a model view, create and edit the text files in one folder.
///
/// No path leads out of the folder, not even through a symbolic link. An edit is atomic, changes
/// only the bytes that it names, and can be [undone](Self::undo). Clones share their backups, so
/// keep one to undo with.
///
/// ```no_run
/// use tool_runtime::Toolset;
/// use tool_runtime::builtin::TextEditor;
///
/// let editor = TextEditor::new("project")?;
/// let tools = Toolset::new().with(editor.clone());
/// // Run an agent with `tools`. Then, to take it all back:
/// while editor.undo()?.is_some() {}
/// # Ok::<_, std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct TextEditor {
    root: Arc<Root>,
    backups: Arc<Backups>,
    read_only: bool,
    budget: Budget,
    max_file_bytes: u64,
    max_backup_bytes: u64,
    check: Option<Arc<Check>>,
}

type Check = dyn Fn(&Path) -> Result<(), String> + Send + Sync;

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("propertyOrder" = [
    "command", "path", "view_range", "file_text", "old_str", "new_str", "insert_line", "insert_text"
]))]
struct Arguments {
    command: Command,
    /// The file or folder, relative to the root folder. `.` is the root folder.
    path: String,
    #[serde(flatten)]
    details: Details,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Command {
    View,
    Create,
    StrReplace,
    Insert,
}

/// Setting it up.
impl TextEditor {
    /// An editor for the files under `root`.
    ///
    /// # Errors
    /// `root` is not a folder that can be opened.
    pub fn new(root: impl AsRef<Path>) -> io::Result<Self> {
        let root = Root::open(root.as_ref())?;
        Ok(Self {
            backups: Arc::new(Backups::temporary(&root)),
            root: Arc::new(root),
            read_only: false,
            budget: Budget::DEFAULT,
            max_file_bytes: MAX_FILE_BYTES,
            max_backup_bytes: MAX_BACKUP_BYTES,
            check: None,
        })
    }

    /// Allows only `view`.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    /// Cuts a view after this many characters. By default it is cut after 90,000 bytes.
    #[must_use]
    pub fn max_characters(self, characters: usize) -> Self {
        Self { budget: Budget::Characters(characters.max(1)), ..self }
    }

    /// The largest file that can be viewed or edited. The default is 64 MB.
    #[must_use]
    pub fn max_file_bytes(self, bytes: u64) -> Self {
        Self { max_file_bytes: bytes, ..self }
    }

    /// Runs `check` on the file after each edit, and shows the model its error. The edit stays.
    ///
    /// It gets the file's absolute path, and may block.
    #[must_use]
    pub fn check(
        self,
        check: impl Fn(&Path) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self { check: Some(Arc::new(check)), ..self }
    }

    /// Keeps backups under `folder`, where a later process has them as its own
    /// [`changes`](Self::changes).
    ///
    /// By default they are among the user's temporary files; see
    /// [`earlier_changes`](Self::earlier_changes).
    ///
    /// # Errors
    /// The folder cannot be made or read.
    pub fn backups_in(self, folder: impl AsRef<Path>) -> io::Result<Self> {
        let folder = folder.as_ref();
        let backups = Backups::under(folder, &self.root).map_err(files::about(folder))?;
        Ok(Self { backups: Arc::new(backups), ..self })
    }

    /// The room for backups, past which the oldest go. The default is 256 MB.
    ///
    /// The latest backup is always kept, and never more than 10,000.
    #[must_use]
    pub fn max_backup_bytes(self, bytes: u64) -> Self {
        Self { max_backup_bytes: bytes, ..self }
    }
}

/// Taking changes back. These functions block on the file system.
impl TextEditor {
    /// The changes that can be undone, oldest first.
    pub fn changes(&self) -> Vec<FileEdit> {
        self.backups.changes()
    }

    /// The changes that earlier editors of this root left in the default backup folder, oldest
    /// first. [`revert`](Self::revert) and [`original`](Self::original) take them, and
    /// [`undo`](Self::undo) leaves them alone.
    ///
    /// They last a week past the root's latest change, unless the root is removed or the system
    /// clears its temporary files.
    ///
    /// # Errors
    /// The backup folder cannot be made or read.
    pub fn earlier_changes(&self) -> io::Result<Vec<FileEdit>> {
        let _lock = self.root.write_lock()?;
        self.backups.earlier()
    }

    /// Undoes the latest change, from whichever conversation, and returns it.
    ///
    /// # Errors
    /// As for [`revert`](Self::revert).
    pub fn undo(&self) -> io::Result<Option<FileEdit>> {
        let _lock = self.root.write_lock()?;
        let Some(change) = self.backups.latest() else { return Ok(None) };
        self.backups.restore(&self.root, &change).map_err(files::about(change.path()))?;
        Ok(Some(change))
    }

    /// Undoes one change. If that created the file, the file goes, with the folders made for it.
    ///
    /// # Errors
    /// The file has changed since, so that undoing would lose that work. Nothing is touched, and
    /// [`original`](Self::original) still has the old contents.
    pub fn revert(&self, change: &FileEdit) -> io::Result<()> {
        let _lock = self.root.write_lock()?;
        self.backups.restore(&self.root, change).map_err(files::about(change.path()))
    }

    /// What the file held before a change, or `None` if the change created it.
    ///
    /// # Errors
    /// The backup is no longer kept.
    pub fn original(&self, change: &FileEdit) -> io::Result<Option<Vec<u8>>> {
        self.backups.original(change).map_err(files::about(change.path()))
    }
}

impl TextEditor {
    fn run(&self, call: &Call) -> Result<String, ToolError> {
        let Arguments { command, path, details } = call.parse()?;
        let edit = match command {
            Command::View => {
                let range = details.view_range;
                return files::view(&self.root, &path, range, self.budget, self.max_file_bytes)
                    .map_err(|cause| cannot("view", &path, &cause));
            }
            _ if self.read_only => {
                return Err(ToolError::new("This editor is read-only: it can only `view`."));
            }
            Command::Create => details.create()?,
            Command::StrReplace => details.replace()?,
            Command::Insert => details.insert()?,
        };
        let (file, report) =
            self.edit(call, &path, edit).map_err(|cause| cannot(edit.verb(), &path, &cause))?;
        Ok(match self.check.as_ref().map(|check| check(&file)) {
            Some(Err(problem)) => {
                format!("{report}\nThe change is saved, but a check of the file failed:\n{problem}")
            }
            _ => report,
        })
    }

    /// Returns the file's absolute path and the report for the model.
    fn edit(&self, call: &Call, name: &str, edit: Edit) -> io::Result<(PathBuf, String)> {
        let _lock = self.root.write_lock()?;
        let path = self.root.locate(name)?;
        let old = self.root.read_to_replace(&path, self.max_file_bytes)?;
        let before = old.as_ref().map(|old| old.bytes.as_slice());
        let Edited { bytes, report } = edit.apply(name, before)?;
        if bytes.len() as u64 > self.max_file_bytes {
            let (size, limit) = (bytes.len(), self.max_file_bytes);
            return Err(refusal(format!("it would have {size} bytes, and the limit is {limit}")));
        }
        if before != Some(&bytes) {
            let change = FileEdit::new(&self.root, &path, call.conversation_id(), before, &bytes);
            let write = || self.root.write(&path, &bytes, old.as_ref());
            self.backups.around(change, before, write)?;
            self.backups.prune(self.max_backup_bytes);
        }
        Ok((self.root.path.iter().chain(path.iter().skip(1)).collect(), report))
    }
}

impl From<TextEditor> for Toolset {
    fn from(editor: TextEditor) -> Self {
        let mut native = json!({"type": "text_editor_20250728", "name": NAME});
        if let Budget::Characters(characters) = editor.budget {
            native["max_characters"] = characters.into();
        }
        let read_only = editor.read_only;
        let description = if read_only {
            "View a text file with line numbers, or list a folder. Files cannot be changed, so \
             `view` is the only command that works."
        } else {
            "View, create and edit the text files in one folder.\n\n\
             `view` shows a file with line numbers, or lists a folder. `create` writes a whole \
             file, over any that is there. `str_replace` replaces text that occurs exactly once. \
             `insert` adds lines. A file keeps its encoding and its line endings."
        };
        let run = move |call: Call| editor.run(&call);
        let tool = Tool::blocking(NAME, description, Schema::of::<Arguments>(), run)
            .native(Native::new("anthropic", native));
        if read_only { tool.read_only() } else { tool }.into()
    }
}

impl fmt::Debug for TextEditor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("TextEditor");
        out.field("root", &self.root.path).field("read_only", &self.read_only);
        out.finish_non_exhaustive()
    }
}
