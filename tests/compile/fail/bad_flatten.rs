use runtime::{input, tool};

#[input]
struct Paging {
    #[arg(max = 20)]
    limit: u8,
}

#[input]
enum Target {
    User(u8),
    Group(u8),
}

#[input]
struct Lookup {
    #[serde(flatten)]
    target: Target,
}

/// Flatten what has no fields.
#[tool]
async fn no_struct(#[arg(flatten)] _target: Target) {}

/// Flatten a union.
#[tool]
async fn union_inside(#[arg(flatten)] _lookup: Lookup) {}

/// Have one name twice.
#[tool]
async fn clash(#[arg(flatten)] _paging: Paging, #[arg(undocumented)] _limit: u8) {}

/// Have it twice through two structs.
#[tool]
async fn twice(#[arg(flatten)] _first: Paging, #[arg(flatten)] _second: Paging) {}

/// Give the whole a default.
#[tool]
async fn with_default(#[arg(flatten, default)] _paging: Paging) {}

/// Break a bound in an example.
#[tool(example(limit = 50))]
async fn out_of_bounds(#[arg(flatten)] _paging: Paging) {}

/// Misspell a key in an example.
#[tool(example(limit = 5, limt = 5))]
async fn misspelt(#[arg(flatten)] _paging: Paging) {}

fn main() {}
