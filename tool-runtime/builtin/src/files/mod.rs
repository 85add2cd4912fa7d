//! The file layer under the text editor and memory.

mod details;
mod disk;
mod edit;
mod properties;
mod root;
mod text;
mod view;

use std::io;
use std::path::Path;

pub(super) use details::Details;
pub(super) use disk::create_private_folder;
pub(super) use edit::{Edit, Edited};
pub(super) use root::{MAX_DEPTH, RESERVED, Root};
use tool_runtime_core::ToolError;
pub(super) use view::{Budget, view};

/// An edit holds up to three times a file's size in memory.
pub(super) const MAX_FILE_BYTES: u64 = 64_000_000;

/// An error whose text completes a sentence such as "Cannot edit `a.txt`: ".
pub(super) fn refusal(cause: impl Into<String>) -> io::Error {
    io::Error::other(cause.into())
}

/// Tells the model what could not be done to which path, and why.
pub(super) fn cannot(verb: &str, path: &str, cause: &io::Error) -> ToolError {
    match cause.kind() {
        io::ErrorKind::NotFound => {
            ToolError::new(format!("Cannot {verb} `{path:.300}`: it does not exist."))
        }
        _ => ToolError::new(format!("Cannot {verb} `{path:.300}`: {cause}.")),
    }
}

/// Names the path in an error for the app, since the system's errors do not.
pub(super) fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
