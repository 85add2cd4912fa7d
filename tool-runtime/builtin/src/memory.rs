//! Notes that outlast a conversation.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tool_runtime_core::schema::Schema;
use tool_runtime_core::{Call, Native, Tool, ToolError, Toolset};

use super::files::{
    self, Budget, Details, Edit, Edited, MAX_DEPTH, MAX_FILE_BYTES, RESERVED, Root, cannot,
    create_private_folder, refusal,
};
use super::required;

const ALIAS: &str = "/memories";
const QUOTA: u64 = 10_000_000;
/// Empty files and folders take room too, and each write counts them all.
const MAX_ENTRIES: usize = 5_000;
const MAX_SCOPE_BYTES: usize = 512;

const DESCRIPTION: &str = "Keep notes that outlast this conversation, as text files under \
    `/memories`. View `/memories` before you start on a task, and write down what you will want \
    to know next time.\n\n\
    `view` shows a file with line numbers, or lists a folder. `create` writes a whole file. \
    `str_replace` replaces text that occurs exactly once. `insert` adds lines. `delete` removes \
    a file or folder, and `rename` moves one.";

/// Gives a model files of its own under `/memories`, which outlast the conversation.
///
/// Each [`MemoryScope`] has its own files. A run that names none is refused before its first
/// request, unless the memory is [`shared`](Self::shared).
#[derive(Clone, Debug)]
pub struct Memory {
    root: Arc<Root>,
    shared: bool,
    quota: u64,
}

/// Whose memories a run uses: pass it as `.context(MemoryScope::new(user_id))`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemoryScope(String);

impl MemoryScope {
    /// A scope named by any text of 1 to 512 bytes. Names that differ at all never share files.
    pub fn new(name: impl ToString) -> Self {
        Self(name.to_string())
    }

    /// Only lower-case ASCII, since some file systems fold case and normalise Unicode.
    fn folder(&self) -> io::Result<PathBuf> {
        if !(1..=MAX_SCOPE_BYTES).contains(&self.0.len()) {
            let message = format!("a memory scope needs a name of 1 to {MAX_SCOPE_BYTES} bytes");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let escape = |&byte: &u8| match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => char::from(byte).to_string(),
            _ => format!("%{byte:02x}"),
        };
        // A long name takes several levels. Only the last is a `scope-`, so none is inside another.
        let mut folder = PathBuf::from(format!("{RESERVED}memories"));
        let mut parts = self.0.as_bytes().chunks(64).peekable();
        while let Some(part) = parts.next() {
            let kind = if parts.peek().is_some() { "part" } else { "scope" };
            folder.push(format!("{kind}-{}", part.iter().map(escape).collect::<String>()));
        }
        Ok(folder)
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("propertyOrder" = [
    "command", "path", "view_range", "file_text", "old_str", "new_str", "insert_line",
    "insert_text", "old_path", "new_path"
]))]
struct Arguments {
    command: Command,
    /// For all but `rename`: the file or folder, such as `/memories/notes.md`.
    path: Option<String>,
    #[serde(flatten)]
    details: Details,
    /// For `rename`: the file or folder to move.
    old_path: Option<String>,
    /// For `rename`: its new path, where nothing may be yet.
    new_path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Command {
    View,
    Create,
    StrReplace,
    Insert,
    Delete,
    Rename,
}

impl Memory {
    /// Memories kept under `root`, which is made if it is missing.
    ///
    /// # Errors
    /// `root` cannot be made or opened.
    pub fn new(root: impl AsRef<Path>) -> io::Result<Self> {
        let root = root.as_ref();
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(root).map_err(files::about(root))?;
        Ok(Self { root: Arc::new(Root::open(root)?), shared: false, quota: QUOTA })
    }

    /// Gives every run the same memories, directly in the root. For an app with one user.
    #[must_use]
    pub fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    /// How many bytes each scope may hold. The default is 10 MB.
    #[must_use]
    pub fn max_scope_bytes(self, bytes: u64) -> Self {
        Self { quota: bytes, ..self }
    }

    /// Where a scope's files are once it has been used, for showing, exporting or erasing them.
    ///
    /// # Errors
    /// The scope's name is empty or too long.
    pub fn folder(&self, scope: &MemoryScope) -> io::Result<PathBuf> {
        Ok(self.root.path.join(scope.folder()?))
    }

    fn open(&self, call: &Call) -> Result<Root, ToolError> {
        if self.shared {
            return Ok(self.root.inner(Path::new("."), ALIAS)?);
        }
        let folder = call.context::<MemoryScope>()?.folder()?;
        create_private_folder(&self.root.dir, &folder)?;
        Ok(self.root.inner(&folder, ALIAS)?)
    }

