//! Keeps what is too large for a workflow's history: the conversation, and any large payload.

mod directory;
mod history;
mod parcel;
mod payloads;

use std::error::Error;

pub use directory::Directory;
use futures_util::future::BoxFuture;
pub(super) use history::Histories;
pub(super) use parcel::Parcel;
pub(super) use payloads::{MAX_INLINE_BYTES, PayloadStore};

pub(super) type BoxError = Box<dyn Error + Send + Sync>;

/// Durable storage that all workers and clients share, such as a bucket or a table.
///
/// An object never changes. Its key is a relative path of ASCII letters, digits, `-`, `_` and `%`.
/// Everything that a run writes is under `runs/ID/`, with its id percent-encoded.
pub trait Store: Send + Sync + 'static {
    /// Atomically stores `bytes` unless `key` exists, and says whether it did. From then on, every
    /// process has to be able to read them.
    fn create(
        &self,
        key: &str,
        bytes: &[u8],
    ) -> impl Future<Output = Result<bool, Box<dyn Error + Send + Sync>>> + Send;

    /// The bytes under `key`. A missing object is an error.
    fn read(
        &self,
        key: &str,
    ) -> impl Future<Output = Result<Vec<u8>, Box<dyn Error + Send + Sync>>> + Send;
}

trait DynStore: Send + Sync {
    fn create<'a>(&'a self, key: &'a str, bytes: &'a [u8])
    -> BoxFuture<'a, Result<bool, BoxError>>;
    fn read<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Vec<u8>, BoxError>>;
}

impl<S: Store> DynStore for S {
    fn create<'a>(
        &'a self,
        key: &'a str,
        bytes: &'a [u8],
    ) -> BoxFuture<'a, Result<bool, BoxError>> {
        Box::pin(Store::create(self, key, bytes))
    }

    fn read<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Vec<u8>, BoxError>> {
        Box::pin(Store::read(self, key))
    }
}
