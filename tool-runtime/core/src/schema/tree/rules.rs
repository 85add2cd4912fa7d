//! Bounds on one value. Each says nothing of values of another type.

use std::collections::HashSet;

use regex::Regex;
use serde_json::{Number, Value};

use super::Format;
use crate::schema::data::{Data, compare};

#[derive(Debug)]
pub(in crate::schema) enum Rule {
    Among(Vec<Data>),
    Not(Data),
    AtLeast(Number),
    AtMost(Number),
    Above(Number),
    Below(Number),
    MultipleOf(Number),
    Fewest(u64, Unit),
    Most(u64, Unit),
    /// With the pattern as it was written.
    Matches(Regex, String),
    Format(Format),
    Unique,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::schema) enum Unit {
    Characters,
    Items,
    Properties,
}

/// A rule that is malformed, or that only a general validator can judge.
pub(super) struct Unusable;

impl Rule {
    /// `None` for a keyword that is no rule.
    pub(super) fn parse(keyword: &str, value: &Value) -> Result<Option<Self>, Unusable> {
        let data = |value| Data::read(value).ok();
        let number =
            || if let Some(Data::Number(number)) = data(value) { Some(number) } else { None };
        let count = || number()?.as_u64();
        let rule = match keyword {
            "enum" => {
                value.as_array().and_then(|all| all.iter().map(data).collect()).map(Self::Among)
            }
            "const" => data(value).map(|only| Self::Among(vec![only])),
            "not" => (value.as_object().filter(|inner| inner.len() == 1))
                .and_then(|inner| data(inner.get("const")?))
                .map(Self::Not),
            "minimum" => number().map(Self::AtLeast),
            "maximum" => number().map(Self::AtMost),
            "exclusiveMinimum" => number().map(Self::Above),
            "exclusiveMaximum" => number().map(Self::Below),
            "multipleOf" => number().filter(|step| step.as_f64() > Some(0.0)).map(Self::MultipleOf),
            "minLength" => count().map(|count| Self::Fewest(count, Unit::Characters)),
            "maxLength" => count().map(|count| Self::Most(count, Unit::Characters)),
            "minItems" => count().map(|count| Self::Fewest(count, Unit::Items)),
            "maxItems" => count().map(|count| Self::Most(count, Unit::Items)),
            "minProperties" => count().map(|count| Self::Fewest(count, Unit::Properties)),
            "maxProperties" => count().map(|count| Self::Most(count, Unit::Properties)),
            "pattern" => {
                value.as_str().and_then(|text| Some(Self::Matches(regex(text)?, text.into())))
            }
            "format" => {
                return Ok(Format::named(value.as_str().ok_or(Unusable)?)?.map(Self::Format));
            }
            "uniqueItems" => return Ok(value.as_bool().ok_or(Unusable)?.then_some(Self::Unique)),
            _ => return Ok(None),
        };
        rule.map(Some).ok_or(Unusable)
    }

    pub(in crate::schema) fn allows(&self, value: &Data) -> bool {
        match (self, value) {
            (Self::Among(options), _) => options.contains(value),
            (Self::Not(other), _) => value != other,
            (Self::AtLeast(limit), Data::Number(number)) => compare(number, limit).is_ge(),
            (Self::AtMost(limit), Data::Number(number)) => compare(number, limit).is_le(),
            (Self::Above(limit), Data::Number(number)) => compare(number, limit).is_gt(),
            (Self::Below(limit), Data::Number(number)) => compare(number, limit).is_lt(),
            (Self::MultipleOf(step), Data::Number(number)) => is_multiple(number, step),
            (Self::Fewest(limit, unit), _) => unit.count(value).is_none_or(|count| count >= *limit),
            (Self::Most(limit, unit), _) => unit.count(value).is_none_or(|count| count <= *limit),
            (Self::Matches(pattern, _), Data::Text(text)) => pattern.is_match(text),
            (Self::Format(format), Data::Text(text)) => (format.allows)(text),
            (Self::Unique, Data::List(items)) => {
                let mut seen = HashSet::new();
                items.iter().all(|item| seen.insert(item.sorted_text()))
            }
            _ => true,
        }
    }
}

impl Unit {
    fn count(self, value: &Data) -> Option<u64> {
        Some(match (self, value) {
            (Self::Characters, Data::Text(text)) => text.chars().count(),
            (Self::Items, Data::List(items)) => items.len(),
            (Self::Properties, Data::Object(entries)) => entries.len(),
            _ => return None,
        } as u64)
    }

    pub(in crate::schema) fn name(self) -> &'static str {
        match self {
            Self::Characters => "characters",
            Self::Items => "items",
            Self::Properties => "properties",
        }
    }
}

/// A pattern in JSON Schema's dialect, unless it needs backtracking.
pub(super) fn regex(pattern: &str) -> Option<Regex> {
    Regex::new(&jsonschema_regex::to_standard_regex(pattern).ok()?).ok()
}

fn is_multiple(number: &Number, step: &Number) -> bool {
    if let (Some(number), Some(step)) = (number.as_i128(), step.as_i128()) {
        return number % step == 0;
    }
    let [number, step] = [number, step].map(|one| one.as_f64().unwrap_or_default());
    // A step such as 0.01 has no exact float, so the quotient may be off in its last digit.
    let quotient = number / step;
    let is_near = (quotient - quotient.round()).abs() <= 2.0 * f64::EPSILON * quotient.abs();
    number % step == 0.0 || step.fract() != 0.0 && is_near
}
