use runtime::{input, tool};

#[input]
enum Filter {
    Open,
    All(Vec<Filter>),
    Either { left: Box<Filter>, right: Box<Filter> },
}

#[input]
struct Folder {
    entries: Vec<Entry>,
}

#[input]
struct Entry {
    folder: Option<Box<Folder>>,
}

#[input]
struct Tree<T> {
    value: T,
    children: Vec<Self>,
}

/// Take recursive types.
#[tool]
async fn walk(
    #[arg(undocumented)] _filter: Filter,
    #[arg(undocumented)] _mutual: Folder,
    #[arg(undocumented)] _generic: Tree<u8>,
) {
}

fn main() {}
