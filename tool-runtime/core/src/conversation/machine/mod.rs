//! The agent loop, without I/O.
//!
//! A driver asks [`Machine::next`] for a [`Step`], does it, and reports back. Every rule about
//! history, order, approval and budgets is here, so that all drivers behave alike.

mod calls;
mod hosted;
#[cfg(feature = "temporal")]
mod past;
mod replies;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use calls::Admission;
#[cfg(feature = "temporal")]
pub(crate) use past::{Chapter, Past};

use super::budget::Spent;
use super::{
    Amendment, Budget, Conversation, Declaration, ErrorKind, Message, Prompt, Role, Usage,
};

/// One run of a conversation.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Machine {
    /// In a workflow it has only its latest messages, which is all that the steps for calls read.
    #[cfg_attr(feature = "temporal", serde(deserialize_with = "past::without_past"))]
    conversation: Conversation,
    budget: Budget,
    spent: Spent,
    /// The open calls came with the conversation or went out in a snapshot, so others may act on them.
    has_copies: bool,
    /// An open call's outcome is unknown, and the model has yet to read that.
    has_unread_unknown: bool,
    amendment: Option<Amendment>,
    /// Replies thrown away in a row.
    discarded: u32,
    ending: Option<Result<Finish, ErrorKind>>,
}

/// What a driver does next. A number is the position of a call in its reply.
#[derive(Debug, PartialEq)]
pub(crate) enum Step {
    /// Send a request, then [`receive`](Machine::receive) the reply.
    Ask,
    /// Check the call against its tool and the hooks, then [`review`](Machine::review) it. If it
    /// fails, claim it and [`finish`](Machine::finish) it with its [`refusal`](Machine::refusal).
    Review(usize),
    /// Claim the call, then [`close`](Machine::close) it with the result that was decided.
    Close(usize),
    /// Claim the call, [`start`](Machine::start) it, and later [`finish`](Machine::finish) it.
    Run(usize),
    /// Wait until a started call finishes.
    Wait,
    /// Get decisions on the pending calls, or pause.
    Decide,
    /// The run is over.
    End(Result<Finish, ErrorKind>),
}

/// Where a finished run's answer is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Finish {
    /// At the end of the history. If no reply is there, the model had nothing to add.
    Model,
    /// A tool ended the run with this text.
    Tool(String),
}

impl Machine {
    pub(crate) fn new(conversation: Conversation) -> Self {
        let mut machine = Self {
            has_copies: !conversation.0.calls.is_empty(),
            conversation,
            budget: Budget::default(),
            spent: Spent::default(),
            has_unread_unknown: false,
            amendment: None,
            discarded: 0,
            ending: None,
        };
        machine.recover_calls();
        machine
    }

    pub(crate) fn set_budget(&mut self, budget: Budget) {
        self.budget = budget;
    }

    pub(crate) fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    pub(crate) fn conversation_mut(&mut self) -> &mut Conversation {
        &mut self.conversation
    }

    /// A copy to store. From here on, the open calls have to be claimed.
    pub(crate) fn snapshot(&mut self) -> Conversation {
        self.has_copies = true;
        self.conversation.clone()
    }

    pub(crate) fn usage(&self) -> Usage {
        self.spent.usage
    }

    /// Counts usage, at `cost` if that is known and else at this run's prices.
    pub(crate) fn charge(&mut self, usage: Usage, cost: Option<f64>) {
        self.spent.usage += usage;
        self.conversation.0.usage += usage;
        self.spent.cost +=
            cost.or(self.budget.cost.map(|(_, prices)| usage.cost(&prices))).unwrap_or(0.0);
    }

    /// Starts on a new prompt. Open calls that nobody has decided on are given up.
    pub(crate) fn prompt(&mut self, prompt: Prompt) {
        let Some(message) = prompt.into_message() else {
            return self.fail(ErrorKind::Config("the prompt is empty".into()));
        };
        let state = &mut *self.conversation.0;
        // Only a user who has had an answer can know of an unknown outcome, and ask for a repeat.
        if state.user_has_answer() {
            state.uncertain.clear();
        }
        for open in state.calls.iter_mut().filter(|open| open.is_unstarted()) {
            if open.approved.is_none() {
                open.give_up("it was interrupted by a new message.");
            }
        }
        self.add(message);
    }

    /// Adds a user message at the next moment when the provider takes one.
    pub(crate) fn add(&mut self, message: Message) {
        self.conversation.0.queued.push(message);
        self.ending.take_if(|ending| ending.is_ok());
        self.send_queued();
    }

    fn send_queued(&mut self) {
        let state = &mut *self.conversation.0;
        if state.calls.is_empty() && !state.provider_is_busy() && !state.queued.is_empty() {
            std::mem::take(&mut state.queued)
                .into_iter()
                .for_each(|next| state.push_from_user(next));
        }
    }

    /// Ends the run once the started calls have finished. The first reason stands.
    pub(crate) fn fail(&mut self, why: ErrorKind) {
        if !matches!(self.ending, Some(Err(_))) {
            self.ending = Some(Err(why));
        }
    }

    pub(crate) fn next(&mut self) -> Step {
        if let Some(step) = self.next_call() {
            return step;
        }
        if let Some(ending) = &self.ending {
            return Step::End(ending.clone());
        }
        self.send_queued();
        match self.conversation.messages().last().map(Message::role) {
            None => Step::End(Err(ErrorKind::Config(
                "the conversation is empty; give it a prompt".into(),
            ))),
            Some(Role::Assistant) if !self.conversation.0.paused => Step::End(Ok(Finish::Model)),
            Some(_) => match self.spent.bars_request(&self.budget) {
                Some(limit) => Step::End(Err(ErrorKind::Limit(limit))),
                None => Step::Ask,
            },
        }
    }

    /// Settles the tools and system prompt for the next request. With `exactly`, a prefix that is
    /// stricter than `fresh` is replaced too.
    pub(crate) fn declare(
        &mut self,
        fresh: &Arc<Declaration>,
        system: Option<&Arc<str>>,
        exactly: bool,
        announce: impl FnOnce(&[&str], &[&str]) -> Option<Vec<String>>,
    ) {
        let state = &self.conversation.0;
        let has_moved = state.pinned.as_ref().is_some_and(|old| old.declaration.api != fresh.api);
        if has_moved && state.provider_is_busy() {
            self.give_up_hosted_calls();
        }
        let state = &self.conversation.0;
        let pinned = state.pinned.as_ref().map(|pinned| &pinned.declaration);
        if exactly && pinned.is_some_and(|pinned| pinned.is_stricter_than(fresh)) {
            self.amendment = None;
            self.conversation.pin(fresh, system);
        } else if !state.provider_is_busy()
            || pinned
                .is_none_or(|pinned| (&pinned.api, &pinned.model) != (&fresh.api, &fresh.model))
        {
            self.amendment = self.conversation.reconcile(fresh, system, announce);
        }
    }

    /// The change of tools that the next request ends with.
    pub(crate) fn amendment(&self) -> Option<&Message> {
        self.amendment.as_ref().map(|amendment| &amendment.message)
    }
}
