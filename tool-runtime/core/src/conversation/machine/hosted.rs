//! The way out of a reply that its provider began and will not finish.

use super::Machine;
use crate::conversation::{Message, Role};
use crate::hosted;

impl Machine {
    /// Gives up the unfinished reply if a prompt waits behind it, and says whether it did.
    pub(super) fn make_way_for_prompt(&mut self) -> bool {
        let state = &self.conversation.0;
        let is_held_up = state.provider_is_busy() && !state.queued.is_empty();
        if is_held_up {
            self.give_up_hosted_calls();
        }
        is_held_up
    }

    /// Answers the provider's open calls as failed, since it takes no prompt after one without a
    /// result.
    pub(super) fn give_up_hosted_calls(&mut self) {
        let state = &mut *self.conversation.0;
        let is_open = |id: &str| state.hosted_calls.contains(id);
        let replies = state.messages.iter().filter(|message| message.role() == Role::Assistant);
        let results: Vec<_> = replies.flat_map(|it| hosted::unavailable(it, is_open)).collect();
        if !results.is_empty() {
            tracing::warn!(calls = results.len(), "giving up calls on the provider's servers");
            let results = results.iter().map(String::as_str);
            state.messages.push(Message::new(Role::Assistant, results, None));
        }
        state.hosted_calls.clear();
        // What has been said so far is no answer.
        state.paused = state.queued.is_empty();
        self.send_queued();
    }
}
