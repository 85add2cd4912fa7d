//! The options of an agent, each of which a single run can override.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::BoxError;
use super::claims::DynClaimStore;
use super::hooks::DynHook;
use crate::conversation::{Budget, Conversation, Decision, ToolCall};
use crate::provider::{Http, ModelOptions, ToolChoice};
use crate::tool::{CallLimits, Context};

type Callback<In, Out> = Arc<dyn Fn(In) -> BoxFuture<'static, Out> + Send + Sync>;

#[derive(Clone)]
pub(super) struct Options {
    pub(super) system: Option<Arc<str>>,
    pub(super) context: Context,
    pub(super) model: ModelOptions,
    pub(super) tool_choice: ToolChoice,
    pub(super) choice_lasts: bool,
    pub(super) budget: Budget,
    pub(super) max_time: Option<Duration>,
    pub(super) call_limits: CallLimits,
    pub(super) all_concurrent: bool,
    pub(super) start_early: bool,
    pub(super) hooks: Vec<Arc<dyn DynHook>>,
    pub(super) approver: Option<Callback<ToolCall, Decision>>,
    pub(super) checkpoint: Option<Callback<Conversation, Result<(), BoxError>>>,
    pub(super) claims: Option<Arc<dyn DynClaimStore>>,
    pub(super) http: Arc<Http>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) idle_timeout: Duration,
    pub(super) retries: u32,
    pub(super) trace_content: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            system: None,
            context: Context::default(),
            model: ModelOptions::default(),
            tool_choice: ToolChoice::Auto,
            choice_lasts: false,
            budget: Budget::default(),
            max_time: None,
            call_limits: CallLimits::default(),
            all_concurrent: false,
            start_early: false,
            hooks: Vec::new(),
            approver: None,
            checkpoint: None,
            claims: None,
            http: Arc::default(),
            headers: Vec::new(),
            idle_timeout: Duration::from_secs(300),
            retries: 4,
            trace_content: false,
        }
    }
}

