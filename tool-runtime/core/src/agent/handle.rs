//! Reaching a run from outside while it is being awaited.

use std::sync::{Arc, Mutex};

use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;

use super::lock;
use crate::conversation::{Conversation, Message, Prompt};

/// Cancels a run, adds messages to it, and gets its conversation even if it is dropped.
/// Made by [`Run::handle`](crate::Run::handle). Cheap to clone.
#[derive(Clone, Debug)]
pub struct RunHandle(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    cancellation: CancellationToken,
    /// `None` once the run takes no more messages.
    inbox: Mutex<Option<Vec<Message>>>,
    conversation: SetOnce<Conversation>,
}

impl RunHandle {
    pub(super) fn new() -> Self {
        let (cancellation, conversation) = Default::default();
        Self(Arc::new(Shared { cancellation, inbox: Mutex::new(Some(Vec::new())), conversation }))
    }

    /// Ends the run with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancel(&self) {
        self.0.cancellation.cancel();
    }

    /// Adds a user message, which the model sees with the next request. The run does not finish
    /// before the model has answered it.
    ///
    /// Returns `false`, and adds nothing, if the run has ended or the message is empty.
    #[must_use = "the run may have ended, in which case the message needs a new one"]
    pub fn add_message(&self, prompt: impl Into<Prompt>) -> bool {
        let message = prompt.into().into_message();
        lock(&self.0.inbox)
            .as_mut()
            .zip(message)
            .map(|(inbox, message)| inbox.push(message))
            .is_some()
    }

    /// Waits until the run has ended or been dropped, and gives its conversation.
    /// [`Conversation::results`] tells which calls took effect, and which may have.
    pub async fn ended(&self) -> Conversation {
        self.0.conversation.wait().await.clone()
    }

    pub(super) fn cancellation(&self) -> &CancellationToken {
        &self.0.cancellation
    }

    pub(super) fn take_messages(&self) -> Vec<Message> {
        lock(&self.0.inbox).as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Closes the inbox unless a message has just come, so that none is accepted and then ignored.
    pub(super) fn close_if_empty(&self) -> bool {
        let mut inbox = lock(&self.0.inbox);
        inbox.take_if(|messages| messages.is_empty());
        inbox.is_none()
    }

    pub(super) fn close(&self) -> Vec<Message> {
        lock(&self.0.inbox).take().unwrap_or_default()
    }

    pub(super) fn publish(&self, conversation: &Conversation) {
        if Arc::strong_count(&self.0) > 1 {
            let _ = self.0.conversation.set(conversation.clone());
        }
    }
}
