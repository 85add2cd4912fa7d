//! The tools of one run, and the path of a call through the hooks to its function.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{Driver, Outcome};
use crate::agent::events::Sink;
use crate::agent::options::Options;
use crate::agent::{Verdict, trace};
use crate::conversation::{Admission, ErrorKind, ToolCall};
use crate::provider::ToolChoice;
use crate::tool::{Call, Context, Origin, ToolError, ToolErrorKind, Toolset};

pub(super) type Review = Result<(Call, Admission), ToolError>;

/// What the tasks of a run share.
pub(super) struct Scope {
    pub(super) tools: Toolset,
    /// No hook hides any of the agent's tools.
    pub(super) has_all_tools: bool,
    options: Arc<Options>,
    context: Context,
    conversation: Arc<str>,
    cancellation: CancellationToken,
    events: Sink,
}

impl Scope {
    /// Refuses whatever would only fail later.
    pub(super) fn new(driver: &Driver) -> Result<Self, ErrorKind> {
        let (options, all) = (&driver.options, driver.agent.tools());
        driver.agent.core.verify()?;
        let mut context = options.context.clone();
        let hidden: Vec<_> = all
            .iter()
            .map(|tool| !options.hooks.iter().all(|hook| hook.offers(tool, &context)))
            .collect();
        let has_all_tools = !hidden.contains(&true);
        let tools = match has_all_tools {
            true => all.clone(),
            false => all
                .iter()
                .zip(hidden)
                .filter(|(_, hidden)| !hidden)
                .map(|(tool, _)| tool.clone())
                .collect(),
        };
        tools.iter().try_for_each(|tool| tool.verify_context(&context))?;
        match &options.tool_choice {
            ToolChoice::Tool(name) if tools.get(name).is_none() => {
                return Err(ErrorKind::Config(format!(
                    "`tool_choice` names `{name}`, which this run does not have"
                )));
            }
            ToolChoice::Any if tools.iter().next().is_none() => {
                return Err(ErrorKind::Config(
                    "`tool_choice` demands a call, and this run has no tools".into(),
                ));
            }
            _ => {}
        }
        context.insert(Arc::clone(&driver.ledger));
        Ok(Self {
            tools,
            has_all_tools,
            options: Arc::clone(options),
            context,
            conversation: driver.machine.conversation().shared_id(),
            cancellation: driver.handle.cancellation().clone(),
            events: driver.events.clone(),
        })
    }

    /// Validates a call and asks the hooks.
    pub(super) async fn review(&self, request: &ToolCall) -> Review {
        let refused = |why: &str| ToolError::of(ToolErrorKind::Refused, format!("Not run: {why}"));
        if self.options.tool_choice == ToolChoice::None {
            return Err(refused("no tool may be used now."));
        }
        let tool = self.tools.find(&request.name)?;
        let mut call = Call::new(tool, (&request.arguments).into(), self.origin(request))?;
        let mut admission = Admission { effects: tool.effects(), rewritten: None };
        admission.effects.concurrent |= self.options.all_concurrent;
        let mut proposed_change = |verdict| {
            admission.effects.confirm |= verdict == Verdict::Confirm;
            match verdict {
                Verdict::Allow | Verdict::Confirm => Ok(None),
                Verdict::Refuse(reason) => Err(refused(&reason)),
                Verdict::Change(arguments) => Ok(Some(arguments)),
            }
        };
        let mut last_change = None;
        for (position, hook) in self.options.hooks.iter().enumerate() {
            let change = proposed_change(hook.before(&call).await)?;
            if let Some(arguments) = change.filter(|arguments| arguments != call.arguments()) {
                call = Call::new(tool, arguments.into(), self.origin(request))?;
                last_change = Some(position);
            }
        }
        // No change may carry a call past an earlier hook that would refuse it or hold it up.
        for hook in &self.options.hooks[..last_change.unwrap_or(0)] {
            proposed_change(hook.before(&call).await)?;
        }
        admission.rewritten = last_change.map(|_| call.arguments().to_string());
        Ok((call, admission))
    }

    pub(super) fn origin(&self, request: &ToolCall) -> Origin {
        let mut origin = Origin {
            id: request.id.clone(),
            key: request.key.clone().into(),
            conversation: Some(Arc::clone(&self.conversation)),
            context: self.context.clone(),
            cancellation: Some(self.cancellation.clone()),
            ..Origin::default()
        };
        if self.events.is_open() {
            origin.progress = Some(Arc::new(self.events.progress(request.id.clone())));
        }
        origin
    }

    /// Runs a call in a span under the current one.
    pub(super) fn execute(self: &Arc<Self>, call: Call) -> impl Future<Output = Outcome> + use<> {
        let (scope, span) = (Arc::clone(self), trace::tool(&call, self.options.trace_content));
        async move {
            let outcome = scope.execute_with_hooks(&call).instrument(span.clone()).await;
            let outcome = scope.for_model(call.tool().name(), outcome);
            trace::outcome(&span, &outcome, scope.options.trace_content);
            outcome
        }
    }

    async fn execute_with_hooks(&self, call: &Call) -> Outcome {
        let mut outcome = call.execute(self.options.call_limits).await;
        let was_unknown = outcome.as_ref().is_err_and(is_unknown);
        for hook in &self.options.hooks {
            // The hook may exist to take secrets out of results, so the result cannot go out without it.
            let withheld =
                |_| Err(ToolError::outcome_unknown("The result was lost to an internal error"));
            outcome = AssertUnwindSafe(async { hook.after(call, outcome).await })
                .catch_unwind()
                .await
                .unwrap_or_else(withheld);
        }
        // New words for an unknown outcome do not make the call safe to repeat.
        outcome.map_err(|error| match was_unknown && !is_unknown(&error) && !error.ends_run() {
            true => ToolError::outcome_unknown(error),
            false => error,
        })
    }

    pub(super) fn for_model(&self, tool: &str, outcome: Outcome) -> Outcome {
        self.options.call_limits.for_model(tool, outcome)
    }
}

fn is_unknown(error: &ToolError) -> bool {
    error.kind() == ToolErrorKind::OutcomeUnknown
}
