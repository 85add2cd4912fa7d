//! What comes before and after a call, so that none takes effect twice: its review, its claim and
//! its checkpoints.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::effects::Refusal;
use super::{Effect, Finish, Job, Machine, Notice, Precedent, Review};
use crate::conversation::calls::{OpenCall, Schedule, Stage, lost, sorted};
use crate::conversation::results::{Decided, Finished};
use crate::conversation::{Conversation, ErrorKind, Message, Part, ToolCall};
use crate::tool::{CallLimits, CallResult, History, Output, ToolError, ToolErrorKind};

/// A hook that gives other arguments each time would otherwise ask for approval for ever.
const MAX_OVERRULED: u32 = 2;

/// It is about the open calls, and starts anew with each reply.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct State {
    /// They came with the conversation or went out in a checkpoint, so others may act on them.
    pub(super) has_copies: bool,
    /// One has an unknown outcome, and the model has yet to read that.
    pub(super) has_unread_unknown: bool,
    /// One has failed its review, and gets this result once it is claimed.
    pub(super) refusal: Option<(usize, Refusal)>,
    claimed: BTreeSet<usize>,
    /// One is about to start, and whether the checkpoint that says so is stored.
    starting: Option<(usize, bool)>,
}

impl Machine {
    /// Takes over the calls of a run that ended, or of a process that died.
    pub(super) fn take_over_calls(&mut self) {
        self.acting.has_copies = !self.conversation.0.calls.is_empty();
        for position in 0..self.conversation.0.calls.len() {
            let open = &mut self.conversation.0.calls[position];
            match open.stage {
                // Tools and rules may have changed, so these are reviewed again.
                Stage::Ready(_) => open.stage = Stage::New,
                Stage::Started(Schedule { repeatable: true, read_only, .. }) => {
                    open.attempted |= !read_only;
                    open.stage = Stage::New;
                }
                Stage::Started(_) => self.record(position, &Err(lost())),
                Stage::Done { .. } => {
                    let call = (open.call.name.clone(), sorted(&open.call.arguments));
                    self.acting.has_unread_unknown |= self.conversation.0.uncertain.contains(&call);
                }
                _ => {}
            }
        }
    }

    pub(super) fn review(&self, position: usize) -> Effect {
        let (state, open) = (&self.conversation.0, &self.conversation.0.calls[position]);
        let unknown = state.uncertain.iter().filter(|(tool, _)| *tool == open.call.name);
        let unknown = unknown.map(|(_, arguments)| arguments.clone()).collect();
        let (call, history) = (open.call.clone(), History::default());
        Effect::Review(Job {
            position,
            call,
            is_read_only: false,
            is_repeatable: false,
            precedent: Precedent { needs_approval: open.needs_approval, unknown },
            history,
        })
    }

    pub(super) fn reviewed(&mut self, position: usize, Review(review): Review) {
        let admission = match review {
            Ok(admission) => admission,
            Err(refusal) => return self.acting.refusal = Some((position, refusal)),
        };
        let open = &mut self.conversation.0.calls[position];
        open.rewritten = admission.arguments.filter(|it| *it != open.call.arguments);
        open.needs_approval = admission.needs_approval;
        // Arguments that a person has written stay approved when they are only made canonical.
        let holds = |approved: &str| {
            !admission.is_changed_by_hook && approved == open.call.arguments
                || sorted(approved) == sorted(open.arguments())
        };
        if !open.approved.as_deref().is_none_or(holds) {
            (open.approved, open.overruled) = (None, open.overruled.saturating_add(1));
        }
        if open.overruled > MAX_OVERRULED {
            open.give_up("its arguments kept changing after they were approved.");
        } else if open.needs_approval && open.approved.is_none() {
            open.stage = Stage::AwaitingApproval(admission.schedule);
        } else {
            open.stage = Stage::Ready(admission.schedule);
        }
    }

    /// The claim that has to come before anything is done with a call that a copy could act on too.
    pub(super) fn claim(&self, position: usize) -> Option<Effect> {
        let open = &self.conversation.0.calls[position];
        let is_harmless = !open.needs_approval
            && matches!(open.stage, Stage::Ready(Schedule { repeatable: true, .. }));
        (self.acting.has_copies && !is_harmless && !self.acting.claimed.contains(&position))
            .then(|| Effect::Claim(position, open.claim_key()))
    }

