//! A folder that paths cannot leave.

use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use cap_std::ambient_authority;
use cap_std::fs::Dir;

use super::{about, refusal};
use crate::lock;

/// The start of the names of our own folders, which no path from a model may enter.
pub(crate) const RESERVED: &str = ".tool-runtime-";
pub(crate) const MAX_DEPTH: usize = 100;
const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 40;
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

/// Every access goes through `dir`, so the system confines it even if the tree changes meanwhile.
#[derive(Debug)]
pub(crate) struct Root {
    pub(crate) dir: Dir,
    /// Where the folder is, with links resolved.
    pub(crate) path: PathBuf,
    naming: Naming,
}

/// What a model calls the root.
#[derive(Debug)]
enum Naming {
    /// `.`, its real path, or this path, which is how the app spelt it.
    Real(PathBuf),
    /// Only this, so that its real path stays private.
    Alias(&'static str),
}

/// Keeps other writers out of a root until it is dropped.
pub(crate) struct WriteLock {
    _processes: Option<std::fs::File>,
    _threads: MutexGuard<'static, ()>,
}

impl Root {
    pub(crate) fn open(given: &Path) -> io::Result<Self> {
        let path = given.canonicalize().map_err(about(given))?;
        let dir = Dir::open_ambient_dir(&path, ambient_authority()).map_err(about(given))?;
        Ok(Self { dir, path, naming: Naming::Real(std::path::absolute(given)?) })
    }

    /// A folder inside this one as a root of its own, which a model knows as `alias`.
    pub(crate) fn inner(&self, folder: &Path, alias: &'static str) -> io::Result<Self> {
        let dir = self.dir.open_dir(folder)?;
        Ok(Self { dir, path: self.path.join(folder), naming: Naming::Alias(alias) })
    }

    /// The way from the root to what a model's path names, with no links or `..` left in it.
    ///
    /// What it names need not exist.
    pub(crate) fn locate(&self, path: &str) -> io::Result<PathBuf> {
        self.resolve(path, true)
    }

    /// Like [`locate`](Self::locate), but a link at the end stands for itself.
    pub(crate) fn locate_entry(&self, path: &str) -> io::Result<PathBuf> {
        self.resolve(path, false)
    }

    fn resolve(&self, path: &str, follow_last: bool) -> io::Result<PathBuf> {
        if path.len() > MAX_PATH_BYTES {
            return Err(refusal(format!("the path is longer than {MAX_PATH_BYTES} bytes")));
        }
        if matches!(self.naming, Naming::Alias(_)) && !Path::new(path).has_root() {
            return Err(self.outside());
        }
        let (mut found, mut ahead, mut links) = (PathBuf::from("."), Vec::new(), 0);
        self.follow(Path::new(path), &mut found, &mut ahead)?;
        while let Some(name) = ahead.pop() {
            self.step(&mut found, &name)?;
            let is_link = self.dir.symlink_metadata(&found).is_ok_and(|entry| entry.is_symlink());
            if is_link && (follow_last || !ahead.is_empty()) {
                links += 1;
                if links > MAX_LINKS {
                    return Err(refusal("it leads through too many symbolic links"));
                }
                let target = self.dir.read_link_contents(&found)?;
                found.pop();
                self.follow(&target, &mut found, &mut ahead)?;
            }
        }
        Ok(found)
    }

    /// Puts the parts of `path` before the others that are `ahead`, the next one last.
    fn follow(&self, path: &Path, at: &mut PathBuf, ahead: &mut Vec<OsString>) -> io::Result<()> {
        let relative = if path.has_root() {
            *at = ".".into();
            let inside = match &self.naming {
                Naming::Real(given) => path.strip_prefix(given).or(path.strip_prefix(&self.path)),
                Naming::Alias(alias) => path.strip_prefix(alias),
            };
            inside.map_err(|_| self.outside())?
        } else {
            path
        };
        for part in relative.components().rev() {
            match part {
                Component::CurDir => {}
                Component::Normal(_) | Component::ParentDir => ahead.push(part.as_os_str().into()),
                Component::Prefix(_) | Component::RootDir => return Err(self.outside()),
            }
        }
        Ok(())
    }

    fn step(&self, at: &mut PathBuf, name: &OsStr) -> io::Result<()> {
        if name == ".." {
            return if at != Path::new(".") && at.pop() { Ok(()) } else { Err(self.outside()) };
        }
        if is_reserved(name) {
            return Err(refusal(format!("names that start with `{RESERVED}` are reserved")));
        }
        if at.components().count() > MAX_DEPTH {
            return Err(refusal(format!("the path is more than {MAX_DEPTH} levels deep")));
        }
        at.push(name);
        Ok(())
    }

    fn outside(&self) -> io::Error {
        refusal(match &self.naming {
            Naming::Real(given) => format!(
                "it leads outside `{}`. Give a path inside that folder; `.` is the folder itself",
                given.display()
            ),
            Naming::Alias(alias) => {
                format!("it leads outside `{alias}`. Give a path such as `{alias}/notes.md`")
            }
        })
    }

    /// A located path as a model would write it.
    pub(crate) fn name(&self, path: &Path) -> String {
        let alias = match self.naming {
            Naming::Real(_) => None,
            Naming::Alias(alias) => Some(alias.into()),
        };
        let parts = path.iter().skip(1).map(OsStr::to_string_lossy);
        let name = alias.into_iter().chain(parts).collect::<Vec<_>>().join("/");
        if name.is_empty() { ".".into() } else { name }
    }

    /// Waits for other writers: those in this process, and where the file system can lock a
    /// folder, those in others.
    pub(crate) fn write_lock(&self) -> io::Result<WriteLock> {
        // Shared by all instances, since an app may make one per request.
        static STRIPES: [Mutex<()>; 256] = [const { Mutex::new(()) }; 256];
        let stripe = BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.path) as u8;
        let threads = lock(&STRIPES[usize::from(stripe)]);
        let folder = self.dir.open(".").ok().map(cap_std::fs::File::into_std);
        let started = Instant::now();
        while let Some(Err(std::fs::TryLockError::WouldBlock)) =
            folder.as_ref().map(std::fs::File::try_lock)
        {
            if started.elapsed() > LOCK_PATIENCE {
                return Err(refusal("another process keeps the folder locked"));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(WriteLock { _processes: folder, _threads: threads })
    }
}

/// Ignores case, as some file systems do.
pub(super) fn is_reserved(name: &OsStr) -> bool {
    let start = name.as_encoded_bytes().get(..RESERVED.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(RESERVED.as_bytes()))
}
