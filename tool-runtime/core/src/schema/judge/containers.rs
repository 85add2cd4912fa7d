//! The walk through lists and objects. One in which nothing changes is not copied.

use smol_str::SmolStr;

use super::{Fault, Fit, Mode, Step, Verdict, Walk};
use crate::schema::Data;
use crate::schema::tree::{List, Object, Property};

/// What the walk has found among the members of one container.
#[derive(Default)]
struct Findings<'t> {
    /// By position. `None` removes the member.
    changes: Vec<(usize, Option<Data>)>,
    is_mended: bool,
    faults: Vec<Fault<'t>>,
}

impl<'t> Findings<'t> {
    fn note(&mut self, position: usize, step: impl FnOnce() -> Step, verdict: Verdict<'t>) {
        match verdict {
            Ok(Fit { changed: None, .. }) => {}
            Ok(Fit { changed, is_mended }) => {
                self.changes.push((position, changed));
                self.is_mended |= is_mended;
            }
            Err(faults) => self.faults.push(Fault::Within(step(), faults)),
        }
    }

    fn verdict(
        self,
        changed: impl FnOnce(Vec<(usize, Option<Data>)>) -> Option<Data>,
    ) -> Verdict<'t> {
        match self.faults.is_empty() {
            true => Ok(Fit { changed: changed(self.changes), is_mended: self.is_mended }),
            false => Err(self.faults.into()),
        }
    }
}

/// `members` after the `changes`, which are in order.
fn apply<'a>(
    members: impl Iterator<Item = &'a Data>,
    changes: Vec<(usize, Option<Data>)>,
) -> impl Iterator<Item = Option<Data>> {
    let mut changes = changes.into_iter().peekable();
    members.enumerate().map(move |(position, member)| {
        changes
            .next_if(|(at, _)| *at == position)
            .map_or_else(|| Some(member.clone()), |(_, to)| to)
    })
}

impl<'t> Walk<'t> {
    pub(super) fn list(&mut self, list: &'t List, items: &[Data]) -> Verdict<'t> {
        let mut findings = Findings::default();
        for (index, item) in items.iter().enumerate() {
            let verdict = self.judge(list.first.get(index).unwrap_or(&list.rest), item);
            findings.note(index, || Step::Index(index), verdict);
        }
        findings.verdict(|changes| {
            (!changes.is_empty())
                .then(|| Data::List(apply(items.iter(), changes).flatten().collect()))
        })
    }

    pub(super) fn object(&mut self, object: &'t Object, value: &Data) -> Verdict<'t> {
        if let Some((name, tag)) = &object.tag
            && !value.get(name).is_some_and(|sent| self.may_be_tag(tag, sent))
        {
            return Fault::Tag(name, tag, value.get(name).cloned()).into();
        }
        let (entries, mut findings, mut given) = (value.entries(), Findings::default(), 0);
        for (position, (key, field)) in entries.iter().enumerate() {
            // Models mostly write the keys in the order that they were shown.
            let expected =
                object.properties.get(position).filter(|it| it.name.as_str() == key.as_str());
            let property = expected.or_else(|| object.property(key));
            if property.is_some_and(|property| self.leaves_out(property, field)) {
                findings.changes.push((position, None));
                findings.is_mended |= !self.tree.is_derived;
                continue;
            }
            given += usize::from(property.is_some());
            match self.field(object, property, key, field) {
                Some(verdict) => findings.note(position, || Step::Key(key.clone()), verdict),
                None => findings.faults.push(Fault::Unknown(key.clone(), object)),
            }
        }

        let mut defaults = Vec::new();
        for property in object.properties.iter().filter(|_| given < object.properties.len()) {
            let is_hidden = self.mode == Mode::Compare && self.tree.has_hidden_default(property);
            let matters = property.is_required || property.default.is_some() || is_hidden;
            if !matters
                || value.get(&property.name).is_some_and(|it| !self.leaves_out(property, it))
            {
                continue;
            } else if property.is_required {
                findings.faults.push(Fault::Missing(&property.name, &property.node));
            } else if is_hidden {
                defaults.push((property.name.clone(), Data::Marker));
            } else {
                defaults.extend(self.default(property).map(|value| (property.name.clone(), value)));
            }
        }
        let missing = object.also_required.iter().filter(|name| value.get(name).is_none());
        findings.faults.extend(missing.map(|name| Fault::Missing(name, &object.others)));

        findings.verdict(|changes| {
            (!changes.is_empty() || !defaults.is_empty()).then(|| {
                let values = apply(entries.iter().map(|(_, value)| value), changes);
                let kept = entries
                    .iter()
                    .zip(values)
                    .filter_map(|((key, _), to)| Some((key.clone(), to?)));
                Data::object(kept.chain(defaults))
            })
        })
    }

    fn may_be_tag(&self, tag: &Data, sent: &Data) -> bool {
        let is_respelt = || self.in_other_case(std::slice::from_ref(tag), sent).is_some();
        sent == tag || matches!(sent, Data::Marker) || is_respelt()
    }

    /// Whether `value` is a `null` that stands for leaving the property out.
    fn leaves_out(&mut self, property: &'t Property, value: &Data) -> bool {
        let may_mend = self.mode != Mode::Exact;
        value.is_null()
            && (property.null.is_none() || may_mend && self.judge(&property.node, value).is_err())
    }

    /// `None` for a key that the object does not take.
    fn field(
        &mut self,
        object: &'t Object,
        property: Option<&'t Property>,
        key: &SmolStr,
        value: &Data,
    ) -> Option<Verdict<'t>> {
        if object
            .keys
            .as_ref()
            .is_some_and(|keys| !self.tree.allows(keys, &Data::Text(key.clone())))
        {
            return None;
        }
        let mut patterned =
            object.patterned.iter().filter(|(keys, _)| keys.is_match(key)).peekable();
        Some(match (property, patterned.peek()) {
            (Some(Property { null: Some(Data::Cleared), .. }), _)
                if matches!(value, Data::Null) =>
            {
                Ok(Fit { changed: Some(Data::Cleared), is_mended: false })
            }
            (Some(property), None) => self.judge(&property.node, value),
            (None, None) if matches!(object.others.shape, super::Shape::Never) => return None,
            (None, None) => self.judge(&object.others, value),
            (_, Some(_)) => {
                let listed = property.map(|property| &property.node);
                self.all(listed.into_iter().chain(patterned.map(|(_, node)| node)), value)
            }
        })
    }

    /// A default that breaks its own schema, as serde's empty string can, is left to the parser.
    fn default(&mut self, property: &'t Property) -> Option<Data> {
        let is_wanted =
            self.mode == Mode::Compare || self.mode == Mode::Mend && property.is_filled_in;
        let default = property.default.as_ref().filter(|_| is_wanted)?;
        let fit = self.judge(&property.node, default).ok().filter(|fit| !fit.is_mended)?;
        Some(fit.changed.unwrap_or_else(|| default.clone()))
    }
}
