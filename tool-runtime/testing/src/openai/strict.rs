//! The subset of JSON Schema that strict mode takes.

use serde_json::Value;

use super::Checked;
use crate::wire::{entries, items, refuse, string};

/// How each refusal of a schema begins.
pub(super) const REFUSAL: &str = "Invalid schema for";

const KEYWORDS: &str = "$defs $ref $schema additionalProperties anyOf const default definitions \
    description enum exclusiveMaximum exclusiveMinimum format items maxItems maxLength maximum \
    minItems minLength minimum multipleOf pattern properties required title type";
const FORMATS: &str = "date date-time duration email hostname ipv4 ipv6 time uuid";
const LOOK_AROUND: [&str; 4] = ["(?=", "(?!", "(?<=", "(?<!"];

/// The root has to be a plain object even where the schema is not `strict`.
pub(super) fn check(subject: &str, schema: &Value, strict: bool) -> Checked {
    let is_union = ["anyOf", "oneOf", "allOf", "enum", "const", "not"].map(|key| schema.get(key));
    let verdict = match schema {
        Value::Null if !strict => Ok(()),
        _ if schema["type"] != "object" || is_union.iter().any(Option::is_some) => {
            Err("the root must have type 'object' and be no union".into())
        }
        _ if strict => Walk { root: schema, properties: 0, values: 0, characters: 0 }.whole(),
        _ => Ok(()),
    };
    match verdict {
        Ok(()) => Ok(()),
        Err(why) => refuse!("{REFUSAL} {subject}: {why}."),
    }
}

struct Walk<'a> {
    root: &'a Value,
    properties: usize,
    values: usize,
    characters: usize,
}

impl Walk<'_> {
    fn whole(mut self) -> Result<(), String> {
        self.node(self.root, "#", 0)?;
        for (name, definition) in
            entries(&self.root["$defs"]).chain(entries(&self.root["definitions"]))
        {
            self.characters += name.chars().count();
            self.node(definition, name, 0)?;
        }
        for (count, most, of) in [
            (self.properties, 5_000, "properties"),
            (self.values, 1_000, "enum values"),
            (self.characters, 120_000, "characters in names and values"),
        ] {
            if count > most {
                return Err(format!("it has {count} {of}, and at most {most} are allowed"));
            }
        }
        Ok(())
    }

    fn node(&mut self, node: &Value, path: &str, depth: usize) -> Result<(), String> {
        let is = |kind: &str| node["type"] == kind || items(&node["type"]).contains(&kind.into());
        let depth = depth + usize::from(is("object"));
        let fault = (self.keyword_fault(node))
            .or_else(|| is("object").then(|| object_fault(node, depth))?)
            .or_else(|| self.count_values(node));
        if let Some(fault) = fault {
            return Err(format!("in context {path}, {fault}"));
        }
        for (name, property) in entries(&node["properties"]) {
            self.properties += 1;
            self.characters += name.chars().count();
            self.node(property, &format!("{path}.{name}"), depth)?;
        }
        if is("array") {
            self.node(&node["items"], &format!("{path}[]"), depth)?;
        }
        items(&node["anyOf"]).iter().try_for_each(|branch| self.node(branch, path, depth))
    }

    fn keyword_fault(&self, node: &Value) -> Option<String> {
        let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        if let Some((keyword, _)) = entries(node).find(|(keyword, _)| !is_in(KEYWORDS, keyword)) {
            return Some(format!("'{keyword}' is not permitted"));
        }
        if let Some(reference) = node["$ref"].as_str() {
            let pointer = reference.strip_prefix('#').filter(|it| it.matches('/').count() <= 2);
            return match pointer.and_then(|pointer| self.root.pointer(pointer)) {
                None => Some(format!("the reference {reference:?} does not resolve")),
                Some(_) if entries(node).count() > 1 => Some("$ref cannot have siblings".into()),
                Some(_) => None,
            };
        }
        if node.get("type").or(node.get("anyOf")).is_none() {
            Some("the schema must have a 'type' key".into())
        } else if let Some(format) = node["format"].as_str().filter(|it| !is_in(FORMATS, it)) {
            Some(format!("'{format}' is not a valid format"))
        } else {
            let looks_around = LOOK_AROUND.iter().any(|it| string(&node["pattern"]).contains(it));
            looks_around.then(|| "a pattern cannot look ahead or behind".into())
        }
    }

    fn count_values(&mut self, node: &Value) -> Option<String> {
        let values = items(&node["enum"]);
        let all = values.iter().chain(node.get("const"));
        let characters: usize = all.map(|value| string(value).chars().count()).sum();
        self.values += values.len();
        self.characters += characters;
        (values.len() > 250 && characters > 15_000).then(|| "the enum is too long".into())
    }
}

fn object_fault(node: &Value, depth: usize) -> Option<String> {
    let (properties, required) = (&node["properties"], items(&node["required"]));
    let optional = entries(properties).find(|(name, _)| required.iter().all(|it| it != name));
    let unknown = required.iter().find(|name| properties.get(string(name)).is_none());
    if depth > 10 {
        Some("there are more than 10 levels of nesting".into())
    } else if node["additionalProperties"] != false {
        Some("'additionalProperties' is required to be supplied and to be false".into())
    } else if !properties.is_object() {
        Some("the object schema is missing 'properties'".into())
    } else if let Some((name, _)) = optional {
        Some(format!("'required' must include every key in properties. Missing '{name}'"))
    } else {
        unknown.map(|name| format!("extra required key {name} supplied"))
    }
}
