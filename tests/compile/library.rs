//! Tools for another crate to use, expanded under strict lints.

#![forbid(missing_docs, missing_debug_implementations, non_local_definitions)]
#![deny(warnings, unused, rust_2018_idioms, unnameable_types, unused_qualifications)]
#![deny(unused_results, trivial_casts, single_use_lifetimes, unused_lifetimes)]
#![deny(clippy::pedantic, clippy::nursery, clippy::unwrap_used, clippy::panic)]
#![deny(clippy::missing_docs_in_private_items, clippy::absolute_paths, clippy::shadow_unrelated)]

mod search;

use runtime::{input, tool, toolset};
pub use search::search;

/// How to sort.
#[input]
#[derive(Debug, Clone, Copy)]
pub enum Order {
    /// Latest first.
    Newest,
    /// By one column.
    Column {
        /// Which one.
        #[arg(default = 1, max = 9)]
        number: u8,
    },
}

/// A shop.
#[derive(Debug)]
pub struct Shop(pub u8);

#[toolset]
impl Shop {
    /// Count the stock.
    #[tool(example(order = { Column: {} }))]
    #[must_use]
    pub const fn stock(
        &self,
        /// How to sort it.
        order: Option<Order>,
    ) -> (u8, bool) {
        (self.0, order.is_some())
    }
}

/// Write nothing.
#[tool]
#[deprecated = "it does nothing"]
pub const fn write() {}
