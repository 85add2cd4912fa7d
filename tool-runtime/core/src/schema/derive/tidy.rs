//! Turns what schemars writes into the canonical form.
//!
//! In that form only recursive types are references, every union is a bare `anyOf`, every struct
//! is closed, and a number's range is in keywords instead of a `format`.

use std::collections::BTreeSet;
use std::mem;

use serde_json::{Value, json};

use crate::schema::document::{self, ANNOTATIONS, Keywords, mark};

pub(super) fn canonical(mut root: Value) -> Value {
    let definitions = match root.as_object_mut().and_then(|root| root.remove("$defs")) {
        Some(Value::Object(definitions)) => definitions,
        _ => Keywords::new(),
    };
    let recursive = (definitions.keys())
        .filter(|name| reachable(&definitions, &definitions[*name]).contains(name.as_str()))
        .cloned()
        .collect();
    let mut tidier = Tidier { definitions: &definitions, recursive, open: Vec::new() };
    tidier.tidy(&mut root);

    let mut kept = Keywords::new();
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
fn target<'a>(definitions: &'a Keywords, reference: &str) -> Option<&'a str> {
    let pointer = document::pointer(reference)?;
    let name = pointer.strip_prefix("/$defs/")?.replace("~1", "/").replace("~0", "~");
    definitions.get_key_value(&name).map(|(name, _)| name.as_str())
}

fn reachable<'a>(definitions: &'a Keywords, from: &Value) -> BTreeSet<&'a str> {
    let (mut found, mut unseen) = (BTreeSet::new(), vec![from]);
    while let Some(value) = unseen.pop() {
        match value {
            Value::Array(items) => unseen.extend(items),
            Value::Object(node) => {
                unseen.extend(node.values());
                let name = document::text(node, "$ref").and_then(|to| target(definitions, to));
                unseen
                    .extend(name.filter(|name| found.insert(*name)).map(|name| &definitions[name]));
            }
            _ => {}
        }
    }
    found
}

