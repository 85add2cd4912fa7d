//! A model's behaviour, free of any protocol and of I/O.

mod fault;
mod request;
mod response;
mod turn;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use fault::{At, Fault, Gate};
pub(super) use request::View;
pub use request::{AnsweredCall, Request};
pub use response::{Response, Step};
pub(super) use turn::{Block, Reply};
pub use turn::{Turn, call, say, think};

use super::wire::{self, Failure};

/// The conversations that a server holds, by the id of their last reply.
pub(super) type Held = HashMap<String, serde_json::Value>;

/// What a scripted model answers, and the log of what it was asked.
///
/// [`ScriptedModel`](super::ScriptedModel) serves a script over HTTP; [`Script::respond`] runs
/// it without a socket. Clones share their turns and their log.
#[derive(Clone)]
pub struct Script {
    next: Arc<dyn Fn(&Request) -> Turn + Send + Sync>,
    log: Arc<Mutex<Log>>,
    held: Arc<Mutex<Held>>,
    keeps_requests: bool,
}

#[derive(Default)]
struct Log {
    count: usize,
    requests: Vec<Request>,
    refusals: Vec<String>,
}

impl Script {
    /// Answers with these turns in order, and with a 400 once they run out.
    pub fn new(turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns = Mutex::new(Vec::from_iter(turns).into_iter());
        Self::from_fn(move |request| {
            lock(&turns).next().unwrap_or_else(|| {
                let number = request.index() + 1;
                Turn::error(400, format!("the script has no turn left for request {number}"))
            })
        })
    }

    /// Builds each turn from the request, which holds the tools' real results.
    pub fn from_fn(next: impl Fn(&Request) -> Turn + Send + Sync + 'static) -> Self {
        Self {
            next: Arc::new(next),
            log: Arc::default(),
            held: Arc::default(),
            keeps_requests: true,
        }
    }

    /// Keeps no requests, so that memory stays flat in a load test. Refusals are still kept.
    #[must_use]
    pub fn unlogged(self) -> Self {
        Self { keeps_requests: false, ..self }
    }

    /// Answers one HTTP request. One that the real API would refuse uses up no turn.
    pub fn respond<'a>(
        &self,
        path: &str,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        body: &[u8],
    ) -> Response {
        let route = path.split('?').next().unwrap_or(path);
        let Some(wire) = wire::at(route) else {
            lock(&self.log).refusals.push(format!("nothing is served at {route}"));
            return Response::not_found();
        };
        let mut request = Request::read(wire, path, headers, body);
        let verdict = wire.admit(&mut request, &self.held);
        self.record(&mut request, verdict.as_ref().err());
        let turn = match verdict {
            Ok(answer) => answer.unwrap_or_else(|| (self.next)(&request)),
            Err(Failure { status, message }) => Turn::error(status, message),
        };
        if turn.instead.is_none() {
            wire.hold(&request, &turn.reply, &self.held);
        }
        Response::plan(wire, &request, turn)
    }

    /// Forgets every [thread](tool_runtime_core::Anthropic::threads), as the API does after five idle minutes.
    pub fn expire_threads(&self) {
        lock(&self.held).clear();
    }

    fn record(&self, request: &mut Request, refusal: Option<&Failure>) {
        let mut log = lock(&self.log);
        request.index = log.count;
        log.count += 1;
        log.refusals.extend(refusal.map(|failure| failure.message.clone()));
        if self.keeps_requests {
            log.requests.push(request.clone());
        }
    }

    /// Every request so far, refused ones included.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.log).requests.clone()
    }

    /// The calls in the latest request's history, each with the result that the model was given.
    pub fn calls(&self) -> Vec<AnsweredCall> {
        lock(&self.log).requests.last().map_or_else(Vec::new, |request| request.calls().to_vec())
    }

    /// Why requests were refused for breaking the API's rules. Scripted errors are not listed.
    pub fn refusals(&self) -> Vec<String> {
        lock(&self.log).refusals.clone()
    }
}

impl<T: IntoIterator<Item = Turn>> From<T> for Script {
    fn from(turns: T) -> Self {
        Self::new(turns)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script").field("requests", &lock(&self.log).count).finish_non_exhaustive()
    }
}

/// A failed assertion on another thread must not hide the log from this one.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
