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
