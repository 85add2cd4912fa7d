#![expect(dead_code, unused_variables, reason = "only the types matter")]

use std::collections::HashMap;

use runtime::{Value, input, tool, tools};

macro_rules! chain {
    ($last:ident) => { #[input] struct $last { leaf: u8 } };
    ($outer:ident $inner:ident $($rest:ident)*) => {
        #[input]
        struct $outer { next: Option<Vec<$inner>> }
        chain!($inner $($rest)*);
    };
}

chain!(A B C D E F G H I J);
chain!(Far K L M N O P Q R S T U V W X Y Z);

#[test]
fn depth_is_not_taken_for_recursion() {
    /// Go ten levels down.
    #[tool(example(a = { next: [{ next: [{ next: [{ next: [{ next: [{ next: [{ next: [{
        next: [{ next: [{ leaf: 1 }] }] }] }] }] }] }] }] }] }))]
    async fn ten(#[arg(undocumented)] a: A) {}
    /// Go further than the compiler follows.
    #[tool]
    async fn far(#[arg(undocumented)] far: Far) {}
    tools![ten, far].verify().unwrap();
}

#[test]
fn repetition_is_not_taken_for_recursion() {
    mod inner {
        #[runtime::input]
        pub(super) struct Page {
            number: u8,
        }
    }
    #[input]
    struct Page<T> {
        first: T,
        second: inner::Page,
        third: [inner::Page; 2],
    }
    /// Read.
    #[tool]
    async fn read(#[arg(undocumented)] pages: Page<Page<Page<u8>>>) {}
    tools![read].verify().unwrap();
}

#[test]
fn what_strict_mode_refuses_compiles_without_it() {
    #[input]
    struct Folder {
        entries: Option<Vec<Option<Box<Entry>>>>,
    }
    #[input]
    #[serde(tag = "kind")]
    enum Entry {
        File { labels: HashMap<String, Value>, at: (u8, u8) },
        Folder { inside: Folder },
    }
    /// Store.
    #[tool(strict = false, example(root = { entries: [{ kind: "Folder", inside: {} }] }))]
    async fn store(#[arg(undocumented)] root: Folder) {}
    tools![store].verify().unwrap();
}

#[test]
fn values_on_their_bounds_are_accepted() {
    /// Touch every limit.
    #[tool(example(byte = 255, only = 3, word = "שלום", list = [], ratio = 1))]
    async fn edges(
        #[arg(undocumented)] byte: u8,
        #[arg(undocumented, min = 3, max = 3, default = 3)] only: i8,
        #[arg(undocumented, min_length = 4, max_length = 4)] word: String,
        #[arg(undocumented, min_items = 0, max_items = 0)] list: Vec<u8>,
        #[arg(undocumented, min = 0.5, max = 1.0)] ratio: f32,
    ) {
    }
    tools![edges].verify().unwrap();
}

#[test]
fn tight_and_branching_recursion_stays_within_the_compilers_limits() {
    const MOST: u8 = 9;
    #[input]
    #[serde(tag = "op")]
    enum Term {
        Digit {
            #[arg(max = MOST)]
            value: u8,
        },
        Sum {
            left: Box<Term>,
            right: Box<Term>,
        },
    }
    /// Evaluate.
    #[tool(strict = false, example(term = { op: "Digit", value: 9 }))]
    async fn evaluate(#[arg(undocumented)] term: Term) {}
    tools![evaluate].verify().unwrap();
}
