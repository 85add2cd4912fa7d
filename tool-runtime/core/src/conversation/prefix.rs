//! The tools and system prompt that a conversation is sent with.
//!
//! Caches and thinking signatures hold only while these stay the same byte for byte, so each
//! conversation pins them, and changes them in the gentlest way that the provider has.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hasher;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Conversation, Message, Part, Role};
use crate::tool::Content;

/// A toolset as one model is sent it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Declaration {
    /// The API's name.
    pub api: String,
    /// The model's id.
    pub model: String,
    /// The entries of the request's list of tools.
    pub tools: Vec<Definition>,
    /// The beta features that they need.
    pub betas: BTreeSet<String>,
}

/// One entry of a request's list of tools.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Definition {
    /// The tool's name.
    pub name: String,
    /// The entry as JSON text.
    pub json: String,
    /// Whether it goes out strict.
    pub strict: bool,
    /// Why it does not, if it was meant to.
    #[serde(skip)]
    pub not_strict_because: Option<String>,
    /// Tells a changed tool from one that only won or lost its place in the strict budget.
    fingerprint: String,
}

impl Definition {
    /// An entry without the strict flag.
    pub fn new(name: &str, json: String) -> Self {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(json.as_bytes());
        let fingerprint = format!("{:016x}", hasher.finish());
        Self { name: name.into(), json, strict: false, not_strict_because: None, fingerprint }
    }

    /// The same tool with the strict flag, written as `json`.
    #[must_use]
    pub(crate) fn into_strict(self, json: String) -> Self {
        Self { json, strict: true, ..self }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pinned {
    pub(super) declaration: Arc<Declaration>,
    system: Option<Arc<str>>,
    /// Fingerprints of the tools that messages have added since, and `None` for the removed.
    changes: BTreeMap<String, Option<String>>,
    /// How many messages there were at pinning. Changes of tools among them no longer apply.
    pub(super) since: usize,
    /// The history has thinking that was signed under another prefix.
    stale_thinking: bool,
}

/// A change of tools that joins the history together with the reply to it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Amendment {
    pub(crate) message: Message,
    changes: BTreeMap<String, Option<String>>,
}

/// What a request is sent with.
pub(crate) struct Prefix<'a> {
    pub(crate) declaration: &'a Declaration,
    pub(crate) system: Option<&'a str>,
    pub(crate) messages: Vec<&'a Message>,
    pub(crate) stale_thinking: bool,
}

impl Pinned {
    fn fingerprints(&self) -> BTreeMap<&str, &str> {
        let mut current = fingerprints(&self.declaration);
        for (name, change) in &self.changes {
            match change {
                Some(fingerprint) => current.insert(name, fingerprint),
                None => current.remove(name.as_str()),
            };
        }
        current
    }

