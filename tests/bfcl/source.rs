//! The leaderboard's files, and its dialect of JSON Schema. The build script reads them too.

use std::error::Error;
use std::fs;
use std::path::Path;

use serde_json::Value;

/// The lines of the three sets in `folder`.
pub(crate) fn read(folder: &Path) -> Result<Vec<Value>, Box<dyn Error>> {
    let mut lines = Vec::new();
    for set in ["simple_python", "multiple", "parallel"] {
        let path = folder.join(format!("BFCL_v4_{set}.json"));
        let text = fs::read_to_string(&path).map_err(|why| format!("{}: {why}", path.display()))?;
        for line in text.lines() {
            lines.push(serde_json::from_str(line)?);
        }
    }
    Ok(lines)
}

/// No provider takes a dot in a name.
pub(crate) fn tool_name(name: &Value) -> String {
    name.as_str().unwrap_or_default().replace('.', "_")
}

pub(crate) fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

pub(crate) fn is_required(object: &Value, name: &str) -> bool {
    object["required"].as_array().is_some_and(|names| names.iter().any(|one| one == name))
}

pub(crate) fn is_map(schema: &Value) -> bool {
    schema["type"] == "dict" && properties(schema).next().is_none()
}

/// Whether any property, at any depth, is a `dict` without properties or an `any`.
pub(crate) fn is_free_form(object: &Value) -> bool {
    let mut inner = properties(object).map(|(_, schema)| schema).chain(object.get("items"));
    inner.any(|schema| schema["type"] == "any" || is_map(schema) || is_free_form(schema))
}

/// The default of an optional property, unless it is of another type, as `"false"` for a boolean.
pub(crate) fn default_of<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let schema = &object["properties"][name];
    let fits = |default: &&Value| default.is_string() == (schema["type"] == "string");
    schema.get("default").filter(fits).filter(|_| !is_required(object, name))
}
