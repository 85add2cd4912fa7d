//! Compares two versions of a schema.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use serde_json::Value;
use tool_runtime_core::schema::document::{self, ANNOTATIONS};

/// Which way values travel. Arguments may only widen, and results may only narrow.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    In,
    Out,
}

/// Keywords that are followed to other nodes, or that say nothing of values.
const STRUCTURE: [&str; 8] =
    ["$defs", "definitions", "$schema", "$comment", "properties", "required", "type", "enum"];

/// Each change, after whether it is breaking.
pub(super) fn compare(old: &Value, new: &Value, flow: Flow) -> Vec<(bool, String)> {
    let (path, found, seen, annotated, waiting) = Default::default();
    let mut walk = Walk { roots: [old, new], flow, path, found, seen, annotated, waiting };
    walk.visit(old, new, "");
    while let Some((old, new, path)) = walk.waiting.pop_front() {
        walk.path = path;
        walk.nodes(old, new);
    }
    walk.found
}

struct Walk<'a> {
    roots: [&'a Value; 2],
    flow: Flow,
    path: String,
    found: Vec<(bool, String)>,
    /// Pairs of nodes, by address, so that recursive types end.
    seen: HashSet<[*const Value; 2]>,
    annotated: HashSet<*const Value>,
    waiting: VecDeque<(&'a Value, &'a Value, String)>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, old: &'a Value, new: &'a Value, step: &str) {
        let is_empty = old.is_null() && new.is_null();
        if !is_empty && self.seen.insert([old, new].map(std::ptr::from_ref)) {
            self.waiting.push_back((old, new, format!("{}{step}", self.path)));
        }
    }

    fn report(&mut self, breaking: bool, step: &str, message: &str) {
        let path = format!("{}{step}", self.path);
        let subject = match (self.flow, path.trim_start_matches('.')) {
            (Flow::In, "") => "input".to_owned(),
            (Flow::Out, "") => "result".to_owned(),
            (Flow::In, path) => format!("parameter `{path}`"),
            (Flow::Out, path) => format!("result field `{path}`"),
        };
        self.found.push((breaking, format!("{subject} {message}")));
    }

    fn narrowed(&mut self, message: &str) {
        self.report(self.flow == Flow::In, "", message);
    }

    fn widened(&mut self, message: &str) {
        self.report(self.flow == Flow::Out, "", message);
    }

    fn annotations(&mut self, old: &Value, new: &Value) {
        for keyword in ANNOTATIONS.into_iter().filter(|keyword| old[keyword] != new[keyword]) {
            let (before, after) = (&old[keyword], &new[keyword]);
            if keyword == "default" {
                // Calls that leave it out now do something else.
                let breaking = self.flow == Flow::In && !before.is_null();
                self.report(breaking, "", &format!("changed its default from {before} to {after}"));
            } else {
                self.report(false, "", &format!("changed its {keyword}"));
            }
        }
    }

    fn nodes(&mut self, old: &'a Value, new: &'a Value) {
        match (old == false, new == false) {
            (true, true) => return,
            (true, false) => return self.widened("is now allowed"),
            (false, true) => return self.narrowed("is no longer allowed"),
            (false, false) => {}
        }
        let (before, after) = (branches(self.roots[0], old), branches(self.roots[1], new));
        // A plain node that meets a union comes here twice, and is annotated like the union.
        let [old_first, new_first] =
            [old, new].map(|node| self.annotated.insert(std::ptr::from_ref(node)));
        if old_first && new_first {
            self.annotations(old, new);
        }
        // Beside a union, a plain node counts as its own only branch.
        let whole = |node, has: bool| if has { node } else { &Value::Null };
        match (before, after) {
            (None, None) => self.keywords(old, new),
            (before, after) => {
                self.keywords(whole(old, before.is_some()), whole(new, after.is_some()));
                self.unions(before.unwrap_or(vec![old]), after.unwrap_or(vec![new]));
            }
        }
    }

    fn unions(&mut self, old: Vec<&'a Value>, new: Vec<&'a Value>) {
        let lone = old.len() == 1 && new.len() == 1;
        let mut by_label = BTreeMap::<String, [VecDeque<&Value>; 2]>::new();
        for (side, branches) in [old, new].into_iter().enumerate() {
            for branch in branches {
                let label = if lone { String::new() } else { label(self.roots[side], branch) };
                by_label.entry(label).or_default()[side].push_back(branch);
            }
        }
        for (label, [mut old, mut new]) in by_label {
            while !old.is_empty() || !new.is_empty() {
                match (old.pop_front(), new.pop_front()) {
                    (Some(old), Some(new)) => self.visit(old, new, ""),
                    (Some(_), None) => self.narrowed(&format!("can no longer be {label}")),
                    (None, _) => self.widened(&format!("can now be {label}")),
                }
            }
        }
    }

    fn keywords(&mut self, old: &'a Value, new: &'a Value) {
        self.choices("of type ", types(old), types(new));
        self.choices("", values(old), values(new));
        self.properties(old, new);
        for keyword in keys(old, new) {
            let (before, after) = (&old[keyword], &new[keyword]);
            let is_followed = |side: usize, node: &Value| {
                node.get(keyword).is_none()
                    || link(self.roots[side], node).is_some_and(|(link, _)| link == keyword)
            };
            match keyword {
                _ if STRUCTURE.contains(&keyword) || ANNOTATIONS.contains(&keyword) => {}
                "const" => {}
                "items" if !before.is_array() && !after.is_array() => {
                    self.visit(before, after, "[]")
                }
                "additionalProperties" => self.visit(before, after, ".*"),
                _ if is_followed(0, old) && is_followed(1, new) => {}
                _ if before != after => self.constraint(keyword, before, after),
                _ => self.subschemas(keyword, before, after),
            }
        }
    }

    /// Equal subschemas can still refer to definitions that differ.
    fn subschemas(&mut self, keyword: &str, old: &'a Value, new: &'a Value) {
        let pairs: Vec<_> = match (old, new) {
            (Value::Object(named), _) if document::names_schemas(keyword) => {
                named.iter().map(|(name, old)| (old, &new[name])).collect()
            }
            _ if !document::holds_schemas(keyword) => Vec::new(),
            (Value::Array(old), Value::Array(new)) => old.iter().zip(new).collect(),
            pair => vec![pair],
        };
        pairs.into_iter().for_each(|(old, new)| self.visit(old, new, ""));
    }

    /// Compares the listed types or values. `None` allows all.
    fn choices(
        &mut self,
        what: &str,
        old: Option<BTreeSet<String>>,
        new: Option<BTreeSet<String>>,
    ) {
        let only_in = |these: &BTreeSet<String>, others: &BTreeSet<String>| {
            let is_covered = |one: &str| one == "integer" && others.contains("number");
            let only = these.difference(others).filter(|one| !is_covered(one));
            only.cloned().collect::<Vec<_>>().join(" or ")
        };
        match (old, new) {
            (Some(old), Some(new)) => {
                let (lost, gained) = (only_in(&old, &new), only_in(&new, &old));
                if !lost.is_empty() {
                    self.narrowed(&format!("can no longer be {what}{lost}"));
                }
                if !gained.is_empty() {
                    self.widened(&format!("can now be {what}{gained}"));
                }
            }
            (None, Some(new)) => {
                self.narrowed(&format!("must now be {what}{}", only_in(&new, &BTreeSet::new())));
            }
            (Some(old), None) => {
                self.widened(&format!(
                    "need no longer be {what}{}",
                    only_in(&old, &BTreeSet::new())
                ));
            }
            (None, None) => {}
        }
    }

    fn properties(&mut self, old: &'a Value, new: &'a Value) {
        let required = |node: &'a Value| -> BTreeSet<_> {
            node["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
        };
        let (was_required, is_required) = (required(old), required(new));
        let (old, new, inward) = (&old["properties"], &new["properties"], self.flow == Flow::In);
        let mut names = keys(old, new);
        names.extend(was_required.iter().chain(&is_required));
        for name in names {
            let step = format!(".{name}");
            let (was, is) = (was_required.contains(name), is_required.contains(name));
            match (old.get(name), new.get(name)) {
                (Some(_), None) => self.report(true, &step, "was removed"),
                (None, Some(_)) if is && inward => self.report(true, &step, "is new and required"),
                (None, Some(_)) => self.report(false, &step, "is new"),
                _ => {
                    match (was, is) {
                        (false, true) => self.report(inward, &step, "is now required"),
                        (true, false) => self.report(!inward, &step, "is now optional"),
                        _ => {}
                    }
                    self.visit(&old[name], &new[name], &step);
                }
            }
        }
    }

    fn constraint(&mut self, keyword: &str, old: &Value, new: &Value) {
        let order = match (old.as_number(), new.as_number()) {
            (Some(old), Some(new)) => match (old.as_i128(), new.as_i128()) {
                (Some(old), Some(new)) => Some(new.cmp(&old)),
                _ => new.as_f64().partial_cmp(&old.as_f64()),
            },
            _ => None,
        };
        let is_lower = keyword.starts_with("min") || keyword == "exclusiveMinimum";
        let is_upper = keyword.starts_with("max") || keyword == "exclusiveMaximum";
        let message = format!("changed `{keyword}` from {old} to {new}");
        match order {
            Some(Ordering::Equal) => {}
            _ if old.is_null() => self.narrowed(&format!("now has `{keyword}` {new}")),
            _ if new.is_null() => self.widened(&format!("no longer has `{keyword}` {old}")),
            Some(Ordering::Greater) if is_lower => self.narrowed(&message),
            Some(Ordering::Less) if is_upper => self.narrowed(&message),
            Some(_) if is_lower || is_upper => self.widened(&message),
            _ => self.report(true, "", &message),
        }
    }
}

