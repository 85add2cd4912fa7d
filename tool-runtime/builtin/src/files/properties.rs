//! What a file has besides its bytes, which differs by system.

use std::fs::File;
use std::io;

use cap_std::fs::{Metadata, OpenOptions};

/// Makes the opening of a pipe return at once.
pub(super) fn without_waiting(options: &mut OpenOptions) -> &mut OpenOptions {
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::custom_flags(options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    options
}

#[cfg(unix)]
pub(super) fn links(file: &Metadata) -> u64 {
    cap_std::fs::MetadataExt::nlink(file)
}

#[cfg(not(unix))]
pub(super) fn links(_: &Metadata) -> u64 {
    1
}

/// Gives `new` the owner, extended attributes and mode of `old`, or fails.
pub(super) fn copy(old: &File, new: &File) -> io::Result<()> {
    // In this order, because a change of owner clears the set-user-id bit.
    #[cfg(unix)]
    copy_owner(old, new).map_err(lost("owner and group"))?;
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    copy_attributes(old, new).map_err(lost("extended attributes"))?;
    new.set_permissions(old.metadata()?.permissions()).map_err(lost("permissions"))
}

fn lost(property: &str) -> impl Fn(io::Error) -> io::Error {
    move |error| super::refusal(format!("its {property} could not be kept: {error}"))
}

#[cfg(unix)]
fn copy_owner(old: &File, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let (wanted, has) = (old.metadata()?, new.metadata()?);
    if (wanted.uid(), wanted.gid()) == (has.uid(), has.gid()) {
        return Ok(());
    }
    fchown(new, Some(wanted.uid()), Some(wanted.gid()))
}

/// On Linux these include access control lists and security labels.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
    use std::collections::BTreeMap;

    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};

    fn attributes(file: &File) -> io::Result<BTreeMap<Vec<u8>, Vec<u8>>> {
        let mut buffer = vec![0; 1 << 16];
        let names = match flistxattr(file, &mut buffer[..]) {
            Err(rustix::io::Errno::NOTSUP) => Vec::new(),
            length => buffer[..length?].to_vec(),
        };
        let names = names.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        let read = |name: &[u8]| {
            let length = fgetxattr(file, name, &mut buffer[..])?;
            Ok((name.to_vec(), buffer[..length].to_vec()))
        };
        names.map(read).collect()
    }

    let (wanted, has) = (attributes(old)?, attributes(new)?);
    // A new file inherits its folder's default list, which may let more people in.
    let list = b"system.posix_acl_access".as_slice();
    if has.contains_key(list) && !wanted.contains_key(list) {
        fremovexattr(new, list)?;
    }
    for (name, value) in wanted.iter().filter(|&(name, value)| has.get(name) != Some(value)) {
        fsetxattr(new, name.as_slice(), value, XattrFlags::empty())?;
    }
    Ok(())
}