    fn run(&self, call: &Call) -> Result<String, ToolError> {
        let Arguments { command, path, details, old_path, new_path } = call.parse()?;
        let store = Store { root: self.open(call)?, quota: self.quota };
        let path = match command {
            Command::Rename => required(old_path, "old_path")?,
            _ => required(path, "path")?,
        };
        let (verb, outcome) = match command {
            Command::View => ("view", store.view(&path, details.view_range)),
            Command::Delete => ("delete", store.delete(&path)),
            Command::Rename => ("rename", store.rename(&path, &required(new_path, "new_path")?)),
            Command::Create => ("create", store.edit(&path, details.create()?)),
            Command::StrReplace => ("edit", store.edit(&path, details.replace()?)),
            Command::Insert => ("edit", store.edit(&path, details.insert()?)),
        };
        outcome.map_err(|cause| cannot(verb, &path, &cause))
    }
}

/// The files of one scope.
struct Store {
    root: Root,
    quota: u64,
}

#[derive(Default)]
struct Usage {
    bytes: u64,
    entries: usize,
    levels: usize,
}

impl Store {
    fn max_file_bytes(&self) -> u64 {
        self.quota.max(MAX_FILE_BYTES)
    }

    fn view(&self, name: &str, range: Option<[i64; 2]>) -> io::Result<String> {
        files::view(&self.root, name, range, Budget::DEFAULT, self.max_file_bytes())
    }

    fn edit(&self, name: &str, edit: Edit) -> io::Result<String> {
        let _lock = self.root.write_lock()?;
        let path = self.root.locate(name)?;
        let old = self.root.read_to_replace(&path, self.max_file_bytes())?;
        let before = old.as_ref().map(|old| old.bytes.as_slice());
        let Edited { bytes, report } = edit.apply(name, before)?;
        let growth = bytes.len().saturating_sub(before.map_or(0, <[u8]>::len));
        self.ensure_room(growth as u64, self.root.missing_levels(&path))?;
        self.root.write(&path, &bytes, old.as_ref())?;
        Ok(report)
    }

    fn delete(&self, name: &str) -> io::Result<String> {
        let _lock = self.root.write_lock()?;
        let path = self.entry(name)?;
        match self.root.dir.symlink_metadata(&path)?.is_dir() {
            true => self.root.dir.remove_dir_all(&path)?,
            false => self.root.dir.remove_file(&path)?,
        }
        Ok(format!("Deleted `{name}`."))
    }

    fn rename(&self, old_name: &str, new_name: &str) -> io::Result<String> {
        let _lock = self.root.write_lock()?;
        let dir = &self.root.dir;
        let old = self.entry(old_name)?;
        let is_folder = dir.symlink_metadata(&old)?.is_dir();
        let unfit = |cause| refusal(format!("`{new_name:.300}` cannot be its new path: {cause}"));
        let new = self.entry(new_name).map_err(|cause| unfit(cause.to_string()))?;
        if dir.symlink_metadata(&new).is_ok() {
            return Err(unfit("it already exists".into()));
        }
        if new.starts_with(&old) {
            return Err(unfit("it is inside what is being moved".into()));
        }
        if is_folder && depth(&new) + self.usage(&old)?.levels > MAX_DEPTH {
            return Err(unfit(format!("files would be more than {MAX_DEPTH} levels deep")));
        }
        let folder = new.parent().unwrap_or(&new);
        self.ensure_room(0, self.root.missing_levels(folder))?;
        self.root.with_folder(folder, || dir.rename(&old, dir, &new))?;
        Ok(format!("Renamed `{old_name}` to `{new_name}`."))
    }

    /// Something inside the root, as opposed to the root itself.
    fn entry(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.root.locate_entry(name)?;
        if depth(&path) == 0 {
            return Err(refusal("it is the memory folder itself"));
        }
        Ok(path)
    }

    /// Whatever adds nothing is allowed, so that a memory over its quota can be tidied.
    fn ensure_room(&self, more_bytes: u64, more_entries: usize) -> io::Result<()> {
        let Usage { bytes, entries, .. } = self.usage(Path::new("."))?;
        let excess = if more_bytes > 0 && bytes + more_bytes > self.quota {
            format!("{} bytes, and its quota is {}", bytes + more_bytes, self.quota)
        } else if more_entries > 0 && entries + more_entries > MAX_ENTRIES {
            format!("more than its quota of {MAX_ENTRIES} files and folders")
        } else {
            return Ok(());
        };
        Err(refusal(format!("the memory would hold {excess}. Delete or shorten something first")))
    }

    fn usage(&self, folder: &Path) -> io::Result<Usage> {
        let (mut usage, mut unseen) = (Usage::default(), vec![folder.to_owned()]);
        while let Some(next) = unseen.pop() {
            for entry in self.root.entries(&next)? {
                usage.entries += 1;
                usage.levels = usage.levels.max(depth(&entry.path) - depth(folder));
                match entry.metadata.is_dir() {
                    true => unseen.push(entry.path),
                    false => usage.bytes += entry.metadata.len(),
                }
            }
        }
        Ok(usage)
    }
}

/// How far below the root a located path is.
fn depth(path: &Path) -> usize {
    path.components().count() - 1
}

impl From<Memory> for Toolset {
    fn from(memory: Memory) -> Self {
        let native = Native::new("anthropic", json!({"type": "memory_20250818", "name": "memory"}));
        let shared = memory.shared;
        let run = move |call: Call| memory.run(&call);
        let tool = Tool::blocking("memory", DESCRIPTION, Schema::of::<Arguments>(), run);
        let advice = "say whose memories a run uses with `.context(MemoryScope::new(user_id))`, \
                      or give all runs the same ones with `Memory::new(root)?.shared()`";
        let tool = if shared { tool } else { tool.needs_with_advice::<MemoryScope>(advice) };
        tool.native(native).into()
    }
}
