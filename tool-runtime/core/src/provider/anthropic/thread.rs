//! Threads: the server holds the history, and a request brings only what is new.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::encode::Draft;
use super::state::{CONTAINER, SUMMARY, THREAD};
use crate::conversation::{ErrorKind, Role};

/// The fields that may differ between the requests of a thread.
const FREE: [&str; 5] = [CONTAINER, "max_tokens", "metadata", "stop_sequences", THREAD];

#[derive(Serialize, Deserialize)]
pub(super) struct Thread {
    /// The id of its last reply.
    reply: String,
    /// How many messages it holds, with that reply.
    messages: usize,
    fingerprint: String,
}

impl Draft<'_> {
    /// Continues the conversation's thread if that still matches, and otherwise starts one.
    pub(super) fn join_thread(&mut self) -> Result<(), ErrorKind> {
        if self.provider.edits.any() {
            let why =
                "the API takes no compaction or clearing in a thread; drop one of the options";
            return Err(ErrorKind::Config(why.into()));
        }
        let state = self.request.state;
        if state.get(THREAD) == Some(&Value::Bool(false)) || state.contains_key(SUMMARY) {
            return Ok(());
        }
        self.betas.insert("message-threads-2026-08-12");
        let known = state.get(THREAD).and_then(|thread| Thread::deserialize(thread).ok());
        let field = match known.filter(|thread| self.continues(thread)) {
            Some(thread) => {
                self.held = Some(thread.messages);
                json!({"type": "continue", "previous_message_id": thread.reply})
            }
            None => json!({"type": "create"}),
        };
        self.settings.insert(THREAD.into(), field);
        Ok(())
    }

    /// What the server holds once it has sent the reply with this id.
    pub(super) fn thread_after(&self, reply: String) -> Option<Thread> {
        let sent = self.request.messages.len();
        let thread = || Thread { reply, messages: sent + 1, fingerprint: self.fingerprint(sent) };
        self.settings.contains_key(THREAD).then(thread)
    }

    fn continues(&self, thread: &Thread) -> bool {
        let new = self.request.messages.get(thread.messages..);
        new.is_some_and(|new| new.iter().all(|message| message.role() != Role::Assistant))
            && thread.fingerprint == self.fingerprint(thread.messages)
    }

    /// A digest of all that a thread fixes. Another build may get another, and then replays.
    fn fingerprint(&self, messages: usize) -> String {
        let (request, mut hasher) = (self.request, DefaultHasher::new());
        let fixed = self.settings.iter().filter(|(name, _)| !FREE.contains(&name.as_str()));
        fixed.for_each(|(name, value)| (name, value.to_string()).hash(&mut hasher));
        request.tools.entries().for_each(|tool| tool.hash(&mut hasher));
        // Changes of tools leave the history when a conversation gets a new list.
        let changes =
            request.messages[..messages].iter().filter(|held| held.role() == Role::System);
        let (answer, cache) = (request.answer.map(|schema| schema.json()), self.provider.cache);
        (&self.betas, request.system, answer, cache, changes.count()).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }
}
