//! Reads a document into a tree.

use std::collections::HashMap;

use serde_json::Value;

use super::{Choice, List, Node, Object, Property, Rule, Shape, Tree, rules};
use crate::schema::document::{self, Keywords, mark};
use crate::schema::{Data, Problem};

const TYPES: [&str; 6] = ["object", "array", "string", "number", "boolean", "null"];

/// Keywords that say nothing of values of other types.
const OF_CONTAINERS: [&str; 7] = [
    "additionalProperties",
    "items",
    "patternProperties",
    "prefixItems",
    "properties",
    "propertyNames",
    "required",
];

/// Keywords that only a general validator can judge.
const GENERAL: [&str; 9] = [
    "$dynamicRef",
    "$recursiveRef",
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "if",
    "unevaluatedItems",
    "unevaluatedProperties",
];

type Result<T> = std::result::Result<T, Problem>;

impl Tree {
    /// # Errors
    /// The document is not JSON Schema.
    pub(in crate::schema) fn parse(root: &Value, is_derived: bool) -> Result<Self> {
        let (pointers, positions, left_out) = Default::default();
        let mut parser = Parser { root, is_derived, pointers, positions, left_out };
        parser.target("");
        let mut targets = Vec::new();
        while let Some(at) = parser.pointers.get(targets.len()).cloned() {
            let schema = root.pointer(&at).unwrap_or(&Value::Null);
            targets.push(parser.node(schema, at)?);
        }
        Ok(Self { targets, is_derived, left_out: parser.left_out })
    }
}

struct Parser<'a> {
    root: &'a Value,
    is_derived: bool,
    /// Where each of [`Tree::targets`] is.
    pointers: Vec<String>,
    positions: HashMap<String, usize>,
    left_out: Vec<String>,
}

