//! What the walk found wrong, and that in words that a model can act on.

use std::fmt;
use std::rc::Rc;

use smol_str::SmolStr;

use crate::schema::data::{Data, MAX_DEPTH};
use crate::schema::tree::{Node, Object, Rule, Shape, Tree, join};

/// Bounds the work of explaining. Far fewer are ever shown.
const MAX_PROBLEMS: usize = 100_000;

/// One thing wrong with a value or a schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Problem {
    /// Where, such as `edits[2].text`. Empty for the whole.
    pub path: String,
    /// What is wrong there.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }

    pub(crate) fn too_deep() -> Self {
        Self::new("", format!("is nested too deeply: the limit is {MAX_DEPTH} levels"))
    }

    /// The same problem, seen from the value that holds its own at `path`.
    pub(crate) fn under(self, path: &str) -> Self {
        let is_joined = self.path.is_empty() || self.path.starts_with('[');
        let path = if is_joined { format!("{path}{}", self.path) } else { join(path, &self.path) };
        Self { path, ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "`{path}` {}", self.message),
        }
    }
}

/// Most faults are in branches that were not meant, so none is put into words until the end.
#[derive(Clone)]
pub(super) enum Fault<'t> {
    Shape(&'t Node, Data),
    /// A branch's tag: its name, its value, and what was sent.
    Tag(&'t SmolStr, &'t Data, Option<Data>),
    /// The same for all branches of a union.
    Tags(&'t SmolStr, Vec<Data>, Data),
    Rule(&'t Rule, Data),
    Missing(&'t SmolStr, &'t Node),
    Unknown(SmolStr, &'t Object),
    Ambiguous(Data),
    Inexact(Data),
    TooDeep,
    Within(Step, Faults<'t>),
}

/// Never empty.
pub(super) type Faults<'t> = Rc<[Fault<'t>]>;

#[derive(Clone)]
pub(super) enum Step {
    Key(SmolStr),
    Index(usize),
    Same,
}

impl Fault<'_> {
    /// The value is of another kind altogether, so nothing more is worth saying of it.
    pub(super) fn is_other_shape(&self) -> bool {
        matches!(self, Self::Shape(..) | Self::Tag(..))
    }
}

/// The faults of the branch that the value was meant for, or else one that lists the branches.
pub(super) fn of_union<'t>(union: &'t Node, failed: Vec<Faults<'t>>, value: &Data) -> Faults<'t> {
    let (others, mut near): (Vec<_>, _) = failed.into_iter().partition(|it| it[0].is_other_shape());
    let rank = |faults: &Faults<'_>| {
        let is_own = |fault: &&Fault<'_>| {
            !matches!(
                fault,
                Fault::Within(Step::Key(_) | Step::Index(_), _)
                    | Fault::Rule(..)
                    | Fault::Inexact(_)
            )
        };
        (faults.iter().filter(is_own).count(), faults.len())
    };
    near.sort_by_cached_key(rank);
    let mut tags = others.iter().filter_map(|faults| match &faults[0] {
        Fault::Tag(name, tag, Some(sent)) => Some((*name, *tag, sent)),
        _ => None,
    });
    match (&near[..], tags.next()) {
        ([best], _) => Rc::clone(best),
        ([best, next, ..], _) if rank(best) < rank(next) || rank(best).0 == 0 => Rc::clone(best),
        ([], Some((name, first, sent))) => {
            let options = [first].into_iter().chain(tags.map(|(_, tag, _)| tag));
            Rc::new([Fault::Tags(name, options.cloned().collect(), sent.clone())])
        }
        _ => Rc::new([Fault::Shape(union, value.clone())]),
    }
}

