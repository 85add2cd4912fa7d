//! Refuses a value that would take too long to check and parse, before either is tried.

use serde_json::Value;

use super::explain::Problem;
use super::node::{self, tag_of};

/// Leaves room for the levels that a request adds, under the 128 that JSON parsers commonly take.
pub(crate) const MAX_DEPTH: usize = 120;
/// How often each object or array may be read on average, beyond a fixed allowance.
const READS_EACH: usize = 16;
const SPARE_READS: usize = 20_000;
/// References and unions in a row. A schema that refers to itself directly has no end of them.
const MAX_HOPS: usize = 8;

pub(super) fn check_depth(value: &Value) -> Result<usize, Problem> {
    containers(value, MAX_DEPTH).ok_or_else(|| {
        Problem::new("", format!("is nested too deeply: the limit is {MAX_DEPTH} levels"))
    })
}

/// Where several shapes of a recursive union share a field, the validator and serde both read that
/// field once per shape, so the work multiplies at every level.
pub(super) fn check_reads(root: &Value, value: &Value, containers: usize) -> Result<(), Problem> {
    let mut reader = Reader { root, left: SPARE_READS + READS_EACH * containers };
    let why = "is nested too deeply to tell its shapes apart; use fewer levels";
    reader.read(root, value).ok_or_else(|| Problem::new("", why))
}

/// How many objects and arrays the value has, or `None` if they nest more than `depth` deep.
pub(crate) fn containers(value: &Value, depth: usize) -> Option<usize> {
    let within = |inner| containers(inner, depth - 1);
    match value {
        Value::Array(_) | Value::Object(_) if depth == 0 => None,
        Value::Array(items) => Some(items.iter().map(within).sum::<Option<usize>>()? + 1),
        Value::Object(fields) => Some(fields.values().map(within).sum::<Option<usize>>()? + 1),
        _ => Some(0),
    }
}

struct Reader<'a> {
    root: &'a Value,
    left: usize,
}

impl Reader<'_> {
    fn read(&mut self, schema: &Value, value: &Value) -> Option<()> {
        if schema.is_object() && (value.is_object() || value.is_array()) {
            self.left = self.left.checked_sub(1)?;
            self.follow(schema, value, MAX_HOPS)?;
        }
        Some(())
    }

    fn follow(&mut self, schema: &Value, value: &Value, hops: usize) -> Option<()> {
        let Some(keywords) = schema.as_object().filter(|_| hops > 0) else { return Some(()) };
        let target = node::text(keywords, "$ref").and_then(|to| node::resolve(self.root, to));
        let guarded = keywords
            .get("then")
            .filter(|branch| tag_of(branch).is_none_or(|(name, tag)| value[name] == *tag));
        let branches = ["anyOf", "oneOf", "allOf"].map(|union| node::list(keywords, union));
        for branch in branches.into_iter().flatten().chain(target).chain(guarded) {
            self.follow(branch, value, hops - 1)?;
        }
        for (key, field) in value.as_object().into_iter().flatten() {
            let declared = schema["properties"].get(key);
            self.read(declared.unwrap_or(&schema["additionalProperties"]), field)?;
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            self.read(schema["prefixItems"].get(index).unwrap_or(&schema["items"]), item)?;
        }
        Some(())
    }
}
