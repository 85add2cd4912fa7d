//! A schema as a tree of fields that a person can read.

use serde_json::{Map, Value};
use tool_runtime_core::schema::Schema;
use tool_runtime_core::schema::document::{self, CONSTRAINTS};

/// Keywords that the tree has no form for, so they are shown as they are.
const VERBATIM: [&str; 7] =
    ["allOf", "if", "then", "else", "contains", "dependentRequired", "patternProperties"];

pub(super) struct Outline {
    pub(super) root: Field,
    /// The types that fields refer to by name. Writing them in place might never end.
    pub(super) types: Vec<Field>,
}

#[derive(Default)]
pub(super) struct Field {
    /// Empty for the whole, and for an alternative that nothing names.
    pub(super) name: String,
    /// Such as `array of string`.
    pub(super) kind: String,
    /// `required` or `optional`, for a property.
    pub(super) presence: Option<&'static str>,
    pub(super) description: String,
    /// Constraints: the words that introduce each, and its values.
    pub(super) facts: Vec<(String, Vec<String>)>,
    pub(super) children: Vec<Field>,
}

impl Outline {
    pub(super) fn of(schema: &Schema) -> Self {
        let root = schema.shown();
        let named = ["$defs", "definitions"].iter().filter_map(|key| root[key].as_object());
        let mut types: Vec<_> = named.flatten().map(|(name, one)| Field::new(name, one)).collect();
        types.sort_by(|one, other| one.name.cmp(&other.name));
        Self { root: Field::new("", &root), types }
    }

    /// The fields of a tool's input, or the input itself if it is a map.
    pub(super) fn parameters(&self) -> &[Field] {
        if self.root.kind == "object" {
            &self.root.children
        } else {
            std::slice::from_ref(&self.root)
        }
    }
}

impl Field {
    fn new(name: &str, schema: &Value) -> Self {
        let mut field = Self { name: name.into(), ..Self::default() };
        field.kind = field.absorb(schema, "");
        field
    }

    /// Takes in what `schema` says, and returns its kind. `scope` goes before each constraint.
    fn absorb(&mut self, schema: &Value, scope: &str) -> String {
        let Value::Object(node) = schema else {
            return if schema == false { "nothing" } else { "any" }.into();
        };
        if let Some(text) = schema["description"].as_str() {
            self.description += if self.description.is_empty() { "" } else { "\n\n" };
            self.description += text;
        }
        self.add_facts(node, scope);
        for (name, property) in document::properties(node) {
            let is_required =
                schema["required"].as_array().is_some_and(|all| all.iter().any(|one| one == name));
            let presence = if is_required { "required" } else { "optional" };
            self.children.push(Self { presence: Some(presence), ..Self::new(name, property) });
        }
        if let Some(reference) = schema["$ref"].as_str() {
            let pointer = document::pointer(reference).unwrap_or(reference.into());
            let name = pointer.rsplit('/').next().filter(|name| !name.is_empty());
            return name.unwrap_or("the whole, again").into();
        }
        if let Some(Value::Array(branches)) = node.get("anyOf").or(node.get("oneOf")) {
            return self.absorb_union(branches, scope);
        }
        let listed = node.get("type").map(|kind| match kind {
            Value::Array(kinds) => kinds.as_slice(),
            one => std::slice::from_ref(one),
        });
        let kinds = listed.into_iter().flatten().filter_map(Value::as_str);
        let kinds: Vec<_> = kinds.map(|kind| self.absorb_contents(kind, node)).collect();
        if kinds.is_empty() { "any".into() } else { kinds.join(" or ") }
    }

    fn absorb_contents(&mut self, kind: &str, node: &Map<String, Value>) -> String {
        let positions = node.get("prefixItems").or(node.get("items")).and_then(Value::as_array);
        let others = node.get("additionalProperties").filter(|others| others.is_object());
        match (kind, positions, node.get("items"), others) {
            ("array", Some(positions), ..) => {
                let numbered = positions.iter().enumerate();
                self.children.extend(numbered.map(|(at, one)| Self::new(&format!("[{at}]"), one)));
                "tuple".into()
            }
            ("array", _, Some(items), _) => format!("array of {}", self.absorb_each(items)),
            ("object", .., Some(values)) if self.children.is_empty() => {
                format!("map to {}", self.absorb_each(values))
            }
            ("object", .., Some(values)) => {
                self.children.push(Self::new("(other keys)", values));
                kind.into()
            }
            _ => kind.into(),
        }
    }

    fn absorb_each(&mut self, schema: &Value) -> String {
        let kind = self.absorb(schema, "each: ");
        if kind.contains(" or ") { format!("({kind})") } else { kind }
    }

    fn absorb_union(&mut self, branches: &[Value], scope: &str) -> String {
        let others: Vec<_> = branches.iter().filter(|branch| branch["type"] != "null").collect();
        let or_null = if others.len() < branches.len() { " or null" } else { "" };
        if let [only] = others[..] {
            return self.absorb(only, scope) + or_null;
        }
        for (index, branch) in others.into_iter().enumerate() {
            let mut alternative = Self::new(&format!("option {}", index + 1), branch);
            if let Some((name, tag)) = document::tag_of(branch) {
                alternative.name = format!("{name} = {tag}");
                let at = alternative.children.iter().position(|child| child.name == name);
                at.map(|at| alternative.children.remove(at));
            }
            self.children.push(alternative);
        }
        format!("one of these{or_null}")
    }

    fn add_facts(&mut self, node: &Map<String, Value>, scope: &str) {
        let json = |value: &Value| {
            let mut value = value.clone();
            value.sort_all_objects();
            value.to_string()
        };
        let listed = [("enum", "one of"), ("const", "always")].into_iter().chain(CONSTRAINTS);
        for (keyword, words) in listed.chain(VERBATIM.map(|keyword| (keyword, keyword))) {
            let values = match (keyword, node.get(keyword)) {
                (_, None) | ("uniqueItems", Some(Value::Bool(false))) => continue,
                ("uniqueItems", _) => Vec::new(),
                ("enum" | "examples", Some(Value::Array(all))) => all.iter().map(json).collect(),
                ("pattern" | "format", Some(Value::String(text))) => vec![text.clone()],
                (_, Some(value)) => vec![json(value)],
            };
            self.facts.push((format!("{scope}{words}"), values));
        }
    }
}
