//! Finds what strict mode cannot express.

use super::super::{Named, Presence, Shape};
use super::message::Trail;
use super::{Message, same};

/// A generic type can hold itself without being recursive, as in `Page<Page<u8>>`.
const GENERIC_REPEATS: usize = 4;

pub const fn strict(name: &str, shape: &Shape) -> Option<Message> {
    flaw(shape, &Trail::Root(name))
}

const fn flaw(shape: &Shape, trail: &Trail<'_>) -> Option<Message> {
    match shape {
        Shape::Map => refusal(trail, &["is a map"], "use a list of structs with a key and a value"),
        Shape::Any => refusal(trail, &["is free-form JSON"], "use an `#[input]` struct or enum"),
        Shape::Tuple => refusal(trail, &["is a tuple"], "use named fields"),
        Shape::Optional(inner) | Shape::Bounded(inner, _) => flaw(inner, trail),
        Shape::List(item) => flaw(item, &Trail::EachItem(trail)),
        Shape::Named(named) if repeats(named, trail) > allowed_repeats(named) => {
            let fault = ["makes `", named.name, "` recursive"];
            refusal(trail, &fault, "use a flat list whose items refer to each other by id")
        }
        Shape::Named(named) => flaw(named.body, &Trail::Inside(trail, named)),
        Shape::Object(fields) => {
            each!(field in fields => {
                stop_at!(match field.presence {
                    Presence::Flattened => flaw(field.shape, trail),
                    _ => flaw(field.shape, &Trail::Key(trail, field.name)),
                });
            });
            None
        }
        Shape::Union(branches) => {
            each!(branch in branches => { stop_at!(flaw(branch, trail)) });
            None
        }
        _ => None,
    }
}

const fn refusal(trail: &Trail<'_>, fault: &[&str], fix: &str) -> Option<Message> {
    let advice =
        [", which strict mode cannot express; ", fix, ", or set `#[tool(strict = false)]`"];
    Some(Message::about(trail, fault).then(&advice))
}

const fn allowed_repeats(named: &Named) -> usize {
    if named.is_generic { GENERIC_REPEATS } else { 0 }
}

/// How often the trail has already entered this type.
const fn repeats(named: &Named, mut trail: &Trail<'_>) -> usize {
    let mut count = 0;
    loop {
        trail = match *trail {
            Trail::Root(_) => return count,
            Trail::Key(parent, _) | Trail::Index(parent, _) | Trail::EachItem(parent) => parent,
            Trail::Inside(parent, outer) => {
                count += (same(outer.name, named.name) && same(outer.place, named.place)) as usize;
                parent
            }
        }
    }
}
