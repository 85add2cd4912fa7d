//! Which model an example talks to: the one asked for, Claude if there is a key, or else a script.

use std::env;

use anyhow::{Context, Result};
use clap::ValueEnum;
use tool_runtime::testing::{Request, ScriptedModel, Turn};
use tool_runtime::{Agent, Anthropic, OpenAi, Toolset};

const CLAUDE: &str = "claude-sonnet-5-6";

#[derive(clap::Args)]
pub(crate) struct ModelChoice {
    /// The API to use [default: compatible with --base-url, otherwise anthropic]
    #[arg(long)]
    provider: Option<Provider>,
    /// The model's id [default on anthropic: claude-sonnet-5-6]
    #[arg(long)]
    model: Option<String>,
    /// The provider's address. The only key that goes there is the one in MODEL_API_KEY
    #[arg(long)]
    base_url: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Provider {
    /// The Messages API, with ANTHROPIC_API_KEY
    Anthropic,
    /// The Responses API, with OPENAI_API_KEY
    Openai,
    /// Chat Completions at --base-url
    Compatible,
    /// Chat Completions at http://localhost:11434/v1
    Ollama,
}

impl ModelChoice {
    /// Whether a script plays the model, because there is neither a choice nor a key.
    pub(crate) fn is_scripted(&self) -> bool {
        let key = variable("ANTHROPIC_API_KEY").or(variable("ANTHROPIC_AUTH_TOKEN"));
        self.provider.is_none() && self.base_url.is_none() && key.is_none()
    }

    /// An agent with these tools. If there is no real model, `stand_in` plays one.
    pub(crate) async fn agent(
        &self,
        tools: Toolset,
        stand_in: fn(&Request) -> Turn,
    ) -> Result<Agent> {
        if !self.is_scripted() {
            return self.real_agent(tools);
        }
        eprintln!(
            "ANTHROPIC_API_KEY is not set, so a scripted model on loopback stands in for Claude.\n\
             The tools, the agent loop and the HTTP client are real.\n\
             For a model on this machine, add `--provider ollama --model NAME`.\n"
        );
        // It serves for as long as the program runs.
        let model = Box::leak(Box::new(ScriptedModel::from_fn(stand_in).await));
        Ok(Agent::new(model.anthropic(self.model.as_deref().unwrap_or(CLAUDE)), tools))
    }

    fn real_agent(&self, tools: Toolset) -> Result<Agent> {
        let (url, key) = (self.base_url.as_deref(), variable("MODEL_API_KEY"));
        let provider = self.provider.or(url.map(|_| Provider::Compatible));
        let model = match (provider, self.model.as_deref()) {
            (None | Some(Provider::Anthropic), model) => model.unwrap_or(CLAUDE),
            (_, model) => model.context("name the model with --model")?,
        };
        let compatible = |url| {
            Ok::<_, anyhow::Error>(key.iter().fold(OpenAi::compatible(url, model)?, OpenAi::key))
        };
        // A local server takes any key.
        let any_key = key.as_deref().unwrap_or("none");
        Ok(match (provider.unwrap_or(Provider::Anthropic), url) {
            (Provider::Anthropic, None) => Agent::new(Anthropic::from_env(model)?, tools),
            (Provider::Anthropic, Some(url)) => {
                Agent::new(Anthropic::new(model, any_key).base_url(url), tools)
            }
            (Provider::Openai, None) => Agent::new(OpenAi::from_env(model)?, tools),
            (Provider::Openai, Some(url)) => {
                Agent::new(OpenAi::new(model, any_key).base_url(url), tools)
            }
            (Provider::Ollama, None) => Agent::new(compatible("http://localhost:11434/v1")?, tools),
            (_, url) => {
                Agent::new(compatible(url.context("name the server with --base-url")?)?, tools)
            }
        })
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}