/// Writes the setters once for `Agent` and `Run`, which each have an `options_mut`.
macro_rules! setters {
    (@each $($(#[$doc:meta])* fn $name:ident $([$($generics:tt)*])? ($options:ident $(, $argument:ident: $kind:ty)*) $body:block)*) => {$(
        $(#[$doc])*
        #[must_use = "an option changes the value that is returned"]
        pub fn $name $(<$($generics)*>)? (mut self $(, $argument: $kind)*) -> Self {
            let $options = self.options_mut();
            $body
            self
        }
    )*};
    () => { $crate::agent::options::setters! { @each
        /// The system prompt.
        fn system(options, prompt: impl Into<String>) {
            options.system = Some(prompt.into()).filter(|text| !text.trim().is_empty()).map(Into::into);
        }

        /// Supplies the value for `#[context]` parameters of its type. An `Arc<T>` serves for `&T`.
        fn context(options, value: impl Send + Sync + 'static) {
            options.context.insert(value);
        }

        /// The most output per reply, thinking included. The default on Anthropic is 32,000, or
        /// 8,000 more than a [`Thinking::Budget`](crate::Thinking::Budget) if that is higher.
        fn max_tokens(options, tokens: u32) {
            options.model.max_tokens = Some(tokens);
        }

        /// Whether the model thinks. By default it does as its provider has set.
        fn thinking(options, thinking: crate::Thinking) {
            options.model.thinking = Some(thinking);
        }

        /// How hard the model works.
        fn effort(options, effort: crate::Effort) {
            options.model.effort = Some(effort);
        }

        /// Text at which the model stops, which counts as a finished answer.
        fn stop_sequences(options, sequences: impl IntoIterator<Item: Into<String>>) {
            options.model.stop_sequences = sequences.into_iter().map(Into::into).collect();
        }

        /// Whether the model has to call a tool. Forcing lasts for the first reply to a prompt.
        fn tool_choice(options, choice: crate::ToolChoice) {
            (options.tool_choice, options.choice_lasts) = (choice, false);
        }

        /// Like [`tool_choice`](Self::tool_choice), on every turn. A forced run then ends only
        /// through a tool or at a limit.
        fn tool_choice_every_turn(options, choice: crate::ToolChoice) {
            (options.tool_choice, options.choice_lasts) = (choice, true);
        }

        /// Lets the model make only one call per reply.
        fn disable_parallel_tool_use(options) {
            options.model.disable_parallel_tool_use = true;
        }

        /// Adds a field to each request's body. An object is joined with ours of the same name.
        fn body_field(options, name: impl Into<String>, value: impl Into<serde_json::Value>) {
            options.model.body_fields.insert(name.into(), value.into());
        }

        /// Adds a header to each request.
        fn header(options, name: impl Into<String>, value: impl Into<String>) {
            options.headers.push((name.into(), value.into()));
        }

        /// The most requests per run, not counting retries. The default is 20.
        fn max_turns(options, turns: u32) {
            options.budget.turns = turns;
        }

        /// The most calls that a run starts.
        fn max_tool_calls(options, calls: u32) {
            options.budget.tool_calls = Some(calls);
        }

        /// Sends no further request once a run has used this many tokens, in and out.
        fn max_total_tokens(options, tokens: u64) {
            options.budget.tokens = Some(tokens);
        }

        /// Sends no further request once a run has cost this much at `prices`.
        fn max_cost(options, amount: f64, prices: crate::Prices) {
            options.budget.cost = Some((amount, prices));
        }

        /// Interrupts a run after this long.
        fn max_time(options, time: std::time::Duration) {
            options.max_time = Some(time);
        }

        /// Stops a run after one call has failed in this many turns, with the same arguments and
        /// no successful change in between. The default is 4.
        fn max_repeated_failures(options, turns: u32) {
            options.budget.repeated_failures = turns;
        }

        /// How many calls of one reply may run at once. The default is 8.
        fn max_parallel_calls(options, calls: usize) {
            options.budget.parallel_calls = calls;
        }

        /// Treats every tool as `concurrent`.
        fn all_tools_concurrent(options) {
            options.all_concurrent = true;
        }

        /// Starts `read_only` calls while their reply is still streaming. If the reply is then cut,
        /// refused or retried, their results are thrown away.
        fn start_calls_early(options) {
            options.start_early = true;
        }

        /// The timeout for tools without their own. The default is 60 seconds.
        fn tool_timeout(options, timeout: std::time::Duration) {
            options.call_limits.timeout = timeout;
        }

        /// The most text in one result; the model is told how much was left out. The default is
        /// 100,000 bytes.
        fn max_result_bytes(options, bytes: usize) {
            options.call_limits.result_bytes = bytes;
            options.budget.result_bytes = bytes;
        }

        /// Adds a [`Hook`](crate::Hook). Hooks run in the order in which they were added.
        fn hook(options, hook: impl crate::Hook) {
            options.hooks.push(std::sync::Arc::new(hook));
        }

        /// Makes the calls for which `rule` is true wait for approval, like those of a `confirm` tool.
        fn confirm_when(options, rule: impl Fn(&crate::Call) -> bool + Send + Sync + 'static) {
            options.hooks.push(std::sync::Arc::new(crate::agent::hooks::ConfirmWhen(rule)));
        }

        /// Decides on calls that wait for approval. Without it, the run stops there.
        fn approver[F: Future<Output = crate::Decision> + Send + 'static](
            options, decide: impl Fn(crate::ToolCall) -> F + Send + Sync + 'static
        ) {
            options.approver = Some(std::sync::Arc::new(move |call| Box::pin(decide(call))));
        }

        /// Stores the conversation before and after each call that is not `read_only`, and when
        /// the run ends. A call starts only once `store` has succeeded.
        fn checkpoint[F: Future<Output = Result<(), E>> + Send + 'static, E: Into<Box<dyn std::error::Error + Send + Sync>>](
            options, store: impl Fn(crate::Conversation) -> F + Send + Sync + 'static
        ) {
            options.checkpoint = Some(std::sync::Arc::new(move |conversation| {
                let stored = store(conversation);
                Box::pin(async { stored.await.map_err(Into::into) })
            }));
        }

        /// Claims calls in `store` instead of this process's memory, so that a conversation that
        /// is resumed in two processes runs each call once.
        fn claims(options, store: impl crate::ClaimStore) {
            options.claims = Some(std::sync::Arc::new(store));
        }

        /// How often a failed request is tried again. The default is 4.
        fn max_retries(options, retries: u32) {
            options.retries = retries;
        }

        /// How long the server may send nothing, not even a ping. The default is 300 seconds.
        fn idle_timeout(options, timeout: std::time::Duration) {
            options.idle_timeout = timeout;
        }

        /// How long connecting may take. The default is 10 seconds. Starts a new pool of connections.
        fn connect_timeout(options, timeout: std::time::Duration) {
            options.http = options.http.with(move |client| client.connect_timeout(timeout)).into();
        }

        /// Changes the HTTP client, for a proxy or a private certificate. Redirects stay off.
        /// Starts a new pool of connections.
        fn configure_http(
            options, change: impl Fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder + Send + Sync + 'static
        ) {
            options.http = options.http.with(change).into();
        }

        /// Records prompts, replies, arguments and results in spans. They are left out by default.
        fn trace_content(options) {
            options.trace_content = true;
        }
    }};
}

pub(super) use setters;
