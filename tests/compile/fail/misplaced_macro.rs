use runtime::{input, tool, toolset};

#[tool]
struct Shop;

impl Shop {
    /// Buy.
    #[tool]
    async fn buy(&self, #[arg(undocumented)] _item: String) {}
}

#[toolset]
impl Shop {
    async fn sell(&self) {}
}

#[toolset]
fn shop() {}

#[input]
type Id = u8;

fn main() {}
