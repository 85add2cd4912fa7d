//! Writes a `#[tool]` function for each function of the leaderboard. Part of the build script.
//!
//! Each one returns its own name and the values that it was given.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use serde_json::Value;

#[path = "source.rs"]
mod source;

pub(crate) fn tools(folder: &Path) -> Result<String, Box<dyn Error>> {
    let (mut modules, mut toolsets, mut known) = (String::new(), String::new(), BTreeMap::new());
    for question in source::read(folder)? {
        let mut paths = Vec::new();
        for function in question["function"].as_array().into_iter().flatten() {
            let (next, name) = (known.len(), source::tool_name(&function["name"]));
            let number = *known.entry(function.to_string()).or_insert(next);
            if number == next {
                modules += &format!("mod f{number} {{\nuse super::*;\n{}}}\n", module(function));
            }
            paths.push(format!("f{number}::r#{name}"));
        }
        toolsets += &format!("|| tools![{}],\n", paths.join(", "));
    }
    let count = known.len();
    Ok(format!(
        "{modules}pub(crate) const FUNCTIONS: usize = {count};\n\
         pub(crate) const TOOLSETS: &[fn() -> Toolset] = &[\n{toolsets}];\n"
    ))
}

fn module(function: &Value) -> String {
    let (mut types, schema) = (Vec::new(), &function["parameters"]);
    let parameters = fields(schema, &mut types);
    let names = source::properties(schema).map(|(name, _)| format!("({name:?}, seen(r#{name}))"));
    let options = if source::is_free_form(schema) { "(strict = false)" } else { "" };
    let (name, names) =
        (source::tool_name(&function["name"]), names.collect::<Vec<_>>().join(", "));
    format!(
        "{}{}#[tool{options}]\npub(super) async fn r#{name}(\n{parameters}) -> String {{\n\
         received({name:?}, &[{names}])\n}}\n",
        types.concat(),
        docs(function),
    )
}

fn docs(of: &Value) -> String {
    // One list is described only through its items.
    let text = of["description"].as_str().or(of["items"]["description"].as_str());
    text.map(|text| format!("#[doc = {text:?}]\n")).unwrap_or_default()
}

/// The parameters of a function or the fields of a struct. Adds the types that they need.
fn fields(object: &Value, types: &mut Vec<String>) -> String {
    let mut code = String::new();
    for (name, schema) in source::properties(object) {
        let mut ty = rust_type(schema, types);
        code += &docs(schema);
        // `#[tool]` takes a leading underscore for the mark of an unused parameter.
        if name.starts_with('_') {
            code += &format!("#[arg(rename = {name:?})]\n");
        }
        if let Some(most) = schema.get("maximum") {
            code += &format!("#[arg(max = {most})]\n");
        }
        match source::default_of(object, name) {
            Some(default) => code += &format!("#[arg(default = {default})]\n"),
            None if source::is_required(object, name) => {}
            None => ty = format!("Option<{ty}>"),
        }
        code += &format!("r#{name}: {ty},\n");
    }
    code
}

fn rust_type(schema: &Value, types: &mut Vec<String>) -> String {
    let (keyword, body) = match (schema["type"].as_str(), schema["enum"].as_array()) {
        (Some("string"), Some(words)) => {
            let variant = |(at, word)| format!("#[serde(rename = {word})] V{at},\n");
            ("enum", words.iter().enumerate().map(variant).collect())
        }
        (Some("dict"), _) if !source::is_map(schema) => ("struct", fields(schema, types)),
        (Some("dict"), _) => return "Map<String, Value>".into(),
        (Some("array" | "tuple"), _) => {
            return format!("Vec<{}>", rust_type(&schema["items"], types));
        }
        (Some("string"), _) if schema["format"] == "date" => return "jiff::civil::Date".into(),
        (Some("string"), _) => return "String".into(),
        (Some("integer"), _) => return "i64".into(),
        (Some("float"), _) => return "f64".into(),
        (Some("boolean"), _) => return "bool".into(),
        _ => return "Value".into(),
    };
    let name = format!("T{}", types.len());
    types.push(format!(
        "#[input]\n#[derive(Serialize)]\npub(super) {keyword} {name} {{\n{body}}}\n"
    ));
    name
}
