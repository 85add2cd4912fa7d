//! Ready-made tools that run in your process: a text editor, memory, a shell and a desktop.
//!
//! Claude gets each under the definition that it was trained on. Other models and MCP clients get
//! an ordinary schema.
//!
//! ```no_run
//! use tool_runtime::Toolset;
//! use tool_runtime::builtin::{Memory, TextEditor};
//!
//! let tools = Toolset::new().with(TextEditor::new("project")?).with(Memory::new("memories")?);
//! # Ok::<_, std::io::Error>(())
//! ```

#![warn(missing_docs, missing_debug_implementations)]

#[cfg(unix)]
mod bash;
mod computer;
mod editor;
mod files;
mod memory;

use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(unix)]
pub use bash::Bash;
pub use computer::{Action, Button, Computer, Desktop, Direction, Point, Region};
pub use editor::{FileEdit, TextEditor};
pub use memory::{Memory, MemoryScope};
use tool_runtime_core::ToolError;

/// No mutex here guards data that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An argument that the schema has to leave optional, because only some commands take it.
fn required<T>(argument: Option<T>, name: &str) -> Result<T, ToolError> {
    argument.ok_or_else(|| {
        ToolError::invalid_arguments(format!("This command needs `{name}`; nothing was done."))
    })
}
