//! Turns what schemars writes into the canonical form.
//!
//! In that form only recursive types are references, every union is a bare `anyOf`, every struct
//! is closed, and a number's range is in keywords instead of a `format`.

use std::collections::BTreeSet;
use std::mem;

use serde_json::{Value, json};

use super::node::{self, ANNOTATIONS, Node};

pub(super) fn canonical(mut root: Value) -> Value {
    let definitions = match root.as_object_mut().and_then(|root| root.remove("$defs")) {
        Some(Value::Object(definitions)) => definitions,
        _ => Node::new(),
    };
    let recursive = (definitions.keys())
        .filter(|name| reachable(&definitions, &definitions[*name]).contains(name.as_str()))
        .cloned()
        .collect();
    let mut tidier = Tidier { definitions: &definitions, recursive, open: Vec::new() };
    tidier.tidy(&mut root);

    let mut kept = Node::new();
    for name in tidier.recursive.clone() {
        let mut definition = definitions[&name].clone();
        tidier.tidy(&mut definition);
        kept.insert(name, definition);
    }
    let used: BTreeSet<String> = reachable(&kept, &root).into_iter().map(str::to_owned).collect();
    kept.retain(|name, _| used.contains(name));
    if !kept.is_empty() {
        root["$defs"] = kept.into();
    }
    root
}

/// The name under which a reference's target is defined.
fn target<'a>(definitions: &'a Node, reference: &str) -> Option<&'a str> {
    let pointer = node::pointer(reference)?;
    let name = pointer.strip_prefix("/$defs/")?.replace("~1", "/").replace("~0", "~");
    definitions.get_key_value(&name).map(|(name, _)| name.as_str())
}

fn reachable<'a>(definitions: &'a Node, from: &Value) -> BTreeSet<&'a str> {
    let (mut found, mut unseen) = (BTreeSet::new(), vec![from]);
    while let Some(value) = unseen.pop() {
        match value {
            Value::Array(items) => unseen.extend(items),
            Value::Object(node) => {
                unseen.extend(node.values());
                let name = node::text(node, "$ref").and_then(|to| target(definitions, to));
                unseen
                    .extend(name.filter(|name| found.insert(*name)).map(|name| &definitions[name]));
            }
            _ => {}
        }
    }
    found
}

struct Tidier<'a> {
    definitions: &'a Node,
    recursive: BTreeSet<String>,
    /// The definitions being inlined, so that none is inlined into itself.
    open: Vec<&'a str>,
}

impl Tidier<'_> {
    fn tidy(&mut self, value: &mut Value) {
        if *value == true {
            *value = json!({});
        }
        let Value::Object(node) = value else { return };
        let depth = self.open.len();
        while self.inline(node) || merge_all_of(node) {}
        node.remove("$schema");
        title_to_description(node);
        if let Some(branches) = node.remove("oneOf") {
            merge(node, Node::from_iter([("anyOf".into(), branches)]));
        }
        split_type_list(node);
        distribute(node);
        close(node);
        spell_out_range(node);
        // `[T; 0]` comes without `items`, which would read as free-form JSON.
        if node.get("maxItems") == Some(&0.into()) {
            node.entry("items").or_insert(json!({"type": "null"}));
        }
        node::for_each_child(node, |child| self.tidy(child));
        flatten_union(node);
        gather_constants(node);
        node::unwrap_single_branch(node);
        self.open.truncate(depth);
    }

    fn inline(&mut self, node: &mut Node) -> bool {
        let Some(name) = node::text(node, "$ref").and_then(|to| target(self.definitions, to))
        else {
            return false;
        };
        // A tag beside a reference has to join the fields, which a closed definition would refuse.
        let tagged = node.contains_key("properties") && !self.open.contains(&name);
        if self.recursive.contains(name) && !tagged {
            return false;
        }
        self.open.push(name);
        node.remove("$ref");
        merge(node, self.definitions[name].as_object().cloned().unwrap_or_default());
        true
    }
}

/// Makes `near` say what both say. Where they differ in wording, `near` comes first.
fn merge(near: &mut Node, mut far: Node) {
    title_to_description(&mut far);
    for (keyword, value) in far {
        let Some(known) = near.get_mut(&keyword) else {
            near.insert(keyword, value);
            continue;
        };
        match (keyword.as_str(), known, value) {
            ("description", _, Value::String(line)) => node::describe(near, &line),
            ("properties", Value::Object(known), Value::Object(more)) => {
                more.into_iter().for_each(|(name, value)| _ = known.entry(name).or_insert(value));
            }
            ("required" | "allOf", Value::Array(known), Value::Array(mut more)) => {
                more.retain(|item| !known.contains(item));
                known.extend(more);
            }
            ("anyOf" | "oneOf", Value::Array(branches), other) => {
                for branch in branches {
                    *branch = json!({"allOf": [branch, {"anyOf": other}]});
                }
            }
            (lower, known, value)
                if lower.starts_with("min") && value.as_f64() > known.as_f64() =>
            {
                *known = value;
            }
            (upper, known, value)
                if upper.starts_with("max") && value.as_f64() < known.as_f64() =>
            {
                *known = value;
            }
            _ => {}
        }
    }
}

fn merge_all_of(node: &mut Node) -> bool {
    let Some(Value::Array(members)) = node.remove("allOf") else { return false };
    for member in members {
        if let Value::Object(member) = member {
            merge(node, member);
        }
    }
    true
}

