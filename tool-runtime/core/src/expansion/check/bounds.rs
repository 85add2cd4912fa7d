//! Whether a bound makes sense, and whether a value keeps to it.

use super::super::rules::Measure;
use super::super::{Bound, Literal, Shape};
use super::Message;
use super::message::Trail;

/// Checks `bounds[index]` against the type and the other bounds.
pub const fn bound(name: &str, shape: &Shape, bounds: &[Bound], index: usize) -> Option<Message> {
    let Bound { limit, value, .. } = &bounds[index];
    let (option, shape) = (limit.option, shape.present());
    stop_at!(misfit(name, shape, &bounds[index]));
    let fault = match (limit.measure, *value, shape) {
        (Measure::Amount, _, &Shape::Integer { min, max })
            if is_below(*value, Literal::Integer(min))
                || is_below(Literal::Integer(max), *value) =>
        {
            let start =
                Message::of(&["`", option, "` is beyond the type of `", name, "`, which holds "]);
            return Some(start.number(min).then(&[" to "]).number(max));
        }
        (Measure::Amount, Literal::Integer(_) | Literal::Float(_), _)
        | (Measure::Characters | Measure::Items, Literal::Integer(0..), _)
        | (Measure::Spelling, ..) => None,
        (Measure::Amount, ..) => Some("` takes a number"),
        (Measure::Characters | Measure::Items, ..) => Some("` takes a whole number, 0 or more"),
    };
    if let Some(fault) = fault {
        return Some(Message::of(&["`", option, fault]));
    }
    each!(upper in bounds => {
        let is_pair = upper.limit.measure as u8 == limit.measure as u8 && !upper.limit.is_lower;
        if limit.is_lower && is_pair && is_below(upper.value, *value) {
            let rest = ["` is above `", upper.limit.option, "`, so no value of `", name, "` would do"];
            return Some(Message::of(&["`", option]).then(&rest));
        }
    });
    None
}

const fn misfit(name: &str, shape: &Shape, bound: &Bound) -> Option<Message> {
    let instead = match (shape, bound.limit.measure) {
        (Shape::Unknown | Shape::Cut, _)
        | (Shape::Integer { .. } | Shape::Number, Measure::Amount)
        | (Shape::Text, Measure::Characters | Measure::Spelling)
        | (Shape::List(_), Measure::Items) => return None,
        (Shape::Integer { .. } | Shape::Number, _) => "a number takes `min` and `max`",
        (Shape::Text, _) => "a string takes `min_length`, `max_length` and `pattern`",
        (Shape::List(_), _) => "a list takes `min_items` and `max_items`",
        _ => "only numbers, strings and lists take bounds",
    };
    Some(Message::of(&["`", bound.limit.option, "` does not fit `", name, "`; ", instead]))
}

/// The first bound that the value breaks. Patterns are checked before the first request.
pub(super) const fn broken(bounds: &[Bound], value: &Literal, at: &Trail<'_>) -> Option<Message> {
    each!(bound in bounds => {
        let (size, verb, unit) = match (bound.limit.measure, *value) {
            (Measure::Amount, _) => (*value, "must be ", ""),
            (Measure::Characters, Literal::Text(text)) => (characters(text), "needs a length of ", ""),
            (Measure::Items, Literal::List(items)) => {
                (Literal::Integer(items.len() as i128), "must have ", " items")
            }
            _ => continue,
        };
        let side = match bound.limit.is_lower {
            true if is_below(size, bound.value) => "at least ",
            false if is_below(bound.value, size) => "at most ",
            _ => continue,
        };
        let start = Message::about(at, &[verb, side]);
        return Some(match bound.value {
            Literal::Integer(limit) => start.number(limit).then(&[unit]),
            _ => start.then(&[bound.text]),
        });
    });
    None
}

const fn characters(text: &str) -> Literal {
    let mut count = 0;
    let mut index = 0;
    while index < text.len() {
        count += text.is_char_boundary(index) as i128;
        index += 1;
    }
    Literal::Integer(count)
}

/// False unless both are numbers.
const fn is_below(left: Literal, right: Literal) -> bool {
    match (left, right) {
        (Literal::Integer(left), Literal::Integer(right)) => left < right,
        (Literal::Integer(left), Literal::Float(right)) => (left as f64) < right,
        (Literal::Float(left), Literal::Integer(right)) => left < right as f64,
        (Literal::Float(left), Literal::Float(right)) => left < right,
        _ => false,
    }
}
