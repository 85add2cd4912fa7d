use runtime::{tool, tools, toolset};

/// Search.
#[tool(name = "search")]
async fn find() {}

struct Shop;

#[toolset]
impl Shop {
    /// Buy.
    #[tool]
    async fn buy(&self) {}

    /// Buy again.
    #[tool(name = "buy")]
    async fn order(&self) {}
}

fn main() {
    let _ = tools![library::search, find];
}
