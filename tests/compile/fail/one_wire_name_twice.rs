use runtime::tool;

/// Get the weather.
#[tool]
async fn weather(
    /// Where.
    _city: String,
    /// Where else.
    #[arg(rename = "city")]
    _town: String,
) {
}

fn main() {}