/// schemars takes a doc comment's leading heading for a title.
fn title_to_description(node: &mut Node) {
    if let Some(title) = node.remove("title")
        && let Some(Value::String(rest)) = node.insert("description".into(), title)
    {
        node::describe(node, &rest);
    }
}

fn split_type_list(node: &mut Node) {
    if let Some(Value::Array(types)) = node.get("type")
        && !node.contains_key("anyOf")
    {
        let branches = types.iter().map(|name| json!({"type": name})).collect();
        node.remove("type");
        node.insert("anyOf".into(), branches);
    }
}

/// Moves the constraints beside a union into each branch that they apply to.
fn distribute(node: &mut Node) {
    let Some(Value::Array(mut branches)) = node.remove("anyOf") else { return };
    let (annotations, shared): (Node, Node) =
        mem::take(node).into_iter().partition(|(keyword, _)| ANNOTATIONS.contains(&&**keyword));
    for branch in branches.iter_mut().filter_map(Value::as_object_mut) {
        let mut joined = shared.clone();
        if let Some(kind) = node::text(branch, "type") {
            joined.retain(|keyword, _| applies(keyword, kind));
            if let Some(Value::Array(values)) = joined.get_mut("enum") {
                values.retain(|value| !value.is_null());
            }
        }
        merge(&mut joined, mem::take(branch));
        *branch = joined;
    }
    *node = annotations;
    node.insert("anyOf".into(), branches.into());
}

fn applies(keyword: &str, kind: &str) -> bool {
    match keyword {
        "pattern" | "minLength" | "maxLength" => kind == "string",
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            matches!(kind, "integer" | "number")
        }
        _ => kind != "null",
    }
}

fn close(node: &mut Node) {
    if let Some(others) = node.remove("unevaluatedProperties") {
        node.insert("additionalProperties".into(), others);
    }
    if node.contains_key("properties") || node.get("additionalProperties") == Some(&false.into()) {
        node.entry("properties").or_insert(json!({}));
        node.entry("additionalProperties").or_insert(false.into());
    }
}

fn spell_out_range(node: &mut Node) {
    // JSON numbers are read as 64 bits at most, so wider types get that range.
    let (minimum, maximum): (Value, Value) = match node::text(node, "format") {
        Some("int8") => (i8::MIN.into(), i8::MAX.into()),
        Some("int16") => (i16::MIN.into(), i16::MAX.into()),
        Some("int32") => (i32::MIN.into(), i32::MAX.into()),
        Some("int64" | "int") => (i64::MIN.into(), i64::MAX.into()),
        Some("int128") => (i64::MIN.into(), u64::MAX.into()),
        Some("uint8") => (0.into(), u8::MAX.into()),
        Some("uint16") => (0.into(), u16::MAX.into()),
        Some("uint32") => (0.into(), u32::MAX.into()),
        Some("uint64" | "uint128" | "uint") => (0.into(), u64::MAX.into()),
        Some("float") => (f64::from(f32::MIN).into(), f64::from(f32::MAX).into()),
        Some("double") => return drop(node.remove("format")),
        _ => return,
    };
    node.remove("format");
    merge(node, Node::from_iter([("minimum".into(), minimum), ("maximum".into(), maximum)]));
}

/// Whether a bound only restates the limit of a wide number type, which tells a model nothing.
pub(super) fn is_type_limit(keyword: &str, bound: &Value) -> bool {
    match keyword {
        "minimum" => *bound == i32::MIN || *bound == i64::MIN || *bound == f64::from(f32::MIN),
        "maximum" => {
            [i32::MAX as u64, u32::MAX.into(), i64::MAX as u64, u64::MAX].iter().any(|n| bound == n)
                || *bound == f64::from(f32::MAX)
        }
        _ => false,
    }
}

/// Lifts the branches of nested unions, such as an `Option` of an enum with data.
fn flatten_union(node: &mut Node) {
    let Some(Value::Array(branches)) = node.remove("anyOf") else { return };
    let mut flat = Vec::new();
    for branch in branches {
        let lifted = match branch["anyOf"].as_array() {
            Some(inner) => {
                if let Some(line) = branch["description"].as_str() {
                    node::describe(node, line);
                }
                inner.clone()
            }
            None => vec![branch],
        };
        for branch in lifted {
            if !flat.contains(&branch) {
                flat.push(branch);
            }
        }
    }
    node.insert("anyOf".into(), flat.into());
}

/// Writes unit variants as one `enum`, which is shorter than a union and spends no strict budget.
fn gather_constants(node: &mut Node) {
    let Some(Value::Array(branches)) = node.get_mut("anyOf") else { return };
    let is_constant = |branch: &Value| {
        branch["type"] == "string" && (branch["const"].is_string() || branch["enum"].is_array())
    };
    if !branches.iter().any(|branch| branch["const"].is_string()) {
        return;
    }
    let (constants, others): (Vec<_>, _) = mem::take(branches).into_iter().partition(is_constant);
    let (mut gathered, mut values) = (Node::new(), Vec::new());
    for constant in constants {
        match (constant["const"].as_str(), constant["description"].as_str()) {
            (Some(name), Some(doc)) => node::describe(&mut gathered, &format!("- {name}: {doc}")),
            (None, Some(doc)) => node::describe(&mut gathered, doc),
            _ => {}
        }
        values.extend(constant.get("const").cloned());
        values.extend(constant["enum"].as_array().into_iter().flatten().cloned());
    }
    if !values.is_empty() {
        gathered.extend([("type".into(), "string".into()), ("enum".into(), values.into())]);
        branches.push(gathered.into());
    }
    branches.extend(others);
}
