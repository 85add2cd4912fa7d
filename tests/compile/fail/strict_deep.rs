use runtime::{Value, input, tool};

macro_rules! chain {
    ($last:ident) => { #[input] struct $last { leaf: Value } };
    ($outer:ident $inner:ident $($rest:ident)*) => {
        #[input]
        struct $outer { n: Option<Vec<$inner>> }
        chain!($inner $($rest)*);
    };
}

chain!(A B C D E F G H I J);

/// Go ten levels down.
#[tool]
async fn ten(#[arg(undocumented)] _a: A) {}

fn main() {}
