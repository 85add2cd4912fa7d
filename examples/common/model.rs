//! Which model an example talks to: a real one if there is a key, and otherwise a script.

use std::env;

use anyhow::Result;
use tool_runtime::testing::{Request, ScriptedModel, Turn};
use tool_runtime::{Agent, Anthropic, Toolset};

#[derive(clap::Args)]
pub(crate) struct ModelChoice {
    /// The model's id
    #[arg(long, default_value = "claude-sonnet-5-6")]
    model: String,
}

impl ModelChoice {
    /// An agent with these tools. Without a key, `stand_in` plays the model.
    pub(crate) async fn agent(
        &self,
        tools: Toolset,
        stand_in: fn(&Request) -> Turn,
    ) -> Result<Agent> {
        if has_key() {
            return Ok(Agent::new(Anthropic::from_env(&self.model)?, tools));
        }
        eprintln!(
            "ANTHROPIC_API_KEY is not set, so a scripted model on loopback stands in for Claude.\n\
             The tools, the agent loop and the HTTP client are real.\n"
        );
        // It serves for as long as the program runs.
        let model = Box::leak(Box::new(ScriptedModel::from_fn(stand_in).await));
        Ok(Agent::new(model.anthropic(&self.model), tools))
    }
}

pub(crate) fn has_key() -> bool {
    let is_set = |name| env::var(name).is_ok_and(|value| !value.trim().is_empty());
    is_set("ANTHROPIC_API_KEY") || is_set("ANTHROPIC_AUTH_TOKEN")
}
