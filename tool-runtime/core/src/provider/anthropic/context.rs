//! Ways in which the server keeps a long conversation within the context window. It edits only
//! what the model reads, so the history stays as it is.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::conversation::ErrorKind;

const LEAST_COMPACTED_TOKENS: u64 = 50_000;

/// Has the server replace older messages with a summary: see
/// [`Anthropic::compact`](super::Anthropic::compact).
#[derive(Clone, Debug)]
#[must_use]
pub struct Compaction(Value);

impl Compaction {
    /// Starts at 150,000 input tokens.
    pub fn new() -> Self {
        Self(json!({"type": "compact_20260112"}))
    }

    /// Starts at this many input tokens, 50,000 or more.
    pub fn above_tokens(mut self, tokens: u64) -> Self {
        self.0["trigger"] = amount("input_tokens", tokens);
        self
    }

    /// Says how to write the summary, in place of the server's instructions.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.0["instructions"] = instructions.into().into();
        self
    }
}

impl Default for Compaction {
    fn default() -> Self {
        Self::new()
    }
}

/// Has the server hide the oldest results of tools: see
/// [`Anthropic::clear_results`](super::Anthropic::clear_results).
#[derive(Clone, Debug)]
#[must_use]
pub struct Clearing(Value);

impl Clearing {
    /// Starts at 100,000 input tokens, and keeps the last three results.
    pub fn new() -> Self {
        Self(json!({"type": "clear_tool_uses_20250919"}))
    }

    /// Starts at this many input tokens.
    pub fn above_tokens(self, tokens: u64) -> Self {
        self.set("trigger", amount("input_tokens", tokens))
    }

    /// Starts at this many calls instead.
    pub fn above_calls(self, calls: u64) -> Self {
        self.set("trigger", amount("tool_uses", calls))
    }

    /// Keeps the results of this many of the latest calls.
    pub fn keep(self, calls: u64) -> Self {
        self.set("keep", amount("tool_uses", calls))
    }

    /// Clears only if that frees this many tokens, since each clearing voids the cache.
    pub fn at_least_tokens(self, tokens: u64) -> Self {
        self.set("clear_at_least", amount("input_tokens", tokens))
    }

    /// Never clears the results of these tools.
    pub fn except(self, tools: impl IntoIterator<Item: Into<String>>) -> Self {
        self.set("exclude_tools", tools.into_iter().map(Into::<String>::into).collect())
    }

    /// Clears the arguments of those calls too.
    pub fn with_arguments(self) -> Self {
        self.set("clear_tool_inputs", true.into())
    }

    fn set(mut self, option: &str, value: Value) -> Self {
        self.0[option] = value;
        self
    }
}

impl Default for Clearing {
    fn default() -> Self {
        Self::new()
    }
}

fn amount(unit: &str, value: u64) -> Value {
    json!({"type": unit, "value": value})
}

#[derive(Clone, Default)]
pub(super) struct Edits {
    pub(super) thinking_turns: Option<u32>,
    pub(super) results: Option<Clearing>,
    pub(super) compaction: Option<Compaction>,
}

impl Edits {
    pub(super) fn any(&self) -> bool {
        self.thinking_turns.is_some() || self.results.is_some() || self.compaction.is_some()
    }

    /// The value of `context_management`, in the order that the API demands. A history that
    /// `has_summary` can only be sent with compaction on.
    pub(super) fn field(
        &self,
        has_summary: bool,
        betas: &mut BTreeSet<&str>,
    ) -> Result<Option<Value>, ErrorKind> {
        let thinking = self.thinking_turns.map(|turns| {
            let keep = amount("thinking_turns", turns.max(1).into());
            json!({"type": "clear_thinking_20251015", "keep": keep})
        });
        let results = self.results.clone().map(|clearing| clearing.0);
        let mut edits: Vec<_> = thinking.into_iter().chain(results).collect();
        if !edits.is_empty() {
            betas.insert("context-management-2025-06-27");
        }
        if let Some(Compaction(edit)) =
            self.compaction.clone().or_else(|| has_summary.then(Compaction::new))
        {
            if edit["trigger"]["value"].as_u64().is_some_and(|at| at < LEAST_COMPACTED_TOKENS) {
                return Err(ErrorKind::Config(format!(
                    "compaction cannot start below {LEAST_COMPACTED_TOKENS} tokens"
                )));
            }
            betas.insert("compact-2026-01-12");
            edits.push(edit);
        }
        Ok((!edits.is_empty()).then(|| json!({"edits": edits})))
    }
}
