use runtime::{input, tool};

struct Address;

#[input]
struct Parcel {
    _to: Address,
}

/// Ship.
#[tool]
async fn ship(#[arg(undocumented)] _parcel: Parcel) {}

fn main() {}
