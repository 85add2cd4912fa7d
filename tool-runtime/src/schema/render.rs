//! Renders the canonical schema for a target.

use serde_json::{Value, json};

use super::derive::is_type_limit;
use super::node::{self, ANNOTATIONS, Node, ORDER};
use super::{Problem, write};

/// A provider's subset of JSON Schema for strict tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// Optional properties are left out of `required`; bounds go into descriptions.
    Anthropic,
    /// Every property is required and optional ones are nullable; most bounds stay.
    OpenAi,
}

/// A schema in a strict dialect, and what it spends of a request's strict budget.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Strict {
    /// The schema as JSON text.
    pub json: String,
    /// Optional properties, nested ones included.
    pub optional: usize,
    /// Unions, nested ones included.
    pub unions: usize,
}

/// Stops references that multiply when inlined.
const MAX_NODES: usize = 20_000;
const MAX_DEPTH: usize = 100;

const SHARED_FORMATS: [&str; 9] =
    ["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uuid"];

/// Constraints in the order of their notes, each with the words that introduce its value.
pub(crate) const CONSTRAINTS: [(&str, &str); 17] = [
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

type Filter = fn(&str, &Value) -> bool;

/// For targets that take all of JSON Schema. A derived schema loses the `unwanted` keywords.
pub(super) fn plain(canonical: &Value, derived: bool, unwanted: Filter) -> Value {
    fn trim(schema: &mut Value, unwanted: Filter) {
        let Value::Object(node) = schema else { return };
        drop_needless_nulls(node);
        node.retain(|keyword, value| !unwanted(keyword, value));
        node::for_each_child(node, |child| trim(child, unwanted));
    }
    let mut schema = canonical.clone();
    if derived {
        trim(&mut schema, unwanted);
    }
    if let Value::Object(root) = &mut schema
        && node::has_type(root, "object")
    {
        root.remove("$schema");
        root.entry("properties").or_insert(json!({}));
    }
    schema
}

pub(super) fn strict(root: &Value, derived: bool, dialect: Dialect) -> Result<Strict, Problem> {
    let (open, spent) = Default::default();
    let mut renderer = Renderer { root, derived, dialect, open, spent };
    let json = write::schema(&renderer.render(root, "", 0)?.into());
    let Spent { optional, unions, properties, values, name_bytes, .. } = renderer.spent;
    if dialect == Dialect::OpenAi && (properties > 5_000 || values > 1_000 || name_bytes > 120_000)
    {
        return Err(Problem::new("", "has more properties or enum values than strict mode takes"));
    }
    Ok(Strict { json, optional, unions })
}

pub(super) fn is_noise(keyword: &str, value: &Value) -> bool {
    is_empty(keyword, value) || is_type_limit(keyword, value)
}

pub(super) fn is_empty(keyword: &str, value: &Value) -> bool {
    match keyword {
        "default" => value.is_null(),
        "required" => value.as_array().is_some_and(Vec::is_empty),
        _ => false,
    }
}

/// Leaving an `Option` out says the same as `null`, in fewer bytes and without a union. With a
/// serde default the two can differ, so there `null` stays.
fn drop_needless_nulls(node: &mut Node) {
    let required = node::list(node, "required").to_vec();
    let Some(Value::Object(properties)) = node.get_mut("properties") else { return };
    for (name, property) in properties {
        if let Value::Object(property) = property
            && !required.iter().any(|required| required == name)
            && !property.contains_key("default")
            && let Some(Value::Array(branches)) = property.get_mut("anyOf")
        {
            branches.retain(|branch| branch["type"] != "null");
            node::unwrap_single_branch(property);
        }
    }
}

#[derive(Default)]
struct Spent {
    nodes: usize,
    optional: usize,
    unions: usize,
    properties: usize,
    values: usize,
    name_bytes: usize,
}

struct Renderer<'a> {
    root: &'a Value,
    derived: bool,
    dialect: Dialect,
    /// The references being inlined.
    open: Vec<String>,
    spent: Spent,
}

