//! A run as a stream of events.

use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, Stream, StreamExt};
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::{Reply, lock};
use crate::conversation::{Error, ToolCall, Usage};
use crate::hosted::{self, HostedError, HostedOutput};
use crate::provider::Delta;
use crate::tool::{Output, Progress, ToolError};

/// Something that happens during a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event<T = Reply> {
    /// More of the model's text.
    Text(String),
    /// More of its thinking.
    Thinking(String),
    /// The model has begun to write a call.
    CallStarted {
        /// The call's id.
        id: String,
        /// The tool's name.
        name: String,
    },
    /// More of a call's arguments. [`PartialArguments`](crate::PartialArguments) reads them.
    CallArguments {
        /// The call's id.
        id: String,
        /// The next piece of JSON text.
        fragment: String,
    },
    /// The reply is complete, and asks for this call.
    CallRequested(ToolCall),
    /// A running tool reports progress. Of the reports that a call makes while none is read, only
    /// the newest arrives.
    CallProgress {
        /// The call's id.
        id: String,
        /// What it reports.
        progress: Progress,
    },
    /// A call has its result, as the model will get it.
    CallResult {
        /// The call's id.
        id: String,
        /// The tool's name.
        name: String,
        /// The result.
        result: Result<Output, ToolError>,
    },
    /// The provider is about to run one of its own tools.
    HostedCall {
        /// The call's id.
        id: String,
        /// The tool's name.
        name: String,
        /// Its arguments.
        arguments: Value,
    },
    /// One of the provider's own tools has a result.
    HostedResult {
        /// The call's id.
        id: String,
        /// The result.
        result: Result<HostedOutput, HostedError>,
    },
    /// A reply has ended or broken off, and used this much.
    Usage(Usage),
    /// The model is asked again. Discard what has been shown of its current reply.
    Retry {
        /// 1 for the first retry of a request.
        attempt: u32,
        /// The wait before it.
        delay: Duration,
        /// What went wrong.
        reason: String,
    },
    /// The last event of a run that did not fail: what awaiting the run would have given.
    Done(T),
}

/// Any event but the last.
pub(super) type Happening = Event<Infallible>;

impl Happening {
    pub(super) fn of_delta(delta: Delta<'_>) -> Option<Self> {
        Some(match delta {
            Delta::Text(text) => Self::Text(text.into()),
            Delta::Thinking(text) => Self::Thinking(text.into()),
            Delta::CallStarted { id, name } => {
                Self::CallStarted { id: id.into(), name: name.into() }
            }
            Delta::CallArguments { id, fragment } => {
                Self::CallArguments { id: id.into(), fragment: fragment.into() }
            }
            Delta::CallComplete { .. } => return None,
            Delta::HostedCall { id, name, arguments } => Self::HostedCall {
                id: id.into(),
                name: name.into(),
                arguments: serde_json::from_str(arguments).unwrap_or_default(),
            },
            Delta::HostedResult { id, block } => Self::HostedResult {
                id: id.into(),
                result: hosted::read_result(&serde_json::from_str(block).ok()?),
            },
        })
    }

    fn widen<T>(self) -> Event<T> {
        match self {
            Self::Text(text) => Event::Text(text),
            Self::Thinking(text) => Event::Thinking(text),
            Self::CallStarted { id, name } => Event::CallStarted { id, name },
            Self::CallArguments { id, fragment } => Event::CallArguments { id, fragment },
            Self::CallRequested(call) => Event::CallRequested(call),
            Self::CallProgress { id, progress } => Event::CallProgress { id, progress },
            Self::CallResult { id, name, result } => Event::CallResult { id, name, result },
            Self::HostedCall { id, name, arguments } => Event::HostedCall { id, name, arguments },
            Self::HostedResult { id, result } => Event::HostedResult { id, result },
            Self::Usage(usage) => Event::Usage(usage),
            Self::Retry { attempt, delay, reason } => Event::Retry { attempt, delay, reason },
        }
    }
}

/// What waits for the reader.
enum Queued {
    Event(Happening),
    /// A call's newest report. The call replaces it until the reader takes it.
    Progress {
        id: String,
        newest: Arc<Mutex<Option<Progress>>>,
    },
}

impl Queued {
    fn into_event<T>(self) -> Event<T> {
        match self {
            Self::Event(event) => event.widen(),
            Self::Progress { id, newest } => {
                Event::CallProgress { id, progress: lock(&newest).take().unwrap_or_default() }
            }
        }
    }
}

/// Where a run's events go. If nobody listens, they are not even made.
#[derive(Clone, Default)]
pub(super) struct Sink(Option<UnboundedSender<Queued>>);

impl Sink {
    pub(super) fn is_open(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn send<E: Into<Option<Happening>>>(&self, event: impl FnOnce() -> E) {
        if let Some(listener) = &self.0
            && let Some(event) = event().into()
        {
            let _ = listener.send(Queued::Event(event));
        }
    }

    /// Takes the progress of the call `id`, of which at most one report waits at a time.
    pub(super) fn progress(&self, id: String) -> impl Fn(Progress) + use<> {
        let (listener, newest) = (self.0.clone(), Arc::new(Mutex::new(None)));
        move |progress| {
            let is_queued = lock(&newest).replace(progress).is_some();
            if !is_queued && let Some(listener) = &listener {
                let _ =
                    listener.send(Queued::Progress { id: id.clone(), newest: Arc::clone(&newest) });
            }
        }
    }
}

/// The events of a run, made by [`Run::stream`](crate::Run::stream).
///
/// The last item is [`Event::Done`] or the run's error. The run moves on only while this is read,
/// and dropping this cancels it.
#[must_use = "a run does nothing until its events are read"]
pub struct Events<T = Reply> {
    happenings: UnboundedReceiver<Queued>,
    /// How many events are read before the run moves on. Those that come in the meantime do not
    /// count, or a tool that keeps reporting would keep the run from ever ending.
    backlog: usize,
    run: Option<BoxFuture<'static, Result<T, Error>>>,
    ending: Option<Box<Result<T, Error>>>,
}

impl<T> Events<T> {
    pub(super) fn new(start: impl FnOnce(Sink) -> BoxFuture<'static, Result<T, Error>>) -> Self {
        let (sender, happenings) = unbounded_channel();
        Self { happenings, backlog: 0, run: Some(start(Sink(Some(sender)))), ending: None }
    }

    /// The next event, or `None` after the last.
    pub async fn next(&mut self) -> Option<Result<Event<T>, Error>> {
        StreamExt::next(self).await
    }
}

impl<T> Stream for Events<T> {
    type Item = Result<Event<T>, Error>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        if this.backlog == 0 {
            if let Some(run) = &mut this.run
                && let Poll::Ready(ending) = run.poll_unpin(cx)
            {
                (this.run, this.ending) = (None, Some(Box::new(ending)));
                this.happenings.close();
            }
            this.backlog = this.happenings.len();
        }
        match this.happenings.poll_recv(cx) {
            Poll::Ready(Some(queued)) => {
                this.backlog = this.backlog.saturating_sub(1);
                Poll::Ready(Some(Ok(queued.into_event())))
            }
            Poll::Ready(None) if this.run.is_none() => {
                Poll::Ready(this.ending.take().map(|ending| ending.map(Event::Done)))
            }
            _ => Poll::Pending,
        }
    }
}

impl<T> fmt::Debug for Events<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").finish_non_exhaustive()
    }
}
