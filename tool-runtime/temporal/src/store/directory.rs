//! A store in the file system.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

use super::{BoxError, Store};

/// A [`Store`] in a folder: on one machine, or on a file system that all of them mount.
///
/// Only their owner can read its files, so workers and clients have to run as the same user.
#[derive(Clone, Debug)]
pub struct Directory(PathBuf);

impl Directory {
    /// A store in this folder, which is made when it is first written to.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Does `work` on the file for `key`, and names that file in any error.
    async fn with_file<T: Send + 'static>(
        &self,
        key: &str,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T, BoxError> {
        if !Path::new(key).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(format!("the key {key:?} leads out of the store").into());
        }
        let path = std::path::absolute(self.0.join(key))?;
        spawn_blocking(move || {
            work(&path).map_err(|error| format!("{}: {error}", path.display()).into())
        })
        .await?
    }
}

impl Store for Directory {
    async fn create(&self, key: &str, bytes: &[u8]) -> Result<bool, BoxError> {
        let bytes = bytes.to_vec();
        self.with_file(key, move |path| create(path, &bytes)).await
    }

    async fn read(&self, key: &str) -> Result<Vec<u8>, BoxError> {
        self.with_file(key, |path| fs::read(path)).await
    }
}

/// The file appears whole or not at all, and is on disk before Temporal hears of it.
fn create(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    if path.try_exists()? {
        return Ok(false);
    }
    let folder = path.parent().unwrap_or(path);
    let new_folders = folder.ancestors().take_while(|folder| !folder.exists()).count();
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(refused) if refused.error.kind() == io::ErrorKind::AlreadyExists => return Ok(false),
        persisted => persisted?,
    };
    if cfg!(unix) {
        let mut changed = folder.ancestors().take(new_folders + 1);
        changed.try_for_each(|folder| File::open(folder)?.sync_all())?;
    }
    Ok(true)
}
