//! Makes sure that of all the copies of a conversation, one acts on each call.

use std::collections::HashMap;
use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex};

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

/// The default store, shared by all agents of the process. It stays within about 10 MB.
pub(super) static IN_MEMORY: LazyLock<MemoryClaims> =
    LazyLock::new(|| MemoryClaims::new(50_000, 8_000_000));

/// Knows its latest keys exactly. Of older claims it keeps only a trace, which can make a key
/// look claimed that is not, but never the reverse.
pub(super) struct MemoryClaims(Mutex<Keys>);

impl ClaimStore for MemoryClaims {
    async fn claim(&self, key: &str) -> Result<bool, BoxError> {
        Ok(Self::claim(self, key))
    }
}

struct Keys {
    /// Whether each key is claimed, by its hash. When `newer` is full it takes the place of `older`.
    newer: HashMap<u64, bool>,
    older: HashMap<u64, bool>,
    keys_per_map: usize,
    forgotten: BloomFilter,
}

impl MemoryClaims {
    fn new(keys_per_map: usize, filter_bytes: usize) -> Self {
        let (newer, older) = Default::default();
        let forgotten = BloomFilter { bytes: Vec::new(), size: filter_bytes };
        Self(Mutex::new(Keys { newer, older, keys_per_map, forgotten }))
    }

    /// Notes a key that nobody can have claimed, so that it is not mistaken for a forgotten one.
    pub(super) fn announce(&self, key: &str) {
        let (mut keys, key) = (lock(&self.0), hash(key));
        if keys.is_claimed(key).is_none() {
            keys.set(key, false);
        }
    }

    /// Records `key`, and says whether this is certainly the first time.
    fn claim(&self, key: &str) -> bool {
        let (mut keys, key) = (lock(&self.0), hash(key));
        let is_taken = keys.is_claimed(key).unwrap_or_else(|| keys.forgotten.may_contain(key));
        if !is_taken {
            keys.set(key, true);
        }
        !is_taken
    }
}

impl Keys {
    fn is_claimed(&self, key: u64) -> Option<bool> {
        self.newer.get(&key).or(self.older.get(&key)).copied()
    }

    fn set(&mut self, key: u64, is_claimed: bool) {
        if self.newer.len() >= self.keys_per_map {
            let claimed = self.older.drain().filter(|&(_, is_claimed)| is_claimed);
            claimed.for_each(|(key, _)| self.forgotten.insert(key));
            std::mem::swap(&mut self.newer, &mut self.older);
        }
        self.newer.insert(key, is_claimed);
    }
}

struct BloomFilter {
    /// Empty until the first key, since most processes never forget one.
    bytes: Vec<u8>,
    size: usize,
}

impl BloomFilter {
    fn insert(&mut self, key: u64) {
        self.bytes.resize(self.size, 0);
        self.bits(key).for_each(|(byte, mask)| self.bytes[byte] |= mask);
    }

    fn may_contain(&self, key: u64) -> bool {
        !self.bytes.is_empty() && self.bits(key).all(|(byte, mask)| self.bytes[byte] & mask != 0)
    }

    /// The eight bits that stand for `key`, each as a byte's position and a mask.
    fn bits(&self, key: u64) -> impl Iterator<Item = (usize, u8)> + use<> {
        let size = self.size as u64;
        (0..8).map(move |bit: u8| ((hash((key, bit)) % size) as usize, 1 << bit))
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// These need a store that is small enough to fill.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_store_stays_its_size_and_grants_each_new_key_once() {
        let store = MemoryClaims::new(10, 16);
        let keys = Vec::from_iter((0..5_000).map(|number| number.to_string()));
        for key in &keys {
            store.announce(key);
            assert!(store.claim(key) && !store.claim(key));
        }
        assert!(keys.iter().all(|key| !store.claim(key)));
        assert!(!store.claim("not announced, so it may have been forgotten"));

        let Keys { newer, older, forgotten, .. } = &*lock(&store.0);
        assert!(newer.len() + older.len() <= 20 && forgotten.bytes.len() == 16);
    }

    #[test]
    fn a_call_that_has_waited_long_or_comes_from_elsewhere_is_granted() {
        let store = MemoryClaims::new(10, 100_000);
        store.announce("waiting");
        assert!((0..5_000).all(|number| store.claim(&number.to_string())));
        assert!(store.claim("waiting") && !store.claim("waiting") && !store.claim("0"));
    }
}
