//! The app's say in which tools are offered, which calls run, and what the model is told.

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::tool::{Call, CallResult, Context, Output, Tool, ToolError};

/// Watches, changes or refuses calls and results, and limits the tools of a run.
///
/// ```
/// use tool_runtime::{Context, Hook, Tool};
///
/// struct Admin;
///
/// /// Only admins get tools that change something.
/// struct Roles;
///
/// impl Hook for Roles {
///     fn offers(&self, tool: &Tool, context: &Context) -> bool {
///         tool.effects().read_only || context.get::<Admin>().is_some()
///     }
/// }
/// ```
pub trait Hook: Send + Sync + 'static {
    /// Whether this run has `tool`. A tool that is not offered cannot be called by naming it.
    fn offers(&self, tool: &Tool, context: &Context) -> bool {
        let _ = (tool, context);
        true
    }

    /// Judges a call whose arguments are valid, before any approval. It is asked again after an
    /// approval and after a resume, so it should have no effects of its own.
    fn before(&self, call: &Call) -> impl Future<Output = Verdict> + Send {
        let _ = call;
        async { Verdict::Allow }
    }

    /// Sees the outcome of a call that ran, and returns what the model gets.
    fn after(
        &self,
        call: &Call,
        outcome: Result<Output, ToolError>,
    ) -> impl Future<Output = Result<Output, ToolError>> + Send {
        let _ = call;
        async { outcome }
    }
}

/// What a [`Hook`] says about a call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// No objection.
    Allow,
    /// Use these arguments. They are validated, and later hooks see them. Earlier hooks are asked
    /// again, and can then refuse the call or hold it up.
    Change(Value),
    /// It needs approval.
    Confirm,
    /// Do not run it, and give the model this reason.
    Refuse(String),
}

pub(super) trait DynHook: Send + Sync {
    fn offers(&self, tool: &Tool, context: &Context) -> bool;
    fn before<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Verdict>;
    fn after<'a>(&'a self, call: &'a Call, outcome: CallResult) -> BoxFuture<'a, CallResult>;
}

impl<H: Hook> DynHook for H {
    fn offers(&self, tool: &Tool, context: &Context) -> bool {
        Hook::offers(self, tool, context)
    }

    fn before<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Verdict> {
        Box::pin(Hook::before(self, call))
    }

    fn after<'a>(&'a self, call: &'a Call, outcome: CallResult) -> BoxFuture<'a, CallResult> {
        Box::pin(Hook::after(self, call, outcome))
    }
}

pub(super) struct ConfirmWhen<F>(pub(super) F);

impl<F: Fn(&Call) -> bool + Send + Sync + 'static> Hook for ConfirmWhen<F> {
    async fn before(&self, call: &Call) -> Verdict {
        if self.0(call) { Verdict::Confirm } else { Verdict::Allow }
    }
}
