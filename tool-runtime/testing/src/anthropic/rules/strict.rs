//! The subset of JSON Schema that strict tools and output formats may use, and their budgets.

use std::collections::HashSet;

use serde_json::Value;

use super::{Checked, Subject, listed};
use crate::wire::{entries, items, refuse, string};

const ANNOTATIONS: &str = "description title default examples deprecated readOnly writeOnly \
    $schema $comment $id $defs definitions";
const SUPPORTED: &str = "type properties required additionalProperties items minItems enum const \
    anyOf allOf $ref format pattern";
const UNSUPPORTED: &str = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength \
    maxLength maxItems uniqueItems contains minContains maxContains prefixItems unevaluatedItems \
    minProperties maxProperties patternProperties propertyNames unevaluatedProperties \
    dependentRequired dependentSchemas oneOf not if then else";
const FORMATS: &str = "date-time time date duration email hostname uri ipv4 ipv6 uuid";

pub(super) fn check(subject: &Subject) -> Checked {
    let strict = subject.tools.iter().filter(|(_, tool)| tool["strict"] == true);
    let mut schemas: Vec<_> = strict
        .filter_map(|(path, tool)| Some((format!("{path}.custom"), tool.get("input_schema")?)))
        .collect();
    let (tools, most) = (schemas.len(), if subject.model.new_grammar { 256 } else { 20 });
    if tools > most {
        refuse!(
            "Too many strict tools ({tools}). The maximum number of strict tools supported is \
             {most}. Try reducing the number of tools marked as strict."
        );
    }
    if let Some(schema) = subject.body.pointer("/output_config/format/schema") {
        schemas.push(("output_config.format.schema".into(), schema));
    }

    for (path, root) in &schemas {
        let grammar = Grammar { path, root, only_standard: subject.model.new_grammar };
        grammar.check()?;
    }
    if subject.model.new_grammar {
        return Ok(());
    }
    budgets(&schemas.iter().map(|(_, schema)| Cost::of(schema)).collect::<Vec<_>>())
}

/// A schema and those nested in it, without following references or entering definitions.
fn nodes(schema: &Value) -> Vec<&Value> {
    let properties = entries(&schema["properties"]).map(|(_, property)| property);
    let members = items(&schema["anyOf"]).iter().chain(items(&schema["allOf"]));
    let nested = properties.chain(schema.get("items")).chain(members).flat_map(nodes);
    [schema].into_iter().chain(nested).collect()
}

struct Grammar<'a> {
    path: &'a str,
    root: &'a Value,
    only_standard: bool,
}

impl<'a> Grammar<'a> {
    fn check(&self) -> Checked {
        let (path, root) = (self.path, self.root);
        if root.get("$defs").is_some() && root.get("definitions").is_some() {
            refuse!("{path}: Invalid schema: Cannot have both '$defs' and 'definitions'");
        }
        let definitions = entries(&root["$defs"]).chain(entries(&root["definitions"]));
        for node in nodes(root).into_iter().chain(definitions.flat_map(|(_, def)| nodes(def))) {
            self.keywords(node)?;
            self.shape(node)?;
            self.values(node)?;
        }
        self.references(root, &mut Vec::new(), &mut HashSet::new())
    }

    fn keywords(&self, node: &Value) -> Checked {
        let (path, kind) = (self.path, type_of(node));
        let standard = |key| listed(SUPPORTED, key) || listed(ANNOTATIONS, key);
        let mut refused: Vec<_> = entries(node)
            .map(|(key, _)| key)
            .filter(|key| listed(UNSUPPORTED, key) || (self.only_standard && !standard(key)))
            .collect();
        refused.sort_unstable();
        if entries(&node["properties"]).any(|(_, property)| !property.is_object()) {
            refused.push("properties");
        }
        match refused.as_slice() {
            [] => Ok(()),
            ["oneOf"] => refuse!("{path}: Schema type 'oneOf' is not supported"),
            [key] => refuse!("{path}: For '{kind}' type, property '{key}' is not supported"),
            keys => {
                let keys = keys.join(", ");
                refuse!("{path}: For '{kind}' type, properties {keys} are not supported")
            }
        }
    }

    fn shape(&self, node: &Value) -> Checked {
        let path = self.path;
        let has = |keys| entries(node).any(|(key, _)| listed(keys, key));
        if !has("type anyOf allOf $ref enum const") {
            refuse!("{path}: Invalid schema: A schema that accepts any value is not supported");
        }
        if has("anyOf")
            && let Some((key, _)) = entries(node).find(|f| f.0 != "anyOf" && listed(SUPPORTED, f.0))
        {
            refuse!("{path}: For 'anyOf', '{key}' is not supported");
        }
        let members = items(&node["allOf"]);
        let composite = |member| entries(member).any(|(key, _)| listed("$ref anyOf allOf", key));
        if members.len() > 1 && members.iter().any(composite) {
            refuse!(
                "{path}: For 'allOf', members with '$ref', 'anyOf' or 'allOf' are not supported"
            );
        }
        if type_of(node) == "object" && node["additionalProperties"] != false {
            refuse!(
                "{path}: For 'object' type, 'additionalProperties' must be explicitly set to false"
            );
        }
        Ok(())
    }

