use runtime::tool;

/// Search.
#[tool]
async fn search(
    #[arg(undocumented, min = 5, max = 1, default = 3)] _crossed: u8,
    #[arg(undocumented, min_length = 5, max_length = 1)] _crossed_length: String,
    #[arg(undocumented, max = 300)] _beyond_type: u8,
    #[arg(undocumented, max = "9")] _not_a_number: u8,
    #[arg(undocumented, min_items = -1)] _negative: Vec<u8>,
    #[arg(undocumented, max = 5)] _on_string: Option<&str>,
    #[arg(undocumented, pattern = "^1")] _on_number: f64,
    #[arg(undocumented, max_length = 5)] _on_list: Vec<String>,
    #[arg(undocumented, min = 1)] _on_bool: bool,
) {
}

fn main() {}
