use runtime::{input, tool};

/// Unknown.
#[tool(readonly)]
async fn unknown() {}

#[tool(description = "Misplaced.")]
async fn misplaced() {}

/// Repeated.
#[tool(name = "a", name = "b")]
async fn repeated() {}

/// A flag with a value.
#[tool(confirm = false)]
async fn valued() {}

/// An unreadable timeout.
#[tool(timeout = "soon")]
async fn soon() {}

/// An impossible timeout.
#[tool(timeout = "0s")]
async fn never() {}

/// Bad options on parameters.
#[tool]
async fn parameters(
    #[arg(undocumented, maximum = 5)] _unknown: u8,
    #[arg(undocumented, min = 1, min = 2)] _repeated: u8,
    #[arg(undocumented, default = String::new())] _computed: String,
) {
}

#[input]
struct Filter {
    #[arg(minimum = 1)]
    _age: u8,
}

fn main() {}
