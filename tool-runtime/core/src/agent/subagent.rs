//! An agent as another's tool.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;

use super::{Agent, lock};
use crate::conversation::{Error, Usage};
use crate::tool::{Call, Tool, ToolError};

/// Usage with its cost, if the agent that spent it has prices.
type Charge = (Usage, Option<f64>);

/// Where the agents that a run calls report what they use. It travels in the run's context.
#[derive(Default)]
pub(super) struct Ledger {
    charges: Mutex<Vec<Charge>>,
    caller: Option<Arc<Ledger>>,
}

impl Ledger {
    pub(super) fn report_to_callers(&self, charge: Charge) {
        let callers =
            std::iter::successors(self.caller.as_deref(), |ledger| ledger.caller.as_deref());
        callers.for_each(|ledger| lock(&ledger.charges).push(charge));
    }

    pub(super) fn take(&self) -> Vec<Charge> {
        std::mem::take(&mut lock(&self.charges))
    }
}

impl Agent {
    /// A tool that hands a task to this agent, in a new conversation, and returns its answer.
    ///
    /// The calling run's usage, and its token and cost budgets, include this agent's, and cancelling that run cancels
    /// this one. This agent keeps its own hooks and approver, and sees the caller's context
    /// wherever it has none of its own. The tool's timeout is 30 minutes.
    pub fn into_tool(self, name: impl Into<String>, description: impl Into<String>) -> Tool {
        let task = json!({"type": "string", "description": "What to do, with all the facts that it takes."});
        let schema = json!({
            "type": "object",
            "properties": {"task": task},
            "required": ["task"],
            "additionalProperties": false,
        });
        let delegate = move |call: Call| {
            let mut agent = self.clone();
            async move {
                let options = agent.options_mut();
                options.context = options.context.over(&call.origin().context);
                let mut run = agent
                    .run(call.argument::<&str>("task")?)
                    .cancel_on(call.cancellation().clone());
                run.plan.ledger =
                    Arc::new(Ledger { caller: call.context().cloned().ok(), ..Ledger::default() });
                run.await.map(|reply| reply.to_string()).map_err(|error| agent.failure(&error))
            }
        };
        Tool::new(name, description, schema, delegate).timeout(Duration::from_secs(30 * 60))
    }

    /// A task that failed halfway may have had effects, which doing it again would repeat.
    fn failure(&self, error: &Error) -> ToolError {
        let mut started =
            error.conversation().started_tools().filter_map(|name| self.tools().get(name));
        match started.all(|tool| tool.effects().is_repeatable()) {
            true => ToolError::new(error),
            false => ToolError::outcome_unknown(error),
        }
    }
}
