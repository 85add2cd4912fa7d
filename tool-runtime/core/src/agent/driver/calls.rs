//! The steps that take a call from review to its result.

use std::sync::Arc;

use futures_util::FutureExt;

use super::scope::Scope;
use super::{Driver, Outcome};
use crate::agent::claims::IN_MEMORY;
use crate::agent::events::Event;
use crate::conversation::{ErrorKind, Machine};

impl Driver {
    pub(super) async fn review(&mut self, scope: &Scope, index: usize) -> Result<(), ErrorKind> {
        let request = self.machine.call(index);
        let review = match self.early.review(index, request).await {
            Some(review) => review,
            None => scope.review(request).await,
        };
        match review {
            Ok((call, admission)) => {
                self.reviewed.resize(self.reviewed.len().max(index + 1), None);
                self.reviewed[index] = Some(call);
                self.machine.review(index, admission);
            }
            Err(error) => {
                let refusal =
                    scope.for_model(&request.name, Err(self.machine.refusal(index, error)));
                if self.claim(index).await? {
                    self.finish(index, refusal);
                }
            }
        }
        Ok(())
    }

    /// Asks the app's approver about the first pending call, or pauses.
    pub(super) async fn decide(&mut self) -> Result<(), ErrorKind> {
        let pending = self.machine.conversation().pending();
        let (Some(approver), Some(call)) = (&self.options.approver, pending.first()) else {
            return Err(ErrorKind::AwaitingApproval(
                pending.into_iter().map(|call| call.name).collect(),
            ));
        };
        let decision = approver(call.clone()).await;
        let decided = self.machine.conversation_mut().decide(call, decision);
        decided.map_err(|error| ErrorKind::Config(error.to_string()))
    }

    pub(super) async fn close(&mut self, index: usize) -> Result<(), ErrorKind> {
        if self.claim(index).await? {
            let outcome = self.machine.close(index);
            self.report(index, outcome);
        }
        Ok(())
    }

    pub(super) async fn start(
        &mut self,
        scope: &Arc<Scope>,
        index: usize,
    ) -> Result<(), ErrorKind> {
        if let Some(refusal) = self.machine.bars_repeat(index) {
            self.finish(index, Err(refusal));
            return Ok(());
        }
        if !self.claim(index).await? {
            return Ok(());
        }
        if !self.machine.is_read_only(index) {
            self.checkpoint(|machine| machine.as_if_started(index)).await?;
        }
        let call = self.reviewed[index].take().expect("a call is ready only after its review");
        let _ = call.origin().earlier_calls.set(self.machine.start(index));
        let _ = call.origin().previous_result.set(Box::new(self.machine.previous_result(index)));
        let outcome = match self.early.take_outcome(index) {
            Some(early) => early.left_future(),
            None => scope.execute(call).right_future(),
        };
        self.running.spawn(outcome.map(move |outcome| (index, outcome)));
        Ok(())
    }

    pub(super) async fn wait(&mut self) -> Result<(), ErrorKind> {
        // A task fails only when the runtime shuts down.
        let Some(Ok((index, outcome))) = self.running.join_next().await else {
            self.handle.cancel();
            return Ok(());
        };
        let read_only = self.machine.is_read_only(index);
        self.finish(index, outcome);
        self.collect_charges();
        if read_only { Ok(()) } else { self.checkpoint(Machine::snapshot).await }
    }

    /// Tells the default claim store of new calls, before the first copy of them is made.
    pub(super) fn announce_calls(&self) {
        if self.options.claims.is_none() {
            self.machine.new_claim_keys().for_each(|key| IN_MEMORY.announce(&key));
        }
    }

    /// Whether this copy of the conversation may act on the call. If not, the call is finished.
    async fn claim(&mut self, index: usize) -> Result<bool, ErrorKind> {
        let Some(key) = self.machine.claim_key(index) else {
            return Ok(true);
        };
        let won = match &self.options.claims {
            Some(store) => {
                store.claim(&key).await.map_err(|error| ErrorKind::Store(error.to_string()))?
            }
            None => IN_MEMORY.claim(&key),
        };
        if won {
            self.machine.won_claim(index);
        } else {
            let error = self.machine.lost_claim(index);
            self.finish(index, Err(error));
        }
        Ok(won)
    }

    pub(super) fn finish(&mut self, index: usize, outcome: Outcome) {
        self.machine.finish(index, &outcome);
        self.report(index, outcome);
    }

    fn report(&self, index: usize, result: Outcome) {
        let call = self.machine.call(index);
        self.events.send(|| Event::CallResult {
            id: call.id.clone(),
            name: call.name.clone(),
            result,
        });
    }
}
