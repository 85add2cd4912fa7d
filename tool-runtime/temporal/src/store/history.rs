//! A conversation's history in the store, as a chain to which each turn adds only what is new.
//!
//! Nothing is overwritten. An attempt that Temporal gives up leaves a link that no other points
//! to, so its reply can never join the history of the attempt that counts.

use std::sync::{Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use serde::{Deserialize, Serialize};
use tool_runtime_core::machine::{Archive, Machine, Segment};

use super::{BoxError, PayloadStore};
use crate::wire::Stored;

const MAX_CACHED_BYTES: usize = 256_000_000;
const MAX_CACHED_RUNS: usize = 1_000;

#[derive(Serialize, Deserialize)]
struct Link {
    previous: Option<String>,
    /// Stored objects have it under this name.
    #[serde(rename = "chapter")]
    segment: Segment,
}

/// A history, and the key of its last link.
#[derive(Clone, Default)]
pub(crate) struct History {
    key: Option<String>,
    archive: Archive,
}

/// Reads and extends histories, and remembers the latest, so that a turn reads only new links.
pub(crate) struct Histories {
    store: PayloadStore,
    cache: Mutex<Cache>,
}

struct Cache {
    by_run: LruCache<String, History>,
    bytes: usize,
}

impl Histories {
    pub(crate) fn new(store: PayloadStore) -> Self {
        Self { store, cache: Mutex::new(Cache { by_run: LruCache::unbounded(), bytes: 0 }) }
    }

    /// Gives the run its history back.
    pub(crate) async fn restore(
        &self,
        run: &str,
        Stored { mut machine, history: last }: Stored,
    ) -> Result<(Machine, History), BoxError> {
        let known = self.cache().by_run.get(run).cloned().unwrap_or_default();
        let (mut next, mut segments) = (Some(last.clone()), Vec::new());
        while let Some(key) = next.as_ref().filter(|_| next != known.key) {
            let link: Link = self.store.take(key).await?;
            segments.push(link.segment);
            next = link.previous;
        }
        let mut archive = if next.is_some() { known.archive } else { Archive::default() };
        segments.into_iter().rev().for_each(|segment| archive.add(segment));
        machine.restore(&archive);
        let history = History { key: Some(last), archive };
        self.cache().insert(run, history.clone());
        Ok((machine, history))
    }

    /// Stores what the run has added to `history`.
    pub(crate) async fn store(
        &self,
        run: &str,
        mut machine: Machine,
        History { key: previous, mut archive }: History,
    ) -> Result<Stored, BoxError> {
        let link = Link { previous, segment: machine.archive(&archive) };
        let key = self.store.put(run, &link).await?;
        archive.add(link.segment);
        self.cache().insert(run, History { key: Some(key.clone()), archive });
        Ok(Stored { machine, history: key })
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cache {
    fn insert(&mut self, run: &str, history: History) {
        self.bytes -= self.by_run.peek(run).map_or(0, |replaced| replaced.archive.bytes());
        self.bytes += history.archive.bytes();
        self.by_run.put(run.to_owned(), history);
        while (self.bytes > MAX_CACHED_BYTES || self.by_run.len() > MAX_CACHED_RUNS)
            && let Some((_, oldest)) = self.by_run.pop_lru()
        {
            self.bytes -= oldest.archive.bytes();
        }
    }
}
