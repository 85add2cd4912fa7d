use runtime::{tool, tools, toolset};

/// Generic.
#[tool]
async fn generic<T>(#[arg(undocumented)] _value: T) {}

/// Generic too.
#[tool]
async fn opaque(#[arg(undocumented)] _value: impl ToString) {}

/// A pattern.
#[tool]
async fn pattern(#[arg(undocumented)] [_x, _y]: [u8; 2]) {}

/// A mutable borrow.
#[tool]
async fn mutable(#[arg(undocumented)] _list: &mut Vec<u8>) {}

/// A conditional parameter.
#[tool]
async fn conditional(#[cfg(unix)] _mode: u32) {}

/// Unsafe.
#[tool]
unsafe fn dangerous() {}

struct Counter;

#[toolset]
impl Counter {
    /// Count.
    #[tool]
    async fn add(&mut self) {}
}

fn main() {
    let _ = tools![generic].with(Counter);
}
