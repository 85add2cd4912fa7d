//! What `#[arg(..)]` says about a value.

use schemars::transform::Transform;
use serde_json::Value;

use super::Literal;
use crate::schema::document::mark;

#[derive(Clone, Copy)]
pub struct Rules {
    pub default: Fallback,
    pub bounds: &'static [Bound],
}

/// What a value is when the model leaves it out.
#[derive(Clone, Copy)]
pub enum Fallback {
    None,
    OfType,
    Written(Literal),
}

pub struct Bound {
    pub limit: Limit,
    pub value: Literal,
    /// The value as it was written, because constant evaluation cannot print a float.
    pub text: &'static str,
}

#[derive(Clone, Copy)]
pub struct Limit {
    pub(super) option: &'static str,
    pub(super) keyword: &'static str,
    pub(super) measure: Measure,
    pub(super) is_lower: bool,
}

/// What a bound limits.
#[derive(Clone, Copy)]
pub(super) enum Measure {
    Amount,
    Characters,
    Items,
    Spelling,
}

impl Limit {
    pub const MIN: Self = Self::new("min", "minimum", Measure::Amount, true);
    pub const MAX: Self = Self::new("max", "maximum", Measure::Amount, false);
    pub const MIN_LENGTH: Self = Self::new("min_length", "minLength", Measure::Characters, true);
    pub const MAX_LENGTH: Self = Self::new("max_length", "maxLength", Measure::Characters, false);
    pub const MIN_ITEMS: Self = Self::new("min_items", "minItems", Measure::Items, true);
    pub const MAX_ITEMS: Self = Self::new("max_items", "maxItems", Measure::Items, false);
    pub const PATTERN: Self = Self::new("pattern", "pattern", Measure::Spelling, false);

    const fn new(
        option: &'static str,
        keyword: &'static str,
        measure: Measure,
        is_lower: bool,
    ) -> Self {
        Self { option, keyword, measure, is_lower }
    }
}

impl Rules {
    pub const NONE: Self = Self { default: Fallback::None, bounds: &[] };
}

impl Transform for Rules {
    fn transform(&mut self, schema: &mut schemars::Schema) {
        if self.bounds.iter().any(|bound| matches!(bound.limit.measure, Measure::Amount)) {
            keep_to_numbers(schema);
        }
        if let Fallback::Written(value) = self.default {
            schema.insert("default".into(), value.to_json());
            schema.insert(mark::WRITTEN.into(), true.into());
        }
        for Bound { limit, value, .. } in self.bounds {
            schema.insert(limit.keyword.into(), value.to_json());
        }
    }
}

/// A decimal may also come as a string, which would slip past `min` and `max`.
fn keep_to_numbers(schema: &mut schemars::Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type")
        && types.contains(&"number".into())
    {
        types.retain(|name| name != "string");
        schema.remove("pattern");
    }
}
