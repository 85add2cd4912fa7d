//! Counts the tokens of the next request instead of sending it.

use super::Driver;
use super::scope::Scope;
use crate::conversation::{Error, ErrorKind, Step, Usage};
use crate::provider::{self, Delta, Provider};

impl Driver {
    pub(in crate::agent) async fn count_tokens(&mut self) -> Result<u64, Error> {
        let counted = self.count().await;
        counted.map_err(|why| {
            Error::new(why, self.machine.conversation().clone(), self.machine.usage())
        })
    }

    async fn count(&mut self) -> Result<u64, ErrorKind> {
        match self.machine.next() {
            Step::Ask => {}
            Step::End(Err(why)) => return Err(why),
            _ => {
                let why = "the conversation has no request to count: it needs a prompt, or the \
                           results of its open calls";
                return Err(ErrorKind::Config(why.into()));
            }
        }
        self.declare(&Scope::new(self)?, false)?;
        let (provider, options): (&dyn Provider, _) = (&*self.agent.core.provider, &self.options);
        let mut retries = 0;
        loop {
            let request = self.with_headers(provider.encode_count(&self.request())?)?;
            let (http, idle) = (&options.http, options.idle_timeout);
            // Counting is free.
            let (unbilled, listener) = (&mut Usage::default(), &mut |_: Delta<'_>| {});
            let counted = provider::exchange(provider, http, request, idle, unbilled, listener);
            let error = match counted.await {
                Ok(turn) => return Ok(turn.usage.total_input_tokens()),
                Err(error) => error,
            };
            let delay = provider::delay(&error, retries).filter(|_| retries < options.retries);
            tokio::time::sleep(delay.ok_or(ErrorKind::Api(error))?).await;
            retries += 1;
        }
    }
}
