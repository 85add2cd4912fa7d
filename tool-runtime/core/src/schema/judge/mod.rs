//! The one judge of arguments: a walk over the tree that checks a value, mends its slips, fills in
//! defaults and picks each union's branch.

mod containers;
mod explain;
mod general;

use std::collections::HashMap;
use std::rc::Rc;

pub use explain::Problem;
use explain::{Fault, Faults, Step};
pub(super) use general::General;
use smol_str::SmolStr;

use super::data::{Data, MAX_DEPTH};
use super::tree::{Choice, Node, Property, Rule, Shape, Tree};

/// A change can uncover a slip inside it, or make the value fit an earlier branch of a union.
const MAX_ROUNDS: usize = 8;
/// Keeps references and unions in a row from using up the stack.
const MAX_NESTING: usize = 6 * MAX_DEPTH;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Takes the value as it is.
    Exact,
    /// Makes it canonical.
    Mend,
    /// Also removes differences that say nothing, though the function would see them, and puts a
    /// [`Data::Marker`] for each hidden default.
    Compare,
}

/// A value that fits its node.
#[derive(Clone, Default)]
struct Fit {
    changed: Option<Data>,
    /// It had a slip, so a branch that takes it without one comes first.
    is_mended: bool,
}

type Verdict<'t> = Result<Fit, Faults<'t>>;

impl Tree {
    /// The canonical form of `value`, which the walk leaves as it is.
    pub(super) fn judge(&self, mut value: Data) -> Result<Data, Vec<Problem>> {
        for _ in 0..MAX_ROUNDS {
            if value.is_deeper_than(MAX_DEPTH) {
                return Err(vec![Problem::too_deep()]);
            }
            match Walk::new(self, Mode::Mend).judge(self.root(), &value) {
                Ok(Fit { changed: Some(changed), .. }) => value = changed,
                Ok(_) => return Ok(value),
                Err(faults) => return Err(explain::problems(self, &faults)),
            }
        }
        // The mends undo each other, so the value has to stand without them.
        match self.problems(self.root(), &value) {
            problems if problems.is_empty() => Ok(value),
            problems => Err(problems),
        }
    }

    /// What is wrong with `value` exactly as it is.
    pub(super) fn problems(&self, node: &Node, value: &Data) -> Vec<Problem> {
        let verdict = Walk::new(self, Mode::Exact).judge(node, value);
        verdict.err().map_or_else(Vec::new, |faults| explain::problems(self, &faults))
    }

    /// The positions of those `nodes` that take `value` exactly as it is.
    pub(super) fn fitting(&self, nodes: &[Node], value: &Data) -> Vec<usize> {
        let mut walk = Walk::new(self, Mode::Exact);
        (0..nodes.len()).filter(|&at| walk.judge(&nodes[at], value).is_ok()).collect()
    }

    pub(super) fn allows(&self, node: &Node, value: &Data) -> bool {
        Walk::new(self, Mode::Exact).judge(node, value).is_ok()
    }

    /// Whether the function gets a value for it, when it is left out, that the schema does not know.
    pub(super) fn has_hidden_default(&self, property: &Property) -> bool {
        let is_known = property.is_required || property.is_option || property.default.is_some();
        self.is_derived && !is_known && !self.allows(&property.node, &Data::Null)
    }

    /// `value` without the nulls that stand for absent properties, which a rendering may not allow.
    pub(super) fn without_needless_nulls(&self, value: &Data) -> Option<Data> {
        Walk::new(self, Mode::Exact).judge(self.root(), value).ok()?.changed
    }

    /// Whether two canonical values may give the function the same.
    #[cfg(feature = "agent")]
    pub(super) fn may_be_same(&self, values: [&Data; 2]) -> bool {
        let [one, other] = values.map(|value| {
            let fit = Walk::new(self, Mode::Compare).judge(self.root(), value).unwrap_or_default();
            fit.changed.unwrap_or_else(|| value.clone())
        });
        one.matches(&other)
    }
}

struct Walk<'t> {
    tree: &'t Tree,
    mode: Mode,
    nesting: usize,
    memory: Option<Box<Memory<'t>>>,
}

/// Without it, branches that share a recursive field would double the work at every level.
#[derive(Default)]
struct Memory<'t> {
    /// Each verdict holds on to its value, so that no other can get that address.
    verdicts: HashMap<(usize, Identity), (Verdict<'t>, Data)>,
    decoded: HashMap<SmolStr, Option<Data>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Address(usize),
    Scalar(String),
}

