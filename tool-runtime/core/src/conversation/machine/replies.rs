//! What each way of stopping means for the history and the run.

use std::time::Duration;

use serde_json::Value;

use super::{Finish, Machine, Notice};
use crate::conversation::block::Kind;
use crate::conversation::calls::OpenCall;
use crate::conversation::message::Original;
use crate::conversation::{Block, ErrorKind, Message, Role, Stop, ToolCall, Turn};

/// How often in a row an unusable reply is asked for again.
const MAX_DISCARDED: u32 = 2;
const MAX_ANSWER_RETRIES: u32 = 2;

impl Machine {
    pub(super) fn replied(&mut self, turn: Turn, key: &str) {
        self.request_succeeded();
        self.spent.turns += 1;
        self.use_tokens(turn.usage);
        let has_calls = turn.blocks.iter().any(|block| block.as_call().is_some());
        let partial =
            || Message::new(Role::Assistant, turn.blocks.iter().map(Block::json), None).text();
        let failure = match &turn.stop {
            Stop::Finished if has_calls => ErrorKind::Incomplete {
                reason: "a call in a reply that asks for no results".into(),
            },
            Stop::Finished | Stop::ToolUse | Stop::Paused => return self.keep(turn, key),
            Stop::Discarded(reason) if self.asking.discarded < MAX_DISCARDED => {
                self.asking.discarded += 1;
                return self.ask_again(self.asking.discarded, reason.clone());
            }
            Stop::MaxTokens => ErrorKind::MaxTokens { partial: partial() },
            Stop::ContextWindow => ErrorKind::ContextWindow { partial: partial() },
            Stop::Refused { category, explanation } => {
                self.make_way_for_prompt();
                ErrorKind::Refused { category: category.clone(), explanation: explanation.clone() }
            }
            Stop::Discarded(reason) | Stop::Other(reason) => {
                ErrorKind::Incomplete { reason: reason.clone() }
            }
        };
        self.fail(failure);
    }

    fn ask_again(&mut self, attempt: u32, reason: String) {
        self.notices.push(Notice::Retry { attempt, delay: Duration::ZERO, reason });
    }

    pub(super) fn needs_answer_checked(&self) -> bool {
        self.settings.answer_instruction.is_some() && !self.asking.has_checked_answer
    }

    /// The model is told what is wrong with its typed answer, while it has tries left.
    pub(super) fn answer_checked(&mut self, verdict: Result<Value, String>) {
        let may_retry = self.asking.answer_retries < MAX_ANSWER_RETRIES
            && self.ending == Some(Ok(Finish::Model));
        match verdict {
            Ok(answer) => (self.answer, self.asking.has_checked_answer) = (answer, true),
            Err(why) if may_retry => {
                self.asking.answer_retries += 1;
                self.say(format!(
                    "That answer cannot be used: {why}. Give it again, corrected, as JSON alone."
                ));
                self.ask_again(
                    self.asking.answer_retries,
                    ErrorKind::InvalidAnswer(why).to_string(),
                );
            }
            Err(why) => self.fail(ErrorKind::InvalidAnswer(why)),
        }
    }

    fn keep(&mut self, mut turn: Turn, key: &str) {
        (self.asking.discarded, self.asking.has_kept_reply) = (0, true);
        self.acting = Default::default();
        turn.blocks.retain(|block| !matches!(block.kind, Kind::EmptyText));
        turn.blocks.iter_mut().for_each(|block| self.open(block, key));

        // A message without substance would be refused when it goes back.
        let has_substance = turn.blocks.iter().any(|block| !matches!(block.kind, Kind::Filler));
        if let Some(amendment) = self.asking.amendment.take_if(|_| has_substance) {
            self.conversation.amend(amendment);
        }
        let state = &mut *self.conversation.0;
        if has_substance {
            let api = state.pinned.as_ref().map(|pinned| pinned.declaration.api.clone());
            let original = api.zip(turn.original).map(|(api, json)| Original { api, json });
            let blocks = turn.blocks.iter().map(Block::json);
            state.messages.push(Message::new(Role::Assistant, blocks, original));
            state.provider_state.extend(turn.state);
        }

        let paused = turn.stop == Stop::Paused;
        state.paused = paused && state.calls.is_empty();
        if paused {
            let why = "the reply was paused; make the call again.";
            state.calls.iter_mut().for_each(|open| open.give_up(why));
        } else if state.calls.is_empty() {
            state.hosted_calls.clear();
            self.ending = state.queued.is_empty().then_some(Ok(Finish::Model));
        }
    }

    /// Providers refuse a history with an odd or repeated id, even one that they wrote.
    pub(crate) fn takes_call_id(&self, id: &str) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        !id.is_empty() && id.chars().all(is_plain) && !self.conversation.0.call_ids.contains(id)
    }

    /// Notes a call that the block makes or answers.
    fn open(&mut self, block: &mut Block, reply_key: &str) {
        if block.as_call().is_some_and(|(id, ..)| !self.takes_call_id(id)) {
            block.set_call_id(&ToolCall::fresh_id(reply_key, self.conversation.0.calls.len()));
        }
        let state = &mut *self.conversation.0;
        match std::mem::replace(&mut block.kind, Kind::Other) {
            Kind::Call { id, name, toolset, from_code, arguments } => {
                let key = ToolCall::key(reply_key, state.calls.len());
                state.call_ids.insert(id.clone());
                let call = ToolCall { id, name, arguments, key };
                self.notices.push(Notice::CallRequested(call.clone()));
                state.calls.push(OpenCall { from_code, ..OpenCall::new(call, toolset) });
            }
            Kind::HostedCall(id) => _ = state.hosted_calls.insert(id),
            Kind::HostedResult(id) => _ = state.hosted_calls.remove(&id),
            other => block.kind = other,
        }
    }
}

impl ToolCall {
    pub(crate) fn key(reply_key: &str, position: usize) -> String {
        format!("{reply_key}-{position}")
    }

    pub(super) fn reply_key(key: &str) -> &str {
        key.rsplit_once('-').map_or(key, |(reply, _)| reply)
    }

    /// An id in place of one that the history cannot take.
    pub(crate) fn fresh_id(reply_key: &str, position: usize) -> String {
        format!("call_{}", Self::key(reply_key, position).replace('-', ""))
    }
}
