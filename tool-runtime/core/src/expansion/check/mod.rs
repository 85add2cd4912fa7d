//! The checks that run in constant evaluation. Each gives the message of a compile error, or none.

/// `for`, which a `const fn` cannot use.
macro_rules! each {
    ($item:pat in $slice:expr => $body:block) => {{
        let mut rest: &[_] = $slice;
        while let [$item, later @ ..] = rest {
            rest = later;
            $body
        }
    }};
}

/// Returns the message, if there is one.
macro_rules! stop_at {
    ($verdict:expr) => {
        if let Some(message) = $verdict {
            return Some(message);
        }
    };
}

mod bounds;
mod flatten;
mod message;
mod names;
mod strict;
mod value;

pub use bounds::bound;
pub use flatten::{flattened, flattened_example};
pub use message::Message;
pub use names::Names;
pub use strict::strict;
pub use value::{default, example, omitted, own_default};

use super::{Literal, Shape};

/// Context is found by type, so two tools that took a `String` would get each other's.
pub const fn context(shape: &Shape) -> Option<Message> {
    match shape {
        Shape::Optional(inner) => context(inner),
        Shape::Bool | Shape::Integer { .. } | Shape::Number | Shape::Text | Shape::Bounded(..) => {
            Some(Message::of(&[
                "context is found by its type, and this one could mean anything; ",
                "wrap it in a type of your own, such as `struct UserId(String)`",
            ]))
        }
        _ => None,
    }
}

/// A patch field whose parser serde always calls could never be left as it is.
pub const fn parsed_without_default(shape: &Shape) -> Option<Message> {
    let Shape::Optional(Shape::Optional(_)) = shape else { return None };
    Some(Message::of(&[
        "this patch field has its own parser, so serde would not let it be left out; ",
        "add `#[serde(default)]`",
    ]))
}

/// The word that an enum's variant is read from: the one of that name in Rust, or its `#[default]`.
pub const fn word(shape: &Shape, variant: Option<&str>) -> Option<Literal> {
    let Shape::Union(branches) = shape.bare() else { return None };
    each!(branch in branches => {
        let Shape::Word { wire, rust, is_default } = branch else { continue };
        if if let Some(variant) = variant { same(rust, variant) } else { *is_default } {
            return Some(Literal::Text(wire));
        }
    });
    None
}

const fn same(left: &str, right: &str) -> bool {
    let (mut left, mut right) = (left.as_bytes(), right.as_bytes());
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right)
        && *a == *b
    {
        (left, right) = (left_rest, right_rest);
    }
    left.is_empty() && right.is_empty()
}
