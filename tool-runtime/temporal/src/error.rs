//! What can go wrong between an app and its runs.

use std::fmt;

use tool_runtime_core::text::with_causes;

use crate::store::BoxError;

/// A run that ended without an answer, or a failure to start, reach or work on one.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The run ended without an answer. The error has its conversation, to go on from.
    #[error(transparent)]
    Run(#[from] tool_runtime_core::Error),
    /// The worker's or the run's settings cannot work.
    #[error("{0}")]
    Config(String),
    /// A run with this id is open, or has closed and is still kept by Temporal.
    #[error("a run with the id {0:?} has already been started")]
    AlreadyStarted(String),
    /// The server cannot be reached.
    #[error("Temporal: cannot connect to {address}: {source}")]
    Connect {
        /// Its host and port.
        address: String,
        /// Why not.
        source: BoxError,
    },
    /// The call with this id does not wait for a decision, or now has other arguments.
    #[error("call {0} is not waiting for a decision on those arguments")]
    NotPending(String),
    /// The [`Store`](super::Store) failed, or has lost something.
    #[error("the store failed: {}", with_causes(&**.0))]
    Store(#[source] BoxError),
    /// Temporal has stopped answering, does not know the run, or has terminated it.
    #[error("Temporal: {}", with_causes(&**.0))]
    Service(#[source] BoxError),
}

impl Error {
    pub(super) fn service(error: impl Into<BoxError>) -> Self {
        Self::Service(error.into())
    }
}

/// The message, since this is what `main` prints for an error that it returns.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
