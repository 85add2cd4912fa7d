use std::cell::RefCell;

use runtime::tool;

struct Connection {
    _cache: RefCell<Vec<u8>>,
    _handle: *mut u8,
}

/// Count the rows.
#[tool]
async fn count(#[context] _connection: &Connection) {}

fn main() {}
