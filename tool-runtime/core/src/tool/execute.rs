//! Runs a call so that neither a panic nor a hang escapes it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, poll_immediate};
use tokio_util::sync::CancellationToken;

use super::{Call, CallResult, IntoOutput, ToolError, ToolErrorKind};

#[derive(Clone)]
pub(super) enum Handler {
    Future(Arc<dyn Fn(Call) -> BoxFuture<'static, CallResult> + Send + Sync>),
    Blocking(Arc<Blocking>),
    Hosted,
}

impl Handler {
    pub(super) fn future<R>(handler: impl Fn(Call) -> R + Send + Sync + 'static) -> Self
    where
        R: Future<Output: IntoOutput> + Send + 'static,
    {
        Self::Future(Arc::new(move |call| handler(call).map(IntoOutput::into_output).boxed()))
    }

    pub(super) fn blocking<R: IntoOutput>(
        handler: impl Fn(Call) -> R + Send + Sync + 'static,
    ) -> Self {
        let function = Box::new(move |call| handler(call).into_output());
        Self::Blocking(Arc::new(Blocking { function, running: Mutex::default() }))
    }
}

/// A thread cannot be stopped, so a blocking call can outlive its timeout.
pub(super) struct Blocking {
    function: Box<dyn Fn(Call) -> CallResult + Send + Sync>,
    running: Mutex<Vec<Running>>,
}

struct Running {
    call: Call,
    ended: CancellationToken,
}

/// Takes a call off the list when its thread is done with it, however that happens.
struct Leave(Arc<Blocking>, CancellationToken);

impl Drop for Leave {
    fn drop(&mut self) {
        self.1.cancel();
        self.0.running().retain(|running| !running.ended.is_cancelled());
    }
}

impl Blocking {
    fn running(&self) -> std::sync::MutexGuard<'_, Vec<Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The end of an abandoned call that `call` must not overlap.
    fn straggler(&self, call: &Call) -> Option<CancellationToken> {
        let in_order = call.conversation_id().is_some() && !call.tool().effects().may_overlap();
        let clashes = |other: &Call| {
            other.data() == call.data()
                || in_order && other.conversation_id() == call.conversation_id()
        };
        let running = self.running();
        let mut abandoned = running.iter().filter(|other| {
            other.call.cancellation().is_cancelled() && !other.ended.is_cancelled()
        });
        abandoned.find(|other| clashes(&other.call)).map(|other| other.ended.clone())
    }

    async fn run(self: &Arc<Self>, call: &Call, waiting: &AtomicBool) -> CallResult {
        while let Some(ended) = self.straggler(call) {
            waiting.store(true, Relaxed);
            ended.cancelled().await;
        }
        waiting.store(false, Relaxed);
        let (call, ended) = (call.clone(), CancellationToken::new());
        self.running().push(Running { call: call.clone(), ended: ended.clone() });
        let (leave, span) = (Leave(Arc::clone(self), ended), tracing::Span::current());
        let thread = tokio::task::spawn_blocking(move || {
            let leave = leave;
            // The pool may have been full until after the caller gave up.
            if call.cancellation().is_cancelled() {
                return Err(ToolError::of(ToolErrorKind::Refused, "Not run: it was cancelled."));
            }
            span.in_scope(|| (leave.0.function)(call))
        });
        thread.await.unwrap_or_else(|error| match error.try_into_panic() {
            Ok(panic) => resume_unwind(panic),
            Err(shutdown) => Err(ToolError::outcome_unknown(shutdown)),
        })
    }
}

/// What a caller allows each call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CallLimits {
    pub(crate) timeout: Duration,
    pub(crate) result_bytes: usize,
}

impl Default for CallLimits {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(60), result_bytes: 100_000 }
    }
}

impl CallLimits {
    /// The last step before a model sees an outcome.
    pub(crate) fn for_model(self, tool: &str, outcome: CallResult) -> CallResult {
        match outcome {
            Ok(output) => Ok(output.for_model(self.result_bytes)),
            Err(error) => Err(error.for_model(tool, self.result_bytes)),
        }
    }
}

/// Cancels a call that is given up before it ends.
struct Abandon<'a>(Option<&'a Call>);

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        if let Some(call) = self.0 {
            call.cancellation().cancel();
        }
    }
}

impl Call {
    pub(crate) async fn execute(&self, limits: CallLimits) -> CallResult {
        let waiting = AtomicBool::new(false);
        let work = async {
            match &self.tool().0.handler {
                Handler::Future(handler) => handler(self.clone()).await,
                Handler::Blocking(handler) => handler.run(self, &waiting).boxed().await,
                Handler::Hosted => Err(ToolError::of(
                    ToolErrorKind::Refused,
                    "Only the provider's servers can run this tool.",
                )),
            }
        };
        let timeout = self.timeout(limits);
        let mut abandon = Abandon(Some(self));
        let mut work = pin!(AssertUnwindSafe(work).catch_unwind());
        // A call that ends at once needs no timer.
        let ended = match poll_immediate(&mut work).await {
            Some(ended) => ended,
            None => (tokio::time::timeout(timeout, work).boxed().await)
                .map_err(|_| self.timed_out(timeout, waiting.load(Relaxed)))?,
        };
        abandon.0 = None;
        ended.unwrap_or_else(|panic| Err(self.panicked(&*panic)))
    }

    pub(crate) fn timeout(&self, limits: CallLimits) -> Duration {
        self.tool().time_limit().unwrap_or(limits.timeout)
    }

    fn panicked(&self, panic: &(dyn Any + Send)) -> ToolError {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let mut panic =
            text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("(not text)").to_owned();
        super::redact::redact_urls(&mut panic);
        tracing::error!(tool = self.tool().name(), call = self.id(), panic, "a tool panicked");
        let effect = match self.tool().effects().read_only {
            true => "",
            false => " It may have taken effect in part.",
        };
        let message = format!("The tool failed with an internal error.{effect}");
        ToolError::of(ToolErrorKind::Panicked, message)
    }

    pub(crate) fn timed_out(&self, timeout: Duration, never_started: bool) -> ToolError {
        let message = format!("The call timed out after {timeout:?}");
        if never_started {
            let why = "without starting, because an earlier call that timed out is still running";
            ToolError::of(ToolErrorKind::TimedOut, format!("{message} {why}."))
        } else if self.tool().effects().read_only {
            ToolError::of(ToolErrorKind::TimedOut, format!("{message}."))
        } else {
            ToolError::outcome_unknown(message)
        }
    }
}