impl Renderer<'_> {
    fn render(&mut self, schema: &Value, path: &str, depth: usize) -> Result<Node, Problem> {
        let refuse = |reason: &str| Err(Problem::new(path, reason));
        self.spent.nodes += 1;
        if self.spent.nodes > MAX_NODES || depth + self.open.len() > MAX_DEPTH {
            return refuse("is too large when written inline");
        }
        let Value::Object(node) = schema else { return refuse("is free-form JSON") };
        if let Some(reason) = obstacle(node) {
            return refuse(&reason);
        }
        let mut out = Node::new();
        for keyword in ["type", "description", "enum", "const"] {
            out.extend(
                node.get_key_value(keyword).map(|(key, value)| (key.clone(), value.clone())),
            );
        }
        if let Some(reference) = node::text(node, "$ref") {
            out.insert("anyOf".into(), json!([self.inline(reference, path, depth)?]));
            node::unwrap_single_branch(&mut out);
        } else if let Some(Value::Array(branches)) = node.get("anyOf").or(node.get("oneOf")) {
            self.spent.unions += 1;
            let branches =
                branches.iter().map(|one| self.render(one, path, depth).map(Value::from));
            out.insert("anyOf".into(), branches.collect::<Result<_, _>>()?);
        }
        self.spent.unions += usize::from(!node::list(node, "type").is_empty());
        self.count_values(node, path)?;
        if node::has_type(node, "object") {
            self.render_object(node.clone(), &mut out, path, depth + 1)?;
        }
        if node::has_type(node, "array") {
            let items = node.get("items").unwrap_or(&Value::Null);
            out.insert("items".into(), self.render(items, &format!("{path}[]"), depth + 1)?.into());
        }
        self.place_constraints(node, &mut out);
        Ok(out)
    }

    fn inline(&mut self, reference: &str, path: &str, depth: usize) -> Result<Node, Problem> {
        if reference == "#" || self.open.iter().any(|open| open == reference) {
            let name = reference.rsplit('/').next().unwrap_or_default();
            return Err(Problem::new(path, format!("is recursive (through `{name}`)")));
        }
        let target = node::resolve(self.root, reference).ok_or_else(|| {
            Problem::new(path, format!("refers to `{reference}`, which is elsewhere"))
        })?;
        self.open.push(reference.to_owned());
        let rendered = self.render(target, path, depth);
        self.open.pop();
        rendered
    }

    fn render_object(
        &mut self,
        mut node: Node,
        out: &mut Node,
        path: &str,
        depth: usize,
    ) -> Result<(), Problem> {
        let all_required = self.dialect == Dialect::OpenAi;
        if all_required && depth > 10 {
            return Err(Problem::new(path, "is nested more than 10 levels deep"));
        }
        if self.derived {
            drop_needless_nulls(&mut node);
        }
        let (mut properties, mut order, mut required) = (Node::new(), Vec::new(), Vec::new());
        for (name, schema) in node::properties(&node) {
            let path = if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
            let mut property = self.render(schema, &path, depth)?;
            let optional = !node::is_required(&node, name);
            if optional && all_required {
                if !node::allows_null(&property) {
                    allow_null(&mut property);
                } else if !self.derived {
                    return Err(Problem::new(path, "may be absent or null, which would be merged"));
                }
            }
            self.spent.optional += usize::from(optional);
            self.spent.properties += 1;
            self.spent.name_bytes += name.len();
            required.extend((all_required || !optional).then_some(name));
            order.push(name);
            properties.insert(name.to_owned(), property.into());
        }
        if all_required || !required.is_empty() {
            out.insert("required".into(), required.into());
        }
        out.insert("properties".into(), properties.into());
        out.insert(ORDER.into(), order.into());
        out.insert("additionalProperties".into(), false.into());
        Ok(())
    }

    fn count_values(&mut self, node: &Node, path: &str) -> Result<(), Problem> {
        let values = node::list(node, "enum");
        let bytes: usize = values.iter().filter_map(Value::as_str).map(str::len).sum();
        self.spent.values += values.len();
        self.spent.name_bytes += bytes;
        if self.dialect == Dialect::OpenAi && values.len() > 250 && bytes > 15_000 {
            return Err(Problem::new(path, "has longer enum values than strict mode takes"));
        }
        Ok(())
    }

    /// Keeps the constraints that the dialect takes, and puts the others into words.
    fn place_constraints(&self, node: &Node, out: &mut Node) {
        let mut notes = Vec::new();
        for (keyword, words) in CONSTRAINTS {
            match node.get(keyword).filter(|value| !is_noise(keyword, value)) {
                Some(value) if self.takes(keyword, value) => {
                    out.insert(keyword.into(), value.clone());
                }
                Some(Value::String(text)) => notes.push(format!("{words}: {text}")),
                Some(value) => {
                    notes.push(format!("{words}: {}", write::instance(&Value::Null, value)))
                }
                None => {}
            }
        }
        if !notes.is_empty() {
            node::describe(out, &format!("({})", notes.join(", ")));
        }
    }

    /// Patterns always become words: each provider compiles its own loosely documented subset.
    fn takes(&self, keyword: &str, value: &Value) -> bool {
        match (self.dialect, keyword) {
            (_, "format") if SHARED_FORMATS.iter().any(|format| value == format) => true,
            (Dialect::Anthropic, "format") => value == "uri",
            (Dialect::Anthropic, "minItems") => value == 0 || value == 1,
            (Dialect::Anthropic, keyword) => keyword == "default",
            (Dialect::OpenAi, keyword) => matches!(
                keyword,
                "minimum"
                    | "maximum"
                    | "exclusiveMinimum"
                    | "exclusiveMaximum"
                    | "multipleOf"
                    | "minItems"
                    | "maxItems"
            ),
        }
    }
}

