//! Checks `#[arg]` against the schema, for types that the compiler could not see into.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Map, Value, json};

use super::Limit;
use super::rules::Measure;
use crate::schema::{Problem, Schema};

/// Ends the search through a type that is nothing but a wrapper of itself.
const DEEPEST_WRAPPING: u8 = 8;

/// Makes a schema, or says why not. serde and schemars get a field's default from a function that
/// cannot fail, so one that does not parse can only unwind.
pub(super) fn generate<T>(make: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(make))
        .map_err(|panic| panic.downcast().map_or_else(|_| "it panicked".into(), |text| *text))
}

/// A property, anywhere in what schemars wrote, whose rules cannot be kept.
pub(super) fn misfit_rule(node: &Value, root: &Value) -> Option<Problem> {
    let own = node["properties"].as_object().into_iter().flatten().find_map(|(name, property)| {
        let fault = misfit_bound(property, root).or_else(|| default_off_pattern(property))?;
        Some(Problem::new(name, fault))
    });
    let members = node.as_object().into_iter().flat_map(Map::values);
    let mut children = members.chain(node.as_array().into_iter().flatten());
    own.or_else(|| children.find_map(|child| misfit_rule(child, root)))
}

fn misfit_bound(property: &Value, root: &Value) -> Option<String> {
    let mut limits = Limit::ALL.iter().filter(|limit| property.get(limit.keyword).is_some());
    let limit = limits.find(|limit| !admits(property, limit.measure, root, 0))?;
    Some(format!("has a type that `{}` does not fit", limit.option))
}

/// An empty default is exempt: with `#[serde(default)]` it is how other crates say "none".
fn default_off_pattern(property: &Value) -> Option<String> {
    let default = property.get("default").filter(|text| text.is_string() && **text != "")?;
    let rule = Schema::from(json!({"pattern": property.get("pattern")?}));
    rule.problems(default).pop().map(|problem| format!("{} (in its default)", problem.message))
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
