//! The schema of a Rust type, and the proof that serde reads a value as the walk has judged it.
//!
//! What schemars writes is how serde sees the type, so the checks are made on that, before it is
//! tidied into the form that models are shown.

mod overlap;
mod probe;
mod sample;
mod tidy;
mod variants;

use std::sync::LazyLock;

pub(super) use probe::Doubt;
pub(crate) use probe::Parser;
use regex::Regex;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::Value;
pub use variants::Variants;

use super::document::{self, Keywords, mark};
use super::tree::{Node, Shape, Tree};
use super::{Problem, Source};

/// The options of `#[arg]` that bound a value, by their keywords.
const BOUNDS: [(&str, &str); 7] = [
    ("minimum", "min"),
    ("maximum", "max"),
    ("minLength", "min_length"),
    ("maxLength", "max_length"),
    ("minItems", "min_items"),
    ("maxItems", "max_items"),
    ("pattern", "pattern"),
];

pub(crate) fn generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12().into_generator()
}

pub(crate) fn document<T: JsonSchema + ?Sized>(mut generator: SchemaGenerator) -> Value {
    let mut root = T::json_schema(&mut generator);
    root.insert("$defs".into(), generator.take_definitions(false).into());
    root.to_value()
}

/// For a type that is only written.
pub(super) fn unchecked(generate: impl Fn() -> Value) -> Source {
    Source { document: tidy::canonical(steady(generate)), is_derived: true, ..Source::default() }
}

pub(super) fn checked(generate: impl Fn() -> Value, parsers: &[Parser]) -> Source {
    let mut written = steady(generate);
    let (flaw, doubts) = match Tree::parse(&written, true) {
        Ok(tree) => {
            let flaw = misfit_bound(&written, &tree).or_else(|| overlap::find(&written, &tree));
            let findings = probe::run(&mut written, &tree, parsers);
            (flaw.or(findings.flaw), findings.doubts)
        }
        Err(flaw) => (Some(flaw), Vec::new()),
    };
    Source { document: tidy::canonical(written), is_derived: true, flaw, doubts }
}

/// Notes on a field's schema what its Rust type makes of `null`.
pub(crate) fn note_field(node: &mut Keywords, type_name: &str, has_own_parser: bool) {
    const OPTION: &str = "core::option::Option<";
    let null = match type_name.strip_prefix(OPTION).map(|inner| inner.starts_with(OPTION)) {
        Some(false) => Value::Null,
        Some(true) if !has_own_parser => mark::CLEARS.into(),
        _ => mark::KEPT.into(),
    };
    node.entry(mark::NULL).or_insert(null);
    if has_own_parser {
        node.insert(mark::OWN_PARSER.into(), true.into());
    }
}

/// The schema without the defaults that change, such as a new id or the time. Each call then gets
/// its own from serde.
fn steady(generate: impl Fn() -> Value) -> Value {
    /// A date, or the seconds (or their fractions) since 1970.
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(20[2-9]\d-\d\d-\d\d|(1[7-9]|[23]\d)\d{8}(\d{3})*\b)")
            .expect("it is valid")
    });
    let is_computed = |node: &Keywords| {
        node.get("default").is_some_and(|it| !it.is_null()) && !node.contains_key(mark::WRITTEN)
    };
    let defaults_of = |schema: &mut Value| {
        let mut defaults = Vec::new();
        document::for_each_node(schema, &mut |node| defaults.push(node.get("default").cloned()));
        defaults.into_iter()
    };
    let (mut schema, mut again, mut position) = (generate(), None, 0);
    document::for_each_node(&mut schema, &mut |node| {
        if is_computed(node) {
            let again: &mut Vec<_> =
                again.get_or_insert_with(|| defaults_of(&mut generate()).collect());
            let is_same = again.get(position).and_then(Option::as_ref) == node.get("default");
            let text = node["default"].to_string();
            if !is_same || text.len() >= 10 && CLOCK.is_match(&text) {
                node.remove("default");
            }
        }
        position += 1;
    });
    schema
}

/// A bound that says nothing of its field's type, where the compiler could not see into that.
fn misfit_bound(written: &Value, tree: &Tree) -> Option<Problem> {
    tree.properties().find_map(|(path, property)| {
        let (keywords, kinds) =
            (written.pointer(&property.node.at)?, tree.alternatives(&property.node));
        let fits = |keyword, node: &Node| match node.shape {
            Shape::Union(..) | Shape::Reference(_) => false,
            ref shape => shape.name().is_none_or(|kind| document::applies(keyword, kind)),
        };
        let mut given = BOUNDS.iter().filter(|(keyword, _)| keywords.get(keyword).is_some());
        let (_, option) =
            given.find(|(keyword, _)| !kinds.iter().any(|node| fits(keyword, node)))?;
        Some(Problem::new(path, format!("has a type that `{option}` does not fit")))
    })
}
