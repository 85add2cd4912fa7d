//! Sets the options of an agent, or of one run.

use std::sync::Arc;
use std::time::Duration;

use reqwest::ClientBuilder;
use serde_json::Value;

use super::hooks::ConfirmWhen;
use super::{Agent, BoxError, ClaimStore, Hook, Run};
use crate::conversation::{Conversation, Decision, Prices, ToolCall};
use crate::provider::{Effort, Thinking, ToolChoice};
use crate::tool::Call;

/// Writes the methods once for `Agent` and `Run`, which each have an `options_mut`.
macro_rules! for_agent_and_run {
    (impl Both { $($methods:tt)* }) => {
        /// Options.
        impl Agent { $($methods)* }

        /// Options for this run alone.
        impl<T: Send + 'static> Run<T> { $($methods)* }
    };
}

for_agent_and_run!(
impl Both {
    /// The system prompt.
    #[must_use = "an option changes the value that is returned"]
    pub fn system(mut self, prompt: impl Into<String>) -> Self {
        self.options_mut().system =
            Some(prompt.into()).filter(|text| !text.trim().is_empty()).map(Into::into);
        self
    }

    /// Supplies the value for `#[context]` parameters of its type. An `Arc<T>` serves for `&T`.
    #[must_use = "an option changes the value that is returned"]
    pub fn context(mut self, value: impl Send + Sync + 'static) -> Self {
        self.options_mut().context.insert(value);
        self
    }

    /// The most output per reply, thinking included. The default on Anthropic is 32,000, or
    /// 8,000 more than a [`Thinking::Budget`] if that is higher.
    #[must_use = "an option changes the value that is returned"]
    pub fn max_tokens(mut self, tokens: u32) -> Self {
        self.options_mut().model.max_tokens = Some(tokens);
        self
    }

    /// Whether the model thinks. By default it does as its provider has set.
    #[must_use = "an option changes the value that is returned"]
    pub fn thinking(mut self, thinking: Thinking) -> Self {
        self.options_mut().model.thinking = Some(thinking);
        self
    }

    /// How hard the model works.
    #[must_use = "an option changes the value that is returned"]
    pub fn effort(mut self, effort: Effort) -> Self {
        self.options_mut().model.effort = Some(effort);
        self
    }

    /// Text at which the model stops, which counts as a finished answer.
    #[must_use = "an option changes the value that is returned"]
    pub fn stop_sequences(mut self, sequences: impl IntoIterator<Item: Into<String>>) -> Self {
        self.options_mut().model.stop_sequences = sequences.into_iter().map(Into::into).collect();
        self
    }

    /// Whether the model has to call a tool. Forcing lasts for the first reply to a prompt.
    #[must_use = "an option changes the value that is returned"]
    pub fn tool_choice(mut self, choice: ToolChoice) -> Self {
        let options = self.options_mut();
        (options.tool_choice, options.choice_lasts) = (choice, false);
        self
    }

    /// Like [`tool_choice`](Self::tool_choice), on every turn. A forced run then ends only
    /// through a tool or at a limit.
    #[must_use = "an option changes the value that is returned"]
    pub fn tool_choice_every_turn(mut self, choice: ToolChoice) -> Self {
        let options = self.options_mut();
        (options.tool_choice, options.choice_lasts) = (choice, true);
        self
    }

    /// Lets the model make only one call per reply.
    #[must_use = "an option changes the value that is returned"]
    pub fn disable_parallel_tool_use(mut self) -> Self {
        self.options_mut().model.disable_parallel_tool_use = true;
        self
    }

    /// Adds a field to each request's body. An object is joined with ours of the same name.
    #[must_use = "an option changes the value that is returned"]
    pub fn body_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.options_mut().model.body_fields.insert(name.into(), value.into());
        self
    }

    /// Adds a header to each request.
    #[must_use = "an option changes the value that is returned"]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options_mut().headers.push((name.into(), value.into()));
        self
    }

    /// The most requests per run, not counting retries. The default is 20.
    #[must_use = "an option changes the value that is returned"]
    pub fn max_turns(mut self, turns: u32) -> Self {
        self.options_mut().budget.turns = turns;
        self
    }

    /// The most calls that a run starts.
    #[must_use = "an option changes the value that is returned"]
    pub fn max_tool_calls(mut self, calls: u32) -> Self {
        self.options_mut().budget.tool_calls = Some(calls);
        self
    }

    /// Sends no further request once a run has used this many tokens, in and out.
    #[must_use = "an option changes the value that is returned"]
    pub fn max_total_tokens(mut self, tokens: u64) -> Self {
        self.options_mut().budget.tokens = Some(tokens);
        self
    }

    /// Sends no further request once a run has cost this much at `prices`.
    #[must_use = "an option changes the value that is returned"]
    pub fn max_cost(mut self, amount: f64, prices: Prices) -> Self {
        self.options_mut().budget.cost = Some((amount, prices));
        self
    }

    /// Interrupts a run after this long.
    #[must_use = "an option changes the value that is returned"]
    pub fn max_time(mut self, time: Duration) -> Self {
        self.options_mut().max_time = Some(time);
        self
    }

    /// Stops a run after one call has failed in this many turns, with the same arguments and
    /// no successful change in between. The default is 4.
    #[must_use = "an option changes the value that is returned"]
    pub fn max_repeated_failures(mut self, turns: u32) -> Self {
        self.options_mut().budget.repeated_failures = turns;
        self
    }

    /// How many calls of one reply may run at once. The default is 8.
    #[must_use = "an option changes the value that is returned"]
    pub fn max_parallel_calls(mut self, calls: usize) -> Self {
        self.options_mut().budget.parallel_calls = calls;
        self
    }

    /// Treats every tool as `concurrent`.
    #[must_use = "an option changes the value that is returned"]
    pub fn all_tools_concurrent(mut self) -> Self {
        self.options_mut().all_concurrent = true;
        self
    }

    /// Starts `read_only` calls while their reply is still streaming. If the reply is then cut,
    /// refused or retried, their results are thrown away.
    #[must_use = "an option changes the value that is returned"]
    pub fn start_calls_early(mut self) -> Self {
        self.options_mut().start_early = true;
        self
    }

    /// The timeout for tools without their own. The default is 60 seconds.
    #[must_use = "an option changes the value that is returned"]
    pub fn tool_timeout(mut self, timeout: Duration) -> Self {
        self.options_mut().call_limits.timeout = timeout;
        self
    }

    /// The most text in one result; the model is told how much was left out. The default is
    /// 100,000 bytes.
    #[must_use = "an option changes the value that is returned"]
    pub fn max_result_bytes(mut self, bytes: usize) -> Self {
        let options = self.options_mut();
        options.call_limits.result_bytes = bytes;
        options.budget.result_bytes = bytes;
        self
    }

    /// Adds a [`Hook`]. Hooks run in the order in which they were added.
    #[must_use = "an option changes the value that is returned"]
    pub fn hook(mut self, hook: impl Hook) -> Self {
        self.options_mut().hooks.push(Arc::new(hook));
        self
    }

    /// Makes the calls for which `rule` is true wait for approval, like those of a `confirm` tool.
    #[must_use = "an option changes the value that is returned"]
    pub fn confirm_when(mut self, rule: impl Fn(&Call) -> bool + Send + Sync + 'static) -> Self {
        self.options_mut().hooks.push(Arc::new(ConfirmWhen(rule)));
        self
    }

    /// Decides on calls that wait for approval. Without it, the run stops there.
    #[must_use = "an option changes the value that is returned"]
    pub fn approver<F: Future<Output = Decision> + Send + 'static>(
        mut self,
        decide: impl Fn(ToolCall) -> F + Send + Sync + 'static,
    ) -> Self {
        self.options_mut().approver = Some(Arc::new(move |call| Box::pin(decide(call))));
        self
    }

    /// Stores the conversation before and after each call that is not `read_only`, and when
    /// the run ends. A call starts only once `store` has succeeded.
    #[must_use = "an option changes the value that is returned"]
    pub fn checkpoint<F: Future<Output = Result<(), E>> + Send + 'static, E: Into<BoxError>>(
        mut self,
        store: impl Fn(Conversation) -> F + Send + Sync + 'static,
    ) -> Self {
        self.options_mut().checkpoint = Some(Arc::new(move |conversation| {
            let stored = store(conversation);
            Box::pin(async { stored.await.map_err(Into::into) })
        }));
        self
    }

    /// Claims calls in `store` instead of this process's memory, so that a conversation that
    /// is resumed in two processes runs each call once.
    #[must_use = "an option changes the value that is returned"]
    pub fn claims(mut self, store: impl ClaimStore) -> Self {
        self.options_mut().claims = Some(Arc::new(store));
        self
    }

    /// How often a failed request is tried again. The default is 4.
    #[must_use = "an option changes the value that is returned"]
    pub fn max_retries(mut self, retries: u32) -> Self {
        self.options_mut().retries = retries;
        self
    }

    /// How long the server may send nothing, not even a ping. The default is 300 seconds.
    #[must_use = "an option changes the value that is returned"]
    pub fn idle_timeout(mut self, timeout: Duration) -> Self {
        self.options_mut().idle_timeout = timeout;
        self
    }

    /// How long connecting may take. The default is 10 seconds. Starts a new pool of connections.
    #[must_use = "an option changes the value that is returned"]
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        let options = self.options_mut();
        options.http = options.http.with(move |client| client.connect_timeout(timeout)).into();
        self
    }

    /// Changes the HTTP client, for a proxy or a private certificate. Redirects stay off.
    /// Starts a new pool of connections.
    #[must_use = "an option changes the value that is returned"]
    pub fn configure_http(
        mut self,
        change: impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + 'static,
    ) -> Self {
        let options = self.options_mut();
        options.http = options.http.with(change).into();
        self
    }

    /// Records prompts, replies, arguments and results in spans. They are left out by default.
    #[must_use = "an option changes the value that is returned"]
    pub fn trace_content(mut self) -> Self {
        self.options_mut().trace_content = true;
        self
    }
}
);
