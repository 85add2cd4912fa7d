//! Values that fit a schema or nearly do, with a liking for edges.

use fastrand::Rng;
use serde_json::{Value, json};

const TEXTS: [&str; 12] =
    ["", "a", "ab", "abcde", "é", "😀", "e\u{301}", "שלום", "7", "-1.50", "null", "a\n\0\"b"];

/// For each format, strings that have it or just miss it.
const FORMATS: [(&str, &[&str]); 10] = [
    ("uuid", &["67e55044-10b1-426f-9247-bb680e5fe0c8", "67E55044-10B1-426F-9247-BB680E5FE0C8"]),
    ("date", &["2024-02-29", "2023-02-29", "0000-01-01", "9999-12-31"]),
    ("date-time", &["2024-02-29T12:00:00Z", "2016-12-31t23:59:60z", "9999-12-31T23:59:59Z"]),
    ("partial-date-time", &["2024-02-29T12:00:00", "2024-02-29T25:00:00"]),
    ("partial-time", &["12:00:00", "24:00:01", "9am", "09:00"]),
    ("duration", &["PT1H30M", "P1D", "P1Y"]),
    ("uri", &["https://example.com/a?b#c", "mailto:a@example.com", "http://", "http://a:99999"]),
    ("ipv4", &["192.0.2.1", "192.0.2.01", "256.0.0.1"]),
    ("ipv6", &["2001:db8::1", "::ffff:192.0.2.1", "2001:db8::1::2"]),
    ("ip", &["192.0.2.1", "2001:db8::1", "192.0.2"]),
];

pub(crate) struct Maker<'a> {
    pub(crate) root: &'a Value,
    pub(crate) rng: Rng,
    /// One choice in this many ignores the schema.
    pub(crate) slip_rate: u32,
}

impl Maker<'_> {
    pub(crate) fn arguments(&mut self) -> Value {
        self.object(self.root, 0)
    }

    fn slips(&mut self) -> bool {
        self.rng.u32(..self.slip_rate) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn value(&mut self, schema: &Value, depth: usize) -> Value {
        let listed = |keyword| schema[keyword].as_array().filter(|all: &&Vec<_>| !all.is_empty());
        if depth > 30 || self.slips() {
            return self.anything();
        }
        if let Some(reference) = schema["$ref"].as_str() {
            return self.value(self.root.pointer(&reference[1..]).unwrap(), depth + 3);
        }
        if let Some(branches) = listed("anyOf").or(listed("oneOf")).or(listed("allOf")) {
            let branch = self.pick(branches);
            return self.value(&branch, depth);
        }
        let kind = listed("type").map_or(schema["type"].clone(), |kinds| self.pick(kinds));
        let value = match (listed("enum"), schema.get("const"), kind.as_str()) {
            (Some(options), ..) => self.pick(options),
            (_, Some(constant), _) => constant.clone(),
            (.., Some("null")) => Value::Null,
            (.., Some("boolean")) => self.rng.bool().into(),
            (.., Some("integer")) => self.integer(schema),
            (.., Some("number")) => self.number(schema),
            (.., Some("string")) => self.text(schema).into(),
            (.., Some("array")) => self.array(schema, depth + 1),
            (.., Some("object")) => self.object(schema, depth + 1),
            _ => self.anything(),
        };
        if self.slips() { misspelt(value) } else { value }
    }

    fn anything(&mut self) -> Value {
        let all = json!([null, true, 0, 1.5, "a", [], [1], [null], {}, {"a": 1}]);
        self.pick(all.as_array().unwrap())
    }

    fn integer(&mut self, schema: &Value) -> Value {
        let bounds = ["minimum", "maximum"].map(|key| schema[key].as_number()?.as_i128());
        let power = self.pick(&[7, 8, 15, 16, 31, 32, 53, 63, 64]);
        let edge = match self.rng.u8(..4) {
            0 => self.pick(&[1, -1]) << power,
            1 => self.pick(&bounds).unwrap_or(0),
            _ => self.rng.i128(1..6),
        };
        let near = (edge + self.rng.i128(-1..=1)).clamp(i64::MIN.into(), u64::MAX.into());
        serde_json::Number::from_i128(near).into()
    }

    fn number(&mut self, schema: &Value) -> Value {
        let edges = [0.25, 0.5, -0.0, 1.0, -2.5, 1e-300, 3.4e38, 3.5e38, -1e308];
        if self.rng.bool() { self.pick(&edges).into() } else { self.integer(schema) }
    }

    /// A dialect may have moved the format into the description.
    fn text(&mut self, schema: &Value) -> &'static str {
        let description = schema["description"].as_str().unwrap_or_default();
        let has =
            |name| schema["format"] == name || description.contains(&format!("format: {name})"));
        match FORMATS.iter().find(|(name, _)| has(*name)) {
            Some((_, samples)) if !self.slips() => self.pick(samples),
            _ => self.pick(&TEXTS),
        }
    }

    fn array(&mut self, schema: &Value, depth: usize) -> Value {
        let usual = self.rng.usize(..if depth > 8 { 1 } else { 4 });
        let least = schema["minItems"].as_u64().filter(|_| self.rng.u8(..4) > 0);
        let item = |at| schema["prefixItems"].get(at).unwrap_or(&schema["items"]);
        (0..least.map_or(usual, |n| n as usize)).map(|at| self.value(item(at), depth)).collect()
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Value {
        let mut object = json!({});
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let required =
                schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            if if required { !self.slips() } else { self.rng.bool() } {
                object[name] = self.value(property, depth);
            }
        }
        let patterned = schema["patternProperties"].as_object().and_then(|all| all.values().next());
        let others = patterned.or(schema.get("additionalProperties")).unwrap_or(&Value::Bool(true));
        if others != false && self.rng.bool() || self.slips() {
            object[self.pick(&["a", "7", "300", "-1", "a/b~", "", "Red"])] =
                self.value(others, depth);
        }
        object
    }
}

/// The value as a careless model writes it.
fn misspelt(value: Value) -> Value {
    match &value {
        Value::String(text) => text.to_uppercase().into(),
        Value::Number(number) => number.as_f64().into(),
        _ => value.to_string().into(),
    }
}
