//! What files held before each change.
//!
//! A change is two files in a private folder: `ID` with the old contents, and `ID.json`.

use std::collections::VecDeque;
use std::hash::Hasher;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;
use std::{fs, mem};

use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use uuid::Uuid;

use crate::builtin::files::{RESERVED, Root, create_private_folder, refusal};
use crate::builtin::lock;

const MAX_CHANGES: usize = 10_000;

/// One change that a model made to a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change(Record);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Record {
    id: Uuid,
    time: SystemTime,
    path: PathBuf,
    conversation: Option<String>,
    /// `None` if there was no file.
    size_before: Option<u64>,
    size_after: u64,
    hash_after: u64,
    /// How many of the file's folders were made for it.
    new_folders: usize,
}

impl Change {
    pub(super) fn new(
        root: &Root,
        path: &Path,
        conversation: Option<&str>,
        before: Option<&[u8]>,
        after: &[u8],
    ) -> Self {
        Self(Record {
            id: Uuid::new_v4(),
            time: SystemTime::now(),
            path: path.to_owned(),
            conversation: conversation.map(str::to_owned),
            size_before: before.map(|before| before.len() as u64),
            size_after: after.len() as u64,
            hash_after: hash(after),
            new_folders: root.missing_levels(path).saturating_sub(1),
        })
    }

    /// The file, relative to the editor's root and with links resolved.
    pub fn path(&self) -> &Path {
        self.0.path.strip_prefix(".").unwrap_or(&self.0.path)
    }

    /// The conversation that made the change, if the call belonged to one.
    pub fn conversation_id(&self) -> Option<&str> {
        self.0.conversation.as_deref()
    }

    /// When the change was made.
    pub fn time(&self) -> SystemTime {
        self.0.time
    }
}

#[derive(Default)]
pub(super) struct Backups(Mutex<Store>);

#[derive(Default)]
struct Store {
    folder: Folder,
    changes: VecDeque<Change>,
}

#[derive(Default)]
enum Folder {
    /// Nothing has needed one yet.
    #[default]
    None,
    Temporary(TempDir),
    Lasting(PathBuf),
}

impl Backups {
    /// The backups of `root` under `parent`, which editors of other roots may share.
    pub(super) fn open(parent: &Path, root: &Root) -> io::Result<Self> {
        let root = hash(root.path.as_os_str().as_encoded_bytes());
        let name = PathBuf::from(format!("{RESERVED}backups-{root:016x}"));
        fs::create_dir_all(parent)?;
        let dir = Dir::open_ambient_dir(parent, cap_std::ambient_authority())?;
        create_private_folder(&dir, &name)?;
        let folder = parent.canonicalize()?.join(name);
        let mut changes = Vec::new();
        for entry in fs::read_dir(&folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "json") {
                // A record that a crash cut short is of a change that was never made.
                changes.extend(serde_json::from_slice(&fs::read(path)?).map(Change));
            }
        }
        changes.sort_by_key(Change::time);
        Ok(Self(Mutex::new(Store { folder: Folder::Lasting(folder), changes: changes.into() })))
    }

    pub(super) fn changes(&self) -> Vec<Change> {
        lock(&self.0).changes.iter().cloned().collect()
    }

    pub(super) fn latest(&self) -> Option<Change> {
        lock(&self.0).changes.back().cloned()
    }

    /// Calls `write` once the backup is safe, and keeps the backup if that succeeds.
    pub(super) fn around(
        &self,
        change: Change,
        before: Option<&[u8]>,
        write: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let mut store = lock(&self.0);
        let unsaved = |error| refusal(format!("it could not be backed up first: {error}"));
        let outcome = store.save(&change, before).map_err(unsaved).and_then(|()| write());
        match outcome {
            Ok(()) => store.changes.push_back(change),
            Err(_) => store.discard(&change),
        }
        outcome
    }

    pub(super) fn prune(&self, max_bytes: u64) {
        let mut store = lock(&self.0);
        let size = |change: &Change| change.0.size_before.unwrap_or(0);
        let mut bytes: u64 = store.changes.iter().map(size).sum();
        while store.changes.len() > 1
            && (bytes > max_bytes || store.changes.len() > MAX_CHANGES)
            && let Some(oldest) = store.changes.pop_front()
        {
            bytes -= size(&oldest);
            store.discard(&oldest);
        }
    }

    pub(super) fn original(&self, change: &Change) -> io::Result<Option<Vec<u8>>> {
        let store = lock(&self.0);
        let copy = store.copy(change).filter(|_| store.changes.iter().rev().any(|c| c == change));
        let copy = copy.ok_or_else(|| refusal("the change was undone, or its backup is gone"))?;
        change.0.size_before.map(|_| fs::read(copy)).transpose()
    }

    /// Puts the file back as it was, if it still is as the change left it.
    pub(super) fn restore(&self, root: &Root, change: &Change) -> io::Result<()> {
        let Record { path, size_after, hash_after, new_folders, .. } = &change.0;
        let original = self.original(change)?;
        let changed = || refusal("the file has changed since, and undoing would lose that");
        if root.dir.symlink_metadata(path).ok().is_none_or(|now| now.len() != *size_after) {
            return Err(changed());
        }
        let now = root.read_to_replace(path, *size_after)?;
        let now = now.filter(|now| hash(&now.bytes) == *hash_after).ok_or_else(changed)?;
        if let Some(original) = original {
            root.write(path, &original, Some(&now))?;
        } else {
            root.dir.remove_file(path)?;
            root.remove_empty_levels(path.parent().unwrap_or(path), *new_folders);
        }
        let mut store = lock(&self.0);
        store.changes.retain(|kept| kept != change);
        store.discard(change);
        Ok(())
    }
}

impl Store {
    fn copy(&self, change: &Change) -> Option<PathBuf> {
        let folder = match &self.folder {
            Folder::None => return None,
            Folder::Temporary(folder) => folder.path(),
            Folder::Lasting(folder) => folder,
        };
        Some(folder.join(change.0.id.to_string()))
    }

    fn save(&mut self, change: &Change, before: Option<&[u8]>) -> io::Result<()> {
        self.folder = match mem::take(&mut self.folder) {
            // The system clears old temporary folders, even those of a server that still runs.
            Folder::Temporary(folder) if !folder.path().exists() => temporary()?,
            Folder::None => temporary()?,
            folder => folder,
        };
        let copy = self.copy(change).ok_or(io::ErrorKind::NotFound)?;
        if matches!(self.folder, Folder::Temporary(_)) {
            return fs::write(copy, before.unwrap_or_default());
        }
        write_durably(&copy, before.unwrap_or_default())?;
        write_durably(&copy.with_extension("json"), &serde_json::to_vec(&change.0)?)
    }

    fn discard(&self, change: &Change) {
        if let Some(copy) = self.copy(change) {
            _ = fs::remove_file(copy.with_extension("json"));
            _ = fs::remove_file(copy);
        }
    }
}

fn temporary() -> io::Result<Folder> {
    let (mut builder, prefix) = (tempfile::Builder::new(), format!("{RESERVED}backups-"));
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(&prefix).tempdir().map(Folder::Temporary)
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = fs::File::create_new(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// The same in every process and version, unlike the standard library's.
fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    hasher.finish()
}
