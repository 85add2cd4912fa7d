use runtime::tool;

/// Search.
#[tool]
async fn search(
    #[arg(undocumented, pattern = "^[a-z+$")] _unclosed: String,
    #[arg(undocumented, pattern = "^(?!admin)")] _look_ahead: String,
) {
}

fn main() {}
