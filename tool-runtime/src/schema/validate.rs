//! Checks values against a schema.

use serde_json::{Value, json};

use super::effort;
use super::explain::{Explainer, Problem};
use super::node::{self, tag_of};

/// Mending one slip can uncover another inside it.
const MENDING_ROUNDS: usize = 8;

#[derive(Debug)]
pub(super) struct Validator {
    compiled: jsonschema::Validator,
    /// What `compiled` was built from; its errors point into this.
    source: Value,
    may_recurse: bool,
}

impl Validator {
    pub(super) fn new(schema: &Value) -> Result<Self, Problem> {
        let mut source = schema.clone();
        guard_tagged_branches(&mut source);
        let options = jsonschema::options().offline().should_validate_formats(true);
        match options.build(&source) {
            Ok(compiled) => Ok(Self { compiled, may_recurse: has_reference(&source), source }),
            Err(error) => {
                let at = error.instance_path();
                Err(Problem::new("", format!("is not valid JSON Schema at `#{at}`: {error}")))
            }
        }
    }

    pub(super) fn check(&self, value: &mut Value) -> Result<(), Vec<Problem>> {
        for round in 0.. {
            self.check_effort(value).map_err(|problem| vec![problem])?;
            make_whole_numbers_integers(value);
            if self.compiled.is_valid(value) {
                break;
            }
            let explainer = self.explain(value);
            if explainer.mends.is_empty() || round == MENDING_ROUNDS {
                return Err(explainer.problems);
            }
            explainer.mends.into_iter().for_each(|mend| mend.apply(value));
        }
        Ok(())
    }

    fn check_effort(&self, value: &Value) -> Result<(), Problem> {
        let containers = effort::check_depth(value)?;
        if self.may_recurse { effort::check_reads(&self.source, value, containers) } else { Ok(()) }
    }

    pub(super) fn explain(&self, value: &Value) -> Explainer<'_> {
        let mut explainer = Explainer::new(&self.source);
        self.compiled.iter_errors(value).for_each(|error| explainer.explain(&error));
        explainer
    }
}

fn has_reference(schema: &Value) -> bool {
    match schema {
        Value::Array(items) => items.iter().any(has_reference),
        Value::Object(node) => node.contains_key("$ref") || node.values().any(has_reference),
        _ => false,
    }
}

/// JSON Schema counts `5.0` as an integer, and serde does not. From 2^53 on, a float may already
/// have lost digits, so it is left to fail.
fn make_whole_numbers_integers(value: &mut Value) {
    const EXACT: f64 = (1_u64 << 53) as f64;
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole_numbers_integers),
        Value::Object(object) => object.values_mut().for_each(make_whole_numbers_integers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < EXACT) {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}

/// Makes each branch of a tagged union look at its tag first. Otherwise every branch descends into
/// the fields, which takes exponential time on a recursive type.
fn guard_tagged_branches(schema: &mut Value) {
    let Value::Object(node) = schema else { return };
    node::for_each_child(node, guard_tagged_branches);
    for keyword in ["anyOf", "oneOf"] {
        let Some(Value::Array(branches)) = node.get_mut(keyword) else { continue };
        for branch in branches {
            if let Some((name, tag)) = tag_of(branch) {
                let matches = json!({"required": [name], "properties": {name: {"const": tag}}});
                *branch = json!({"if": matches, "then": branch.take(), "else": false});
            }
        }
    }
}

/// What providers demand of the root of a tool's schema, strict or not.
pub(super) fn argument_root(schema: &Value) -> Result<(), Problem> {
    if schema["type"] != "object"
        || ["anyOf", "oneOf", "allOf"].iter().any(|k| schema.get(k).is_some())
    {
        let fix =
            "must be a plain `\"type\": \"object\"`; put a union or other value under a property";
        return Err(Problem::new("", fix));
    }
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let mut names = schema["properties"].as_object().into_iter().flat_map(node::Node::keys);
    match names.find(|name| !(1..=64).contains(&name.len()) || !name.chars().all(allowed)) {
        Some(name) => {
            Err(Problem::new(name, "needs a name of 1 to 64 letters, digits, `_`, `-` or `.`"))
        }
        None => Ok(()),
    }
}
