use runtime::{tool, tools};

#[tool]
async fn weather() {}

fn main() {
    // Neither use adds an error.
    let _ = (weather(), tools![weather]);
}
