//! The order in which calls run, and the rule that none takes effect twice.

use serde_json::Value;

use super::{Finish, Machine, Step};
use crate::conversation::calls::{OpenCall, Schedule, Stage, lost, not_run};
use crate::conversation::results::{Annex, Decided, Finished};
use crate::conversation::{Conversation, ErrorKind, Limit, Message, Part, ToolCall};
use crate::tool::{CallLimits, Effects, Output, ToolError, ToolErrorKind};

type Outcome = Result<Output, ToolError>;

/// A hook that gives other arguments each time would otherwise ask for approval for ever.
const MAX_OVERRULED: u32 = 2;

/// A call that passed its schema and the hooks.
pub(crate) struct Admission {
    /// The tool's effects, with what the agent and the hooks add for this call.
    pub(crate) effects: Effects,
    /// The arguments, if a hook changed them.
    pub(crate) rewritten: Option<String>,
}

impl Machine {
    pub(crate) fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.conversation.0.calls.iter().map(|open| &open.call)
    }

    pub(crate) fn call(&self, index: usize) -> &ToolCall {
        &self.conversation.0.calls[index].call
    }

    pub(crate) fn is_read_only(&self, index: usize) -> bool {
        let stage = &self.conversation.0.calls[index].stage;
        matches!(stage, Stage::Ready(schedule) | Stage::Started(schedule) if schedule.read_only)
    }

    /// Takes over the calls of a run that ended, or of a process that died.
    pub(super) fn recover_calls(&mut self) {
        for index in 0..self.conversation.0.calls.len() {
            let open = &mut self.conversation.0.calls[index];
            match open.stage {
                // Tools and rules may have changed, so these are reviewed again.
                Stage::Ready(_) => open.stage = Stage::New,
                Stage::Started(Schedule { repeatable: true, read_only, .. }) => {
                    open.attempted |= !read_only;
                    open.stage = Stage::New;
                }
                Stage::Started(_) => self.record(index, &Err(lost())),
                _ => {}
            }
        }
    }

    /// Gives a result to every call that is running, because the run ends now, and returns them.
    pub(crate) fn interrupt(&mut self) -> Vec<(ToolCall, ToolError)> {
        let mut interrupted = Vec::new();
        for index in 0..self.conversation.0.calls.len() {
            let message = "The call was interrupted";
            let error = match self.conversation.0.calls[index].stage {
                Stage::Started(Schedule { read_only: true, .. }) => {
                    ToolError::new(format!("{message}."))
                }
                Stage::Started(_) => ToolError::outcome_unknown(message),
                _ => continue,
            };
            self.record(index, &Err(error.clone()));
            interrupted.push((self.call(index).clone(), error));
        }
        self.send_results();
        interrupted
    }

    /// `None` once no call needs anything more in this run.
    pub(super) fn next_call(&mut self) -> Option<Step> {
        self.send_results();
        let calls = &self.conversation.0.calls;
        let running = calls.iter().filter(|open| matches!(open.stage, Stage::Started(_))).count();
        let wait = (running > 0).then_some(Step::Wait);
        // An answer that ends the run keeps its place in the order, as the tool's own result would.
        let due = match calls.iter().position(OpenCall::will_end_run) {
            Some(last) if self.ending.is_none() => {
                let is_next = calls[..last].iter().all(|open| open.result().is_some());
                &calls[..last + usize::from(is_next)]
            }
            _ => calls,
        };
        let position = |wanted: fn(&Stage) -> bool| due.iter().position(|open| wanted(&open.stage));
        let may_close =
            matches!(self.ending, None | Some(Ok(_) | Err(ErrorKind::EndedByTool { .. })));
        if may_close && let Some(index) = position(|stage| matches!(stage, Stage::Decided { .. })) {
            return Some(Step::Close(index));
        }
        if calls.is_empty() || self.ending.is_some() {
            return wait;
        }
        if let Some(index) = position(|stage| matches!(stage, Stage::New)) {
            return Some(Step::Review(index));
        }
        let Some(index) = next_in_order(due) else { return wait.or(Some(Step::Decide)) };
        match self.budget.tool_calls.filter(|&most| self.spent.tool_calls >= most) {
            Some(most) => wait.or(Some(Step::End(Err(ErrorKind::Limit(Limit::ToolCalls(most)))))),
            None if running >= self.budget.parallel_calls.max(1) => wait,
            None => Some(Step::Run(index)),
        }
    }

    /// How many calls of the coming reply may start before it is complete.
    pub(crate) fn room_for_early_calls(&self) -> usize {
        let left = self.budget.tool_calls.map(|most| most.saturating_sub(self.spent.tool_calls));
        left.map_or(usize::MAX, |left| left as usize).min(self.budget.parallel_calls)
    }

    pub(crate) fn review(&mut self, index: usize, Admission { effects, rewritten }: Admission) {
        let open = &mut self.conversation.0.calls[index];
        open.rewritten = rewritten;
        open.needs_approval |= effects.confirm;
        let schedule = Schedule {
            read_only: effects.read_only,
            repeatable: effects.is_repeatable(),
            overlaps: effects.may_overlap(),
        };
        if open.approved.as_deref().is_some_and(|approved| approved != open.arguments()) {
            (open.approved, open.overruled) = (None, open.overruled.saturating_add(1));
        }
        if open.overruled > MAX_OVERRULED {
            open.give_up("its arguments kept changing after they were approved.");
        } else if open.needs_approval && open.approved.is_none() {
            open.stage = Stage::AwaitingApproval(schedule);
        } else {
            open.stage = Stage::Ready(schedule);
        }
    }

    /// What to [`finish`](Self::finish) a call with that failed its review with `error`.
    pub(crate) fn refusal(&self, index: usize, error: ToolError) -> ToolError {
        self.conversation.0.calls[index].refusal(error)
    }

    /// The refusal for a call that is not safe to repeat, if it was attempted before, or if it
    /// repeats one whose outcome is unknown and no person has approved that.
    pub(crate) fn bars_repeat(&self, index: usize) -> Option<ToolError> {
        let state = &self.conversation.0;
        let open = &state.calls[index];
        let is_risky = matches!(open.stage, Stage::Ready(Schedule { repeatable: false, .. }));
        if is_risky && open.attempted {
            return Some(lost());
        }
        (is_risky
            && !open.needs_approval
            && !state.uncertain.is_empty()
            && state.uncertain.contains(&open.call.signature()))
        .then(|| {
            not_run(
                "the outcome of an identical earlier call is unknown, and this tool is not safe to \
                 repeat. Check whether it took effect, or ask the user.",
            )
        })
    }

    /// The key to claim before the call is run, closed or refused, if a copy elsewhere could act on
    /// it too.
    pub(crate) fn claim_key(&self, index: usize) -> Option<String> {
        let open = &self.conversation.0.calls[index];
        let harmless = !open.needs_approval
            && matches!(open.stage, Stage::Ready(Schedule { repeatable: true, .. }));
        (self.has_copies && !harmless).then(|| open.claim_key())
    }

    /// The keys that the open calls will be claimed by, if no copy of them exists yet. Nobody can
    /// have claimed these.
    pub(crate) fn new_claim_keys(&self) -> impl Iterator<Item = String> {
        let calls = self.conversation.0.calls.iter();
        calls.filter(|open| !self.has_copies && open.result().is_none()).map(OpenCall::claim_key)
    }

    pub(crate) fn won_claim(&mut self, index: usize) {
        let open = &mut self.conversation.0.calls[index];
        open.claims = open.claims.saturating_add(1);
    }

    /// Another copy of the conversation has the call. Returns what the model will be told.
    pub(crate) fn lost_claim(&mut self, index: usize) -> ToolError {
        let open = &self.conversation.0.calls[index];
        if !matches!(open.stage, Stage::Decided { by_app: false, .. }) {
            self.fail(ErrorKind::AlreadyClaimed { call_id: open.call.id.clone() });
        }
        ToolError::outcome_unknown("Another copy of this conversation took this call")
    }

    /// Gives a call the result that was decided for it, and returns that.
    pub(crate) fn close(&mut self, index: usize) -> Outcome {
        let open = &mut self.conversation.0.calls[index];
        if let Stage::Decided { result, .. } = &open.stage {
            match result.clone() {
                Decided::Block(block) => {
                    open.stage = Stage::Done { result: Finished { block, app_data: None } };
                }
                Decided::Answer(answer) => {
                    let result_bytes = self.budget.result_bytes;
                    let limits = CallLimits { result_bytes, ..CallLimits::default() };
                    let outcome = limits.for_model(&open.call.name, answer.into_result());
                    self.finish(index, &outcome);
                    return outcome;
                }
            }
        }
        match open.result().map(Finished::part) {
            Some(Part::Result { output, is_error: false, .. }) => Ok(output),
            Some(Part::Result { output, .. }) => {
                self.spent.note_failure(&open.call);
                Err(ToolError::of(ToolErrorKind::Refused, output.text()))
            }
            _ => Ok(Output::default()),
        }
    }

    /// The conversation to store before a call starts. The machine itself moves on only once that
    /// has worked.
    pub(crate) fn as_if_started(&mut self, index: usize) -> Conversation {
        let mut copy = self.snapshot();
        copy.start(index);
        copy
    }

    /// Returns how many calls of the same tool the conversation started before.
    pub(crate) fn start(&mut self, index: usize) -> u32 {
        self.spent.tool_calls += 1;
        self.conversation.start(index)
    }

    /// Looks up [`Call::previous_result`](crate::Call::previous_result) on demand, as few tools ask.
    pub(crate) fn previous_result(&self, index: usize) -> impl Fn() -> Option<String> + use<> {
        let state = &*self.conversation.0;
        let tool = state.calls[index].call.name.clone();
        let is_unread = state.calls[..index].iter().any(|open| open.call.name == tool);
        let history = if is_unread { Vec::new() } else { state.messages.clone() };
        move || latest_result(&history, &tool)
    }

    pub(crate) fn finish(&mut self, index: usize, outcome: &Outcome) {
        let (open, read_only) = (&self.conversation.0.calls[index], self.is_read_only(index));
        match outcome {
            Ok(_) => self.spent.note_success(&open.call, read_only),
            Err(_) => self.spent.note_failure(&open.call),
        }
        let ending = match outcome {
            Ok(output) if output.ends_run() => Some(Ok(Finish::Tool(output.text().into()))),
            Err(error) if error.ends_run() => Some(Err(ErrorKind::EndedByTool {
                tool: open.call.name.clone(),
                message: error.to_string(),
            })),
            _ => None,
        };
        self.record(index, outcome);
        let Some(ending) = ending else { return };
        let state = &mut *self.conversation.0;
        // A message that waits for the model is answered first.
        if ending.is_err() || state.queued.is_empty() {
            self.ending.get_or_insert(ending);
        }
        let unstarted = state.calls.iter_mut().filter(|open| open.is_unstarted());
        unstarted.for_each(|open| open.give_up("another call ended the run."));
    }

    fn record(&mut self, index: usize, outcome: &Outcome) {
        let state = &mut *self.conversation.0;
        let open = &mut state.calls[index];
        if outcome.as_ref().is_err_and(|error| error.kind() == ToolErrorKind::OutcomeUnknown) {
            state.uncertain.insert(open.call.signature());
            self.has_unread_unknown = true;
        }
        let app_data = outcome.as_ref().ok().and_then(Output::app_data).map(Value::to_string);
        open.stage = Stage::Done { result: Finished { block: open.encode(outcome), app_data } };
    }

    /// All results go back in one message, in the order of the calls.
    fn send_results(&mut self) {
        let state = &mut *self.conversation.0;
        if state.calls.is_empty() || state.calls.iter().any(|open| open.result().is_none()) {
            return;
        }
        let ended_by_tool =
            matches!(self.ending, Some(Ok(Finish::Tool(_)) | Err(ErrorKind::EndedByTool { .. })));
        // An answer that the model wrote before it read of an unknown outcome cannot tell of it.
        let is_informed = !std::mem::take(&mut self.has_unread_unknown);
        let calls = std::mem::take(&mut state.calls);
        let app_data =
            |open: &OpenCall| Some((open.call.id.clone(), open.result()?.app_data.clone()?));
        let annex = Annex {
            app_data: calls.iter().filter_map(app_data).collect(),
            answers_user: ended_by_tool && is_informed,
        };
        let blocks = calls.iter().filter_map(OpenCall::result).map(|result| &*result.block);
        state.push_from_user(Message::of_results(blocks, &annex));
    }
}

