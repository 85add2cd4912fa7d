//! Small values that fit a schema.

use std::collections::HashSet;

use crate::schema::Data;
use crate::schema::tree::{List, Node, Object, Rule, Shape, Tree};

/// The entries of all of `objects`. Of two with one key, the first stays.
pub(super) fn merged<'a>(objects: impl IntoIterator<Item = &'a Data>) -> Data {
    let mut seen = HashSet::new();
    Data::object(
        objects.into_iter().flat_map(Data::entries).filter(|(key, _)| seen.insert(key)).cloned(),
    )
}

pub(super) struct Sampler<'a> {
    tree: &'a Tree,
    open: Vec<usize>,
}

impl<'a> Sampler<'a> {
    pub(super) fn new(tree: &'a Tree) -> Self {
        Self { tree, open: Vec::new() }
    }

    pub(super) fn sample(&mut self, node: &Node) -> Option<Data> {
        let hints = node.rules.iter().filter_map(|rule| match rule {
            Rule::Among(options) => options.iter().find(|it| !it.is_null()).cloned(),
            Rule::AtLeast(number) | Rule::AtMost(number) => Some(Data::Number(number.clone())),
            Rule::Fewest(count, _) => {
                Some(Data::Text("1".repeat((*count).min(1000) as usize).into()))
            }
            Rule::Matches(_, pattern) => {
                Some(Data::Text(jsonschema_regex::pattern_example(pattern)?.into()))
            }
            Rule::Format(format) => Some(Data::Text(format.example.into())),
            _ => None,
        });
        self.of_shape(node).into_iter().chain(hints).find(|it| self.tree.allows(node, it))
    }

    fn of_shape(&mut self, node: &Node) -> Option<Data> {
        match &node.shape {
            Shape::Never => None,
            Shape::Any | Shape::Null => Some(Data::Null),
            Shape::Bool => Some(Data::Bool(true)),
            Shape::Integer | Shape::Number => Some(Data::Number(1.into())),
            Shape::Text => Some(Data::Text("1".into())),
            Shape::List(list) => {
                let items = self.items(node, list, 1).filter(|_| self.open.len() < 3);
                items.or_else(|| self.items(node, list, 0)).map(|items| Data::List(items.into()))
            }
            Shape::Object(object) => self.required(object),
            Shape::Union(branches, _) => branches.iter().find_map(|branch| self.sample(branch)),
            Shape::All(members) => self.joined(members),
            Shape::Reference(to) if self.open.contains(to) => None,
            Shape::Reference(to) => {
                self.open.push(*to);
                let sample = self.sample(&self.tree.targets[*to]);
                self.open.pop();
                sample
            }
        }
    }

    /// As many items as the list needs, and at least `wanted`.
    pub(super) fn items(&mut self, node: &Node, list: &List, wanted: usize) -> Option<Vec<Data>> {
        let needed = node.rules.iter().filter_map(|rule| match rule {
            Rule::Fewest(count, _) => Some((*count).min(1000) as usize),
            _ => None,
        });
        let count = needed.chain([wanted]).max()?;
        (0..count).map(|index| self.sample(list.first.get(index).unwrap_or(&list.rest))).collect()
    }

    pub(super) fn required(&mut self, object: &Object) -> Option<Data> {
        let required = object.properties.iter().filter(|property| property.is_required);
        required
            .map(|it| Some((it.name.clone(), self.sample(&it.node)?)))
            .collect::<Option<Vec<_>>>()
            .map(Data::object)
    }

    pub(super) fn joined<'n>(
        &mut self,
        members: impl IntoIterator<Item = &'n Node>,
    ) -> Option<Data> {
        let samples: Option<Vec<_>> = members.into_iter().map(|it| self.sample(it)).collect();
        Some(merged(&samples?))
    }
}
