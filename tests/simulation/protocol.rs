//! The three wire protocols, answered in memory.

use tool_runtime::provider::Provider;
use tool_runtime::testing::Script;
use tool_runtime::{Agent, Anthropic, OpenAi, Toolset};

use crate::scripted::scripted;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Protocol {
    Messages,
    Responses,
    Chat,
}

impl Protocol {
    pub(crate) const ALL: [Self; 3] = [Self::Messages, Self::Responses, Self::Chat];

    /// The usual model, and one that a deploy moves to.
    pub(crate) fn models(self) -> [&'static str; 2] {
        match self {
            Self::Messages => ["claude-sonnet-5-6", "claude-opus-4-6"],
            Self::Responses => ["gpt-6-sol", "gpt-6-luna"],
            Self::Chat => ["qwen3", "llama4"],
        }
    }

    pub(crate) fn agent(self, model: &str, script: &Script, tools: Toolset) -> Agent {
        let transport = scripted(script);
        let provider: Box<dyn Provider> = match self {
            Self::Messages => Box::new(Anthropic::new(model, "key").transport(transport)),
            Self::Responses => Box::new(OpenAi::new(model, "key").transport(transport)),
            Self::Chat => Box::new(
                OpenAi::compatible("http://localhost/v1", model).unwrap().transport(transport),
            ),
        };
        Agent::new(provider, tools)
    }
}
