use runtime::{input, tool};

#[input]
struct Parcel {
    #[arg(default, min_items = 1)]
    _items: Vec<String>,
}

/// List parcels.
#[tool]
async fn list(
    #[arg(undocumented, default, min = 1)] _page: u8,
    #[arg(undocumented, default, min = 0, max = 9)] _fine: u8,
    #[arg(undocumented, default, min = 1)] _also_fine: Option<u8>,
) {
}

fn main() {}
