//! Checks `#[arg]` against the schema, for types that the compiler could not see into.

use serde_json::{Map, Value};

use super::Limit;
use super::rules::Measure;
use crate::schema::{Problem, Schema};

/// Ends the search through a type that is nothing but a wrapper of itself.
const DEEPEST_WRAPPING: u8 = 8;

/// A property, anywhere in what schemars wrote, with a bound that would never apply to it.
pub(super) fn misfit_bound(node: &Value, root: &Value) -> Option<Problem> {
    let own = node["properties"].as_object().into_iter().flatten().find_map(|(name, property)| {
        let mut limits = Limit::ALL.iter().filter(|limit| property.get(limit.keyword).is_some());
        let limit = limits.find(|limit| !admits(property, limit.measure, root, 0))?;
        Some(Problem::new(name, format!("has a type that `{}` does not fit", limit.option)))
    });
    let members = node.as_object().into_iter().flat_map(Map::values);
    let mut children = members.chain(node.as_array().into_iter().flatten());
    own.or_else(|| children.find_map(|child| misfit_bound(child, root)))
}

fn admits(node: &Value, measure: Measure, root: &Value, depth: u8) -> bool {
    let is_measured = |name: &Value| match measure {
        Measure::Amount => name == "integer" || name == "number",
        Measure::Characters | Measure::Spelling => name == "string",
        Measure::Items => name == "array",
    };
    let inner = |node| depth < DEEPEST_WRAPPING && admits(node, measure, root, depth + 1);
    let target = node["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?));
    match (&node["type"], node["anyOf"].as_array().or(node["oneOf"].as_array())) {
        (Value::Array(names), _) => names.iter().any(is_measured),
        (Value::Null, Some(branches)) => branches.iter().any(inner),
        (Value::Null, None) => target.is_none_or(inner),
        (name, _) => is_measured(name),
    }
}

/// A parameter whose default breaks its own schema.
pub(super) fn misfit_default(schema: &Schema, defaults: Map<String, Value>) -> Option<Problem> {
    defaults.into_iter().find_map(|(name, default)| {
        let is_about_it = |problem: &Problem| {
            let rest = problem.path.strip_prefix(&name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let alone = Value::from_iter([(name.as_str(), default)]);
        let Problem { path, message } = schema.problems(&alone).into_iter().find(is_about_it)?;
        Some(Problem::new(path, format!("{message} (in its default)")))
    })
}
