//! Gives each call one id, from its first delta to its place in the history.

use std::collections::BTreeSet;

use super::Delta;
use crate::conversation::machine::Machine;
use crate::conversation::{ToolCall, Turn};

/// Lets a decoder tell the calls of one reply apart, whatever ids the server gave them.
#[derive(Default)]
pub(super) struct Labels(BTreeSet<String>);

impl Labels {
    /// The label of a new call: its id, or else a placeholder that is too odd for the loop to keep.
    pub(super) fn next(&mut self, id: &str) -> String {
        let mut label = id.to_owned();
        let mut number = self.0.len();
        while label.is_empty() || !self.0.insert(label.clone()) {
            label = format!("#{number}");
            number += 1;
        }
        label
    }
}

/// Replaces the ids that the history cannot take, while their reply is still streaming.
pub(crate) struct CallIds<'a> {
    machine: &'a Machine,
    reply_key: &'a str,
    calls: Vec<Call>,
}

struct Call {
    /// What the decoder calls it.
    label: String,
    id: String,
    complete: bool,
}

impl<'a> CallIds<'a> {
    pub(crate) fn new(machine: &'a Machine, reply_key: &'a str) -> Self {
        Self { machine, reply_key, calls: Vec::new() }
    }

    /// Gives `delta` its call's final id. Where a decoder repeats a label, arguments belong to the
    /// latest such call, and the calls complete in order.
    #[inline]
    pub(crate) fn in_delta<'d>(&'d mut self, delta: &mut Delta<'d>) {
        let (at, id) = match delta {
            Delta::CallStarted { id, .. } => (self.begin(id), id),
            Delta::CallArguments { id, .. } => {
                let known = self.calls.iter().rposition(|call| call.label == *id);
                (known.unwrap_or_else(|| self.begin(id)), id)
            }
            Delta::CallComplete { id, .. } => return *id = self.complete(id),
            _ => return,
        };
        *id = &self.calls[at].id;
    }

    /// Gives the reply's calls the ids that their deltas had.
    pub(crate) fn in_turn(mut self, turn: &mut Turn) {
        self.calls.iter_mut().for_each(|call| call.complete = false);
        for block in &mut turn.blocks {
            if let Some((label, ..)) = block.as_call() {
                block.set_call_id(self.complete(label));
            }
        }
    }

    fn begin(&mut self, label: &str) -> usize {
        let position = self.calls.len();
        let is_free =
            self.machine.takes_call_id(label) && self.calls.iter().all(|call| call.id != label);
        let id = if is_free { label.into() } else { ToolCall::fresh_id(self.reply_key, position) };
        self.calls.push(Call { label: label.into(), id, complete: false });
        position
    }

    fn complete(&mut self, label: &str) -> &str {
        let open = self.calls.iter().position(|call| call.label == label && !call.complete);
        let at = open.unwrap_or_else(|| self.begin(label));
        self.calls[at].complete = true;
        &self.calls[at].id
    }
}
