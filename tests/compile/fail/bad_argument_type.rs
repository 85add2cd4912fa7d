use runtime::tool;

struct Filter;
struct Db;

/// Lacks `#[input]`.
#[tool]
async fn search(#[arg(undocumented)] _filter: Filter) {}

/// Lacks `#[context]`.
#[tool]
async fn count(#[arg(undocumented)] _db: &Db) {}

fn main() {}
