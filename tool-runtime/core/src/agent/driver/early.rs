//! `read_only` calls that start while their reply is still streaming.

use std::sync::Arc;

use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;
use tracing::{Instrument, Span};

use crate::agent::Runner;
use crate::conversation::ToolCall;
use crate::conversation::machine::Review;
use crate::tool::{Call, CallResult, ToolError};

type Reviewed = (Review, Option<Call>);

/// The first calls of a reply, by position. Dropping them throws their work away.
#[derive(Default)]
pub(super) struct EarlyCalls {
    calls: Vec<Option<Early>>,
    /// How many more may start. None may after a call that has to wait, which they could depend on.
    room: usize,
}

struct Early {
    request: ToolCall,
    review: Option<oneshot::Receiver<Reviewed>>,
    task: AbortOnDropHandle<Option<CallResult>>,
}

impl EarlyCalls {
    pub(super) fn with_room(room: usize) -> Self {
        Self { calls: Vec::new(), room }
    }

    /// Takes the next complete call of the reply with the key `reply_key`.
    pub(super) fn offer(
        &mut self,
        runner: &Arc<Runner>,
        run: &Span,
        reply_key: &str,
        [id, name, arguments]: [&str; 3],
    ) {
        let effects = || runner.tools.get(name).map(|tool| tool.effects());
        if self.room == 0 || !effects().is_some_and(|effects| effects.read_only && !effects.confirm)
        {
            self.room = 0;
            return;
        }
        self.room -= 1;
        let key = ToolCall::key(reply_key, self.calls.len());
        let request =
            ToolCall { id: id.into(), name: name.into(), arguments: arguments.into(), key };
        let (runner, asked, (send_review, review)) =
            (Arc::clone(runner), request.clone(), oneshot::channel());
        let task = async move {
            let review = runner.admit(&asked, &Default::default()).await;
            let call = review.1.clone().filter(|_| may_start(&review));
            send_review.send(review).ok()?;
            Some(runner.execute(call?).await)
        };
        let task = AbortOnDropHandle::new(tokio::spawn(task.instrument(run.clone())));
        self.calls.push(Some(Early { request, review: Some(review), task }));
    }

    /// The review that `request` has had, if it is the very call that was started.
    pub(super) async fn review(&mut self, index: usize, request: &ToolCall) -> Option<Reviewed> {
        let slot = self.calls.get_mut(index)?;
        let mut early = slot.take().filter(|early| early.request == *request)?;
        let review = early.review.take()?.await.ok()?;
        if may_start(&review) {
            *slot = Some(early);
        }
        Some(review)
    }

    pub(super) fn take_result(
        &mut self,
        index: usize,
    ) -> Option<impl Future<Output = CallResult> + use<>> {
        let task = self.calls.get_mut(index)?.take()?.task;
        Some(async {
            task.await
                .ok()
                .flatten()
                .unwrap_or_else(|| Err(ToolError::new("The call was interrupted.")))
        })
    }
}

fn may_start((Review(review), _): &Reviewed) -> bool {
    review.as_ref().is_ok_and(|admission| !admission.needs_approval)
}
