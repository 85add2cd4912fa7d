//! Finds an untagged enum of which serde could take another variant than the walk has picked.
//!
//! serde takes the first variant that parses. It ignores keys that the variant lacks, and knows of
//! no bounds but those of its types.

use std::collections::HashSet;

use serde_json::Value;

use super::tidy::range_of;
use crate::schema::document::mark;
use crate::schema::tree::{Choice, Node, Object, Shape, Tree};
use crate::schema::{Problem, document};

const FIX: &str = "put `#[input]` on the enum, which must be untagged as a whole and not generic, or tag \
    every variant";

/// Whether serde tries the branches of this node one after another.
fn is_tried(written: &Value, node: &Node) -> bool {
    let Shape::Union(branches, Choice::AnyOf) = &node.shape else { return false };
    // An empty schema is how schemars writes a flattened `Option` that is left out.
    let is_known = |it: &Value| it[mark::EXACT] == true || *it == serde_json::json!({});
    let is_exact = |it: &Node| written.pointer(&it.at).is_some_and(is_known);
    let variants = branches.iter().filter(|branch| !matches!(branch.shape, Shape::Null));
    variants.count() > 1 && !branches.iter().any(is_exact)
}

pub(super) fn find(written: &Value, tree: &Tree) -> Option<Problem> {
    let mut unions = tree.nodes().into_iter().filter(|(_, node)| is_tried(written, node));
    unions.find_map(|(path, union)| {
        let Shape::Union(variants, _) = &union.shape else { return None };
        let mut pairs = (0..variants.len()).flat_map(|at| (0..at).map(move |before| (before, at)));
        let harm = pairs.find_map(|(before, at)| {
            let (earlier, later) = (&variants[before], &variants[at]);
            let read = |parser, meant, is_fallback| {
                Reading { written, tree, is_fallback, open: HashSet::new() }.of(parser, meant)
            };
            let is_harmful = |reading| reading == Some(true);
            if is_harmful(read(earlier, later, false)) || is_harmful(read(later, earlier, true)) {
                Some("could read one variant as another, and lose a field or pass a bound")
            } else {
                shares_recursion(tree, union, earlier, later)
                    .then_some("would read a recursive field once per variant, at every level")
            }
        })?;
        Some(Problem::new(path, format!("is an untagged enum of which serde {harm}; {FIX}")))
    })
}

struct Reading<'a> {
    written: &'a Value,
    tree: &'a Tree,
    /// The variant that was meant came first, so the other is tried only if its parser refuses. No
    /// schema shows whether it can: a `SocketAddr` looks like any string.
    is_fallback: bool,
    open: HashSet<[*const Node; 2]>,
}

impl<'a> Reading<'a> {
    /// `None` if `parser` takes no value of `meant`, and else whether that can do harm.
    fn of(&mut self, parser: &'a Node, meant: &'a Node) -> Option<bool> {
        if !self.open.insert([parser, meant].map(std::ptr::from_ref)) {
            return Some(false);
        }
        let passes_bound = !self.is_fallback && self.has_own_bound(parser, meant);
        let (parsers, all_meant) = (self.tree.alternatives(parser), self.tree.alternatives(meant));
        let pairs =
            parsers.iter().flat_map(|&one| all_meant.iter().map(move |&other| (one, other)));
        let is_named = matches!(parser.shape, Shape::Reference(_));
        let harm = pairs.filter_map(|(one, other)| self.of_shapes(one, other, is_named)).max();
        harm.map(|harm| harm || passes_bound)
    }

