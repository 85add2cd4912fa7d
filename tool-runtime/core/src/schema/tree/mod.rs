//! A schema as a typed tree, parsed once.

mod formats;
mod parse;
mod rules;

use std::collections::HashSet;

pub(super) use formats::Format;
use regex::Regex;
pub(super) use rules::Rule;
use smol_str::SmolStr;

use super::Data;

#[derive(Debug)]
pub(super) struct Tree {
    /// The root, then each node that a [`Shape::Reference`] leads to.
    pub(super) targets: Vec<Node>,
    /// Comes from Rust types, where a missing optional value and `null` mean the same.
    pub(super) is_derived: bool,
    /// The keywords that it has no form for. With any, it allows more than its document does.
    pub(super) left_out: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Node {
    /// Its JSON pointer in the document, which has its description and other notes.
    pub(super) at: String,
    pub(super) shape: Shape,
    pub(super) rules: Vec<Rule>,
}

#[derive(Debug)]
pub(super) enum Shape {
    Any,
    Never,
    Null,
    Bool,
    Integer,
    Number,
    Text,
    List(Box<List>),
    Object(Box<Object>),
    Union(Vec<Node>, Choice),
    All(Vec<Node>),
    Reference(usize),
}

/// Where a union comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Choice {
    AnyOf,
    OneOf,
    /// A list of types, or all of them. Each branch is at the union's own place in the document.
    Types,
}

#[derive(Debug)]
pub(super) struct List {
    pub(super) first: Vec<Node>,
    pub(super) rest: Node,
}

#[derive(Debug)]
pub(super) struct Object {
    /// In the order that a model sees them.
    pub(super) properties: Vec<Property>,
    /// Positions in `properties`, sorted by name.
    by_name: Vec<usize>,
    /// Required keys that are not among the properties.
    pub(super) also_required: Vec<SmolStr>,
    pub(super) patterned: Vec<(Regex, Node)>,
    pub(super) others: Node,
    pub(super) keys: Option<Node>,
    /// The property whose fixed value tells this branch from the others of its union.
    pub(super) tag: Option<(SmolStr, Data)>,
}

#[derive(Debug)]
pub(super) struct Property {
    pub(super) name: SmolStr,
    pub(super) node: Node,
    pub(super) is_required: bool,
    /// Its Rust type is a plain `Option`.
    pub(super) is_option: bool,
    pub(super) default: Option<Data>,
    /// The function may be handed `default`, in place of leaving it to the parser.
    pub(super) is_filled_in: bool,
    /// What `null` becomes, unless it stands for leaving the property out.
    pub(super) null: Option<Data>,
}

impl Tree {
    pub(super) fn root(&self) -> &Node {
        &self.targets[0]
    }

    /// Each node, with the path of the values that it stands for.
    pub(super) fn nodes(&self) -> Vec<(String, &Node)> {
        self.nodes_from(self.root())
    }

    /// The same for `start`, and all that it leads to.
    pub(super) fn nodes_from<'t>(&'t self, start: &'t Node) -> Vec<(String, &'t Node)> {
        let (mut found, mut seen, mut next) = (vec![(String::new(), start)], HashSet::new(), 0);
        while let Some((path, node)) = found.get(next).cloned() {
            next += 1;
            match &node.shape {
                Shape::List(list) => found.extend(list.items().map(|at| (format!("{path}[]"), at))),
                Shape::Object(object) => {
                    let listed = object.properties.iter().map(|one| (&*one.name, &one.node));
                    let others = object.patterned.iter().map(|(_, node)| node);
                    let others = others.chain([&object.others]).map(|node| ("*", node));
                    found.extend(listed.chain(others).map(|(name, at)| (join(&path, name), at)));
                }
                Shape::Union(nodes, _) | Shape::All(nodes) => {
                    found.extend(nodes.iter().map(|node| (path.clone(), node)));
                }
                &Shape::Reference(to) if seen.insert(to) => found.push((path, &self.targets[to])),
                _ => {}
            }
        }
        found
    }

    /// Each property, with its path.
    pub(super) fn properties(&self) -> impl Iterator<Item = (String, &Property)> {
        self.nodes().into_iter().flat_map(|(path, node)| {
            let listed = node.object().into_iter().flat_map(|object| &object.properties);
            listed.map(move |property| (join(&path, &property.name), property))
        })
    }

    /// What a value of `node` can be, seen through unions and references.
    pub(super) fn alternatives<'t>(&'t self, node: &'t Node) -> Vec<&'t Node> {
        let (mut found, mut waiting, mut seen) = (Vec::new(), vec![node], HashSet::new());
        while let Some(node) = waiting.pop() {
            match &node.shape {
                _ if node.options().is_some() => found.push(node),
                Shape::Union(branches, _) => waiting.extend(branches.iter().rev()),
                &Shape::Reference(to) => waiting.extend(seen.insert(to).then(|| &self.targets[to])),
                _ => found.push(node),
            }
        }
        found
    }
}

impl Node {
    /// The values of its `enum` or `const`.
    pub(super) fn options(&self) -> Option<&[Data]> {
        self.rules.iter().find_map(|rule| match rule {
            Rule::Among(options) => Some(&options[..]),
            _ => None,
        })
    }

    pub(super) fn object(&self) -> Option<&Object> {
        if let Shape::Object(object) = &self.shape { Some(object) } else { None }
    }
}

impl Shape {
    /// JSON Schema's word for it, if it is one type.
    pub(super) fn name(&self) -> Option<&'static str> {
        Some(match self {
            Self::Null => "null",
            Self::Bool => "boolean",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Text => "string",
            Self::List(_) => "array",
            Self::Object(_) => "object",
            _ => return None,
        })
    }
}

impl List {
    pub(super) fn items(&self) -> impl Iterator<Item = &Node> {
        self.first.iter().chain([&self.rest])
    }
}

impl Object {
    pub(super) fn property(&self, name: &str) -> Option<&Property> {
        let at = self.by_name.binary_search_by(|&at| self.properties[at].name.as_str().cmp(name));
        at.ok().map(|at| &self.properties[self.by_name[at]])
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(self.others.shape, Shape::Never) && self.patterned.is_empty()
    }
}

pub(super) fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}
