//! Makes sure that of all the copies of a conversation, one acts on each call.

use std::collections::BTreeSet;
use std::error::Error;
use std::sync::Mutex;

use futures_util::future::BoxFuture;

use super::{BoxError, lock};

/// Where processes that may resume the same conversation agree on which of them takes a call.
///
/// In SQL this is an `INSERT` into a table with a unique key, which succeeds once.
pub trait ClaimStore: Send + Sync + 'static {
    /// Atomically records `key`, and says whether this is the first time.
    ///
    /// Keep a key for as long as a copy of its conversation could be resumed.
    fn claim(
        &self,
        key: &str,
    ) -> impl Future<Output = Result<bool, Box<dyn Error + Send + Sync>>> + Send;
}

pub(super) trait DynClaimStore: Send + Sync {
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<bool, BoxError>>;
}

impl<S: ClaimStore> DynClaimStore for S {
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<bool, BoxError>> {
        Box::pin(ClaimStore::claim(self, key))
    }
}

/// The default, shared by all agents of the process. It can never forget a key, so it is asked
/// only about calls of which a copy exists.
pub(super) fn claim_in_memory(key: &str) -> bool {
    static CLAIMED: Mutex<BTreeSet<Box<str>>> = Mutex::new(BTreeSet::new());
    lock(&CLAIMED).insert(key.into())
}
