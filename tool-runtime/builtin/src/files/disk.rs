//! Reads that cannot hang, and writes that happen whole or not at all.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata, OpenOptions};
use cap_tempfile::TempFile;

use super::root::is_reserved;
use super::{Root, properties, refusal};

/// A file that was read in order to be replaced.
pub(crate) struct Existing {
    pub(crate) bytes: Vec<u8>,
    file: File,
    seen: Metadata,
}

/// Something in a folder.
pub(crate) struct Entry {
    pub(crate) path: PathBuf,
    pub(crate) metadata: Metadata,
}

impl Root {
    pub(super) fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        Ok(self.load(path, limit, OpenOptions::new().read(true))?.bytes)
    }

    /// Reads a file, if there is one, and refuses one that must not be replaced.
    pub(crate) fn read_to_replace(&self, path: &Path, limit: u64) -> io::Result<Option<Existing>> {
        if self.dir.metadata(path).is_ok_and(|it| it.is_file() && it.permissions().readonly()) {
            return Err(refusal("it is marked read-only"));
        }
        // A rename asks only for the folder's permission, so ask for the file's here.
        let existing = match self.load(path, limit, OpenOptions::new().read(true).write(true)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            loaded => loaded?,
        };
        match properties::links(&existing.seen) {
            0 | 1 => Ok(Some(existing)),
            links => Err(refusal(format!(
                "it has {links} hard links, which an edit would either split or change all at once"
            ))),
        }
    }

    fn load(&self, path: &Path, limit: u64, options: &mut OpenOptions) -> io::Result<Existing> {
        // Opening a device can have effects, so look first; it could be swapped, so look again.
        check(&self.dir.metadata(path)?, limit)?;
        let file = self.dir.open_with(path, properties::without_waiting(options))?;
        let seen = file.metadata()?;
        check(&seen, limit)?;
        let mut bytes = Vec::with_capacity(seen.len() as usize);
        (&file).take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
        check_size(bytes.len() as u64, limit)?;
        Ok(Existing { bytes, file: file.into_std(), seen })
    }

    /// Puts `bytes` in the place of `old`, with its properties, or makes the file and its folders.
    pub(crate) fn write(
        &self,
        path: &Path,
        bytes: &[u8],
        old: Option<&Existing>,
    ) -> io::Result<()> {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(refusal("it is a folder"));
        };
        self.with_folder(folder, || replace(&self.dir.open_dir(folder)?, name, bytes, old))
    }

    /// Makes a folder for `work`, and leaves none behind if that fails.
    pub(crate) fn with_folder(
        &self,
        folder: &Path,
        work: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let levels = self.missing_levels(folder);
        let outcome = self.dir.create_dir_all(folder).and_then(|()| work());
        outcome.inspect_err(|_| self.remove_empty_levels(folder, levels))
    }

    /// Removes those of the last `levels` parts of `folder` that are empty.
    pub(crate) fn remove_empty_levels(&self, folder: &Path, levels: usize) {
        folder.ancestors().take(levels).for_each(|level| _ = self.dir.remove_dir(level));
    }

    /// How many parts at the end of `path` do not exist yet.
    pub(crate) fn missing_levels(&self, path: &Path) -> usize {
        path.ancestors().take_while(|level| !self.dir.exists(level)).count()
    }

    /// What a folder holds, in no order. Links are not followed.
    pub(crate) fn entries(&self, folder: &Path) -> io::Result<impl Iterator<Item = Entry> + use<>> {
        let (entries, folder) = (self.dir.read_dir(folder)?, folder.to_owned());
        // An entry that cannot be read has just been removed.
        Ok(entries.map_while(Result::ok).filter_map(move |entry| {
            let name = Some(entry.file_name()).filter(|name| !is_reserved(name))?;
            Some(Entry { path: folder.join(name), metadata: entry.metadata().ok()? })
        }))
    }
}

fn replace(folder: &Dir, name: &OsStr, bytes: &[u8], old: Option<&Existing>) -> io::Result<()> {
    let mut new = TempFile::new(folder)?;
    if let Some(old) = old {
        // First, so that private text is never readable by more people than before.
        new.as_file().set_permissions(old.seen.permissions())?;
    }
    new.write_all(bytes)?;
    if let Some(old) = old {
        properties::copy(&old.file, &new.as_file().try_clone()?.into_std())?;
    }
    new.as_file().sync_all()?;
    let version = |file: &Metadata| (file.len(), file.modified().ok());
    if folder.symlink_metadata(name).ok().map(|now| version(&now))
        != old.map(|old| version(&old.seen))
    {
        return Err(refusal("another program changed it meanwhile. View it and try again"));
    }
    new.replace(name)
}

fn check(file: &Metadata, limit: u64) -> io::Result<()> {
    if file.is_dir() {
        Err(refusal("it is a folder"))
    } else if !file.is_file() {
        Err(refusal("it is a pipe, socket or device, not a regular file"))
    } else {
        check_size(file.len(), limit)
    }
}

fn check_size(size: u64, limit: u64) -> io::Result<()> {
    if size > limit {
        return Err(refusal(format!("it is too large: {size} bytes, and the limit is {limit}")));
    }
    Ok(())
}

/// Makes a folder and its parents, for this user alone where the system has modes.
pub(crate) fn create_private_folder(dir: &Dir, path: &Path) -> io::Result<()> {
    let mut builder = cap_std::fs::DirBuilder::new();
    #[cfg(unix)]
    cap_std::fs::DirBuilderExt::mode(&mut builder, 0o700);
    dir.create_dir_with(path, builder.recursive(true))
}
