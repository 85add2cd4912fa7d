//! One turn: a request, tried until it gives a reply or cannot.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Declared, Effect, Forcing, Machine, Notice, Settings, Strictness};
use crate::conversation::{Amendment, ApiError, ApiErrorKind, ErrorKind, Prompt, Usage};
use crate::provider::{self, Abilities, ModelOptions, Request, ToolChoice};
use crate::schema::Schema;

/// After this many, nothing is strict.
const MAX_FALLBACKS: u8 = 2;
/// How often in one turn the provider may try another state.
const MAX_RECOVERIES: u8 = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct State {
    /// How often the server has refused the strict schemas.
    fallbacks: u8,
    /// The answer's schema has been put into words.
    has_instructed: bool,
    pub(super) has_prompt: bool,
    pub(super) has_kept_reply: bool,
    /// Replies thrown away in a row.
    pub(super) discarded: u32,
    pub(super) answer_retries: u32,
    pub(super) has_checked_answer: bool,
    /// The change of tools that the next request ends with.
    pub(super) amendment: Option<Amendment>,
    /// Made anew for each attempt, so it need not move to another process.
    #[serde(skip)]
    declared: Option<Declared>,
    attempts: Attempts,
}

/// What has happened since the last reply.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Attempts {
    failed: u32,
    /// Those that count against `max_retries`.
    retries: u32,
    has_fallen_back: bool,
    /// The latest fallback was from the list of tools that new conversations get.
    concerns_agent: bool,
    /// The provider's state, if it has replaced the conversation's, and how often.
    recovered: Option<(provider::State, u8)>,
    to_recover: Option<ApiError>,
    wait: Duration,
}

impl State {
    pub(super) fn history_changed(&mut self) {
        (self.declared, self.has_checked_answer) = (None, false);
    }
}

impl Machine {
    pub(super) fn begin(&mut self, settings: Settings) {
        self.asking.fallbacks = settings.fallbacks;
        self.settings = settings;
    }

    pub(super) fn poll_request(&mut self) -> Effect {
        if self.asking.fallbacks >= MAX_FALLBACKS {
            self.ask_for_answer_in_words();
        }
        let State { fallbacks, declared, attempts, .. } = &self.asking;
        match (declared, &attempts.to_recover) {
            _ if !attempts.wait.is_zero() => Effect::Sleep(attempts.wait),
            (None, _) => Effect::Declare(Strictness {
                fallbacks: *fallbacks,
                enforces_answer: self.enforces_answer(),
            }),
            (_, Some(error)) => Effect::Recover(error.clone()),
            (_, None) => Effect::Ask,
        }
    }

    fn enforces_answer(&self) -> bool {
        self.settings.answer_instruction.is_some() && !self.asking.has_instructed
    }

    fn ask_for_answer_in_words(&mut self) {
        if let Some(instruction) =
            self.settings.answer_instruction.clone().filter(|_| self.enforces_answer())
        {
            self.asking.has_instructed = true;
            self.say(instruction);
        }
    }

    pub(super) fn say(&mut self, text: String) {
        Prompt::from(text).into_message().into_iter().for_each(|message| self.add(message));
    }

    /// Settles the tools and the system prompt that the next request has.
    pub(super) fn declared(&mut self, declared: Declared) {
        let Declared { declaration: fresh, tools, system, .. } = &declared;
        if self.enforces_answer() && !fresh.abilities.enforces_answer(self.conversation.messages())
        {
            return self.ask_for_answer_in_words();
        }
        let has_moved = self.conversation.pinned().is_some_and(|old| old.api != fresh.api);
        if has_moved && self.conversation.0.provider_is_busy() {
            self.give_up_hosted_calls();
        }
        // A pinned list usually stays, for the cache, but not one that has no room in the request.
        let needs_room = self.asking.attempts.has_fallen_back || self.enforces_answer();
        let pinned = self.conversation.pinned();
        if needs_room && pinned.is_some_and(|pinned| pinned.is_stricter_than(fresh)) {
            self.asking.amendment = None;
            self.conversation.pin(fresh, system.as_ref());
        } else if !self.conversation.0.provider_is_busy()
            || pinned
                .is_none_or(|pinned| (&pinned.api, &pinned.model) != (&fresh.api, &fresh.model))
        {
            self.asking.amendment = self.conversation.reconcile(fresh, system.as_ref(), tools);
        }
        self.asking.declared = Some(declared);
    }

