//! One turn: a request, tried until it gives a reply or cannot.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tracing::{Instrument, Span};
use uuid::Uuid;

use super::Driver;
use super::early::EarlyCalls;
use super::scope::Scope;
use crate::agent::events::{Event, Happening};
use crate::agent::trace;
use crate::conversation::{
    ApiError, ApiErrorKind, Declaration, ErrorKind, Step, Stop, Turn, Usage,
};
use crate::provider::{self, CallIds, Delta, Request, ToolChoice};
use crate::schema::Schema;

/// After this many, nothing is strict.
const MAX_RETREATS: u8 = 2;
/// How often in one turn the provider may try another state.
const MAX_RECOVERIES: u8 = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct State {
    /// How often the server has refused the strict schemas.
    pub(super) retreats: u8,
    #[serde(skip)]
    declaration: Option<Arc<Declaration>>,
    /// The answer's schema has been put into words.
    instructed: bool,
    /// A reply has been kept, so forcing has had its turn.
    replied: bool,
    /// The provider's state for this turn, if it has replaced the conversation's, and how often.
    recovered: Option<(provider::State, u8)>,
    /// What the reply that is streaming has used so far.
    #[serde(skip)]
    uncharged: Usage,
}

impl Driver {
    pub(super) async fn ask(&mut self, scope: &Arc<Scope>) -> Result<(), ErrorKind> {
        let (mut retries, mut attempt, mut retreated) = (0, 0, false);
        // The latest retreat was from the list of tools that new conversations get.
        let mut concerns_agent = false;
        loop {
            self.declare(scope, retreated)?;
            let key = Uuid::new_v4().to_string();
            let error = match self.attempt(scope, &key).await? {
                Ok(turn) => {
                    if concerns_agent {
                        self.agent.core.retreats.fetch_max(self.asking.retreats, Relaxed);
                    }
                    self.receive(turn, &key);
                    return Ok(());
                }
                Err(error) => error,
            };
            self.early = EarlyCalls::default();
            self.charge_broken_reply();
            let delay = if error.refuses_strict_schema() && self.can_retreat() {
                concerns_agent = self.sends_agents_tools(scope);
                retreated = true;
                self.retreat();
                Some(Duration::ZERO)
            } else {
                // If the schemas are still blamed, retreating was not the cure.
                concerns_agent &= !error.refuses_strict_schema();
                let delay = provider::delay(&error, retries);
                delay.filter(|_| retries < self.options.retries).inspect(|_| retries += 1)
            };
            let delay = delay.or_else(|| self.recover(&error).then_some(Duration::ZERO));
            let Some(delay) = delay else { return Err(ErrorKind::Api(error)) };
            // Broken replies can use up a budget, and the machine then ends the run.
            if self.machine.next() != Step::Ask {
                return Ok(());
            }
            attempt += 1;
            tracing::warn!(attempt, ?delay, kind = %error.kind, request = error.request_id, "asking the model again");
            self.events.send(|| Event::Retry { attempt, delay, reason: error.to_string() });
            tokio::time::sleep(delay).await;
        }
    }

    /// The answer's schema, while the provider enforces it.
    fn enforced_answer(&self) -> Option<&Schema> {
        self.format.as_ref().map(|format| &format.schema).filter(|_| !self.asking.instructed)
    }

    /// Asks for the answer in words, from the first request on which it cannot be enforced.
    fn instruct(&mut self, scope: &Scope) {
        let (provider, history) =
            (&self.agent.core.provider, self.machine.conversation().messages());
        if let Some(format) = self.format.as_ref().filter(|_| !self.asking.instructed)
            && (self.asking.retreats >= MAX_RETREATS
                || !provider.enforces(&format.schema)
                || provider.bars_answer_schema(&scope.tools, history))
        {
            self.asking.instructed = true;
            self.say(format.instruction());
        }
    }

    /// Gives up what the server has lost or will not go on with, and says whether there was any.
    fn recover(&mut self, error: &ApiError) -> bool {
        let tries = self.asking.recovered.as_ref().map_or(0, |(_, tries)| *tries);
        let state = self.agent.core.provider.recover(&self.request(), error);
        self.asking.recovered = state.filter(|_| tries < MAX_RECOVERIES).zip(Some(tries + 1));
        let is_refusal =
            matches!(error.kind, ApiErrorKind::InvalidRequest | ApiErrorKind::NotFound);
        self.asking.recovered.is_some() || is_refusal && self.machine.make_way_for_prompt()
    }

    /// Whether anything in the request is strict.
    fn can_retreat(&self) -> bool {
        let has_strict = self.request().tools.tools.iter().any(|tool| tool.strict);
        has_strict && self.asking.retreats <= MAX_RETREATS || self.enforced_answer().is_some()
    }

    /// Makes less of the next request strict. A conversation that has pinned a stricter list than
    /// the run's tries the run's first.
    fn retreat(&mut self) {
        let current = self.asking.declaration.as_ref();
        if !current.is_some_and(|current| self.request().tools.is_stricter_than(current)) {
            self.asking.retreats += 1;
            self.asking.declaration = None;
        }
    }

    /// Whether the request's schemas are the agent's own, with nothing from this run or conversation.
    fn sends_agents_tools(&self, scope: &Scope) -> bool {
        let is_sent = |it: &Arc<Declaration>| it.entries().eq(self.request().tools.entries());
        scope.has_all_tools
            && self.format.is_none()
            && self.asking.declaration.as_ref().is_some_and(is_sent)
    }

