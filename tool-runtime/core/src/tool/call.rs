//! One call of a tool, as its function sees it.

use std::any::type_name;
use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::definition::{SUPPLY_IT, missing_context};
use super::{Arguments, Context, Tool, ToolError, ToolErrorKind};
use crate::schema::{Data, Problem};

/// One call of a tool, with its canonical arguments. Cheap to clone.
///
/// A `#[tool]` function gets it with the parameter `#[context] call: &Call`.
#[derive(Clone)]
pub struct Call(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    tool: Tool,
    arguments: Data,
    /// The same, for those who ask.
    value: OnceLock<Value>,
    origin: Origin,
    cancellation: OnceLock<CancellationToken>,
}

/// Who is calling. Empty for a direct call.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub(crate) id: String,
    pub(crate) key: OnceLock<String>,
    pub(crate) conversation: Option<Arc<str>>,
    pub(crate) context: Context,
    pub(crate) cancellation: Option<CancellationToken>,
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

/// How far a call has come.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing, for a person.
    pub message: String,
    /// Steps done and steps in all, if it counts them.
    pub steps: Option<(u64, u64)>,
}

impl Progress {
    /// Progress with a count: `done` of `total`.
    pub fn steps(done: u64, total: u64, message: impl Into<String>) -> Self {
        Self { message: message.into(), steps: Some((done, total)) }
    }
}

impl<T: Into<String>> From<T> for Progress {
    fn from(message: T) -> Self {
        Self { message: message.into(), steps: None }
    }
}

impl Call {
    /// The only way to a `Call`, so no function runs on arguments that break its schema.
    pub(crate) fn new(
        tool: &Tool,
        arguments: Arguments,
        origin: Origin,
    ) -> Result<Self, ToolError> {
        tool.schema().verify().map_err(|problem| tool.schema_fault(&problem, "").for_model())?;
        let arguments =
            tool.schema().judge(arguments.0?).map_err(|found| ToolError::problems(&found))?;
        let (value, cancellation) = Default::default();
        Ok(Self(Arc::new(Inner { tool: tool.clone(), arguments, value, origin, cancellation })))
    }

    pub(crate) fn data(&self) -> &Data {
        &self.0.arguments
    }

    /// The tool that is called.
    pub fn tool(&self) -> &Tool {
        &self.0.tool
    }

    /// The id that the model gave the call. Empty for a direct call.
    pub fn id(&self) -> &str {
        &self.0.origin.id
    }

    /// A key that no other call has, and that stays the same when this one is resumed or repeated
    /// in any process. Pass it to services that deduplicate requests.
    pub fn idempotency_key(&self) -> &str {
        self.0.origin.key.get_or_init(|| Uuid::new_v4().to_string())
    }

    /// The id of the conversation that the call belongs to, if any.
    pub fn conversation_id(&self) -> Option<&str> {
        self.0.origin.conversation.as_deref()
    }

    /// All arguments, as an object: what the function gets, with slips mended and defaults filled in.
    pub fn arguments(&self) -> &Value {
        self.0.value.get_or_init(|| self.data().to_value())
    }

    /// Parses all arguments as one value.
    ///
    /// # Errors
    /// Tells the model what does not parse.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, ToolError> {
        parse("", self.data()).map_err(|problem| ToolError::problems(&[problem]))
    }

    /// Parses one argument. A missing one reads as `null`.
    ///
    /// # Errors
    /// Tells the model what does not parse.
    pub fn argument<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Result<T, ToolError> {
        let value = self.data().get(name).unwrap_or(&Data::Null);
        parse(name, value).map_err(|problem| ToolError::problems(&[problem]))
    }

    /// The `T` or `Arc<T>` that the app supplied to the run, the agent or the toolset, in that order.
    ///
    /// # Errors
    /// The app supplied none.
    pub fn context<T: ?Sized + 'static>(&self) -> Result<&T, ToolError> {
        let itself = || {
            // `Any` cannot downcast to an unsized `T`, but it can to a function that returns one.
            let identity: fn(&Self) -> &Self = |call| call;
            let identity: &dyn std::any::Any = &identity;
            identity.downcast_ref::<fn(&Self) -> &T>().map(|identity| identity(self))
        };
        itself()
            .or_else(|| self.0.origin.context.get())
            .or_else(|| self.tool().0.context.get())
            .ok_or_else(|| {
                let message = format!("The tool {}.", missing_context(type_name::<T>(), SUPPLY_IT));
                ToolError::of(ToolErrorKind::Misconfigured, message)
            })
    }

    /// Fires when nobody waits for the result any more: on a timeout, or when the run is cancelled
    /// or dropped. Async functions are also dropped then; blocking ones have to look.
    pub fn cancellation(&self) -> &CancellationToken {
        let run = self.0.origin.cancellation.as_ref();
        self.0
            .cancellation
            .get_or_init(|| run.map(CancellationToken::child_token).unwrap_or_default())
    }

    /// Tells the app how far the call has come. The model does not see it.
    pub fn progress(&self, progress: impl Into<Progress>) {
        if let Some(report) = &self.0.origin.progress {
            report(progress.into());
        }
    }

    /// The same call with one more value in its context.
    #[cfg(feature = "agent")]
    pub(crate) fn with_context(self, value: impl Send + Sync + 'static) -> Self {
        let mut inner = Arc::unwrap_or_clone(self.0);
        inner.origin.context.insert(value);
        Self(Arc::new(inner))
    }

    #[cfg(feature = "agent")]
    pub(crate) fn origin(&self) -> &Origin {
        &self.0.origin
    }
}

/// Reads the argument called `name`, with a failure in words for the model.
pub(crate) fn parse<'a, T: Deserialize<'a>>(name: &str, value: &'a Data) -> Result<T, Problem> {
    value.to().map_err(|problem| in_words(name, problem))
}

fn in_words(name: &str, problem: Problem) -> Problem {
    let Problem { path, message } = problem.under(name);
    let names_a_type = message.contains("untagged enum");
    let reason = if names_a_type { "fits no accepted shape" } else { &message };
    Problem::new(path, format!("is wrong: {reason}"))
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Call");
        out.field("tool", &self.tool().name()).field("id", &self.id()).finish_non_exhaustive()
    }
}
