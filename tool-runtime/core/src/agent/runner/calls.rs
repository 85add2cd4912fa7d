//! The path of a call through the hooks to its function.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::Runner;
use crate::agent::{Verdict, trace};
use crate::conversation::machine::{Admission, Job, Precedent, Review};
use crate::conversation::{Schedule, ToolCall, Usage, not_run};
use crate::provider::ToolChoice;
use crate::schema::Data;
use crate::tool::{Arguments, Call, CallResult, Origin, Output, ToolError, ToolErrorKind};

/// How long after its timeout a function that has not yielded is given up.
const OVERDUE: Duration = Duration::from_millis(100);

impl Runner {
    /// Checks a call against its tool and the hooks.
    pub async fn review(&self, job: &Job) -> Review {
        self.admit(&job.call, &job.precedent).await.0
    }

    /// Also gives the call that has passed.
    pub(in crate::agent) async fn admit(
        &self,
        request: &ToolCall,
        precedent: &Precedent,
    ) -> (Review, Option<Call>) {
        match self.try_admit(request, precedent).await {
            Ok((admission, call)) => (Review(Ok(admission)), Some(call)),
            Err(error) => {
                let bytes = self.agent.options.call_limits.result_bytes;
                (Review::refused(error.for_model(&request.name, bytes)), None)
            }
        }
    }

    async fn try_admit(
        &self,
        request: &ToolCall,
        Precedent { needs_approval, unknown }: &Precedent,
    ) -> Result<(Admission, Call), ToolError> {
        let options = &self.agent.options;
        if options.tool_choice == ToolChoice::None {
            return Err(not_run("no tool may be used now."));
        }
        let proposed = self.call(request, (&request.arguments).into())?;
        let (mut call, mut effects, mut last_change) =
            (proposed.clone(), proposed.tool().effects(), None);
        let mut proposed_change = |verdict| {
            effects.confirm |= verdict == Verdict::Confirm;
            match verdict {
                Verdict::Allow | Verdict::Confirm => Ok(None),
                Verdict::Refuse(reason) => Err(not_run(&reason)),
                Verdict::Change(arguments) => Ok(Some(arguments)),
            }
        };
        for (position, hook) in options.hooks.iter().enumerate() {
            let change = proposed_change(hook.before(&call).await)?;
            if let Some(arguments) = change.filter(|arguments| arguments != call.arguments()) {
                (call, last_change) = (self.call(request, arguments.into())?, Some(position));
            }
        }
        // No change may carry a call past an earlier hook that would refuse it or hold it up.
        for hook in &options.hooks[..last_change.unwrap_or(0)] {
            proposed_change(hook.before(&call).await)?;
        }
        effects.confirm |= needs_approval;
        // A person who approves a call may ask for a repeat.
        if !effects.is_repeatable() && !effects.confirm && repeats([&proposed, &call], unknown) {
            return Err(not_run(
                "the outcome of an identical earlier call is unknown, and this tool is not safe to \
                 repeat. Check whether it took effect, or ask the user.",
            ));
        }
        let overlaps = effects.may_overlap() || options.all_concurrent;
        let admission = Admission {
            schedule: Schedule {
                read_only: effects.read_only,
                repeatable: effects.is_repeatable(),
                overlaps,
            },
            needs_approval: effects.confirm,
            arguments: (effects.confirm || last_change.is_some()).then(|| call.data().to_string()),
            is_changed_by_hook: last_change.is_some(),
        };
        Ok((admission, call))
    }

    fn call(&self, request: &ToolCall, arguments: Arguments) -> Result<Call, ToolError> {
        let mut origin = Origin {
            id: request.id.clone(),
            key: request.key.clone().into(),
            conversation: Some(Arc::clone(&self.conversation)),
            context: self.context.clone(),
            cancellation: Some(self.cancellation.clone()),
            progress: None,
        };
        origin.context.insert_shared(Arc::clone(&self.ledger));
        if self.events.is_open() {
            origin.progress = Some(Arc::new(self.events.progress(request.id.clone())));
        }
        Call::new(self.tools.find(&request.name)?, arguments, origin)
    }

    /// Runs a call that has passed its review, perhaps in another process.
    ///
    /// # Errors
    /// The call failed, which is its result.
    pub async fn run(&self, job: Job) -> Result<Output, ToolError> {
        let call = self.call(&job.call, (&job.call.arguments).into())?;
        self.execute(call.with_context(job.history)).await
    }

    /// What the agents that tools have called have used since the last time, each with its cost.
    pub fn take_charges(&self) -> Vec<(Usage, Option<f64>)> {
        self.ledger.take()
    }

    /// Runs a call in a span under the current one.
    pub(in crate::agent) async fn execute(&self, call: Call) -> CallResult {
        let options = &self.agent.options;
        let span = trace::tool(&call, options.trace_content);
        let result = self.execute_with_hooks(&call).instrument(span.clone()).await;
        let result = options.call_limits.for_model(call.tool().name(), result);
        trace::outcome(&span, &result, options.trace_content);
        result
    }

    async fn execute_with_hooks(&self, call: &Call) -> CallResult {
        let mut result = self.execute_apart(call).await;
        let was_unknown = result.as_ref().is_err_and(is_unknown);
        for hook in &self.agent.options.hooks {
            // The hook may exist to take secrets out of results, so the result cannot go out without it.
            let withheld =
                |_| Err(ToolError::outcome_unknown("The result was lost to an internal error"));
            let after = AssertUnwindSafe(async { hook.after(call, result).await });
            result = after.catch_unwind().await.unwrap_or_else(withheld);
        }
        // New words for an unknown outcome do not make the call safe to repeat.
        result.map_err(|error| match was_unknown && !is_unknown(&error) && !error.ends_run() {
            true => ToolError::outcome_unknown(error),
            false => error,
        })
    }

    /// An async function that blocks its thread blocks its own timer too, so where there is another
    /// thread, a second timer runs there.
    async fn execute_apart(&self, call: &Call) -> CallResult {
        let (limits, own) = (self.agent.options.call_limits, call.clone());
        if Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread {
            return call.execute(limits).await;
        }
        let function =
            self.functions.spawn(async move { own.execute(limits).await }.in_current_span());
        let timeout = call.timeout(limits);
        match tokio::time::timeout(
            timeout.saturating_add(OVERDUE),
            AbortOnDropHandle::new(function),
        )
        .await
        {
            Ok(Ok(result)) => result,
            _ => {
                call.cancellation().cancel();
                Err(call.timed_out(timeout, false))
            }
        }
    }
}

/// Whether a call gives its function the same values as one of the `unknown` calls did.
fn repeats(spellings: [&Call; 2], unknown: &[String]) -> bool {
    let schema = spellings[0].tool().schema();
    let mut earlier = unknown.iter().filter_map(|text| schema.judge(Data::parse(text).ok()?).ok());
    earlier.any(|earlier| spellings.iter().any(|call| schema.may_be_same([call.data(), &earlier])))
}

fn is_unknown(error: &ToolError) -> bool {
    error.kind() == ToolErrorKind::OutcomeUnknown
}
