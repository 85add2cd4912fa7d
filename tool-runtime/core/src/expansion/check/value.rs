//! Checks examples and defaults against a shape.

use super::super::literal::Entries;
use super::super::{Bound, Field, Literal, Presence, Shape};
use super::bounds::broken;
use super::message::Trail;
use super::{Message, same};

pub const fn example(
    name: &str,
    shape: &Shape,
    bounds: &[Bound],
    value: &Literal,
) -> Option<Message> {
    introduced("in this example, ", bounded(shape, bounds, value, &Trail::Root(name)))
}

pub const fn default(
    name: &str,
    shape: &Shape,
    bounds: &[Bound],
    value: &Literal,
) -> Option<Message> {
    introduced("this default does not fit: ", bounded(shape, bounds, value, &Trail::Root(name)))
}

/// Checks what `Default` gives, for the types where that is known.
pub const fn own_default(name: &str, shape: &Shape, bounds: &[Bound]) -> Option<Message> {
    let value = match shape {
        Shape::Integer { .. } | Shape::Number => Literal::Integer(0),
        Shape::Text => Literal::Text(""),
        Shape::List(_) => Literal::List(&[]),
        _ => return None,
    };
    let Some(message) = broken(bounds, &value, &Trail::Root(name)) else { return None };
    let fix = "; write `default = ..`, or use an `Option`";
    Some(Message::of(&["the type's default does not fit: ", message.as_str(), fix]))
}

/// Checks a parameter without a default that an example leaves out.
pub const fn omitted(name: &str, shape: &Shape) -> Option<Message> {
    if shape.may_be_absent() {
        return None;
    }
    Some(Message::of(&[
        "this example lacks `",
        name,
        "`, which is required; add `",
        name,
        " = ..`",
    ]))
}

pub(super) const fn introduced(opening: &str, verdict: Option<Message>) -> Option<Message> {
    let Some(message) = verdict else { return None };
    Some(Message::of(&[opening, message.as_str()]))
}

const fn bounded(
    shape: &Shape,
    bounds: &[Bound],
    value: &Literal,
    at: &Trail<'_>,
) -> Option<Message> {
    stop_at!(mismatch(shape, value, at));
    broken(bounds, value, at)
}

const fn mismatch(shape: &Shape, value: &Literal, at: &Trail<'_>) -> Option<Message> {
    match (shape, *value) {
        (Shape::Unknown | Shape::Cut | Shape::Any, _)
        | (Shape::Null | Shape::Optional(_), Literal::Null)
        | (Shape::Bool, Literal::Bool(_))
        | (Shape::Number, Literal::Integer(_) | Literal::Float(_))
        | (Shape::Text, Literal::Text(_))
        | (Shape::Tuple, Literal::List(_))
        | (Shape::Map, Literal::Object(_)) => None,
        (Shape::Word { wire, .. }, Literal::Text(text)) if same(wire, text) => None,
        (&Shape::Integer { min, max }, Literal::Integer(number))
            if number < min || number > max =>
        {
            Some(Message::about(at, &["must be from "]).number(min).then(&[" to "]).number(max))
        }
        (Shape::Integer { .. }, Literal::Integer(_)) => None,
        (Shape::Optional(inner), _) => mismatch(inner, value, at),
        (Shape::Named(named), _) => mismatch(named.body, value, at),
        (Shape::Bounded(inner, bounds), _) => bounded(inner, bounds, value, at),
        (Shape::List(shape), Literal::List(items)) => {
            let mut index = 0;
            each!(item in items => {
                stop_at!(mismatch(shape, item, &Trail::Index(at, index)));
                index += 1;
            });
            None
        }
        (Shape::Object(_), Literal::Object(entries)) => {
            each!((key, _) in entries => {
                if !has_key(shape, key, entries) {
                    return Some(Message::about(at, &["has no field `", key, "`"]));
                }
            });
            among(shape, entries, at)
        }
        (Shape::Union(branches), _) => {
            each!(branch in branches => {
                if mismatch(branch, value, at).is_none() {
                    return None;
                }
            });
            match meant(branches, value) {
                Some(branch) => mismatch(branch, value, at),
                None => expected(shape, at),
            }
        }
        _ => expected(shape, at),
    }
}