/// Why no strict dialect can express this node, if so.
fn obstacle(node: &Node) -> Option<String> {
    const CONDITIONS: [&str; 7] = [
        "$dynamicRef",
        "allOf",
        "contains",
        "dependencies",
        "dependentRequired",
        "dependentSchemas",
        "if",
    ];
    let has = |keyword: &&str| node.contains_key(*keyword);
    let forms = ["type", "$ref", "anyOf", "oneOf"].into_iter().filter(has).count();
    let is_closed = node.get("additionalProperties") == Some(&Value::Bool(false));
    let is_object = node::has_type(node, "object");
    let values = node::list(node, "enum").iter().chain(node.get("const"));
    let declared =
        |name: &Value| name.as_str().and_then(|name| node.get("properties")?.get(name)).is_some();

    let reason = if let Some(keyword) = CONDITIONS.into_iter().find(has) {
        return Some(format!("uses `{keyword}`"));
    } else if node.keys().all(|keyword| ANNOTATIONS.contains(&keyword.as_str())) {
        "is free-form JSON"
    } else if forms == 0 {
        "has no `type`"
    } else if forms > 1 || (!is_object && has(&"properties")) {
        "has a union or reference beside its `type` or `properties`"
    } else if has(&"prefixItems") || node.get("items").is_some_and(Value::is_array) {
        "is a tuple"
    } else if is_object && (!is_closed || has(&"patternProperties")) {
        "is a map, or an object that takes unlisted keys"
    } else if !node::list(node, "required").iter().all(declared) {
        "requires a property that it does not list"
    } else if values.into_iter().any(|value| value.is_array() || value.is_object()) {
        "has an array or object as an enum value"
    } else {
        return None;
    };
    Some(reason.to_owned())
}

fn allow_null(property: &mut Node) {
    let null = json!({"type": "null"});
    if let Some(Value::Array(branches)) = property.get_mut("anyOf") {
        return branches.push(null);
    }
    let description = property.remove_entry("description");
    let branches = vec![std::mem::take(property).into(), null].into();
    property.extend(description.into_iter().chain([("anyOf".into(), branches)]));
}
