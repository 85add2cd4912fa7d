//! Random schemas, made of the keywords that the runtime judges by itself.

use fastrand::Rng;
use serde_json::{Value, json};

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

pub(crate) fn schema(seed: u64) -> Value {
    let mut maker = SchemaMaker(Rng::with_seed(seed));
    let properties = json!({"a": maker.node(3, true), "7": maker.node(2, true)});
    // A reference comes only below a property or an item, so none leads straight back to itself.
    json!({"type": "object", "properties": properties, "$defs": {"shared": maker.node(2, false)}})
}

struct SchemaMaker(Rng);

impl SchemaMaker {
    fn pick(&mut self, options: Value) -> Value {
        options[self.0.usize(..options.as_array().unwrap().len())].clone()
    }

    fn node(&mut self, depth: u8, may_refer: bool) -> Value {
        if self.0.u8(..20) == 0 {
            return self.0.bool().into();
        }
        let mut node = json!({});
        match self.0.u8(..5) {
            0 => {}
            1 => node["type"] = json!([TYPES[self.0.usize(..3)], TYPES[self.0.usize(3..7)]]),
            _ => node["type"] = TYPES[self.0.usize(..7)].into(),
        }
        for _ in 0..self.0.u8(..4) {
            let (keyword, value) = match depth {
                1.. if self.0.bool() => self.structure(depth - 1, may_refer),
                _ => self.rule(),
            };
            node[keyword] = value;
        }
        node
    }

    fn structure(&mut self, depth: u8, may_refer: bool) -> (&'static str, Value) {
        let mut two = |may_refer| json!([self.node(depth, may_refer), self.node(depth, may_refer)]);
        let (beside, below) = (two(may_refer), two(true));
        match self.0.u8(..10) {
            0 => ("anyOf", beside),
            1 => ("oneOf", beside),
            2 => ("allOf", beside),
            3 => ("prefixItems", below),
            4 => ("items", below[0].clone()),
            5 => ("additionalProperties", below[0].clone()),
            6 => ("patternProperties", json!({r"^\d+$": below[0], "a": below[1]})),
            7 if may_refer => ("$ref", self.pick(json!(["#", "#/$defs/shared"]))),
            _ => ("properties", json!({"a": below[0], "Red": below[1]})),
        }
    }

    fn rule(&mut self) -> (&'static str, Value) {
        let (number, count) = (json!([0, 1, 2.5, -1, 128, u64::MAX]), json!([0, 1, 2, 2.0]));
        let (keywords, options): (&[_], _) = match self.0.u8(..12) {
            0 | 1 => (&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], number),
            2 => (&["multipleOf"], json!([2, 3, 0.25])),
            3 | 4 => (
                &[
                    "minLength",
                    "maxLength",
                    "minItems",
                    "maxItems",
                    "minProperties",
                    "maxProperties",
                ],
                count,
            ),
            5 => (&["pattern"], json!(["^a", r"^\w+$", r"\d", r"^\p{L}$", "^.$"])),
            6 => (
                &["format"],
                json!(["uuid", "date", "date-time", "duration", "uri", "ipv4", "ipv6"]),
            ),
            7 => (&["enum"], json!([["a", "ab"], [1, "a", null], [[1], {"a": 1}, 1.5]])),
            8 => (&["const"], json!([1.0, "a", null, {"a": 1}])),
            9 => (&["required"], json!([["a"], ["a", "Red"]])),
            10 => (&["propertyNames", "not"], json!([{"const": "a"}, {"const": 0}])),
            _ => (&["uniqueItems", "additionalProperties"], json!([true, false])),
        };
        (keywords[self.0.usize(..keywords.len())], self.pick(options))
    }
}
