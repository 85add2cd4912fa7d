//! JSON text whose key order is ours, whether or not serde_json's `preserve_order` is on.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::document::{self, Keywords, ORDER};

const LEADING: [&str; 5] = ["type", "description", "properties", "required", "items"];

pub(super) fn schema(schema: &Value) -> String {
    Ordered::Schema(schema).to_json()
}

pub(super) fn instance(schema: &Value, value: &Value) -> String {
    Ordered::Data { schema, value }.to_json()
}

enum Ordered<'a> {
    Schema(&'a Value),
    Named(Vec<(&'a str, &'a Value)>),
    Data { schema: &'a Value, value: &'a Value },
}

impl Ordered<'_> {
    fn to_json(&self) -> String {
        serde_json::to_string(self).expect("JSON values always serialise")
    }
}

fn sorted<'a>(object: &'a Keywords, leading: &[&str]) -> Vec<(&'a str, &'a Value)> {
    let mut entries: Vec<_> = object.iter().map(|(key, value)| (key.as_str(), value)).collect();
    entries.sort_by_cached_key(|&(key, _)| {
        (leading.iter().position(|first| *first == key).unwrap_or(usize::MAX), key)
    });
    entries
}

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Schema(Value::Array(list)) => out.collect_seq(list.iter().map(Self::Schema)),
            Self::Schema(Value::Object(node)) => {
                let keywords = sorted(node, &LEADING).into_iter().filter(|(key, _)| *key != ORDER);
                out.collect_map(keywords.map(|(keyword, value)| {
                    let ordered = match value {
                        _ if keyword == "properties" => Self::Named(document::properties(node)),
                        Value::Object(named) if document::names_schemas(keyword) => {
                            Self::Named(sorted(named, &[]))
                        }
                        _ if document::holds_schemas(keyword) => Self::Schema(value),
                        _ => Self::Data { schema: &Value::Null, value },
                    };
                    (keyword, ordered)
                }))
            }
            Self::Named(ref named) => {
                out.collect_map(named.iter().map(|(name, schema)| (name, Self::Schema(schema))))
            }
            Self::Data { schema, value: Value::Array(items) } => out.collect_seq(
                items.iter().map(|value| Self::Data { schema: &schema["items"], value }),
            ),
            Self::Data { schema, value: Value::Object(object) } => {
                let declared = schema.as_object().map(document::properties).unwrap_or_default();
                let names: Vec<_> = declared.iter().map(|(name, _)| *name).collect();
                out.collect_map(sorted(object, &names).into_iter().map(|(key, value)| {
                    (key, Self::Data { schema: &schema["properties"][key], value })
                }))
            }
            Self::Schema(value) | Self::Data { value, .. } => value.serialize(out),
        }
    }
}
