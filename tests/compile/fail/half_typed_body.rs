use runtime::{tool, tools};

/// Get the weather.
#[tool]
async fn weather(
    /// Where.
    city: &str,
) -> usize {
    city.lenn()
}

fn main() {
    let _ = tools![weather];
}
