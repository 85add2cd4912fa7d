use runtime::{tool, toolset};

trait Desk {
    async fn close(&mut self);
}

struct Local;

#[toolset]
impl Desk for Local {
    /// Close a ticket.
    #[tool]
    async fn close(&mut self) {}
}

fn main() {}