impl<'t> Walk<'t> {
    fn new(tree: &'t Tree, mode: Mode) -> Self {
        Self { tree, mode, nesting: 0, memory: None }
    }

    fn judge(&mut self, node: &'t Node, value: &Data) -> Verdict<'t> {
        let verdict = match (&node.shape, value) {
            (_, Data::Marker) => return Ok(Fit::default()),
            (Shape::Any, _)
            | (Shape::Null, Data::Null | Data::Cleared)
            | (Shape::Bool, Data::Bool(_))
            | (Shape::Number, Data::Number(_))
            | (Shape::Text, Data::Text(_)) => Ok(Fit::default()),
            (Shape::Integer, Data::Number(number)) if !number.is_f64() => Ok(Fit::default()),
            // A whole number that is still a float may have lost digits, so no Rust integer takes it.
            (Shape::Integer, Data::Number(number))
                if number.as_f64().is_some_and(|it| it.fract() == 0.0) =>
            {
                if self.tree.is_derived {
                    Fault::Inexact(value.clone()).into()
                } else {
                    Ok(Fit::default())
                }
            }
            _ if self.nesting == MAX_NESTING => return Fault::TooDeep.into(),
            _ => {
                self.nesting += 1;
                let verdict = self.descend(node, value);
                self.nesting -= 1;
                verdict
            }
        };
        if node.rules.is_empty() { verdict } else { self.apply_rules(node, value, verdict) }
    }

    fn descend(&mut self, node: &'t Node, value: &Data) -> Verdict<'t> {
        match (&node.shape, value) {
            (Shape::List(list), Data::List(items)) => self.list(list, items),
            (Shape::Object(object), Data::Object(_)) => self.object(object, value),
            (Shape::Union(branches, choice), _) => self.choose(node, branches, *choice, value),
            (Shape::All(members), _) => self.all(members, value),
            (Shape::Reference(target), _) => self.follow(*target, value),
            _ => {
                self.decode(node, value).unwrap_or_else(|| Fault::Shape(node, value.clone()).into())
            }
        }
    }

    fn apply_rules(&self, node: &'t Node, value: &Data, verdict: Verdict<'t>) -> Verdict<'t> {
        let (mut fit, mut faults) = match verdict {
            Ok(fit) => (fit, Vec::new()),
            Err(faults) if faults[0].is_other_shape() => return Err(faults),
            Err(faults) => (Fit::default(), faults.to_vec()),
        };
        for rule in &node.rules {
            let value = fit.changed.as_ref().unwrap_or(value);
            match rule {
                _ if rule.allows(value) => {}
                Rule::Among(options) if let Some(option) = self.in_other_case(options, value) => {
                    fit = Fit { changed: Some(option.clone()), is_mended: true };
                }
                _ => faults.push(Fault::Rule(rule, value.clone())),
            }
        }
        if self.mode == Mode::Compare {
            let value = fit.changed.as_ref().unwrap_or(value);
            fit.changed = node.rules.iter().find_map(|rule| plainest(rule, value)).or(fit.changed);
        }
        if faults.is_empty() { Ok(fit) } else { Err(faults.into()) }
    }

    /// The one option that differs from `value` only in letter case.
    fn in_other_case<'a>(&self, options: &'a [Data], value: &Data) -> Option<&'a Data> {
        let (Data::Text(text), Mode::Mend) = (value, self.mode) else { return None };
        let lower = |text: &'a str| text.chars().flat_map(char::to_lowercase);
        let sent = || text.chars().flat_map(char::to_lowercase);
        let is_alike = |option: &&'a Data| matches!(option, Data::Text(it) if lower(it).eq(sent()));
        let mut alike = options.iter().filter(is_alike);
        alike.next().filter(|_| alike.next().is_none())
    }

    /// Mends an object or a list that was sent inside a string.
    fn decode(&mut self, node: &'t Node, value: &Data) -> Option<Verdict<'t>> {
        let (Shape::List(_) | Shape::Object(_), Data::Text(text), Mode::Mend) =
            (&node.shape, value, self.mode)
        else {
            return None;
        };
        let known = self.memory.get_or_insert_default().decoded.entry(text.clone());
        let decoded = known.or_insert_with(|| Data::parse(text).ok()).clone()?;
        matches!(
            (&node.shape, &decoded),
            (Shape::List(_), Data::List(_)) | (Shape::Object(_), Data::Object(_))
        )
        .then(|| self.descend(node, &decoded))
        .map(|verdict| Ok(Fit { changed: verdict?.changed.or(Some(decoded)), is_mended: true }))
    }

    fn follow(&mut self, target: usize, value: &Data) -> Verdict<'t> {
        let identity = match value {
            Data::List(items) => Identity::Address(items.as_ptr().addr()),
            Data::Object(entries) => Identity::Address(entries.as_ptr().addr()),
            scalar => Identity::Scalar(scalar.to_string()),
        };
        let (key, verdicts) =
            ((target, identity), &mut self.memory.get_or_insert_default().verdicts);
        if let Some((verdict, _)) = verdicts.get(&key) {
            return verdict.clone();
        }
        // This stands for a reference that only leads back to itself.
        verdicts.insert(key.clone(), (Fault::TooDeep.into(), value.clone()));
        let verdict = self.judge(&self.tree.targets[target], value);
        self.memory.get_or_insert_default().verdicts.insert(key, (verdict.clone(), value.clone()));
        verdict
    }

    /// Takes the first change that a member makes. The next round shows it to the others.
    fn all(&mut self, members: impl IntoIterator<Item = &'t Node>, value: &Data) -> Verdict<'t> {
        let (mut whole, mut faults) = (Fit::default(), Vec::new());
        for member in members {
            match self.judge(member, value) {
                Ok(fit) if whole.changed.is_none() => whole = fit,
                Ok(_) => {}
                Err(found) if found[0].is_other_shape() => return Err(found),
                Err(found) => faults.push(Fault::Within(Step::Same, found)),
            }
        }
        if faults.is_empty() { Ok(whole) } else { Err(faults.into()) }
    }

    /// Picks the first branch that takes the value without a mend, or else the only way to mend it.
    fn choose(
        &mut self,
        union: &'t Node,
        branches: &'t [Node],
        choice: Choice,
        value: &Data,
    ) -> Verdict<'t> {
        if let Some(number) = self.as_decimal(branches, value) {
            return Ok(Fit { changed: Some(number), is_mended: false });
        }
        // Branches that lack some of their keywords may overlap where the real ones do not.
        let is_exclusive = choice == Choice::OneOf && self.tree.left_out.is_empty();
        let (mut exact, mut mended, mut failed) = (None, Vec::new(), Vec::new());
        for branch in branches {
            match self.judge(branch, value) {
                Ok(fit) if fit.is_mended => mended.push(fit),
                Ok(fit) if !is_exclusive => return Ok(fit),
                Ok(_) if exact.is_some() => return Fault::Ambiguous(value.clone()).into(),
                Ok(fit) => exact = Some(fit),
                Err(faults) => failed.push(faults),
            }
        }
        let is_clear = mended.windows(2).all(|pair| pair[0].changed == pair[1].changed);
        match exact.or(mended.pop().filter(|_| is_clear)) {
            Some(fit) => Ok(fit),
            None if is_clear => Err(explain::of_union(union, failed, value)),
            None => Fault::Ambiguous(value.clone()).into(),
        }
    }

    /// A decimal may be sent as a number or as a string, with any trailing zeros.
    fn as_decimal(&self, branches: &[Node], value: &Data) -> Option<Data> {
        let (Mode::Compare, Data::Text(text)) = (self.mode, value) else { return None };
        let takes_numbers = branches.iter().any(|branch| matches!(branch.shape, Shape::Number));
        Data::parse(text).ok().filter(|number| takes_numbers && matches!(number, Data::Number(_)))
    }
}

/// One spelling for all that a rule shows to mean the same: a set in any order, a time in any zone.
fn plainest(rule: &Rule, value: &Data) -> Option<Data> {
    match (rule, value) {
        (Rule::Format(format), Data::Text(text)) => Some(Data::Text(format.meaning(text)?.into())),
        (Rule::Unique, Data::List(items)) => {
            let mut items = items.to_vec();
            items.sort_by_cached_key(Data::sorted_text);
            Some(Data::List(items.into()))
        }
        _ => None,
    }
}

impl<'t> From<Fault<'t>> for Verdict<'t> {
    fn from(fault: Fault<'t>) -> Self {
        Err(Rc::new([fault]))
    }
}