    pub(super) fn declare(&mut self, scope: &Scope, retreated: bool) -> Result<(), ErrorKind> {
        self.instruct(scope);
        let (core, answer) = (Arc::clone(&self.agent.core), self.enforced_answer().cloned());
        let declaration = match self.asking.declaration.take() {
            Some(known) => known,
            None if scope.has_all_tools && self.format.is_none() => {
                core.declaration(self.asking.retreats)?
            }
            None => {
                let declaration =
                    core.provider.declare(&scope.tools, answer.as_ref(), self.asking.retreats)?;
                trace::not_strict(&declaration);
                Arc::new(declaration)
            }
        };
        let announce = |added: &[&str], removed: &[&str]| {
            // A tool that the provider added by itself needs a new list.
            let added: Option<Vec<_>> = added.iter().map(|name| scope.tools.get(name)).collect();
            core.provider.announce(&added?, removed)
        };
        self.machine.declare(
            &declaration,
            self.options.system.as_ref(),
            retreated || answer.is_some(),
            announce,
        );
        self.asking.declaration = Some(declaration);
        Ok(())
    }

    fn tool_choice(&self) -> &ToolChoice {
        let choice = &self.options.tool_choice;
        // A resumed run has had its forced turn, unless the choice is its own.
        let has_had_turn = || {
            let is_inherited = !self.prompted && *choice == self.agent.options.tool_choice;
            self.asking.replied || is_inherited && self.machine.conversation().is_underway()
        };
        if choice.is_forced() && !self.options.choice_lasts && has_had_turn() {
            &ToolChoice::Auto
        } else {
            choice
        }
    }

    pub(super) fn request(&self) -> Request<'_> {
        let conversation = self.machine.conversation();
        let mut prefix = conversation.prefix().expect("the tools are declared before each request");
        prefix.messages.extend(self.machine.amendment());
        let recovered = self.asking.recovered.as_ref().map(|(state, _)| state);
        Request {
            options: &self.options.model,
            system: prefix.system,
            tools: prefix.declaration,
            tool_choice: self.tool_choice(),
            messages: prefix.messages,
            answer: self.enforced_answer(),
            state: recovered.unwrap_or(conversation.provider_state()),
            stale_thinking: prefix.stale_thinking,
        }
    }

    fn encode(&self, span: &Span) -> Result<reqwest::Request, ErrorKind> {
        let request = self.request();
        if self.options.trace_content {
            trace::request_content(span, &request);
        }
        self.with_headers(self.agent.core.provider.encode(&request)?)
    }

    pub(super) fn with_headers(
        &self,
        mut encoded: reqwest::Request,
    ) -> Result<reqwest::Request, ErrorKind> {
        for (name, value) in &self.options.headers {
            provider::add_header(encoded.headers_mut(), name, value)?;
        }
        Ok(encoded)
    }

    async fn attempt(
        &mut self,
        scope: &Arc<Scope>,
        key: &str,
    ) -> Result<Result<Turn, ApiError>, ErrorKind> {
        let (run, provider) = (Span::current(), &*self.agent.core.provider);
        let span = trace::chat(provider, self.machine.conversation().id());
        let request = self.encode(&span)?;
        self.early = EarlyCalls::with_room(if self.options.start_early {
            self.machine.room_for_early_calls()
        } else {
            0
        });
        let mut ids = CallIds::new(&self.machine, key);
        let mut listener = |delta: Delta<'_>| {
            let delta = ids.in_delta(delta);
            self.events.send(|| Happening::of_delta(delta));
            if let Delta::CallComplete { id, name, arguments } = delta {
                self.early.offer(scope, &run, key, [id, name, arguments]);
            }
        };
        let exchange = provider::exchange(
            provider,
            &self.options.http,
            request,
            self.options.idle_timeout,
            &mut self.asking.uncharged,
            &mut listener,
        );
        let mut outcome = exchange.instrument(span.clone()).await;
        match &mut outcome {
            Ok(turn) => {
                ids.in_turn(turn);
                trace::turn(&span, turn, self.options.trace_content);
            }
            Err(error) => {
                trace::usage(&span, self.asking.uncharged);
                trace::failure(&span, &error.kind);
            }
        }
        Ok(outcome)
    }

    /// The provider also bills a reply that failed or was stopped halfway.
    pub(super) fn charge_broken_reply(&mut self) {
        let usage = std::mem::take(&mut self.asking.uncharged);
        if usage != Usage::default() {
            self.report_usage(usage);
            self.machine.charge(usage, None);
        }
    }

    fn report_usage(&self, usage: Usage) {
        let cost = self.options.budget.cost.map(|(_, prices)| usage.cost(&prices));
        self.ledger.report_to_callers((usage, cost));
        self.events.send(|| Event::Usage(usage));
    }

    fn receive(&mut self, mut turn: Turn, key: &str) {
        self.agent.core.provider.remember(&self.request(), &mut turn);
        if let Some((state, _)) = self.asking.recovered.take() {
            self.machine.conversation_mut().set_provider_state(state);
        }
        self.asking.uncharged = Usage::default();
        self.report_usage(turn.usage);
        let stop = turn.stop.clone();
        let kept = self.machine.receive(turn, key);
        self.asking.replied |= kept;
        self.machine
            .calls()
            .for_each(|call| self.events.send(|| Event::CallRequested(call.clone())));
        if stop != Stop::ToolUse {
            self.early = EarlyCalls::default();
        }
        if let (Stop::Discarded(reason), Some(attempt)) = (stop, self.machine.asks_again()) {
            self.events.send(|| Event::Retry { attempt, delay: Duration::ZERO, reason });
        }
    }
}
