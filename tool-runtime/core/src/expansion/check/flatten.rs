//! Checks a parameter whose fields stand in its place.

use super::super::literal::Entries;
use super::super::{Presence, Shape};
use super::message::Trail;
use super::value::{among, has_key, introduced};
use super::{Message, same};

/// `named` are the tool's ordinary parameters, and `earlier` its flattened ones before this.
pub const fn flattened(
    name: &str,
    shape: &Shape,
    named: &[&str],
    earlier: &[&Shape],
) -> Option<Message> {
    let fields = match shape.bare() {
        Shape::Object(fields) => fields,
        Shape::Unknown | Shape::Cut | Shape::Map => return None,
        _ => {
            return Some(Message::of(&[
                "`",
                name,
                "` cannot be flattened, because a tool's parameters are one plain struct, ",
                "with no enum or `Option` flattened into it; remove `flatten`, and describe the parameter",
            ]));
        }
    };
    each!(field in fields => {
        if let Presence::Flattened = field.presence {
            stop_at!(flattened(name, field.shape, named, earlier));
            continue;
        }
        let mut is_taken = false;
        each!(other in named => { is_taken |= same(other, field.name) });
        each!(other in earlier => {
            is_taken |= matches!(other.bare(), Shape::Object(_)) && has_key(other, field.name, &[]);
        });
        if is_taken {
            let rest = ["` is a field of `", name, "` and another parameter too; rename one"];
            return Some(Message::of(&["`", field.name]).then(&rest));
        }
    });
    None
}

/// Checks the keys of an example that no ordinary parameter has.
pub const fn flattened_example(parameters: &[(&str, &Shape)], entries: Entries) -> Option<Message> {
    each!((key, _) in entries => {
        let mut is_known = false;
        each!((_, shape) in parameters => { is_known |= has_key(shape, key, entries) });
        if !is_known {
            return Some(Message::of(&["`", key, "` is not a parameter of this tool"]));
        }
    });
    each!((name, shape) in parameters => {
        stop_at!(introduced("in this example, ", among(shape, entries, &Trail::Root(name))));
    });
    None
}
