//! From `tools![]` and `#[toolset]` values to a [`Toolset`].

use std::sync::Arc;

use crate::{Tool, Toolset};

/// Stands for one `#[tool]` function.
pub struct Key<const N: u64>;

/// `Local` is a type of the tool's own crate, which lets that crate implement this for a [`Key`].
/// Each key has one implementation, so the compiler infers it.
pub trait Declared<Local> {
    const NAME: &'static str;
    fn build() -> Tool;
}

pub struct Entry {
    pub name: &'static str,
    build: fn() -> Tool,
}

pub const fn entry<K: Declared<Local>, Local>() -> Entry {
    Entry { name: K::NAME, build: K::build }
}

pub fn toolset(entries: &[Entry]) -> Toolset {
    entries.iter().map(|entry| (entry.build)()).collect()
}

#[doc(hidden)]
#[macro_export]
macro_rules! __not_a_tool {
    () => {
        ::core::compile_error!("this is not a tool; put `#[tool]` on the function")
    };
}

/// A type with a `#[toolset]` block.
pub trait HasToolset: Send + Sync + 'static {
    fn tools(this: Arc<Self>) -> Vec<Tool>;
}

impl<T: HasToolset> From<T> for Toolset {
    fn from(value: T) -> Self {
        Arc::new(value).into()
    }
}

impl<T: HasToolset> From<Arc<T>> for Toolset {
    fn from(value: Arc<T>) -> Self {
        T::tools(value).into_iter().collect()
    }
}
