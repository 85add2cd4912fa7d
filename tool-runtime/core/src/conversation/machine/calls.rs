//! The order in which the calls of a reply are dealt with.

use super::{Effect, Finish, Machine};
use crate::conversation::calls::{OpenCall, Schedule, Stage};
use crate::conversation::results::Annex;
use crate::conversation::{ErrorKind, Limit, Message};

impl Machine {
    /// `None` once no call needs anything more in this run.
    pub(super) fn poll_calls(&mut self) -> Option<Effect> {
        loop {
            self.send_results();
            let calls = &self.conversation.0.calls;
            let running =
                calls.iter().filter(|open| matches!(open.stage, Stage::Started(_))).count();
            let (wait, due) = ((running > 0).then_some(Effect::Wait), self.due_calls());
            let may_close =
                matches!(self.ending, None | Some(Ok(_) | Err(ErrorKind::EndedByTool { .. })));
            let decided = due.iter().enumerate().find_map(|(position, open)| match &open.stage {
                Stage::Decided { result, .. } if may_close => Some((position, result.clone())),
                _ => None,
            });

            if let Some(&(position, _)) =
                self.acting.refusal.as_ref().filter(|_| self.ending.is_none())
            {
                if let Some(claim) = self.claim(position) {
                    return Some(claim);
                }
                let (_, refusal) = self.acting.refusal.take()?;
                self.finish(position, Err(self.conversation.0.calls[position].refusal(refusal.0)));
            } else if let Some((position, decided)) = decided {
                if let Some(claim) = self.claim(position) {
                    return Some(claim);
                }
                self.close(position, decided);
            } else if calls.is_empty() || self.ending.is_some() {
                return wait;
            } else if let Some(position) =
                due.iter().position(|open| matches!(open.stage, Stage::New))
            {
                return Some(self.review(position));
            } else {
                let Some((position, schedule)) = next_in_order(due) else {
                    return wait.or(Some(Effect::Decide));
                };
                let budget = &self.settings.budget;
                match budget.tool_calls.filter(|&most| self.spent.tool_calls >= most) {
                    Some(most) if running == 0 => {
                        self.fail(ErrorKind::Limit(Limit::ToolCalls(most)))
                    }
                    Some(_) => return wait,
                    None if running >= budget.parallel_calls.max(1) => return wait,
                    None => {
                        if let Some(effect) = self.start(position, schedule) {
                            return Some(effect);
                        }
                    }
                }
            }
        }
    }

    /// An answer that ends the run keeps its place in the order, as the tool's own result would.
    fn due_calls(&self) -> &[OpenCall] {
        let calls = &self.conversation.0.calls;
        match calls.iter().position(OpenCall::will_end_run) {
            Some(last) if self.ending.is_none() => {
                let is_next = calls[..last].iter().all(|open| open.result().is_some());
                &calls[..last + usize::from(is_next)]
            }
            _ => calls,
        }
    }

    /// How many calls of the coming reply may start before it is complete.
    pub(crate) fn room_for_early_calls(&self) -> usize {
        let budget = &self.settings.budget;
        let left = budget.tool_calls.map(|most| most.saturating_sub(self.spent.tool_calls));
        left.map_or(usize::MAX, |left| left as usize).min(budget.parallel_calls)
    }

    /// All results go back in one message, in the order of the calls.
    pub(super) fn send_results(&mut self) {
        let state = &mut *self.conversation.0;
        if state.calls.is_empty() || state.calls.iter().any(|open| open.result().is_none()) {
            return;
        }
        let ended_by_tool =
            matches!(self.ending, Some(Ok(Finish::Tool(_)) | Err(ErrorKind::EndedByTool { .. })));
        // An answer that the model wrote before it read of an unknown outcome cannot tell of it.
        let is_informed = !std::mem::take(&mut self.acting.has_unread_unknown);
        let calls = std::mem::take(&mut state.calls);
        let app_data =
            |open: &OpenCall| Some((open.call.id.clone(), open.result()?.app_data.clone()?));
        let annex = Annex {
            app_data: calls.iter().filter_map(app_data).collect(),
            answers_user: ended_by_tool && is_informed,
        };
        let blocks = calls.iter().filter_map(OpenCall::result).map(|result| &*result.block);
        state.messages.push(Message::of_results(blocks, &annex));
    }
}

/// The first ready call that nothing before it holds up. Neighbours that may overlap run together;
/// any other call waits for all before it, and holds up all after it.
fn next_in_order(calls: &[OpenCall]) -> Option<(usize, Schedule)> {
    let mut is_first = true;
    for (position, open) in calls.iter().enumerate() {
        let (Stage::AwaitingApproval(schedule) | Stage::Ready(schedule) | Stage::Started(schedule)) =
            open.stage
        else {
            continue;
        };
        if matches!(open.stage, Stage::Ready(_)) && (is_first || schedule.overlaps) {
            return Some((position, schedule));
        }
        if !schedule.overlaps {
            return None;
        }
        is_first = false;
    }
    None
}
