//! A toolset as one model is sent it, and what that model can do.

use std::collections::BTreeSet;
use std::fmt;
use std::hash::Hasher;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Request, State, StrictBudget};
use crate::conversation::{ApiError, Message, Turn};
use crate::schema::Dialect;
use crate::tool::Tool;

/// A toolset as one model is sent it.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// What the model can do with them. A saved conversation does not keep this.
    #[serde(skip)]
    pub abilities: Abilities,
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
    pub(crate) fingerprint: String,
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

impl Declaration {
    /// The tools as they were defined for `api` and `model`.
    pub fn new(api: &str, model: &str, tools: Vec<Definition>) -> Self {
        Self {
            api: api.into(),
            model: model.into(),
            tools,
            betas: BTreeSet::new(),
            abilities: Abilities::default(),
        }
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

/// What a provider can do beyond text and calls. By default, none of it.
///
/// It is a value that comes with the [`Declaration`], so that a provider which wraps another cannot
/// forget to pass any of it on.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Abilities {
    /// The dialect and the budget that the tools were made strict with, for reports.
    pub strict: Option<(Dialect, StrictBudget)>,
    /// The tools that stay out of the context until a search finds them, for reports.
    pub deferred: BTreeSet<String>,
    /// The API holds the answer to the schema that was given to
    /// [`declare`](super::Provider::declare). If not, the model is asked for it in words, and
    /// [`Request::answer`] is `None`. The answer is checked locally either way.
    pub enforces_answer: bool,
    /// It encodes a request that [only counts](Request::only_counts) tokens.
    pub counts_tokens: bool,
    /// What it does that depends on the conversation.
    pub extension: Option<Arc<dyn Extension>>,
}

impl Abilities {
    pub(crate) fn enforces_answer(&self, history: &[Message]) -> bool {
        self.enforces_answer && self.extension.iter().all(|it| it.enforces_answer_after(history))
    }
}

/// The parts of a protocol that few APIs need.
pub trait Extension: fmt::Debug + Send + Sync {
    /// Whether it still [enforces the answer](field@Abilities::enforces_answer) after this history.
    fn enforces_answer_after(&self, history: &[Message]) -> bool {
        let _ = history;
        true
    }

    /// The blocks of a system message that adds and removes tools in mid-conversation, if the model
    /// takes one. Otherwise the conversation gets a new list of tools.
    fn announce(
        &self,
        added: &[&Tool],
        removed: &[&str],
        pinned: &Declaration,
    ) -> Option<Vec<String>> {
        let _ = (added, removed, pinned);
        None
    }

    /// Takes note that `request` has had a reply, and adds to [`Turn::state`] what only the request
    /// can tell. What holds for other conversations too is best learnt here, once it has worked.
    fn remember(&self, request: &Request<'_>, turn: &mut Turn) {
        let _ = (request, turn);
    }

    /// Returns new provider state to retry with, after an error that is otherwise final: without the
    /// id of something that the server has lost, say. It is kept only if a reply comes.
    fn recover(&self, request: &Request<'_>, error: &ApiError) -> Option<State> {
        let _ = (request, error);
        None
    }
}
