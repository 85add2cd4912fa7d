//! Parts a machine from its history, for a driver that sends it from process to process.
//!
//! Only the effects of a request and of an answer read the history. All others work without it.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

use super::Machine;
use crate::conversation::message::to_json;
use crate::conversation::{Conversation, Message, Pinned};

/// The history that has been [taken out](Machine::archive) of a machine. Clones share their messages.
#[derive(Clone, Default)]
pub struct Archive {
    messages: Vec<Message>,
    call_ids: BTreeSet<String>,
    pinned: Option<Pinned>,
    bytes: usize,
}

/// One addition to an [`Archive`], to be stored.
#[derive(Serialize, Deserialize)]
pub struct Segment {
    messages: Vec<Message>,
    call_ids: Vec<String>,
    /// `None` if it has not changed.
    pinned: Option<Pinned>,
}

impl Archive {
    /// Adds the next segment.
    pub fn add(&mut self, Segment { messages, call_ids, pinned }: Segment) {
        for message in &messages {
            self.bytes += message.json().len() + message.original_json().map_or(0, str::len);
        }
        self.messages.extend(messages);
        self.call_ids.extend(call_ids);
        self.pinned = pinned.or(self.pinned.take());
    }

    /// The size of its messages.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Machine {
    /// Takes out the tools and all messages but the last, and returns what `archive` lacks of them.
    pub fn archive(&mut self, archive: &Archive) -> Segment {
        let state = &mut *self.conversation.0;
        let older = state.messages.drain(..state.messages.len().saturating_sub(1));
        let call_ids = std::mem::take(&mut state.call_ids);
        Segment {
            messages: older.skip(archive.messages.len()).collect(),
            call_ids: call_ids.difference(&archive.call_ids).cloned().collect(),
            pinned: state.pinned.take().filter(|now| to_json(now) != to_json(&archive.pinned)),
        }
    }

    /// Puts back all that was taken out.
    pub fn restore(&mut self, archive: &Archive) {
        let state = &mut *self.conversation.0;
        (state.call_ids, state.pinned) = (archive.call_ids.clone(), archive.pinned.clone());
        state.messages.splice(..0, archive.messages.iter().cloned());
    }
}

/// Skips the checks on a saved conversation, which only a whole one can pass.
pub(super) fn partial<'de, D: Deserializer<'de>>(input: D) -> Result<Conversation, D::Error> {
    Deserialize::deserialize(input).map(Conversation)
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Archive").field("bytes", &self.bytes).finish_non_exhaustive()
    }
}

impl fmt::Debug for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Segment").finish_non_exhaustive()
    }
}