    pub(super) fn claimed(&mut self, position: usize, won: bool) {
        let open = &mut self.conversation.0.calls[position];
        if won {
            open.claims = open.claims.saturating_add(1);
            self.acting.claimed.insert(position);
            return;
        }
        if !matches!(open.stage, Stage::Decided { by_app: false, .. }) {
            let call_id = open.call.id.clone();
            self.fail(ErrorKind::AlreadyClaimed { call_id });
        }
        self.acting.refusal = None;
        let taken = ToolError::outcome_unknown("Another copy of this conversation took this call");
        self.finish(position, Err(taken));
    }

    /// The next step towards running a call. `None` if it has been refused instead.
    pub(super) fn start(&mut self, position: usize, schedule: Schedule) -> Option<Effect> {
        if self.conversation.0.calls[position].attempted && !schedule.repeatable {
            self.finish(position, Err(lost()));
            return None;
        }
        let is_stored = self.acting.starting == Some((position, true));
        if !is_stored && let Some(claim) = self.claim(position) {
            return Some(claim);
        }
        if !is_stored && self.settings.has_checkpoints && !schedule.read_only {
            // Nobody else has the call yet, so it needs no claim after this first copy either.
            self.acting.claimed.insert(position);
            self.acting.starting = Some((position, false));
            // The machine itself moves on only once this is stored.
            let mut copy = self.snapshot();
            copy.start(position);
            return Some(Effect::Checkpoint(copy));
        }
        let (call, history) =
            (self.conversation.0.calls[position].reviewed(), self.history(position));
        let (is_read_only, is_repeatable) = (schedule.read_only, schedule.repeatable);
        Some(Effect::Run(Job {
            position,
            call,
            is_read_only,
            is_repeatable,
            precedent: Precedent::default(),
            history,
        }))
    }

    /// A copy to store. From here on, the open calls have to be claimed.
    pub(super) fn snapshot(&mut self) -> Conversation {
        self.expect_copies();
        self.conversation.clone()
    }

    pub(super) fn expect_copies(&mut self) {
        if !std::mem::replace(&mut self.acting.has_copies, true) {
            let open = self.conversation.0.calls.iter().filter(|open| open.result().is_none());
            self.notices.extend(open.map(OpenCall::claim_key).map(Notice::Unclaimed));
        }
    }

    pub(super) fn stored(&mut self) {
        if !std::mem::take(&mut self.owes_checkpoint) {
            self.acting.starting.iter_mut().for_each(|(_, is_stored)| *is_stored = true);
        }
    }

    pub(super) fn started(&mut self, position: usize) {
        self.spent.tool_calls += 1;
        self.acting.starting = None;
        self.conversation.start(position);
    }

    fn history(&self, position: usize) -> History {
        let state = &*self.conversation.0;
        let ToolCall { name, key, .. } = &state.calls[position].call;
        let is_unread = state.calls[..position].iter().any(|open| open.call.name == *name);
        let (tool, messages) =
            (name.clone(), if is_unread { Vec::new() } else { state.messages.clone() });
        let earlier_calls = state.started.get(name).copied().unwrap_or(0);
        History::new(ToolCall::reply_key(key), earlier_calls, move || {
            latest_result(&messages, &tool)
        })
    }

    /// The calls that have started and not finished.
    pub fn running_calls(&self) -> Vec<ToolCall> {
        let calls = self.conversation.0.calls.iter();
        calls
            .filter(|open| matches!(open.stage, Stage::Started(_)))
            .map(OpenCall::reviewed)
            .collect()
    }

    pub(super) fn finished(&mut self, position: usize, result: CallResult) {
        let is_write = !self.conversation.0.calls[position].is_read_only();
        self.owes_checkpoint |= self.settings.has_checkpoints && is_write;
        self.finish(position, result);
    }