/// Checks the fields of `shape` in an object that may hold other keys too, as flattening needs.
pub(super) const fn among(shape: &Shape, entries: Entries, at: &Trail<'_>) -> Option<Message> {
    match shape.bare() {
        Shape::Object(fields) => {
            each!(field in fields => { stop_at!(field_among(field, entries, at)) });
            None
        }
        Shape::Union(branches) => {
            each!(branch in branches => {
                if among(branch, entries, at).is_none() {
                    return None;
                }
            });
            match meant(branches, &Literal::Object(entries)) {
                Some(branch) => among(branch, entries, at),
                None => expected(shape, at),
            }
        }
        _ => None,
    }
}

const fn field_among(field: &Field, entries: Entries, at: &Trail<'_>) -> Option<Message> {
    match (&field.presence, get(entries, field.name)) {
        (Presence::Flattened, _) => among(field.shape, entries, at),
        (_, Some(value)) => mismatch(field.shape, value, &Trail::Key(at, field.name)),
        (Presence::ByType, None) if !field.shape.may_be_absent() => {
            Some(Message::about(at, &["lacks the required field `", field.name, "`"]))
        }
        _ => None,
    }
}

pub(super) const fn has_key(shape: &Shape, key: &str, entries: Entries) -> bool {
    match shape.present() {
        Shape::Object(fields) => {
            each!(field in fields => {
                let found = match field.presence {
                    Presence::Flattened => has_key(field.shape, key, entries),
                    _ => same(field.name, key),
                };
                if found {
                    return true;
                }
            });
            false
        }
        Shape::Union(branches) => {
            let mut any_fits = false;
            each!(branch in branches => {
                let fits = among(branch, entries, &Trail::Root("")).is_none();
                if fits && has_key(branch, key, entries) {
                    return true;
                }
                any_fits |= fits;
            });
            // If no branch fits, that is the better thing to report.
            !any_fits
        }
        Shape::Null | Shape::Word { .. } => false,
        _ => true,
    }
}

/// The branch that a value seems to aim at, going by its tag or first key.
const fn meant(branches: &[&'static Shape], value: &Literal) -> Option<&'static Shape> {
    each!(branch in branches => {
        let is_meant = match (branch.bare(), *value) {
            (Shape::Object([first, ..]), Literal::Object(entries)) => {
                match (first.shape, get(entries, first.name)) {
                    (Shape::Word { wire, .. }, Some(Literal::Text(tag))) => same(wire, tag),
                    (_, given) => given.is_some(),
                }
            }
            (Shape::List(_), Literal::List(_)) => true,
            _ => false,
        };
        if is_meant {
            return Some(branch);
        }
    });
    None
}

const fn get(entries: Entries, wanted: &str) -> Option<&'static Literal> {
    each!((key, value) in entries => {
        if same(key, wanted) {
            return Some(value);
        }
    });
    None
}

const fn expected(shape: &Shape, at: &Trail<'_>) -> Option<Message> {
    Some(sketch(Message::about(at, &["must be "]), shape))
}

const fn sketch(mut message: Message, shape: &Shape) -> Message {
    match shape.present() {
        Shape::Null => message.then(&["null"]),
        Shape::Bool => message.then(&["true or false"]),
        Shape::Integer { .. } => message.then(&["a whole number"]),
        Shape::Number => message.then(&["a number"]),
        Shape::Text => message.then(&["a string"]),
        Shape::List(_) | Shape::Tuple => message.then(&["a list"]),
        Shape::Word { wire, .. } => message.then(&["\"", wire, "\""]),
        Shape::Object([Field { name, shape: Shape::Word { wire, .. }, .. }, ..]) => {
            message.then(&["{ ", name, ": \"", wire, "\", .. }"])
        }
        Shape::Object([Field { name, presence: Presence::ByType, .. }, ..]) => {
            message.then(&["{ ", name, ": .. }"])
        }
        Shape::Union(branches) => {
            let mut separator = "";
            each!(branch in branches => {
                message = sketch(message.then(&[separator]), branch);
                separator = " or ";
            });
            message
        }
        _ => message.then(&["an object"]),
    }
}
