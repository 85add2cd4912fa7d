//! A request's headers and settings.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::errors::FORCING_ADVICE;
use super::state::{CONTAINER, STALE, SUMMARY};
use super::{Anthropic, hosted};
use crate::conversation::{ErrorKind, Role};
use crate::provider::{Request, Thinking, ToolChoice, add_header};

/// Leaves room for thinking, and is within every model's cap.
const MAX_TOKENS: u32 = 32_000;
/// What the default leaves for the answer beside a large budget for thinking.
const ANSWER_TOKENS: u32 = 8_000;

/// A request with everything decided, and nothing written yet.
pub(super) struct Draft<'a> {
    pub(super) provider: &'a Anthropic,
    pub(super) request: &'a Request<'a>,
    pub(super) betas: BTreeSet<&'a str>,
    pub(super) settings: Map<String, Value>,
    /// How many of the messages a thread holds, together with the tools and the system prompt.
    pub(super) held: Option<usize>,
}

impl Draft<'_> {
    pub(super) fn encode(&self, path: &[&str]) -> Result<reqwest::Request, ErrorKind> {
        let mut http = self.provider.endpoint.post(path, self.body())?;
        for beta in &self.betas {
            add_header(http.headers_mut(), "anthropic-beta", beta)?;
        }
        Ok(http)
    }
}

impl Anthropic {
    pub(super) fn draft<'a>(&'a self, request: &'a Request<'a>) -> Result<Draft<'a>, ErrorKind> {
        let mut betas: BTreeSet<&str> =
            self.betas.iter().chain(&request.tools.betas).map(String::as_str).collect();
        if changes_tools(request) {
            betas.insert("inline-tools-2026-09-15");
        }
        let settings = self.settings(request, &mut betas)?;
        Ok(Draft { provider: self, request, betas, settings, held: None })
    }

    /// The small fields of the body.
    fn settings(
        &self,
        request: &Request<'_>,
        betas: &mut BTreeSet<&str>,
    ) -> Result<Map<String, Value>, ErrorKind> {
        let options = request.options;
        let mut thinking = options.thinking.map(thinking);
        // Only adaptive thinking can drop stale blocks. The app's other choices stand until the
        // server refuses the history, which it does not do on every account.
        let is_adaptive = thinking.as_ref().is_none_or(|chosen| chosen["type"] == "adaptive");
        if request.stale_thinking && self.facts.binds_thinking && is_adaptive
            || request.state.get(STALE).is_some_and(|model| *model == self.model)
        {
            thinking = thinking.filter(|_| is_adaptive);
            betas.insert("thinking-binding-controls-2026-08-01");
            thinking.get_or_insert(json!({"type": "adaptive"}))["block_binding"] =
                json!({"prefix_mismatch_behavior": "drop_block"});
        }
        let max_tokens = match options.thinking {
            Some(Thinking::Budget(budget)) => MAX_TOKENS.max(budget.saturating_add(ANSWER_TOKENS)),
            _ => MAX_TOKENS,
        };
        let stop_sequences = Some(&options.stop_sequences).filter(|stops| !stops.is_empty());
        let fields = [
            ("model", Some(self.model.as_str().into())),
            ("max_tokens", Some(options.max_tokens.unwrap_or(max_tokens).into())),
            ("thinking", thinking),
            ("output_config", options.effort.map(|effort| json!({"effort": effort}))),
            ("stop_sequences", stop_sequences.map(|stops| json!(stops))),
            ("tool_choice", self.tool_choice(request)?),
            ("context_management", self.edits.field(request.state.contains_key(SUMMARY), betas)?),
        ];
        let mut settings =
            fields.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
        options.add_body_fields(
            &mut settings,
            &["cache_control", "messages", "stream", "system", "thread", "tools"],
        )?;
        settings.insert("stream".into(), true.into());
        if let Some(id) = request.state.get(CONTAINER) {
            // The app's own `container`, with skills say, needs the id too.
            if let Value::Object(own) = settings.entry(CONTAINER).or_insert_with(|| id.clone()) {
                own.entry("id").or_insert_with(|| id.clone());
            }
        }
        Ok(settings)
    }

    fn tool_choice(&self, request: &Request<'_>) -> Result<Option<Value>, ErrorKind> {
        let one_at_a_time = request.options.disable_parallel_tool_use;
        if request.tool_choice.is_forced() {
            if self.facts.refuses_forcing {
                return Err(ErrorKind::Config(format!(
                    "{} refuses a forced `tool_choice`. {FORCING_ADVICE}",
                    self.model
                )));
            }
            if matches!(request.options.thinking, Some(Thinking::Budget(_))) {
                let why =
                    "a forced `tool_choice` does not go with `Thinking::Budget`; drop one of them";
                return Err(ErrorKind::Config(why.into()));
            }
        }
        hosted::rules::verify_choice(request)?;
        let mut choice = match request.tool_choice {
            _ if request.tools.tools.is_empty() && !changes_tools(request) => return Ok(None),
            ToolChoice::Auto if !one_at_a_time => return Ok(None),
            ToolChoice::None => return Ok(Some(json!({"type": "none"}))),
            ToolChoice::Auto => json!({"type": "auto"}),
            ToolChoice::Any => json!({"type": "any"}),
            ToolChoice::Tool(name) => json!({"type": "tool", "name": name}),
        };
        if one_at_a_time {
            choice["disable_parallel_tool_use"] = true.into();
        }
        Ok(Some(choice))
    }
}

fn changes_tools(request: &Request<'_>) -> bool {
    request.messages.iter().any(|message| message.role() == Role::System)
}

fn thinking(thinking: Thinking) -> Value {
    match thinking {
        Thinking::Adaptive => json!({"type": "adaptive"}),
        Thinking::Summarized => json!({"type": "adaptive", "display": "summarized"}),
        Thinking::BetweenTools => json!({"type": "between_tools"}),
        Thinking::Budget(tokens) => json!({"type": "enabled", "budget_tokens": tokens}),
        Thinking::Disabled => json!({"type": "disabled"}),
    }
}