    fn of_shapes(&mut self, parser: &'a Node, meant: &'a Node, is_named: bool) -> Option<bool> {
        if let (Some(options), Some(others)) = (parser.options(), meant.options()) {
            return options.iter().any(|option| others.contains(option)).then_some(false);
        }
        let harm = match (&parser.shape, &meant.shape) {
            (Shape::Never, _) | (_, Shape::Never) => return None,
            (Shape::Any, _) => false,
            (Shape::All(members), _) => {
                // Each member sees the keys of the others as extra ones, which errs on the safe side.
                let readings = members.iter().map(|member| self.of(member, meant));
                readings.collect::<Option<Vec<_>>>()?.contains(&true)
            }
            (Shape::Object(_), Shape::All(_)) => true,
            (Shape::Object(object), Shape::Any) => !self.is_fallback && !object.is_closed(),
            (Shape::Object(object), Shape::Object(other)) => self.of_objects(object, other)?,
            // A struct is also read from a list of its fields.
            (Shape::Object(object), Shape::List(list)) if is_named && !self.is_fallback => {
                let required = Vec::from_iter(object.properties.iter().filter(|it| it.is_required));
                let mut takes =
                    |field: &'a Node| list.items().any(|item| self.of(field, item).is_some());
                required.iter().all(|it| takes(&it.node)).then_some(())?;
                object.properties.iter().any(|it| takes(&it.node)).then_some(true)?
            }
            (Shape::List(list), Shape::List(other)) => {
                let pairs =
                    list.items().flat_map(|one| other.items().map(move |other| (one, other)));
                pairs.filter_map(|(one, other)| self.of(one, other)).any(|harm| harm)
            }
            (_, Shape::Any) | (Shape::Integer, Shape::Number) | (Shape::Number, Shape::Integer) => {
                false
            }
            (one, other) => (one.name() == other.name()).then_some(false)?,
        };
        Some(harm || !self.is_fallback && self.has_own_bound(parser, meant))
    }

    fn of_objects(&mut self, parser: &'a Object, meant: &'a Object) -> Option<bool> {
        // Where schemars lists properties and says nothing of others, serde ignores those.
        let unlisted = |object: &'a Object| {
            let is_map =
                object.properties.is_empty() || self.written.pointer(&object.others.at).is_some();
            object.patterned.first().map(|(_, node)| node).or(is_map.then_some(&object.others))
        };
        let (taken, offered, mut harm) = (unlisted(parser), unlisted(meant), false);
        for property in &parser.properties {
            let sent = meant.property(&property.name).map(|it| &it.node).or(offered);
            match sent.and_then(|sent| self.of(&property.node, sent)) {
                None if property.is_required => return None,
                reading => harm |= reading.unwrap_or(false),
            }
        }
        let extra = meant.properties.iter().filter(|it| parser.property(&it.name).is_none());
        let extra = extra.map(|it| (&it.node, it.is_required)).chain(offered.map(|it| (it, false)));
        for (sent, is_required) in extra.filter(|(sent, _)| !matches!(sent.shape, Shape::Never)) {
            match taken.map(|taken| self.of(taken, sent)) {
                None => harm = true,
                Some(None) if is_required => return None,
                Some(reading) => harm |= reading.unwrap_or(false),
            }
        }
        Some(harm)
    }

    /// Whether `parser` has a bound that its Rust type does not keep, and that `meant` lacks.
    fn has_own_bound(&self, parser: &Node, meant: &Node) -> bool {
        let [own, other] =
            [parser, meant].map(|it| self.written.pointer(&it.at).unwrap_or(&Value::Null));
        let range = own["format"].as_str().and_then(range_of);
        let is_of_type = |keyword: &str| match (keyword, &range) {
            ("minimum", Some((least, _))) => own[keyword] == *least,
            ("maximum", Some((_, most))) => own[keyword] == *most,
            ("minLength" | "maxLength", _) => own["minLength"] == 1 && own["maxLength"] == 1,
            ("minItems" | "maxItems", _) => own["minItems"] == own["maxItems"],
            ("pattern", _) => {
                own["type"].as_array().is_some_and(|all| all.contains(&"number".into()))
            }
            _ => matches!(keyword, "format" | "default" | "examples"),
        };
        let mut bounds = document::CONSTRAINTS.iter().map(|(keyword, _)| *keyword);
        bounds.any(|it| own.get(it).is_some() && own[it] != other[it] && !is_of_type(it))
    }
}

/// Whether both variants have a field of one name that leads back to their own union.
fn shares_recursion(tree: &Tree, union: &Node, one: &Node, other: &Node) -> bool {
    let recursive_fields = |variant| {
        let shapes = tree.alternatives(variant).into_iter();
        let fields = shapes.filter_map(Node::object).flat_map(|object| &object.properties);
        let leads_back =
            |node| tree.nodes_from(node).iter().any(|(_, it)| std::ptr::eq(*it, union));
        HashSet::<&str>::from_iter(fields.filter(|it| leads_back(&it.node)).map(|it| &*it.name))
    };
    !recursive_fields(one).is_disjoint(&recursive_fields(other))
}
