//! What files held before each change.
//!
//! A change is two files in a private folder: `ID` with the old contents, and `ID.json`.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::hash::Hasher;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::folders;
use crate::files::{Root, refusal};
use crate::lock;

const MAX_CHANGES: usize = 10_000;

/// One change that a model made to a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEdit(Record);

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

impl FileEdit {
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

pub(super) struct Backups(Mutex<Store>);

#[derive(Default)]
struct Store {
    /// `None` until a temporary one is needed.
    folder: Option<PathBuf>,
    /// The root, if its folder is the temporary one.
    temporary_for: Option<PathBuf>,
    changes: VecDeque<FileEdit>,
    /// Those of `changes` that were found in the temporary folder. Undoing everything must not
    /// take back last week's work.
    earlier: HashSet<Uuid>,
}

impl Backups {
    pub(super) fn temporary(root: &Root) -> Self {
        Self(Mutex::new(Store { temporary_for: Some(root.path.clone()), ..Store::default() }))
    }

    pub(super) fn under(parent: &Path, root: &Root) -> io::Result<Self> {
        let folder = folders::under(parent, &root.path)?;
        let changes = changes_in(&folder)?;
        Ok(Self(Mutex::new(Store { folder: Some(folder), changes, ..Store::default() })))
    }

    pub(super) fn changes(&self) -> Vec<FileEdit> {
        lock(&self.0).own().cloned().collect()
    }

    pub(super) fn latest(&self) -> Option<FileEdit> {
        lock(&self.0).own().next_back().cloned()
    }

    pub(super) fn earlier(&self) -> io::Result<Vec<FileEdit>> {
        let mut store = lock(&self.0);
        store.prepare()?;
        Ok(store.changes.iter().filter(|it| store.earlier.contains(&it.0.id)).cloned().collect())
    }

    /// Calls `write` once the backup is safe, and keeps the backup if that succeeds.
    pub(super) fn around(
        &self,
        change: FileEdit,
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
        let size = |change: &FileEdit| change.0.size_before.unwrap_or(0);
        let mut bytes: u64 = store.changes.iter().map(size).sum();
        while store.changes.len() > 1
            && (bytes > max_bytes || store.changes.len() > MAX_CHANGES)
            && let Some(oldest) = store.changes.pop_front()
        {
            bytes -= size(&oldest);
            store.discard(&oldest);
        }
    }

    pub(super) fn original(&self, change: &FileEdit) -> io::Result<Option<Vec<u8>>> {
        let store = lock(&self.0);
        let copy = store.copy(change).filter(|_| store.changes.iter().rev().any(|c| c == change));
        let copy = copy.filter(|copy| copy.exists());
        let copy = copy.ok_or_else(|| refusal("the change was undone, or its backup is gone"))?;
        change.0.size_before.map(|_| fs::read(copy)).transpose()
    }

    /// Puts the file back as it was, if it still is as the change left it.
    pub(super) fn restore(&self, root: &Root, change: &FileEdit) -> io::Result<()> {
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
    fn own(&self) -> impl DoubleEndedIterator<Item = &FileEdit> {
        self.changes.iter().filter(|change| !self.earlier.contains(&change.0.id))
    }

    fn copy(&self, change: &FileEdit) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(change.0.id.to_string()))
    }

    /// Runs before each use, as the system clears temporary folders even under a running server.
    fn prepare(&mut self) -> io::Result<()> {
        let Some(root) = &self.temporary_for else { return Ok(()) };
        let folder = folders::temporary(root)?;
        if self.folder.is_none() {
            folders::sweep_beside(&folder);
            self.changes = changes_in(&folder)?;
            self.earlier = self.changes.iter().map(|change| change.0.id).collect();
        }
        self.folder = Some(folder);
        Ok(())
    }

    fn save(&mut self, change: &FileEdit, before: Option<&[u8]>) -> io::Result<()> {
        self.prepare()?;
        let copy = self.copy(change).ok_or(io::ErrorKind::NotFound)?;
        self.write(&copy, before.unwrap_or_default())?;
        self.write(&copy.with_extension("json"), &serde_json::to_vec(&change.0)?)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = fs::File::create_new(path)?;
        file.write_all(bytes)?;
        // Temporary files need not outlast the system.
        if self.temporary_for.is_some() { Ok(()) } else { file.sync_all() }
    }

    fn discard(&self, change: &FileEdit) {
        if let Some(copy) = self.copy(change) {
            _ = fs::remove_file(copy.with_extension("json"));
            _ = fs::remove_file(copy);
        }
    }
}

/// Oldest first.
fn changes_in(folder: &Path) -> io::Result<VecDeque<FileEdit>> {
    let mut changes = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "json") {
            // A record that a crash cut short is of a change that was never made.
            changes.extend(serde_json::from_slice(&fs::read(path)?).map(FileEdit));
        }
    }
    changes.sort_by_key(FileEdit::time);
    Ok(changes.into())
}

/// The same in every process and version, unlike the standard library's.
pub(super) fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    hasher.finish()
}
