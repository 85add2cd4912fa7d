//! A private module named like its tool.

use std::future::ready;

use runtime::tool;

use crate::Shop;

/// Search the shop.
#[tool(read_only, timeout = "5s", example(query = "tea"))]
pub async fn search(
    #[context] shop: &Shop,
    /// What to look for, such as `tea | coffee`.
    query: &str,
    /// How many to return.
    #[arg(default = 10, min = 1, max = 20)]
    limit: u32,
) -> String {
    ready(format!("{} {query} {limit}", shop.0)).await
}
