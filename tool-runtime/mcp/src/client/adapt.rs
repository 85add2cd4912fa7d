//! Rewrites a foreign schema into one that providers take and that accepts the same arguments.

use rmcp::model::JsonObject;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value, json};
use tool_runtime_core::Tool;
use tool_runtime_core::schema::Schema;

const WRAPPER: &str = "arguments";
const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

pub(super) struct Adapted {
    pub(super) schema: Schema,
    pub(super) shape: Shape,
}

/// Where a call holds the server's arguments.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Plain,
    /// Providers refuse a union or an odd property name at the root, but not one level down.
    Wrapped,
}

impl Adapted {
    pub(super) fn new(mut root: JsonObject) -> Self {
        // Arguments are always an object.
        root.entry("type").or_insert("object".into());
        // Providers read every schema as draft 2020-12, so it is checked as that here too.
        root.remove("$schema");
        let root = each_node(root, upgrade);
        let plain = Schema::from(Value::Object(root.clone()));
        if providers_take(&plain) {
            return Self { schema: plain, shape: Shape::Plain };
        }
        let wrapped = Schema::from(wrap(root));
        match plain.is_object() && providers_take(&wrapped) {
            true => Self { schema: wrapped, shape: Shape::Wrapped },
            // Its fault is reported in the server's own terms.
            false => Self { schema: plain, shape: Shape::Plain },
        }
    }
}

impl Shape {
    pub(super) fn remote_arguments(self, arguments: &Value) -> Option<JsonObject> {
        match self {
            Self::Plain => arguments.as_object().cloned(),
            Self::Wrapped => arguments[WRAPPER].as_object().cloned(),
        }
    }
}

/// Whether providers take a tool with this schema.
fn providers_take(schema: &Schema) -> bool {
    Tool::blocking("any", "", schema.clone(), |_| ()).verify().is_ok()
}

fn each_node(root: JsonObject, change: fn(&mut JsonObject)) -> JsonObject {
    let mut root = schemars::Schema::from(root);
    let visit = |node: &mut schemars::Schema| node.as_object_mut().into_iter().for_each(change);
    RecursiveTransform(visit).transform(&mut root);
    std::mem::take(root.ensure_object())
}

/// Respells what drafts 4 to 7 allowed and 2020-12 does not.
fn upgrade(node: &mut JsonObject) {
    if node.get("items").is_some_and(Value::is_array) {
        rename(node, "items", "prefixItems");
        rename(node, "additionalItems", "items");
    }
    for (bound, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        if let Some(&Value::Bool(is_exclusive)) = node.get(exclusive) {
            node.remove(exclusive);
            if is_exclusive {
                rename(node, bound, exclusive);
            }
        }
    }
}

fn rename(node: &mut JsonObject, from: &str, to: &str) {
    if let Some(value) = node.remove(from) {
        node.insert(to.into(), value);
    }
}

fn wrap(root: JsonObject) -> Value {
    let mut inner = each_node(root, move_reference);
    let mut outer = json!({"type": "object", "required": [WRAPPER], "additionalProperties": false});
    for keyword in DEFINITIONS.into_iter().chain(["$id"]) {
        if let Some(value) = inner.remove(keyword) {
            outer[keyword] = value;
        }
    }
    outer["properties"] = json!({WRAPPER: inner});
    outer
}

/// Definitions stay at the root. Whatever else a reference points to moves under the wrapper.
fn move_reference(node: &mut JsonObject) {
    if let Some(Value::String(reference)) = node.get_mut("$ref")
        && (reference == "#" || reference.starts_with("#/"))
        && !reference.split('/').nth(1).is_some_and(|first| DEFINITIONS.contains(&first))
    {
        reference.insert_str(1, &format!("/properties/{WRAPPER}"));
    }
}
