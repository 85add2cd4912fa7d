use runtime::tool;

struct Db;

/// Search.
#[tool]
async fn search(
    #[context]
    #[arg(default)]
    _db: &Db,
    /// What to look for.
    #[arg(undocumented)]
    _query: String,
) {
}

fn main() {}