pub(super) fn problems(tree: &Tree, faults: &[Fault<'_>]) -> Vec<Problem> {
    let mut problems = Vec::new();
    explain(tree, faults, "", &mut problems);
    problems
}

fn explain(tree: &Tree, faults: &[Fault<'_>], path: &str, problems: &mut Vec<Problem>) {
    let at = |key: &str| join(path, &shorten(key));
    for fault in faults {
        if problems.len() == MAX_PROBLEMS {
            return;
        }
        let (path, message) = match fault {
            Fault::Within(step, inner) => {
                let path = match step {
                    Step::Key(key) => at(key),
                    Step::Index(index) => format!("{path}[{index}]"),
                    Step::Same => path.into(),
                };
                explain(tree, inner, &path, problems);
                continue;
            }
            Fault::Shape(node, got) => (path.into(), wrong(&summary(tree, node), got)),
            Fault::Tag(name, tag, _) => (at(name), format!("is wrong: expected {tag}")),
            Fault::Tags(name, options, got) => (at(name), wrong(&one_of(options), got)),
            Fault::Rule(rule, got) => (path.into(), broken(rule, got)),
            Fault::Missing(name, node) => {
                (at(name), format!("is missing; expected {}", summary(tree, node)))
            }
            Fault::Unknown(key, object) => match property_names(object).as_str() {
                _ if !object.is_closed() => (at(key), "is not a valid key".into()),
                "" => (at(key), "is an unknown key; expected none".into()),
                known => (at(key), format!("is an unknown key; expected one of {known}")),
            },
            Fault::Ambiguous(got) => (path.into(), wrong("a value that fits only one shape", got)),
            Fault::Inexact(got) => {
                (path.into(), wrong("at most 15 digits, or all of them without `.` or `e`", got))
            }
            Fault::TooDeep => (path.into(), Problem::too_deep().message),
        };
        problems.push(Problem { path, message });
    }
}

fn wrong(expected: &str, got: &Data) -> String {
    format!("is wrong: expected {expected}, got {}", shorten(&got.to_string()))
}

fn broken(rule: &Rule, got: &Data) -> String {
    let expected = match rule {
        Rule::Among(options) => one_of(options),
        Rule::Not(other) => format!("anything but {other}"),
        Rule::AtLeast(limit) => format!("at least {limit}"),
        Rule::AtMost(limit) => format!("at most {limit}"),
        Rule::Above(limit) => format!("more than {limit}"),
        Rule::Below(limit) => format!("less than {limit}"),
        Rule::MultipleOf(step) => format!("a multiple of {step}"),
        Rule::Fewest(limit, unit) => format!("at least {limit} {}", unit.name()),
        Rule::Most(limit, unit) => format!("at most {limit} {}", unit.name()),
        Rule::Matches(_, pattern) => format!("a string that matches {pattern}"),
        Rule::Format(format) if format.name.starts_with("partial") => {
            format!("a valid {}, such as {:?}", format.name, format.example)
        }
        Rule::Format(format) => format!("a valid {}", format.name),
        Rule::Unique => {
            return format!("is wrong: {} has non-unique elements", shorten(&got.to_string()));
        }
    };
    wrong(&expected, got)
}

/// A schema in a few words, without the names of types.
fn summary(tree: &Tree, node: &Node) -> String {
    let summarise = |node: &Node| match (node.options(), &node.shape) {
        (Some(options), _) => one_of(options),
        (_, Shape::Object(object)) if let Some((name, tag)) = &object.tag => {
            format!("an object with `{name}`: {tag}")
        }
        (_, Shape::Object(object)) if !object.properties.is_empty() => {
            format!("an object with {}", property_names(object))
        }
        (_, Shape::Never) => "nothing".into(),
        (_, shape) => match shape.name() {
            Some("null") => "null".into(),
            Some(name) if name.starts_with(['a', 'i', 'o']) => format!("an {name}"),
            name => format!("a {}", name.unwrap_or("value")),
        },
    };
    let mut all = Vec::from_iter(tree.alternatives(node).into_iter().map(summarise));
    all.dedup();
    all.join(" or ")
}

fn property_names(object: &Object) -> String {
    let names = object.properties.iter().map(|property| format!("`{}`", property.name));
    names.collect::<Vec<_>>().join(", ")
}

fn one_of(options: &[Data]) -> String {
    let listed: Vec<_> = options.iter().take(50).map(Data::to_string).collect();
    match options.len() {
        0 => "nothing".into(),
        1 => listed.concat(),
        2..=50 => format!("one of {}", listed.join(", ")),
        all => format!("one of {all} values, such as {}", listed.join(", ")),
    }
}

pub(super) fn shorten(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
