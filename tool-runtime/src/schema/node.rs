//! Small questions about one node of a schema.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

pub(crate) type Node = Map<String, Value>;

/// Lists property names as declared, since a `Map` may sort them. Never sent.
pub(crate) const ORDER: &str = "propertyOrder";

/// Keywords that describe a value without constraining it.
pub(crate) const ANNOTATIONS: [&str; 7] =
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

pub(crate) fn holds_schemas(keyword: &str) -> bool {
    HOLDS_SCHEMAS.contains(&keyword)
}

pub(crate) fn names_schemas(keyword: &str) -> bool {
    NAMES_SCHEMAS.contains(&keyword)
}

pub(crate) fn for_each_child(node: &mut Node, mut visit: impl FnMut(&mut Value)) {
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
pub(crate) fn pointer(reference: &str) -> Option<Cow<'_, str>> {
    percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()
}

pub(crate) fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&pointer(reference)?)
}

pub(crate) fn list<'a>(node: &'a Node, keyword: &str) -> &'a [Value] {
    node.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub(crate) fn text<'a>(node: &'a Node, keyword: &str) -> Option<&'a str> {
    node.get(keyword)?.as_str()
}

pub(crate) fn is_required(node: &Node, name: &str) -> bool {
    list(node, "required").iter().any(|required| required == name)
}

pub(crate) fn has_type(node: &Node, name: &str) -> bool {
    text(node, "type") == Some(name) || list(node, "type").iter().any(|listed| listed == name)
}

pub(crate) fn allows_null(node: &Node) -> bool {
    has_type(node, "null") || list(node, "anyOf").iter().any(|branch| branch["type"] == "null")
}

/// The properties in wire order. A model cannot go back to a key that it skipped, so the required
/// ones come first.
pub(crate) fn properties(node: &Node) -> Vec<(&str, &Value)> {
    let Some(Value::Object(properties)) = node.get("properties") else { return Vec::new() };
    let position = |keyword, name| {
        list(node, keyword).iter().position(|listed| listed == name).unwrap_or(usize::MAX)
    };
    let mut ordered: Vec<_> = properties.iter().map(|(name, value)| (&**name, value)).collect();
    ordered
        .sort_by_cached_key(|&(name, _)| (position("required", name), position(ORDER, name), name));
    ordered
}

/// The required property with a fixed value that tells a branch from the others.
pub(crate) fn tag_of(branch: &Value) -> Option<(&str, &Value)> {
    let names = branch["required"].as_array().filter(|_| branch["type"] == "object")?;
    let mut names = names.iter().filter_map(Value::as_str);
    names.find_map(|name| Some((name, branch["properties"][name].get("const")?)))
}

#[cfg(feature = "catalogue")]
pub(super) fn forget_order(schema: &mut Value) {
    if let Value::Object(node) = schema {
        node.remove(ORDER);
        for_each_child(node, forget_order);
    }
}

/// Adds a line to the end of the description.
pub(crate) fn describe(node: &mut Node, line: &str) {
    let joined = match text(node, "description") {
        Some(known) if known == line => return,
        Some(known) => format!("{known}\n{line}"),
        None => line.to_owned(),
    };
    node.insert("description".into(), joined.into());
}

/// Replaces a union by its only branch.
pub(crate) fn unwrap_single_branch(node: &mut Node) {
    let [Value::Object(branch)] = list(node, "anyOf") else { return };
    for (keyword, value) in branch.clone() {
        match value {
            Value::String(line) if keyword == "description" => describe(node, &line),
            value => _ = node.entry(keyword).or_insert(value),
        }
    }
    node.remove("anyOf");
}
