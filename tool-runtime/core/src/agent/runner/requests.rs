//! The effects that need the provider.

use tracing::{Instrument, Span};
use uuid::Uuid;

use super::Runner;
use crate::agent::events::Happening;
use crate::agent::trace;
use crate::conversation::machine::{Declared, Input, Machine, Strictness};
use crate::conversation::{ApiError, ErrorKind, Turn, Usage};
use crate::provider::{self, Abilities, CallIds, Delta, Request, State};

impl Runner {
    pub(super) fn declare(&self, strictness: Strictness) -> Result<Declared, ErrorKind> {
        let (core, tools) = (&self.agent.core, self.tools.clone());
        let is_agents_own = tools.iter().len() == core.tools.iter().len() && self.format.is_none();
        let answer =
            self.format.as_ref().filter(|_| strictness.enforces_answer).map(|it| &it.schema);
        let known = if is_agents_own { &core.declarations } else { &self.declarations };
        let declaration = known
            .get(strictness, || core.provider.declare(&tools, answer, strictness.fallbacks))?;
        Ok(Declared {
            declaration,
            tools,
            system: self.agent.options.system.clone(),
            is_agents_own,
        })
    }

    fn request<'a>(&'a self, machine: &'a Machine) -> (Request<'a>, &'a Abilities) {
        let (options, answer) = (&self.agent.options, self.format.as_ref().map(|it| &it.schema));
        let request = machine.request(&options.model, &options.tool_choice, answer);
        request.expect("the machine has the tools declared before each request")
    }

    /// One attempt. `usage` follows the provider's reports, so it is right even if this is dropped.
    /// `on_call` gets the id, name and arguments of each call that is complete, and the reply's key.
    pub(in crate::agent) async fn ask(
        &self,
        machine: &Machine,
        usage: &mut Usage,
        mut on_call: impl FnMut([&str; 3], &str) + Send,
    ) -> Input {
        let (request, abilities) = self.request(machine);
        let span = trace::chat(&*self.agent.core.provider, &self.conversation);
        if self.agent.options.trace_content {
            trace::request_content(&span, &request);
        }
        let key = Uuid::new_v4().to_string();
        let mut ids = CallIds::new(machine, &key);
        let mut listener = |delta: Delta<'_>| {
            // Nearly all deltas end here in a run that nobody watches.
            if self.events.is_open()
                || matches!(delta, Delta::CallStarted { .. } | Delta::CallComplete { .. })
            {
                let mut delta = delta;
                ids.in_delta(&mut delta);
                self.events.send(|| Happening::of_delta(delta));
                if let Delta::CallComplete { id, name, arguments } = delta {
                    on_call([id, name, arguments], &key);
                }
            }
        };
        let mut turn =
            match self.exchange(&request, usage, &mut listener).instrument(span.clone()).await {
                Ok(turn) => turn,
                Err(failure) => return traced(&span, *failure),
            };
        ids.in_turn(&mut turn);
        trace::turn(&span, &turn, self.agent.options.trace_content);
        abilities.extension.iter().for_each(|extension| extension.remember(&request, &mut turn));
        Input::Replied { turn, key }
    }

    /// Counts the request's input instead of asking for a reply.
    pub(in crate::agent) async fn count(&self, machine: &Machine) -> Result<u64, Box<Input>> {
        let (request, abilities) = self.request(machine);
        if !abilities.counts_tokens {
            let why =
                format!("the provider `{}` does not count tokens", self.agent.core.provider.name());
            return Err(Input::Failed(ErrorKind::Config(why)).into());
        }
        let request = Request { only_counts: true, ..request };
        Ok(self
            .exchange(&request, &mut Usage::default(), &mut |_| {})
            .await?
            .usage
            .total_input_tokens())
    }

    async fn exchange(
        &self,
        request: &Request<'_>,
        usage: &mut Usage,
        listener: &mut (dyn FnMut(Delta<'_>) + Send),
    ) -> Result<Turn, Box<Input>> {
        let (provider, options) = (&*self.agent.core.provider, &self.agent.options);
        let mut encoded = provider.encode(request).map_err(Input::Failed)?;
        for (name, value) in &options.headers {
            provider::add_header(encoded.headers_mut(), name, value).map_err(Input::Failed)?;
        }
        let reply = provider::exchange(
            provider,
            &options.http,
            encoded,
            options.idle_timeout,
            usage,
            listener,
        )
        .await;
        let usage = std::mem::take(usage);
        reply.map_err(|error| Input::RequestFailed { error, usage }.into())
    }

    pub(super) fn recover(&self, machine: &Machine, error: &ApiError) -> Option<State> {
        let (request, abilities) = self.request(machine);
        abilities.extension.as_ref()?.recover(&request, error)
    }
}

fn traced(span: &Span, failure: Input) -> Input {
    if let Input::RequestFailed { error, usage } = &failure {
        trace::usage(span, *usage);
        trace::failure(span, &error.kind);
    }
    failure
}