    /// A provider's toolset is one entry without a name, so no message can refer to it.
    fn can_remove(&self, name: &str) -> bool {
        let entry = self.declaration.tools.iter().find(|tool| tool.name == name);
        entry.is_none_or(|entry| entry.json.contains(&format!(r#""name":"{name}""#)))
    }
}

fn fingerprints(declaration: &Declaration) -> BTreeMap<&str, &str> {
    declaration.tools.iter().map(|tool| (&*tool.name, &*tool.fingerprint)).collect()
}

impl Conversation {
    /// Brings the pinned prefix in line with what the agent has now.
    ///
    /// An equivalent prefix stays. Added and removed tools become a message, if `announce` can
    /// write its blocks. Anything else is pinned anew.
    pub(super) fn reconcile(
        &mut self,
        fresh: &Arc<Declaration>,
        system: Option<&Arc<str>>,
        announce: impl FnOnce(&[&str], &[&str]) -> Option<Vec<String>>,
    ) -> Option<Amendment> {
        let comparable = self.0.pinned.as_mut().filter(|pinned| {
            let known = &pinned.declaration;
            (&known.api, &known.model, pinned.system.as_ref()) == (&fresh.api, &fresh.model, system)
        });
        if let Some(pinned) = comparable {
            if pinned.changes.is_empty() && pinned.declaration == *fresh {
                // A loaded conversation lets go of its own copy.
                pinned.declaration = Arc::clone(fresh);
                return None;
            }
            let (old, new) = (pinned.fingerprints(), fingerprints(fresh));
            let added: Vec<_> =
                new.keys().copied().filter(|name| old.get(name) != new.get(name)).collect();
            let removed: Vec<_> =
                old.keys().copied().filter(|name| !new.contains_key(name)).collect();
            if added.is_empty() && removed.is_empty() {
                return None;
            }
            let changes = (added.iter().chain(&removed))
                .map(|name| (name.to_string(), new.get(name).map(|print| print.to_string())))
                .collect();
            let can_tell = !added.iter().any(|name| old.contains_key(name))
                && removed.iter().all(|name| pinned.can_remove(name));
            if let Some(blocks) = announce(&added, &removed).filter(|_| can_tell)
                && self.has_reply()
            {
                let message = Message::new(Role::System, blocks.iter().map(String::as_str), None);
                return Some(Amendment { message, changes });
            }
        }
        self.pin(fresh, system);
        None
    }

    pub(super) fn pin(&mut self, fresh: &Arc<Declaration>, system: Option<&Arc<str>>) {
        let same_bytes = self.0.pinned.take().is_some_and(|old| {
            let json = |declaration| Vec::from_iter(Declaration::entries(declaration));
            (json(&old.declaration), old.system.as_ref()) == (json(fresh), system)
                && old.changes.is_empty()
                && !old.stale_thinking
        });
        self.0.pinned = Some(Pinned {
            declaration: Arc::clone(fresh),
            system: system.cloned(),
            changes: BTreeMap::new(),
            since: self.messages().len(),
            stale_thinking: !same_bytes && self.has_thinking(),
        });
    }

    pub(super) fn amend(&mut self, amendment: Amendment) {
        self.0.messages.push(amendment.message);
        if let Some(pinned) = &mut self.0.pinned {
            pinned.changes.extend(amendment.changes);
        }
    }

    /// The pinned prefix and the messages that go with it.
    pub(crate) fn prefix(&self) -> Option<Prefix<'_>> {
        let pinned = self.0.pinned.as_ref()?;
        let applies = |(at, message): &(usize, &Message)| {
            *at >= pinned.since || message.role() != Role::System
        };
        Some(Prefix {
            declaration: &pinned.declaration,
            system: pinned.system.as_deref(),
            messages: self
                .messages()
                .iter()
                .enumerate()
                .filter(applies)
                .map(|(_, message)| message)
                .collect(),
            stale_thinking: pinned.stale_thinking,
        })
    }

    fn replies(&self) -> impl Iterator<Item = &Message> {
        self.messages().iter().filter(|message| message.role() == Role::Assistant)
    }

    fn has_reply(&self) -> bool {
        self.replies().next().is_some()
    }

    fn has_thinking(&self) -> bool {
        self.replies().flat_map(Message::parts).any(|part| {
            matches!(part, Part::Content(Content::Block(block))
                if block["type"] == "thinking" || block["type"] == "redacted_thinking")
        })
    }
}

impl Declaration {
    /// The tools as they were defined for `api` and `model`.
    pub fn new(api: &str, model: &str, tools: Vec<Definition>) -> Self {
        Self { api: api.into(), model: model.into(), tools, betas: BTreeSet::new() }
    }

    /// The JSON text of each entry.
    pub fn entries(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().map(|tool| tool.json.as_str())
    }

    /// Whether this makes a tool strict that `other` does not.
    pub(crate) fn is_stricter_than(&self, other: &Self) -> bool {
        let strict = |of: &'_ Self| -> BTreeSet<String> {
            of.tools.iter().filter(|tool| tool.strict).map(|tool| tool.name.clone()).collect()
        };
        !strict(self).is_subset(&strict(other))
    }
}