    /// Gives a call the result that was decided for it.
    pub(super) fn close(&mut self, position: usize, decided: Decided) {
        let open = &mut self.conversation.0.calls[position];
        let block = match decided {
            Decided::Block(block) => block,
            Decided::Answer(answer) => {
                let result_bytes = self.settings.budget.result_bytes;
                let limits = CallLimits { result_bytes, ..CallLimits::default() };
                let result = limits.for_model(&open.call.name, answer.into_result());
                return self.finish(position, result);
            }
        };
        let told = match Part::parse(&block) {
            Part::Result { output, is_error: false, .. } => Ok(output),
            Part::Result { output, .. } => {
                self.spent.note_failure(&open.call);
                Err(ToolError::of(ToolErrorKind::Refused, output.text()))
            }
            _ => Ok(Output::default()),
        };
        open.stage = Stage::Done { result: Finished { block, app_data: None } };
        self.report(position, told);
    }

    pub(super) fn finish(&mut self, position: usize, result: CallResult) {
        let open = &self.conversation.0.calls[position];
        match result {
            Ok(_) => self.spent.note_success(&open.call, open.is_read_only()),
            Err(_) => self.spent.note_failure(&open.call),
        }
        let ending = match &result {
            Ok(output) if output.ends_run() => Some(Ok(Finish::Tool(output.text().into()))),
            Err(error) if error.ends_run() => Some(Err(ErrorKind::EndedByTool {
                tool: open.call.name.clone(),
                message: error.to_string(),
            })),
            _ => None,
        };
        self.record(position, &result);
        self.report(position, result);
        let Some(ending) = ending else { return };
        let state = &mut *self.conversation.0;
        // A message that waits for the model is answered first.
        if ending.is_err() || state.queued.is_empty() {
            self.ending.get_or_insert(ending);
        }
        let unstarted = state.calls.iter_mut().filter(|open| open.is_unstarted());
        unstarted.for_each(|open| open.give_up("another call ended the run."));
    }

    /// Gives a result to every call that is running, because the run ends now.
    pub(super) fn interrupt_calls(&mut self) {
        for position in 0..self.conversation.0.calls.len() {
            let message = "The call was interrupted";
            let result = Err(match self.conversation.0.calls[position].stage {
                Stage::Started(Schedule { read_only: true, .. }) => {
                    ToolError::new(format!("{message}."))
                }
                Stage::Started(_) => ToolError::outcome_unknown(message),
                _ => continue,
            });
            self.record(position, &result);
            self.report(position, result);
        }
        self.send_results();
        // The app gets the conversation, and may resume it more than once.
        self.expect_copies();
    }

    fn record(&mut self, position: usize, result: &CallResult) {
        let state = &mut *self.conversation.0;
        let open = &mut state.calls[position];
        let app_data = result.as_ref().ok().and_then(Output::app_data).map(Value::to_string);
        open.stage = Stage::Done { result: Finished { block: open.encode(result), app_data } };
        if result.as_ref().is_err_and(|error| error.kind() == ToolErrorKind::OutcomeUnknown) {
            let tool = open.call.name.clone();
            let spellings = [&open.call.arguments, open.arguments()];
            state.uncertain.extend(spellings.map(|arguments| (tool.clone(), sorted(arguments))));
            self.acting.has_unread_unknown = true;
            // A later call of this reply may be a repeat, which its review could not know.
            let later = state.calls.iter_mut().filter(|other| other.call.name == tool);
            let risky =
                |open: &&mut OpenCall| matches!(open.stage, Stage::Ready(it) if !it.repeatable);
            later.filter(risky).for_each(|open| open.stage = Stage::New);
        }
    }

    fn report(&mut self, position: usize, result: CallResult) {
        let ToolCall { id, name, .. } = &self.conversation.0.calls[position].call;
        self.notices.push(Notice::CallResult { id: id.clone(), name: name.clone(), result });
    }
}

impl Conversation {
    fn start(&mut self, position: usize) {
        let state = &mut *self.0;
        let open = &mut state.calls[position];
        if let Stage::Ready(schedule) = open.stage {
            open.stage = Stage::Started(schedule);
        }
        let started = state.started.entry(open.call.name.clone()).or_default();
        *started = started.saturating_add(1);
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