    fn values(&self, node: &Value) -> Checked {
        let path = self.path;
        let mut constants = items(&node["enum"]).iter().chain(node.get("const"));
        if constants.any(|value| value.is_object() || value.is_array()) {
            refuse!(
                "{path}: Invalid schema: Complex types in 'enum' and 'const' are not supported"
            );
        }
        if node["minItems"].as_u64().is_some_and(|least| least > 1) {
            refuse!(
                "{path}: For 'array' type, 'minItems' values other than 0 or 1 are not supported"
            );
        }
        if let Some(format) = node["format"].as_str().filter(|format| !listed(FORMATS, format)) {
            refuse!("{path}: For '{}' type, format '{format}' is not supported", type_of(node));
        }
        if let Some(pattern) = node["pattern"].as_str().filter(|pattern| !is_regular(pattern)) {
            refuse!("{path}: Invalid schema: Unsupported regex feature in pattern {pattern:?}");
        }
        Ok(())
    }

    /// Follows references depth first. `open` is the way here; `clear` are known to end.
    fn references(
        &self,
        schema: &'a Value,
        open: &mut Vec<&'a str>,
        clear: &mut HashSet<&'a str>,
    ) -> Checked {
        let path = self.path;
        for reference in nodes(schema).into_iter().filter_map(|node| node["$ref"].as_str()) {
            if reference == "#" || clear.contains(reference) {
                continue;
            }
            if let Some(start) = open.iter().position(|other| *other == reference) {
                let cycle = open[start..].iter().chain([&reference]);
                let names: Vec<_> = cycle.filter_map(|step| step.rsplit('/').next()).collect();
                refuse!(
                    "{path}: Invalid schema: Circular reference detected in schema definitions: \
                     {}. Self-referencing or mutually-referencing definitions are not supported.",
                    names.join(" -> ")
                );
            }
            let Some(target) = reference.strip_prefix('#').and_then(|at| self.root.pointer(at))
            else {
                refuse!(
                    "{path}: Invalid schema: Reference {reference:?} is not a local definition"
                );
            };
            open.push(reference);
            self.references(target, open, clear)?;
            clear.extend(open.pop());
        }
        Ok(())
    }
}

/// The node's type; of a list, the first that is not `null`.
fn type_of(node: &Value) -> &str {
    let kind = &node["type"];
    string(items(kind).iter().find(|kind| *kind != "null").unwrap_or(kind))
}

/// Whether a pattern does without backreferences, lookaround and word boundaries.
fn is_regular(pattern: &str) -> bool {
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let irregular = match character {
            '\\' => matches!(characters.next(), Some('b' | 'B' | 'k' | '1'..='9')),
            '(' => ["?=", "?!", "?<=", "?<!"].iter().any(|s| characters.as_str().starts_with(s)),
            _ => false,
        };
        if irregular {
            return false;
        }
    }
    true
}

#[derive(Default)]
struct Cost {
    optionals: usize,
    unions: usize,
}

impl Cost {
    fn of(schema: &Value) -> Self {
        let mut cost = Self::default();
        for node in nodes(schema) {
            for (name, property) in entries(&node["properties"]) {
                cost.optionals += usize::from(items(&node["required"]).iter().all(|r| r != name));
                cost.unions +=
                    usize::from(property["type"].is_array() || property["anyOf"].is_array());
            }
        }
        cost
    }
}

fn budgets(costs: &[Cost]) -> Checked {
    let optionals: usize = costs.iter().map(|cost| cost.optionals).sum();
    if optionals > 24 {
        refuse!(
            "Schemas contains too many optional parameters ({optionals}), which would make \
             grammar compilation inefficient. Reduce the number of optional parameters in your \
             tool schemas (limit: 24)."
        );
    }
    let unions: usize = costs.iter().map(|cost| cost.unions).sum();
    if unions > 16 {
        refuse!(
            "Schemas contains too many parameters with union types ({unions} parameters with \
             type arrays or anyOf). This causes exponential compilation cost. Reduce the number \
             of nullable or union-typed parameters (limit: 16 parameters with unions)."
        );
    }
    // The real ceiling is unpublished. These are the two cases known to be above it.
    if costs.iter().any(|cost| cost.optionals == 24 || cost.unions == 16) {
        refuse!(
            "Schema is too complex for compilation. Try reducing the number of tools or \
             simplifying tool schemas."
        );
    }
    Ok(())
}
