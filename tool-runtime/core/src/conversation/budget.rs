//! What one run may spend, and what it has spent.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Prices, ToolCall, Usage, sorted};
use crate::tool::CallLimits;

/// The limit that stopped a run. Each run has its own budget, so resuming goes on from there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Limit {
    /// `max_turns`.
    Turns(u32),
    /// `max_tool_calls`.
    ToolCalls(u32),
    /// `max_total_tokens`.
    Tokens(u64),
    /// `max_cost`.
    Cost(f64),
    /// `max_time` or `deadline`.
    Time(Duration),
    /// `max_repeated_failures`: the model kept making the same failing call of this tool.
    RepeatedFailure(String),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Turns(turns) => {
                write!(f, "the run reached its limit of {turns} turns (`max_turns`)")
            }
            Self::ToolCalls(calls) => write!(f, "the run reached its limit of {calls} tool calls"),
            Self::Tokens(tokens) => write!(f, "the run reached its limit of {tokens} tokens"),
            Self::Cost(cost) => write!(f, "the run reached its cost limit of {cost}"),
            Self::Time(time) => write!(f, "the run reached its time limit of {time:?}"),
            Self::RepeatedFailure(tool) => {
                write!(f, "the model kept repeating one failing call of {tool:?}")
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Budget {
    pub(crate) turns: u32,
    pub(crate) tool_calls: Option<u32>,
    pub(crate) tokens: Option<u64>,
    pub(crate) cost: Option<(f64, Prices)>,
    pub(crate) repeated_failures: u32,
    pub(crate) parallel_calls: usize,
    /// The most text in a result that the app gives in place of a tool.
    pub(crate) result_bytes: usize,
}

impl Budget {
    /// `None` if the run has no prices.
    pub(super) fn cost_of(&self, usage: Usage) -> Option<f64> {
        self.cost.map(|(_, prices)| usage.cost(&prices))
    }
}

impl Default for Budget {
    fn default() -> Self {
        let (tool_calls, tokens, cost) = (None, None, None);
        let result_bytes = CallLimits::default().result_bytes;
        Self {
            turns: 20,
            tool_calls,
            tokens,
            cost,
            repeated_failures: 4,
            parallel_calls: 8,
            result_bytes,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Spent {
    pub(super) turns: u32,
    pub(super) tool_calls: u32,
    pub(super) usage: Usage,
    pub(super) cost: f64,
    /// By tool and arguments.
    failures: BTreeMap<String, Failures>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Failures {
    tool: String,
    turns: u32,
    last_turn: u32,
}

impl Spent {
    /// The limit that forbids another request.
    pub(super) fn bars_request(&self, budget: &Budget) -> Option<Limit> {
        let stuck = self.failures.values().find(|failed| failed.turns >= budget.repeated_failures);
        let tokens = budget.tokens.filter(|&most| self.usage.total_tokens() >= most);
        let cost = budget.cost.filter(|&(most, _)| self.cost >= most);
        (stuck.map(|failed| Limit::RepeatedFailure(failed.tool.clone())))
            .or(tokens.map(Limit::Tokens))
            .or(cost.map(|(most, _)| Limit::Cost(most)))
            .or((self.turns >= budget.turns).then_some(Limit::Turns(budget.turns)))
    }

    pub(super) fn note_failure(&mut self, call: &ToolCall) {
        let first = || Failures { tool: call.name.clone(), turns: 0, last_turn: u32::MAX };
        let failed = self.failures.entry(signature(call)).or_insert_with(first);
        failed.turns += u32::from(failed.last_turn != self.turns);
        failed.last_turn = self.turns;
    }

    /// After a change to the world, a call that failed before is worth another try.
    pub(super) fn note_success(&mut self, call: &ToolCall, read_only: bool) {
        if !read_only {
            self.failures.clear();
        } else if !self.failures.is_empty() {
            self.failures.remove(&signature(call));
        }
    }
}

fn signature(call: &ToolCall) -> String {
    format!("{} {}", call.name, sorted(&call.arguments))
}