struct Tidier<'a> {
    definitions: &'a Keywords,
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
        node.remove(mark::EXACT);
        title_to_description(node);
        if let Some(branches) = node.remove("oneOf") {
            merge(node, Keywords::from_iter([("anyOf".into(), branches)]));
        }
        split_type_list(node);
        distribute(node);
        close(node);
        spell_out_range(node);
        // `[T; 0]` comes without `items`, which would read as free-form JSON.
        if node.get("maxItems") == Some(&0.into()) {
            node.entry("items").or_insert(json!({"type": "null"}));
        }
        document::for_each_child(node, |child| self.tidy(child));
        drop_needless_nulls(node);
        flatten_union(node);
        gather_constants(node);
        document::unwrap_single_branch(node);
        self.open.truncate(depth);
    }

    fn inline(&mut self, node: &mut Keywords) -> bool {
        let Some(name) = document::text(node, "$ref").and_then(|to| target(self.definitions, to))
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
fn merge(near: &mut Keywords, mut far: Keywords) {
    title_to_description(&mut far);
    for (keyword, value) in far {
        let Some(known) = near.get_mut(&keyword) else {
            near.insert(keyword, value);
            continue;
        };
        match (keyword.as_str(), known, value) {
            ("description", _, Value::String(line)) => document::describe(near, &line),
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

fn merge_all_of(node: &mut Keywords) -> bool {
    let Some(Value::Array(members)) = node.remove("allOf") else { return false };
    for member in members {
        if let Value::Object(member) = member {
            merge(node, member);
        }
    }
    true
}

/// schemars takes a doc comment's leading heading for a title.
fn title_to_description(node: &mut Keywords) {
    if let Some(title) = node.remove("title")
        && let Some(Value::String(rest)) = node.insert("description".into(), title)
    {
        document::describe(node, &rest);
    }
}

fn split_type_list(node: &mut Keywords) {
    if let Some(Value::Array(types)) = node.get("type")
        && !node.contains_key("anyOf")
    {
        let branches = types.iter().map(|name| json!({"type": name})).collect();
        node.remove("type");
        node.insert("anyOf".into(), branches);
    }
}

/// Moves the constraints beside a union into each branch that they apply to.
fn distribute(node: &mut Keywords) {
    let Some(Value::Array(mut branches)) = node.remove("anyOf") else { return };
    let is_note = |keyword: &str| ANNOTATIONS.contains(&keyword) || mark::is_mark(keyword);
    let (annotations, shared): (Keywords, Keywords) =
        mem::take(node).into_iter().partition(|(keyword, _)| is_note(keyword));
    for branch in branches.iter_mut().filter_map(Value::as_object_mut) {
        let mut joined = shared.clone();
        if let Some(kind) = document::text(branch, "type") {
            joined.retain(|keyword, _| document::applies(keyword, kind));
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

fn close(node: &mut Keywords) {
    if let Some(others) = node.remove("unevaluatedProperties") {
        node.insert("additionalProperties".into(), others);
    }
    if node.contains_key("properties") || node.get("additionalProperties") == Some(&false.into()) {
        node.entry("properties").or_insert(json!({}));
        node.entry("additionalProperties").or_insert(false.into());
    }
}

/// The least and the greatest value of the number type that schemars calls `format`.
pub(super) fn range_of(format: &str) -> Option<(Value, Value)> {
    // JSON numbers are read as 64 bits at most, so wider types get that range.
    Some(match format {
        "int8" => (i8::MIN.into(), i8::MAX.into()),
        "int16" => (i16::MIN.into(), i16::MAX.into()),
        "int32" => (i32::MIN.into(), i32::MAX.into()),
        "int64" | "int" => (i64::MIN.into(), i64::MAX.into()),
        "int128" => (i64::MIN.into(), u64::MAX.into()),
        "uint8" => (0.into(), u8::MAX.into()),
        "uint16" => (0.into(), u16::MAX.into()),
        "uint32" => (0.into(), u32::MAX.into()),
        "uint64" | "uint128" | "uint" => (0.into(), u64::MAX.into()),
        "float" => (f64::from(f32::MIN).into(), f64::from(f32::MAX).into()),
        _ => return None,
    })
}

fn spell_out_range(node: &mut Keywords) {
    let format = document::text(node, "format").unwrap_or_default();
    if let Some((minimum, maximum)) = range_of(format) {
        node.remove("format");
        merge(
            node,
            Keywords::from_iter([("minimum".into(), minimum), ("maximum".into(), maximum)]),
        );
    } else if format == "double" {
        node.remove("format");
    }
}

/// Leaving an `Option` out says the same as `null`, in fewer bytes and without a union.
fn drop_needless_nulls(node: &mut Keywords) {
    let required = document::list(node, "required").to_vec();
    let Some(Value::Object(properties)) = node.get_mut("properties") else { return };
    for (name, property) in properties {
        let has_default = !property["default"].is_null();
        let may_be_null = property.get("type").is_none();
        let Value::Object(property) = property else { continue };
        // With a default, `null` asks for that.
        if has_default && may_be_null && document::text(property, mark::NULL) == Some(mark::KEPT) {
            property.remove(mark::NULL);
        }
        if !required.iter().any(|required| required == name)
            && document::text(property, mark::NULL).is_none()
            && (has_default || !property.contains_key("default"))
            && let Some(Value::Array(branches)) = property.get_mut("anyOf")
        {
            if branches.extract_if(.., |branch| branch["type"] == "null").count() > 0 {
                property.insert(mark::NULL.into(), Value::Null);
            }
            document::unwrap_single_branch(property);
        }
    }
}

/// Lifts the branches of nested unions, such as an `Option` of an enum with data.
fn flatten_union(node: &mut Keywords) {
    let Some(Value::Array(branches)) = node.remove("anyOf") else { return };
    let mut flat = Vec::new();
    for branch in branches {
        let lifted = match branch["anyOf"].as_array() {
            Some(inner) => {
                if let Some(line) = branch["description"].as_str() {
                    document::describe(node, line);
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
fn gather_constants(node: &mut Keywords) {
    let Some(Value::Array(branches)) = node.get_mut("anyOf") else { return };
    let is_constant = |branch: &Value| {
        branch["type"] == "string" && (branch["const"].is_string() || branch["enum"].is_array())
    };
    if !branches.iter().any(|branch| branch["const"].is_string()) {
        return;
    }
    let (constants, others): (Vec<_>, _) = mem::take(branches).into_iter().partition(is_constant);
    let (mut gathered, mut values) = (Keywords::new(), Vec::new());
    for constant in constants {
        match (constant["const"].as_str(), constant["description"].as_str()) {
            (Some(name), Some(doc)) => {
                document::describe(&mut gathered, &format!("- {name}: {doc}"))
            }
            (None, Some(doc)) => document::describe(&mut gathered, doc),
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