/// The keyword that leads to a node's alternatives, and those. A reference has one.
fn link<'a>(root: &'a Value, node: &'a Value) -> Option<(&'static str, Vec<&'a Value>)> {
    let union = |keyword| Some((keyword, node[keyword].as_array()?.iter().collect()));
    let reference = || Some(("$ref", vec![resolve(root, node["$ref"].as_str()?)?]));
    union("anyOf").or_else(|| union("oneOf")).or_else(reference)
}

fn branches<'a>(root: &'a Value, node: &'a Value) -> Option<Vec<&'a Value>> {
    link(root, node).map(|(_, branches)| branches)
}

fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&document::pointer(reference)?)
}

/// What tells a branch from the others of its union, in words.
fn label(root: &Value, branch: &Value) -> String {
    let target = branch["$ref"].as_str().and_then(|to| resolve(root, to));
    let branch = target.unwrap_or(branch);
    let required = branch["required"].as_array().map_or(&[][..], Vec::as_slice);
    match (document::tag_of(branch), required, &branch["type"]) {
        (Some((name, tag)), ..) => format!("an object with `{name}`: {tag}"),
        (_, [Value::String(only)], _) if keys(&branch["properties"], &Value::Null).len() == 1 => {
            format!("an object with `{only}`")
        }
        (.., Value::String(kind)) => format!("of type {kind}"),
        _ => "another shape".into(),
    }
}

fn keys<'a>(old: &'a Value, new: &'a Value) -> BTreeSet<&'a str> {
    [old, new].into_iter().filter_map(Value::as_object).flatten().map(|(key, _)| &**key).collect()
}

fn types(node: &Value) -> Option<BTreeSet<String>> {
    let listed = node.get("type")?;
    let listed = listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice);
    Some(listed.iter().filter_map(Value::as_str).map(str::to_owned).collect())
}

fn values(node: &Value) -> Option<BTreeSet<String>> {
    let constant = node.get("const").map(std::slice::from_ref);
    let listed = constant.or(node["enum"].as_array().map(Vec::as_slice))?;
    Some(listed.iter().map(Value::to_string).collect())
}
