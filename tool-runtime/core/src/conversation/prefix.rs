//! The tools and system prompt that a conversation is sent with.
//!
//! Caches and thinking signatures hold only while these stay the same byte for byte, so each
//! conversation pins them, and changes them in the gentlest way that the provider has.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Conversation, Message, Role};
use crate::provider::Declaration;
use crate::tool::Toolset;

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
}

fn is_same(one: &Arc<Declaration>, other: &Arc<Declaration>) -> bool {
    Arc::ptr_eq(one, other) || (&one.tools, &one.betas) == (&other.tools, &other.betas)
}

fn fingerprints(declaration: &Declaration) -> BTreeMap<&str, &str> {
    declaration.tools.iter().map(|tool| (&*tool.name, &*tool.fingerprint)).collect()
}

impl Conversation {
    /// Brings the pinned prefix in line with what the agent has now.
    ///
    /// An equivalent prefix stays. Added and removed tools become a message, if the provider
    /// can write one. Anything else is pinned anew.
    pub(super) fn reconcile(
        &mut self,
        fresh: &Arc<Declaration>,
        system: Option<&Arc<str>>,
        tools: &Toolset,
    ) -> Option<Amendment> {
        let comparable = self.0.pinned.as_mut().filter(|pinned| {
            let known = &pinned.declaration;
            (&known.api, &known.model, pinned.system.as_ref()) == (&fresh.api, &fresh.model, system)
        });
        if let Some(pinned) = comparable {
            if pinned.changes.is_empty() && is_same(&pinned.declaration, fresh) {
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
            // A changed tool needs a new list, and so does one that the provider added by itself.
            let added: Option<Vec<_>> = added
                .iter()
                .map(|name| tools.get(name).filter(|_| !old.contains_key(name)))
                .collect();
            if let (Some(added), Some(extension)) = (added, &fresh.abilities.extension)
                && let Some(blocks) = extension.announce(&added, &removed, &pinned.declaration)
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

    /// The tools that it was last sent with.
    pub(super) fn pinned(&self) -> Option<&Declaration> {
        self.0.pinned.as_ref().map(|pinned| &*pinned.declaration)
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
        self.replies().any(Message::has_thinking)
    }
}