    /// The request of an [`Effect::Ask`] or [`Effect::Recover`], and what its provider can do.
    pub(crate) fn request<'a>(
        &'a self,
        options: &'a ModelOptions,
        choice: &'a ToolChoice,
        answer: Option<&'a Schema>,
    ) -> Option<(Request<'a>, &'a Abilities)> {
        let mut prefix = self.conversation.prefix()?;
        prefix.messages.extend(self.asking.amendment.as_ref().map(|it| &it.message));
        let recovered = self.asking.attempts.recovered.as_ref().map(|(state, _)| state);
        let request = Request {
            options,
            system: prefix.system,
            tools: prefix.declaration,
            tool_choice: if choice.is_forced() && !self.may_force() {
                &ToolChoice::Auto
            } else {
                choice
            },
            messages: prefix.messages,
            answer: answer.filter(|_| self.enforces_answer()),
            state: recovered.unwrap_or(&self.conversation.0.provider_state),
            stale_thinking: prefix.stale_thinking,
            only_counts: false,
        };
        Some((request, &self.asking.declared.as_ref()?.declaration.abilities))
    }

    fn may_force(&self) -> bool {
        match self.settings.forcing {
            Forcing::EveryReply => true,
            _ if self.asking.has_kept_reply => false,
            Forcing::FirstReplyOfRun => true,
            Forcing::FirstReplyToPrompt => {
                self.asking.has_prompt || !self.conversation.is_underway()
            }
        }
    }

    /// What it took to get a reply is kept only now that it has worked.
    pub(super) fn request_succeeded(&mut self) {
        let attempts = std::mem::take(&mut self.asking.attempts);
        self.asking.declared = None;
        if attempts.concerns_agent {
            self.notices.push(Notice::FellBack(self.asking.fallbacks));
        }
        if let Some((state, _)) = attempts.recovered {
            self.conversation.0.provider_state = state;
        }
    }

    pub(super) fn request_failed(&mut self, error: ApiError, usage: Usage) {
        // The provider also bills a reply that broke off.
        if usage != Usage::default() {
            self.use_tokens(usage);
        }
        if error.refuses_strict_schema() && self.fall_back() {
            return self.retry(&error, Duration::ZERO);
        }
        let attempts = &mut self.asking.attempts;
        // If the schemas are still blamed, falling back was not the cure.
        attempts.concerns_agent &= !error.refuses_strict_schema();
        match provider::delay(&error, attempts.retries) {
            Some(delay) if attempts.retries < self.settings.max_retries => {
                attempts.retries += 1;
                self.retry(&error, delay);
            }
            _ => attempts.to_recover = Some(error),
        }
    }

    /// Makes less of the next request strict, if anything is.
    fn fall_back(&mut self) -> bool {
        let enforces_answer = self.enforces_answer();
        let State { fallbacks, declared, attempts, .. } = &mut self.asking;
        let (Some(sent), Some(fresh)) = (self.conversation.pinned(), declared) else {
            return false;
        };
        let has_strict = sent.tools.iter().any(|tool| tool.strict) && *fallbacks <= MAX_FALLBACKS;
        if has_strict || enforces_answer {
            attempts.has_fallen_back = true;
            attempts.concerns_agent =
                fresh.is_agents_own && sent.entries().eq(fresh.declaration.entries());
            // A conversation that has pinned a stricter list than the run's tries the run's first.
            *fallbacks += u8::from(!sent.is_stricter_than(&fresh.declaration));
        }
        has_strict || enforces_answer
    }

    /// Gives up what the server has lost or will not go on with, or else ends the run.
    pub(super) fn recovered(&mut self, state: Option<provider::State>) {
        let attempts = &mut self.asking.attempts;
        let Some(error) = attempts.to_recover.take() else { return };
        let tries = attempts.recovered.as_ref().map_or(0, |(_, tries)| *tries);
        attempts.recovered = state.filter(|_| tries < MAX_RECOVERIES).zip(Some(tries + 1));
        let is_refusal =
            matches!(error.kind, ApiErrorKind::InvalidRequest | ApiErrorKind::NotFound);
        if attempts.recovered.is_some() || is_refusal && self.make_way_for_prompt() {
            self.retry(&error, Duration::ZERO);
        } else {
            self.fail(ErrorKind::Api(error));
        }
    }

    fn retry(&mut self, error: &ApiError, delay: Duration) {
        // Broken replies can use up a budget.
        if self.reason_to_end().is_some() {
            return;
        }
        let attempts = &mut self.asking.attempts;
        (attempts.failed, attempts.wait) = (attempts.failed + 1, delay);
        let (attempt, request) = (attempts.failed, &error.request_id);
        tracing::warn!(attempt, ?delay, kind = %error.kind, request, "asking the model again");
        self.notices.push(Notice::Retry { attempt, delay, reason: error.to_string() });
        self.asking.declared = None;
    }

    pub(super) fn slept(&mut self) {
        self.asking.attempts.wait = Duration::ZERO;
    }

    /// Counts what the model has used for this run, in a whole reply or in part of one.
    pub(crate) fn use_tokens(&mut self, usage: Usage) {
        self.notices.push(Notice::Used(usage, self.settings.budget.cost_of(usage)));
        self.charge(usage, None);
    }
}