impl Parser<'_> {
    fn target(&mut self, pointer: &str) -> usize {
        *self.positions.entry(pointer.into()).or_insert_with(|| {
            self.pointers.push(pointer.into());
            self.pointers.len() - 1
        })
    }

    fn node(&mut self, schema: &Value, at: String) -> Result<Node> {
        let bare = |at: &str, shape| Node { at: at.into(), shape, rules: Vec::new() };
        let keywords = match schema {
            Value::Object(keywords) => keywords,
            Value::Bool(true) => return Ok(bare(&at, Shape::Any)),
            Value::Bool(false) => return Ok(bare(&at, Shape::Never)),
            _ => return Err(invalid(&at, "a schema")),
        };
        // An id starts another document, and the references inside it mean other places.
        if !at.is_empty() && keywords.contains_key("$id") {
            self.left_out.push("$id".into());
            return Ok(bare(&at, Shape::Any));
        }
        let mut rules = Vec::new();
        for (keyword, value) in keywords {
            match Rule::parse(keyword, value) {
                Ok(_) if GENERAL.contains(&keyword.as_str()) => self.left_out.push(keyword.clone()),
                Ok(rule) => rules.extend(rule),
                Err(rules::Unusable) => self.left_out.push(keyword.clone()),
            }
        }

        let mut parts = Vec::from_iter(self.own_shape(keywords, &at)?);
        if let Some(reference) = keywords.get("$ref") {
            let pointer = reference.as_str().and_then(document::pointer);
            match pointer.filter(|pointer| self.root.pointer(pointer).is_some()) {
                Some(pointer) => parts.push(Shape::Reference(self.target(&pointer))),
                None => self.left_out.push("$ref".into()),
            }
        }
        for (keyword, choice) in [("anyOf", Choice::AnyOf), ("oneOf", Choice::OneOf)] {
            if let Some(mut branches) = self.list(keywords, keyword, &at)? {
                branches.iter_mut().zip(document::list(keywords, keyword)).for_each(note_tag);
                parts.push(Shape::Union(branches, choice));
            }
        }
        parts.extend(self.list(keywords, "allOf", &at)?.map(Shape::All));
        let shape = match parts.len() {
            0 | 1 => parts.pop().unwrap_or(Shape::Any),
            _ => Shape::All(parts.into_iter().map(|part| bare(&at, part)).collect()),
        };
        Ok(Node { at, shape, rules })
    }

    /// The subschema under `keyword`. One that is missing allows everything.
    fn child(&mut self, keywords: &Keywords, keyword: &str, at: &str) -> Result<Node> {
        self.node(keywords.get(keyword).unwrap_or(&Value::Bool(true)), format!("{at}/{keyword}"))
    }

    fn list(&mut self, keywords: &Keywords, keyword: &str, at: &str) -> Result<Option<Vec<Node>>> {
        let Some(listed) = keywords.get(keyword) else { return Ok(None) };
        let at = format!("{at}/{keyword}");
        let listed = listed.as_array().filter(|listed| !listed.is_empty());
        let listed = listed.ok_or_else(|| invalid(&at, "a list of schemas"))?.iter().enumerate();
        listed.map(|(index, one)| self.node(one, format!("{at}/{index}")).map(Some)).collect()
    }

    fn own_shape(&mut self, keywords: &Keywords, at: &str) -> Result<Option<Shape>> {
        let names: Vec<_> = match keywords.get("type") {
            Some(Value::Array(names)) => names.iter().map(Value::as_str).collect(),
            Some(name) => return self.shape(name.as_str(), keywords, at).map(Some),
            None if OF_CONTAINERS.iter().any(|keyword| keywords.contains_key(*keyword)) => {
                TYPES.map(Some).into()
            }
            None => return Ok(None),
        };
        if names.is_empty() || (1..names.len()).any(|at| names[..at].contains(&names[at])) {
            return Err(invalid(&format!("{at}/type"), "a list of different types"));
        }
        let branches = names.into_iter().map(|name| {
            Ok(Node { at: at.into(), shape: self.shape(name, keywords, at)?, rules: Vec::new() })
        });
        Ok(Some(Shape::Union(branches.collect::<Result<_>>()?, Choice::Types)))
    }

    fn shape(&mut self, name: Option<&str>, keywords: &Keywords, at: &str) -> Result<Shape> {
        Ok(match name {
            Some("null") => Shape::Null,
            Some("boolean") => Shape::Bool,
            Some("integer") => Shape::Integer,
            Some("number") => Shape::Number,
            Some("string") => Shape::Text,
            Some("array") => Shape::List(Box::new(self.array(keywords, at)?)),
            Some("object") => Shape::Object(Box::new(self.object(keywords, at)?)),
            _ => return Err(invalid(&format!("{at}/type"), "the name of a type")),
        })
    }

    fn array(&mut self, keywords: &Keywords, at: &str) -> Result<List> {
        // How earlier drafts wrote a tuple.
        if keywords.get("items").is_some_and(Value::is_array) {
            self.left_out.push("items".into());
            return self.array(&Keywords::new(), at);
        }
        let first = self.list(keywords, "prefixItems", at)?.unwrap_or_default();
        Ok(List { first, rest: self.child(keywords, "items", at)? })
    }

    fn object(&mut self, keywords: &Keywords, at: &str) -> Result<Object> {
        for keyword in ["properties", "patternProperties"] {
            if keywords.get(keyword).is_some_and(|named| !named.is_object()) {
                return Err(invalid(&format!("{at}/{keyword}"), "an object"));
            }
        }
        let required =
            keywords.get("required").map_or(Ok(Vec::new()), serde::Deserialize::deserialize);
        let required =
            required.map_err(|_| invalid(&format!("{at}/required"), "a list of names"))?;
        let mut properties = Vec::new();
        for (name, schema) in document::properties(keywords) {
            let node = self.node(schema, format!("{at}/properties/{}", escaped(name)))?;
            let is_required = required.iter().any(|required| required == name);
            properties.push(self.property(name, schema, node, is_required));
        }
        let mut by_name = Vec::from_iter(0..properties.len());
        by_name.sort_by_key(|&position| &properties[position].name);

        let (mut patterned, mut others) =
            (Vec::new(), self.child(keywords, "additionalProperties", at)?);
        let patterns = keywords.get("patternProperties").and_then(Value::as_object);
        for (pattern, schema) in patterns.into_iter().flatten() {
            let node = self.node(schema, format!("{at}/patternProperties/{}", escaped(pattern)))?;
            if let Some(pattern) = rules::regex(pattern) {
                patterned.push((pattern, node));
            } else {
                self.left_out.push("patternProperties".into());
                others.shape = Shape::Any;
                others.rules.clear();
            }
        }
        let has_keys = keywords.contains_key("propertyNames");
        let keys = has_keys.then(|| self.child(keywords, "propertyNames", at)).transpose()?;
        let also_required = required;
        let mut object =
            Object { properties, by_name, also_required, patterned, others, keys, tag: None };
        object.also_required.retain(|name| object.properties.iter().all(|one| one.name != *name));
        Ok(object)
    }

    fn property(&self, name: &str, schema: &Value, node: Node, is_required: bool) -> Property {
        let default = schema.get("default").and_then(|default| Data::read(default).ok());
        let null = match schema[mark::NULL].as_str() {
            _ if is_required || !self.is_derived => Some(Data::Null),
            Some(mark::CLEARS) => Some(Data::Cleared),
            Some(mark::KEPT) => Some(Data::Null),
            _ => None,
        };
        Property {
            name: name.into(),
            node,
            is_required,
            is_option: schema.get(mark::NULL).is_some_and(Value::is_null),
            default: default.filter(|default| !default.is_null()),
            // In a written schema a default is a note, and to set a field is not to leave it out.
            is_filled_in: self.is_derived && schema.get(mark::OWN_PARSER).is_none(),
            null,
        }
    }
}

fn note_tag((branch, schema): (&mut Node, &Value)) {
    if let (Shape::Object(object), Some((name, tag))) =
        (&mut branch.shape, document::tag_of(schema))
    {
        object.tag = Data::read(tag).ok().map(|tag| (name.into(), tag));
    }
}

fn escaped(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}

fn invalid(at: &str, expected: &str) -> Problem {
    Problem::new("", format!("is not valid JSON Schema at `#{at}`: expected {expected}"))
}
