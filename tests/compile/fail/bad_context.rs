use std::sync::Arc;

use runtime::tool;

struct Db;

/// Take what could be anything.
#[tool]
async fn primitives(#[context] _user: &str, #[context] _tenant: Arc<u64>) {}

/// Take the only one.
#[tool]
async fn owned(#[context] _db: Db) {}

fn main() {}
