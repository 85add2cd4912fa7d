//! Parts a machine from its history, for a driver that sends it from process to process.
//!
//! Only a request and an answer read the history. Every other step works without it.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize};

use super::Machine;
use crate::conversation::calls::Stage;
use crate::conversation::message::to_json;
use crate::conversation::{Conversation, Message, Pinned, Role, ToolCall};

/// What a machine has shed. Clones share their messages.
#[derive(Clone, Default)]
pub(crate) struct Past {
    messages: Vec<Message>,
    call_ids: BTreeSet<String>,
    pinned: Option<Pinned>,
    bytes: usize,
}

/// What one shedding adds to a [`Past`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Chapter {
    messages: Vec<Message>,
    call_ids: Vec<String>,
    /// `None` if it has not changed.
    pinned: Option<Pinned>,
}

impl Past {
    pub(crate) fn add(&mut self, Chapter { messages, call_ids, pinned }: Chapter) {
        for message in &messages {
            self.bytes += message.json().len() + message.original_json().map_or(0, str::len);
        }
        self.messages.extend(messages);
        self.call_ids.extend(call_ids);
        self.pinned = pinned.or(self.pinned.take());
    }

    /// The size of its messages.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Machine {
    /// Gives up the prefix and all messages but the last, and returns what `past` lacks of them.
    pub(crate) fn shed(&mut self, past: &Past) -> Chapter {
        let state = &mut *self.conversation.0;
        let older = state.messages.drain(..state.messages.len().saturating_sub(1));
        let call_ids = std::mem::take(&mut state.call_ids);
        Chapter {
            messages: older.skip(past.messages.len()).collect(),
            call_ids: call_ids.difference(&past.call_ids).cloned().collect(),
            pinned: state.pinned.take().filter(|now| to_json(now) != to_json(&past.pinned)),
        }
    }

    /// Takes back all that it has shed.
    pub(crate) fn restore(&mut self, past: &Past) {
        let state = &mut *self.conversation.0;
        (state.call_ids, state.pinned) = (past.call_ids.clone(), past.pinned.clone());
        for message in std::mem::replace(&mut state.messages, past.messages.clone()) {
            match message.role() {
                // It was added without a look at the history, which it has to agree with.
                Role::User => state.push_from_user(message),
                _ => state.messages.push(message),
            }
        }
    }

    /// The call, with the arguments that passed its review.
    pub(crate) fn reviewed_call(&self, index: usize) -> ToolCall {
        let open = &self.conversation.0.calls[index];
        ToolCall { arguments: open.arguments().to_owned(), ..open.call.clone() }
    }

    pub(crate) fn is_repeatable(&self, index: usize) -> bool {
        let stage = &self.conversation.0.calls[index].stage;
        matches!(stage, Stage::Ready(schedule) | Stage::Started(schedule) if schedule.repeatable)
    }

    pub(crate) fn running_calls(&self) -> Vec<ToolCall> {
        let calls = self.conversation.0.calls.iter().enumerate();
        let running = calls.filter(|(_, open)| matches!(open.stage, Stage::Started(_)));
        running.map(|(index, _)| self.reviewed_call(index)).collect()
    }

    pub(crate) fn turns(&self) -> u32 {
        self.spent.turns
    }
}

impl Conversation {
    /// An empty conversation that stands for one that is somewhere else.
    pub(crate) fn with_id(id: &str) -> Self {
        let mut conversation = Self::new();
        conversation.0.id = id.into();
        conversation
    }
}

/// Skips the checks on a saved conversation, which only a whole one can pass.
pub(super) fn without_past<'de, D: Deserializer<'de>>(input: D) -> Result<Conversation, D::Error> {
    Deserialize::deserialize(input).map(Conversation)
}
