//! A model as it is named on the command line.

use std::str::FromStr;

use crate::provider::Provider;
use crate::{Agent, Anthropic, Error, Toolset};

#[derive(Clone)]
pub(super) enum Model {
    Anthropic(String),
}

impl FromStr for Model {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':').filter(|(_, id)| !id.is_empty()) {
            Some(("anthropic", id)) => Ok(Self::Anthropic(id.into())),
            Some(("openai", _)) => Err("this app was built without the `openai` feature".into()),
            _ if text.starts_with("claude") => Ok(Self::Anthropic(text.into())),
            _ => Err("say whose model it is: anthropic:MODEL or openai:MODEL".into()),
        }
    }
}

impl Model {
    /// A provider that can write definitions, and has no key to send them with.
    pub(super) fn offline(&self) -> Box<dyn Provider> {
        match self {
            Self::Anthropic(id) => Box::new(Anthropic::new(id, "")),
        }
    }

    pub(super) fn agent(&self, tools: Toolset) -> Result<Agent, Error> {
        Ok(match self {
            Self::Anthropic(id) => Agent::new(Anthropic::from_env(id)?, tools),
        })
    }
}

/// Calls `use_them` with the providers of `models`.
pub(super) fn with_providers<T>(
    models: &[Model],
    use_them: impl FnOnce(&[&dyn Provider]) -> T,
) -> T {
    let providers: Vec<_> = models.iter().map(Model::offline).collect();
    use_them(&providers.iter().map(Box::as_ref).collect::<Vec<_>>())
}
