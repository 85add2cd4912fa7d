//! Tries a type's parser on sample values, to learn what its schema does not say.
//!
//! Each field is sent once as a sample, which has to be of the type that the parser wants, and once
//! as a [`Data::Marker`], which the parser has to refuse.

use std::collections::HashSet;

use serde_json::Value;
use smol_str::SmolStr;

use super::note_field;
use super::sample::{Sampler, merged};
use crate::schema::Problem;
use crate::schema::data::{Data, marked_type};
use crate::schema::document::mark;
use crate::schema::tree::{Node, Object, Property, Shape, Tree, join};

const IGNORED: &str = "would be dropped without a word if it did not parse, as in a flattened \
    `Option`; put `#[input]` on the type that has the field, spell `Option` out, and let its parser fail";

/// Reads one parameter, or with no name all that the named ones leave.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parser {
    pub(crate) name: Option<&'static str>,
    /// The position of its schema in the root's `allOf`, if it has no name.
    pub(crate) member: Option<usize>,
    pub(crate) parse: fn(&Data) -> Result<(), Problem>,
}

/// A field that no sample reached, because the parser refused another on the way. Real arguments
/// get past that one, so each call is tried instead.
#[derive(Clone, Debug)]
pub(in crate::schema) struct Doubt {
    parser: Parser,
    field: SmolStr,
    path: String,
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) flaw: Option<Problem>,
    pub(super) doubts: Vec<Doubt>,
    /// The place of each field whose Rust type has shown, and that type.
    types: Vec<(String, String)>,
    /// The place of each field that takes `null`, and whether it is a bare `Option<Option<_>>`.
    /// It stands in for the type, which serde hides in flattened fields and enums without an outer tag.
    nullable: Vec<(String, bool)>,
    /// The place of an object, and a field that its parser needs though its schema does not.
    needed: Vec<(String, String)>,
}

/// Also notes in `written` which fields the parsers need, and what each makes of `null`.
pub(super) fn run(written: &mut Value, tree: &Tree, parsers: &[Parser]) -> Findings {
    let (mut findings, nodes) = (Findings::default(), tree.nodes());
    for &parser in parsers {
        let properties =
            nodes.iter().filter(|(path, _)| path.is_empty()).filter_map(|(_, it)| it.object());
        let property =
            parser.name.and_then(|name| properties.clone().find_map(|it| it.property(name)));
        let at = parser.member.map(|member| format!("/allOf/{member}"));
        let member =
            nodes.iter().find(|(_, node)| Some(&node.at) == at.as_ref()).map(|(_, node)| *node);
        let node = property.map(|it| &it.node).or(member).unwrap_or(tree.root());
        let mut probe = Probe { tree, parser, seen: HashSet::new(), findings: &mut findings };
        let path = parser.name.unwrap_or_default();
        probe.visit(node, path, &Some);
        probe.try_sample(node, path, &Some);
    }
    for (at, name) in &findings.types {
        if let Some(Value::Object(node)) = written.pointer_mut(at)
            && !node.contains_key(mark::NULL)
        {
            // serde wraps a field that has `deserialize_with` in a type of this name.
            note_field(node, name, name.contains("DeserializeWith"));
        }
    }
    // Any of these may be a patch field with its own parser, so none may lose its `null`.
    for (at, clears) in &findings.nullable {
        if let Some(Value::Object(node)) = written.pointer_mut(at) {
            node.entry(mark::NULL)
                .or_insert(if *clears { mark::CLEARS } else { mark::KEPT }.into());
        }
    }
    for (at, name) in &findings.needed {
        if let Some(Value::Object(node)) = written.pointer_mut(at)
            && let Value::Array(required) =
                node.entry("required").or_insert(Value::Array(Vec::new()))
        {
            required.push(name.as_str().into());
        }
    }
    findings
}

/// Puts a value in its place in a whole argument, if samples of its neighbours can be made.
type Surround<'a> = &'a dyn Fn(Data) -> Option<Data>;

struct Probe<'a> {
    tree: &'a Tree,
    parser: Parser,
    seen: HashSet<usize>,
    findings: &'a mut Findings,
}

