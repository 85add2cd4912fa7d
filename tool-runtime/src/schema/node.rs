//! Small questions about one node of a schema.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

pub(super) type Node = Map<String, Value>;

/// Lists property names as declared, since a `Map` may sort them. Never sent.
pub(super) const ORDER: &str = "propertyOrder";

/// Keywords that describe a value without constraining it.
pub(super) const ANNOTATIONS: [&str; 7] =
    ["description", "title", "default", "examples", "deprecated", "readOnly", "writeOnly"];

/// Keywords that hold one subschema or a list of them.
const HOLDS_SCHEMAS: [&str; 14] = [
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// Keywords that hold subschemas by name.
const NAMES_SCHEMAS: [&str; 5] =
    ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];

pub(super) fn holds_schemas(keyword: &str) -> bool {
    HOLDS_SCHEMAS.contains(&keyword)
}

pub(super) fn names_schemas(keyword: &str) -> bool {
    NAMES_SCHEMAS.contains(&keyword)
}

pub(super) fn for_each_child(node: &mut Node, mut visit: impl FnMut(&mut Value)) {
    for (keyword, value) in node {
        match value {
            Value::Object(named) if names_schemas(keyword) => {
                named.values_mut().for_each(&mut visit);
            }
            Value::Array(list) if holds_schemas(keyword) => list.iter_mut().for_each(&mut visit),
            one if holds_schemas(keyword) => visit(one),
            _ => {}
        }
    }
}

/// The JSON pointer in a reference to the same document.
pub(super) fn pointer(reference: &str) -> Option<Cow<'_, str>> {
    percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()
}

pub(super) fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&pointer(reference)?)
}

pub(super) fn list<'a>(node: &'a Node, keyword: &str) -> &'a [Value] {
    node.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub(super) fn text<'a>(node: &'a Node, keyword: &str) -> Option<&'a str> {
    node.get(keyword)?.as_str()
}

pub(super) fn is_required(node: &Node, name: &str) -> bool {
    list(node, "required").iter().any(|required| required == name)
}

pub(super) fn has_type(node: &Node, name: &str) -> bool {
    text(node, "type") == Some(name) || list(node, "type").iter().any(|listed| listed == name)
}

pub(super) fn allows_null(node: &Node) -> bool {
    has_type(node, "null") || list(node, "anyOf").iter().any(|branch| branch["type"] == "null")
}

/// The properties in wire order. A model cannot go back to a key that it skipped, so the required
/// ones come first.
pub(super) fn properties(node: &Node) -> Vec<(&str, &Value)> {
    let Some(Value::Object(properties)) = node.get("properties") else { return Vec::new() };
    let position = |keyword, name| {
        list(node, keyword).iter().position(|listed| listed == name).unwrap_or(usize::MAX)
    };
    let mut ordered: Vec<_> = properties.iter().map(|(name, value)| (&**name, value)).collect();
    ordered
        .sort_by_cached_key(|&(name, _)| (position("required", name), position(ORDER, name), name));
    ordered
}

/// Adds a line to the end of the description.
pub(super) fn describe(node: &mut Node, line: &str) {
    let joined = match text(node, "description") {
        Some(known) if known == line => return,
        Some(known) => format!("{known}\n{line}"),
        None => line.to_owned(),
    };
    node.insert("description".into(), joined.into());
}

/// Replaces a union by its only branch.
pub(super) fn unwrap_single_branch(node: &mut Node) {
    let [Value::Object(branch)] = list(node, "anyOf") else { return };
    for (keyword, value) in branch.clone() {
        match value {
            Value::String(line) if keyword == "description" => describe(node, &line),
            value => _ = node.entry(keyword).or_insert(value),
        }
    }
    node.remove("anyOf");
}
