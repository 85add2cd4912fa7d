use runtime::tool;

struct Deal;
struct Failure;

/// Not `Serialize`.
#[tool]
async fn deals() -> Result<Vec<Deal>, String> {
    Ok(vec![Deal])
}

/// Not `Display`.
#[tool]
async fn close() -> Result<(), Failure> {
    Err(Failure)
}

fn main() {}