impl Probe<'_> {
    fn visit(&mut self, node: &Node, path: &str, surround: Surround<'_>) {
        let tree = self.tree;
        match &node.shape {
            &Shape::Reference(to) if self.seen.insert(to) => {
                self.visit(&tree.targets[to], path, surround)
            }
            Shape::Union(branches, _) => {
                branches.iter().for_each(|branch| self.visit(branch, path, surround));
            }
            Shape::All(members) => {
                for member in members {
                    let others = members.iter().filter(|other| !std::ptr::eq(*other, member));
                    let others = Sampler::new(tree).joined(others);
                    self.visit(member, path, &|it| surround(merged([&it, others.as_ref()?])));
                }
            }
            Shape::List(list) => {
                for (index, item) in list.items().enumerate() {
                    let items = Sampler::new(tree).items(node, list, index + 1);
                    self.visit(item, &format!("{path}[]"), &|it| {
                        let mut items = items.clone()?;
                        items[index] = it;
                        let items = Data::List(items.into());
                        tree.allows(node, &items).then(|| surround(items))?
                    });
                }
            }
            Shape::Object(object) => self.object(&node.at, object, path, surround),
            _ => {}
        }
    }

    fn object(&mut self, at: &str, object: &Object, path: &str, surround: Surround<'_>) {
        let least = self.least(at, object, surround);
        let with = |name: &SmolStr, value: Data| {
            // A parser reads the fields in order, so this one comes before any that it may refuse.
            let leading = object.tag.iter().filter(|(tag, _)| tag != name).cloned();
            surround(merged([
                &Data::object(leading.chain([(name.clone(), value)])),
                least.as_ref()?,
            ]))
        };
        let is_tag =
            |it: &Property| it.is_required && it.node.options().is_some_and(|all| all.len() == 1);
        for Property { name, node, .. } in object.properties.iter().filter(|it| !is_tag(it)) {
            let (path, surround) = (join(path, name), |value| with(name, value));
            self.visit(node, &path, &surround);
            let takes_sample = self.try_sample(node, &path, &surround);
            let parse = |value| surround(value).map(|value| (self.parser.parse)(&value));
            let marked = parse(Data::Marker);
            let is_reached = matches!(&marked, Some(Err(it)) if it.message.contains("byte array"));
            if self.tree.allows(node, &Data::Null) {
                let is_free_form = self.tree.allows(node, &Data::object([("".into(), Data::Null)]));
                // The same refusal for both is about a later field.
                let is_taken =
                    |it: Result<_, _>| it.is_ok() || is_reached && parse(Data::Null) == Some(it);
                let clears = !is_free_form && parse(Data::Cleared).is_some_and(is_taken);
                self.findings.nullable.push((node.at.clone(), clears));
            }
            match marked {
                Some(Ok(())) => _ = self.findings.flaw.get_or_insert(Problem::new(path, IGNORED)),
                Some(Err(refusal)) if takes_sample || is_reached => {
                    let name = marked_type(&refusal.message).map(str::to_owned);
                    self.findings.types.extend(name.map(|name| (node.at.clone(), name)));
                }
                _ => self.findings.doubts.push(Doubt {
                    parser: self.parser,
                    field: name.clone(),
                    path,
                }),
            }
        }
        self.visit(&object.others, &join(path, "*"), &|value| with(&"1".into(), value));
    }

    /// A sample with only the fields that the parser needs. schemars takes every `Option` for
    /// optional, but serde needs one that has its own parser and no default.
    fn least(&mut self, at: &str, object: &Object, surround: Surround<'_>) -> Option<Data> {
        let mut least = Sampler::new(self.tree).required(object)?;
        while let Err(refusal) = (self.parser.parse)(&surround(least.clone())?)
            && let Some(name) = refusal.message.strip_prefix("missing field `")
            && let Some(Property { name, node, .. }) = object.property(name.trim_end_matches('`'))
            && least.get(name).is_none()
        {
            let field = Data::object([(name.clone(), Sampler::new(self.tree).sample(node)?)]);
            least = merged([&least, &field]);
            self.findings.needed.push((at.into(), name.to_string()));
        }
        Some(least)
    }

    /// Says whether the parser took the sample.
    fn try_sample(&mut self, node: &Node, path: &str, surround: Surround<'_>) -> bool {
        let Some(sample) = Sampler::new(self.tree).sample(node).and_then(surround) else {
            return false;
        };
        let Err(refusal) = (self.parser.parse)(&sample) else { return true };
        // Other refusals are about the sample's value. `null` stands for any JSON, and for no type.
        let is_of_type =
            |why: &str| why.starts_with("invalid type") && !why.starts_with("invalid type: null");
        if is_of_type(&refusal.message) && self.findings.flaw.is_none() {
            let Problem { path: found, message } =
                refusal.under(self.parser.name.unwrap_or_default());
            let found = found.replace("[0]", "[]");
            let fix = "say what the parser takes, as with `#[schemars(with = \"String\")]`";
            let message =
                format!("has a parser that refuses the type in its schema ({message}); {fix}");
            // The error has its own path, unless serde had to hold the value back first.
            let path = if found.starts_with(path) || path.starts_with(&found) {
                path.into()
            } else {
                found
            };
            self.findings.flaw = Some(Problem { path, message });
        }
        false
    }
}

impl Doubt {
    pub(in crate::schema) fn confirmed_by(&self, arguments: &Data) -> Option<Problem> {
        let value = self.parser.name.map_or(Some(arguments), |name| arguments.get(name))?;
        let mut is_sent = false;
        let marked = self.marked(value, &mut is_sent);
        (is_sent && (self.parser.parse)(&marked).is_ok()).then(|| Problem::new(&self.path, IGNORED))
    }

    fn marked(&self, value: &Data, is_sent: &mut bool) -> Data {
        match value {
            Data::List(items) => {
                Data::List(items.iter().map(|it| self.marked(it, is_sent)).collect())
            }
            Data::Object(entries) => Data::object(entries.iter().map(|(key, inner)| {
                *is_sent |= *key == self.field;
                (
                    key.clone(),
                    if *key == self.field { Data::Marker } else { self.marked(inner, is_sent) },
                )
            })),
            _ => value.clone(),
        }
    }
}
