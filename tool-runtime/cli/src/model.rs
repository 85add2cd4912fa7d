//! A model as it is named on the command line.

use std::str::FromStr;

use tool_runtime_core::provider::Provider;
use tool_runtime_core::{Agent, Anthropic, Error, OpenAi, Toolset};

#[derive(Clone)]
pub(super) enum Model {
    Anthropic(String),
    OpenAi(String),
    Compatible(Box<OpenAi>),
}

impl FromStr for Model {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(at) = text.find("@http") {
            let provider = OpenAi::compatible(&text[at + 1..], &text[..at]);
            return provider.map(Box::new).map(Self::Compatible).map_err(|error| error.to_string());
        }
        match text.split_once(':').filter(|(_, id)| !id.is_empty()) {
            Some(("anthropic", id)) => Ok(Self::Anthropic(id.into())),
            Some(("openai", id)) => Ok(Self::OpenAi(id.into())),
            _ if text.starts_with("claude") => Ok(Self::Anthropic(text.into())),
            _ => Err("say whose model it is: anthropic:MODEL, openai:MODEL or MODEL@URL".into()),
        }
    }
}

impl Model {
    /// A provider that can write definitions, and has no key to send them with.
    pub(super) fn offline(&self) -> Box<dyn Provider> {
        match self {
            Self::Anthropic(id) => Box::new(Anthropic::new(id, "")),
            Self::OpenAi(id) => Box::new(OpenAi::new(id, "")),
            Self::Compatible(provider) => provider.clone(),
        }
    }

    pub(super) fn agent(&self, tools: Toolset) -> Result<Agent, Error> {
        Ok(match self {
            Self::Anthropic(id) => Agent::new(Anthropic::from_env(id)?, tools),
            Self::OpenAi(id) => Agent::new(OpenAi::from_env(id)?, tools),
            Self::Compatible(provider) => Agent::new(OpenAi::clone(provider), tools),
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
