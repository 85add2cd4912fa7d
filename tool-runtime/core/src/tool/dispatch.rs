//! Calling a tool by name, without a model.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::call::Origin;
use super::execute::CallLimits;
use super::{Call, DefinitionError, Output, Progress, ToolError, ToolErrorKind, Toolset};
use crate::schema::{Data, Problem};

const MAX_ARGUMENT_BYTES: usize = 16_000_000;

/// The arguments of a call: JSON text or a [`Value`]. Empty text means `{}`.
#[derive(Clone, Debug)]
pub struct Arguments(pub(crate) Result<Data, ToolError>);

impl From<Value> for Arguments {
    fn from(value: Value) -> Self {
        let unreadable = |error| Problem::new("", format!("cannot be read: {error}"));
        Self(Data::read(&value).map_err(|error| ToolError::problems(&[unreadable(error)])))
    }
}

impl From<&str> for Arguments {
    fn from(text: &str) -> Self {
        let invalid = |why| ToolError::of(ToolErrorKind::InvalidArguments, why);
        Self(match text.trim() {
            "" => Ok(Data::object([])),
            _ if text.len() > MAX_ARGUMENT_BYTES => Err(invalid(format!(
                "The arguments are {} bytes and the limit is {MAX_ARGUMENT_BYTES}; the tool did not run.",
                text.len()
            ))),
            _ => Data::parse(text).map_err(|error| {
                invalid(format!(
                    "The arguments are not valid JSON ({error}); the tool did not run. They were: {text:.2000}"
                ))
            }),
        })
    }
}

impl From<&String> for Arguments {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Arguments {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

/// A direct call, made by [`Toolset::call`]. Await it to run it.
#[must_use = "a call does nothing until it is awaited"]
pub struct Dispatch<'a> {
    toolset: &'a Toolset,
    name: &'a str,
    arguments: Arguments,
    origin: Origin,
    limits: CallLimits,
    approved: bool,
}

impl<'a> Dispatch<'a> {
    pub(super) fn new(toolset: &'a Toolset, name: &'a str, arguments: Arguments) -> Self {
        let (origin, limits) = Default::default();
        Self { toolset, name, arguments, origin, limits, approved: false }
    }

    /// Supplies a `#[context]` value.
    pub fn context<T: Send + Sync + 'static>(mut self, value: T) -> Self {
        self.origin.context.insert(value);
        self
    }

    /// Says that the call has been approved. Without this a `confirm` tool is refused.
    pub fn approved(mut self) -> Self {
        self.approved = true;
        self
    }

    /// The timeout for a tool without its own. The default is 60 seconds.
    pub fn tool_timeout(mut self, timeout: Duration) -> Self {
        self.limits.timeout = timeout;
        self
    }

    /// The most text that the result may hold. The default is 100,000 bytes.
    pub fn max_result_bytes(mut self, bytes: usize) -> Self {
        self.limits.result_bytes = bytes;
        self
    }

    /// Makes the call part of a conversation, for tools that keep state per conversation.
    pub fn conversation_id(mut self, id: &str) -> Self {
        self.origin.conversation = Some(id.into());
        self
    }

    /// Passes a cancellation on to [`Call::cancellation`]. To stop waiting too, drop the call.
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.origin.cancellation = Some(token);
        self
    }

    /// Receives what the tool passes to [`Call::progress`].
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.origin.progress = Some(Arc::new(listener));
        self
    }

    fn admit(self) -> Result<Call, ToolError> {
        self.toolset.verify_names().map_err(DefinitionError::for_model)?;
        let tool = self.toolset.find(self.name)?;
        tool.verify_context(&self.origin.context).map_err(DefinitionError::for_model)?;
        let call = Call::new(tool, self.arguments, self.origin)?;
        if tool.effects().confirm && !self.approved {
            let message = format!("Not run: `{}` needs approval, and none was given.", self.name);
            return Err(ToolError::of(ToolErrorKind::Refused, message));
        }
        Ok(call)
    }
}

impl<'a> IntoFuture for Dispatch<'a> {
    type Output = Result<Output, ToolError>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let (name, limits) = (self.name, self.limits);
        let call = self.admit();
        Box::pin(async move {
            let outcome = match call {
                Ok(call) => call.execute(limits).await,
                Err(error) => Err(error),
            };
            limits.for_model(name, outcome)
        })
    }
}

impl fmt::Debug for Dispatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dispatch").field("name", &self.name).finish_non_exhaustive()
    }
}