impl Conversation {
    fn start(&mut self, index: usize) -> u32 {
        let state = &mut *self.0;
        let open = &mut state.calls[index];
        if let Stage::Ready(schedule) = open.stage {
            open.stage = Stage::Started(schedule);
        }
        let started = state.started.entry(open.call.name.clone()).or_default();
        std::mem::replace(started, started.saturating_add(1))
    }
}

fn latest_result(history: &[Message], tool: &str) -> Option<String> {
    let mut results = std::collections::HashMap::new();
    for part in history.iter().rev().flat_map(|message| message.parts().into_iter().rev()) {
        match part {
            Part::Result { id, output, .. } => _ = results.insert(id, output),
            Part::Call { id, name, .. } if name == tool && results.contains_key(&id) => {
                return Some(results[&id].text().into());
            }
            _ => {}
        }
    }
    None
}

/// The first ready call that nothing before it holds up. Neighbours that may overlap run together;
/// any other call waits for all before it, and holds up all after it.
fn next_in_order(calls: &[OpenCall]) -> Option<usize> {
    let mut is_first = true;
    for (index, open) in calls.iter().enumerate() {
        let (Stage::AwaitingApproval(schedule) | Stage::Ready(schedule) | Stage::Started(schedule)) =
            open.stage
        else {
            continue;
        };
        if matches!(open.stage, Stage::Ready(_)) && (is_first || schedule.overlaps) {
            return Some(index);
        }
        if !schedule.overlaps {
            return None;
        }
        is_first = false;
    }
    None
}
