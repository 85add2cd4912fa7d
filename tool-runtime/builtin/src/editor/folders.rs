//! Where backups are kept: one private folder for each root.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use cap_std::fs::Dir;

use super::backups::hash;
use crate::files::{RESERVED, about, create_private_folder};

/// How long a root's temporary folder outlasts its latest change.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// The file in a temporary folder that says whose it is.
const ROOT_NOTE: &str = "root";

/// Makes the folder of `root` under `parent`, which editors of other roots may share.
pub(super) fn under(parent: &Path, root: &Path) -> io::Result<PathBuf> {
    let name = format!("{RESERVED}backups-{:016x}", hash(root.as_os_str().as_encoded_bytes()));
    fs::create_dir_all(parent)?;
    let dir = Dir::open_ambient_dir(parent, cap_std::ambient_authority())?;
    create_private_folder(&dir, name.as_ref())?;
    Ok(parent.canonicalize()?.join(name))
}

/// Makes the folder of `root` among the user's temporary files.
pub(super) fn temporary(root: &Path) -> io::Result<PathBuf> {
    let folder = under(&users_own().map_err(about(&env::temp_dir()))?, root)?;
    if let Some(root) = root.to_str()
        && !folder.join(ROOT_NOTE).exists()
    {
        fs::write(folder.join(ROOT_NOTE), root)?;
    }
    Ok(folder)
}

/// Removes the temporary folders beside `own` that are too old, or whose root is gone.
pub(super) fn sweep_beside(own: &Path) {
    let entries = own.parent().and_then(|parent| fs::read_dir(parent).ok());
    let folders = entries.into_iter().flatten().flatten().map(|entry| entry.path());
    for folder in folders.filter(|folder| folder != own) {
        let age = folder.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        // An empty note is being written.
        let root = fs::read_to_string(folder.join(ROOT_NOTE)).ok().filter(|it| !it.is_empty());
        if age > Some(KEPT_FOR) || root.is_some_and(|root| matches!(fs::exists(root), Ok(false))) {
            _ = fs::remove_dir_all(folder);
        }
    }
}

/// The name has to be known for a later process to find it, so another user could take it first.
#[cfg(unix)]
fn users_own() -> io::Result<PathBuf> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    let user = rustix::process::geteuid().as_raw();
    let name = format!("{RESERVED}backups-{user}");
    let folder = env::temp_dir().join(&name);
    fs::DirBuilder::new().mode(0o700).recursive(true).create(&folder)?;
    let found = folder.symlink_metadata()?;
    if !found.is_dir() || found.uid() != user {
        let fix = "remove it, or choose a folder with `backups_in`";
        return Err(io::Error::other(format!("`{name}` is not this user's own folder; {fix}")));
    }
    Ok(folder)
}

#[cfg(not(unix))]
fn users_own() -> io::Result<PathBuf> {
    Ok(env::temp_dir().join(format!("{RESERVED}backups")))
}
