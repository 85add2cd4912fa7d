use std::collections::{BTreeMap, HashMap};

use runtime::{input, tool};

type Labels = HashMap<String, String>;

#[input]
struct Item {
    labels: Option<Labels>,
}

#[input]
enum Change {
    Add { items: Vec<Item> },
}

#[input]
struct Page<T> {
    items: Vec<T>,
}

#[input]
struct Open {
    #[serde(flatten)]
    rest: Labels,
}

/// Take maps.
#[tool]
async fn store(
    #[arg(undocumented)] _direct: BTreeMap<u8, u8>,
    #[arg(undocumented)] _alias: &Labels,
    #[arg(undocumented)] _nested: Change,
    #[arg(undocumented)] _generic: Page<Labels>,
    #[arg(undocumented)] _flattened: Open,
) {
}

fn main() {}
