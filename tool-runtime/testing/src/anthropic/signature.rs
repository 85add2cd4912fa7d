//! Thinking signatures that name the thought and the history before it.
//!
//! They need no state, so a saved conversation can resume against another scripted model.

use std::hash::{Hash, Hasher};

use fnv::FnvHasher;
use serde_json::Value;

use super::history::content;
use crate::wire::{entries, items, string};

const MARK: &str = "scripted";

/// A running digest of the system prompt, the tools and the blocks so far.
pub(super) struct Prefix(FnvHasher);

pub(super) enum Verdict {
    /// Also given to a signature that a scripted model did not make, which cannot be judged.
    Valid,
    ThoughtChanged,
    HistoryChanged,
}

impl Prefix {
    pub(super) fn new(body: &Value) -> Self {
        let mut prefix = Self(FnvHasher::default());
        content(&body["system"]).iter().for_each(|block| prefix.push("system", block));
        items(&body["tools"]).iter().for_each(|tool| prefix.push("tool", tool));
        prefix
    }

    pub(super) fn push(&mut self, role: &str, block: &Value) {
        // Clients have to drop blank text, and are free to move cache breakpoints.
        if block["type"] != "text" || !string(&block["text"]).trim().is_empty() {
            role.hash(&mut self.0);
            digest(block, &mut self.0);
        }
    }

    pub(super) fn sign(&self, thought: &str) -> String {
        let mut hasher = FnvHasher::default();
        thought.hash(&mut hasher);
        format!("{MARK}{:016x}+{:016x}", hasher.finish(), self.0.finish())
    }

    pub(super) fn verify(&self, thought: &str, signature: &str) -> Verdict {
        let expected = self.sign(thought);
        if signature == expected || !signature.starts_with(MARK) {
            Verdict::Valid
        } else if signature.split('+').next() == expected.split('+').next() {
            Verdict::HistoryChanged
        } else {
            Verdict::ThoughtChanged
        }
    }
}

fn digest(value: &Value, hasher: &mut FnvHasher) {
    match value {
        Value::Object(_) => {
            let mut fields: Vec<_> = entries(value).filter(|f| f.0 != "cache_control").collect();
            fields.sort_by_key(|(key, _)| *key);
            fields.len().hash(hasher);
            for (key, value) in fields {
                key.hash(hasher);
                digest(value, hasher);
            }
        }
        Value::Array(values) => {
            values.len().hash(hasher);
            values.iter().for_each(|value| digest(value, hasher));
        }
        scalar => scalar.hash(hasher),
    }
}
