use runtime::tool;

/// Get the weather.
#[tool]
async fn weather(_city: String, #[arg(default = 1)] _days: u8) {}

fn main() {}
