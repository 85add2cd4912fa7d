use runtime::__private::serde::{self, Deserialize};
use runtime::{input, tool};

#[derive(Debug, Deserialize)]
#[input]
#[serde(crate = "self::serde", rename_all = "snake_case")]
enum Status {
    Active,
}

/// List customers.
#[tool]
async fn list(#[arg(undocumented)] _status: Status) {}

fn main() {}
