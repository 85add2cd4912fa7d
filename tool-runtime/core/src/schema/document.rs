//! A schema as JSON, which is how it is written, shown and stored.
//!
//! For code that walks through [`Schema::shown`](super::Schema::shown) or
//! [`Schema::enforced`](super::Schema::enforced), such as a generator of docs.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

pub(crate) type Keywords = Map<String, Value>;

/// Lists property names as declared, since a `Map` may sort them. Never sent.
pub(crate) const ORDER: &str = "propertyOrder";

/// Keywords by which a Rust type says more than JSON Schema can. Never sent.
pub(crate) mod mark {
    /// On a property whose `null` differs from leaving it out: [`KEPT`] or [`CLEARS`].
    pub(crate) const NULL: &str = "x-rust-null";
    /// The field's parser gets the `null`.
    pub(crate) const KEPT: &str = "kept";
    /// The field is an `Option<Option<_>>` without a parser, and gets `Some(None)`.
    pub(crate) const CLEARS: &str = "clears";
    /// On a property whose parser may not read its default back as the same value.
    pub(crate) const OWN_PARSER: &str = "x-rust-parser";
    /// On a property whose default the app wrote out, so that it has to fit.
    pub(crate) const WRITTEN: &str = "x-rust-written";
    /// On a branch of a union whose parser takes the branch that the walk picks.
    pub(crate) const EXACT: &str = "x-rust-exact";

    pub(crate) fn is_mark(keyword: &str) -> bool {
        keyword.starts_with("x-rust-")
    }
}

/// The keywords that can be put into words, each with the words that introduce its value, in the
/// order in which a description lists them.
pub const CONSTRAINTS: [(&str, &str); 17] = [
    ("minimum", "minimum"),
    ("exclusiveMinimum", "above"),
    ("maximum", "maximum"),
    ("exclusiveMaximum", "below"),
    ("multipleOf", "multiple of"),
    ("minLength", "minimum length"),
    ("maxLength", "maximum length"),
    ("pattern", "pattern"),
    ("format", "format"),
    ("minItems", "minimum items"),
    ("maxItems", "maximum items"),
    ("uniqueItems", "unique items"),
    ("minProperties", "minimum properties"),
    ("maxProperties", "maximum properties"),
    ("not", "must not match"),
    ("default", "default"),
    ("examples", "examples"),
];

/// Keywords that describe a value without constraining it.
pub const ANNOTATIONS: [&str; 7] =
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

/// Whether a keyword's value is a subschema or a list of them, as with `items` and `anyOf`.
pub fn holds_schemas(keyword: &str) -> bool {
    HOLDS_SCHEMAS.contains(&keyword)
}

/// Whether a keyword's value maps names to subschemas, as with `properties` and `$defs`.
pub fn names_schemas(keyword: &str) -> bool {
    NAMES_SCHEMAS.contains(&keyword)
}

pub(crate) fn for_each_child(node: &mut Keywords, mut visit: impl FnMut(&mut Value)) {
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

/// Visits a schema and all inside it, the outer ones first.
pub(crate) fn for_each_node(schema: &mut Value, visit: &mut impl FnMut(&mut Keywords)) {
    if let Value::Object(node) = schema {
        visit(node);
        for_each_child(node, |child| for_each_node(child, visit));
    }
}

/// Whether a keyword says anything of values of the type `kind`.
pub(super) fn applies(keyword: &str, kind: &str) -> bool {
    match keyword {
        "pattern" | "minLength" | "maxLength" => kind == "string",
        "minItems" | "maxItems" | "uniqueItems" => kind == "array",
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            matches!(kind, "integer" | "number")
        }
        _ => kind != "null",
    }
}

/// Whether a keyword says nothing at all.
pub(super) fn is_empty(keyword: &str, value: &Value) -> bool {
    match keyword {
        "default" => value.is_null(),
        "required" => value.as_array().is_some_and(Vec::is_empty),
        _ => mark::is_mark(keyword),
    }
}

/// Whether a keyword tells a model nothing, like the limit of a wide number type.
pub(super) fn is_noise(keyword: &str, value: &Value) -> bool {
    let widest = [i32::MAX as u64, u32::MAX.into(), i64::MAX as u64, u64::MAX];
    match keyword {
        "minimum" => *value == i32::MIN || *value == i64::MIN || *value == f64::from(f32::MIN),
        "maximum" => widest.iter().any(|limit| value == limit) || *value == f64::from(f32::MAX),
        _ => is_empty(keyword, value),
    }
}

/// The JSON pointer in a reference to the same document: `/$defs/A B` for `#/$defs/A%20B`.
pub fn pointer(reference: &str) -> Option<Cow<'_, str>> {
    percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()
}

pub(crate) fn list<'a>(node: &'a Keywords, keyword: &str) -> &'a [Value] {
    node.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub(crate) fn text<'a>(node: &'a Keywords, keyword: &str) -> Option<&'a str> {
    node.get(keyword)?.as_str()
}

pub(crate) fn has_type(node: &Keywords, name: &str) -> bool {
    text(node, "type") == Some(name) || list(node, "type").iter().any(|listed| listed == name)
}

/// An object's properties and their schemas, in the order in which a model is sent them. A model
/// cannot go back to a key that it skipped, so the required ones come first.
pub fn properties(node: &Keywords) -> Vec<(&str, &Value)> {
    let Some(Value::Object(properties)) = node.get("properties") else { return Vec::new() };
    let position = |keyword, name| {
        list(node, keyword).iter().position(|listed| listed == name).unwrap_or(usize::MAX)
    };
    let mut ordered: Vec<_> = properties.iter().map(|(name, value)| (&**name, value)).collect();
    ordered
        .sort_by_cached_key(|&(name, _)| (position("required", name), position(ORDER, name), name));
    ordered
}

/// The name and fixed value of the required property that tells a union's branch from the others.
pub fn tag_of(branch: &Value) -> Option<(&str, &Value)> {
    let names = branch["required"].as_array().filter(|_| branch["type"] == "object")?;
    let mut names = names.iter().filter_map(Value::as_str);
    names.find_map(|name| Some((name, branch["properties"][name].get("const")?)))
}

/// Adds a line to the end of the description.
pub(crate) fn describe(node: &mut Keywords, line: &str) {
    let joined = match text(node, "description") {
        Some(known) if known == line => return,
        Some(known) => format!("{known}\n{line}"),
        None => line.to_owned(),
    };
    node.insert("description".into(), joined.into());
}

/// Replaces a union by its only branch.
pub(crate) fn unwrap_single_branch(node: &mut Keywords) {
    let [Value::Object(branch)] = list(node, "anyOf") else { return };
    for (keyword, value) in branch.clone() {
        match value {
            Value::String(line) if keyword == "description" => describe(node, &line),
            value => _ = node.entry(keyword).or_insert(value),
        }
    }
    node.remove("anyOf");
}
