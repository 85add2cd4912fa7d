//! What is outside the library in one simulated conversation: chance, the stores, and the truth.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tool_runtime::{ClaimStore, Conversation};

/// How often each thing happened, by group and name.
pub(crate) type Counts = BTreeMap<(&'static str, Cow<'static, str>), u64>;
type StoreError = Box<dyn Error + Send + Sync>;

#[derive(Clone)]
pub(crate) struct World(Arc<Mutex<Facts>>);

#[derive(Default)]
pub(crate) struct Facts {
    chance: fastrand::Rng,
    counts: Counts,
    broken: Vec<String>,
    claims: BTreeSet<String>,
    /// Nothing goes wrong any more, so the conversation has to reach an answer.
    pub(crate) calm: bool,
    pub(crate) checkpoint: Option<Conversation>,
    /// The model numbers what it asks for, so that no check relies on the library's own keys.
    pub(crate) serials: u64,
    /// The call that carried out each serial that is not safe to repeat.
    pub(crate) effects: BTreeMap<u64, String>,
    /// Serials and amounts.
    pub(crate) approved: BTreeSet<(u64, u64)>,
}

thread_local! {
    static CURRENT: RefCell<Option<World>> = const { RefCell::new(None) };
}

impl World {
    /// Also makes it this thread's [`current`](Self::current) world.
    pub(crate) fn new(seed: u64, counts: Counts) -> Self {
        let facts = Facts { chance: fastrand::Rng::with_seed(seed), counts, ..Facts::default() };
        let world = Self(Arc::new(Mutex::new(facts)));
        CURRENT.set(Some(world.clone()));
        world
    }

    /// For the model and the tools, which all seeds share.
    pub(crate) fn current() -> Self {
        CURRENT.with_borrow(|world| world.clone().unwrap())
    }

    pub(crate) fn facts(&self) -> MutexGuard<'_, Facts> {
        self.0.lock().unwrap()
    }

    pub(crate) fn below(&self, end: usize) -> usize {
        self.facts().chance.usize(..end)
    }

    pub(crate) fn moment(&self, most_millis: usize) -> Duration {
        Duration::from_millis(self.below(most_millis) as u64)
    }

    /// Picks a name by its weight, and counts it. A calm world always picks the first.
    pub(crate) fn pick(
        &self,
        group: &'static str,
        weights: &[(&'static str, usize)],
    ) -> &'static str {
        let total = weights.iter().map(|(_, weight)| weight).sum();
        let mut left = if self.facts().calm { 0 } else { self.below(total) };
        let mut names = weights.iter();
        let (name, _) = names
            .find(|(_, weight)| left.checked_sub(*weight).map(|rest| left = rest).is_none())
            .unwrap();
        self.count(group, *name);
        name
    }

    pub(crate) fn count(&self, group: &'static str, name: impl Into<Cow<'static, str>>) {
        *self.facts().counts.entry((group, name.into())).or_default() += 1;
    }

    /// Not an assertion, because the library catches a tool's panic.
    pub(crate) fn expect(&self, holds: bool, broken: impl FnOnce() -> String) {
        if !holds {
            let broken = broken();
            self.facts().broken.push(broken);
        }
    }

    pub(crate) fn verdict(&self) -> Result<Counts, String> {
        let Facts { counts, broken, .. } = std::mem::take(&mut *self.facts());
        broken.into_iter().next().map_or(Ok(counts), Err)
    }

    /// Takes a conversation through its stored form.
    pub(crate) fn reload(&self, conversation: &Conversation) -> Conversation {
        self.count("total", "saves and loads");
        let loaded = serde_json::from_str(&serde_json::to_string(conversation).unwrap());
        loaded.unwrap_or_else(|error| {
            self.expect(false, || error.to_string());
            conversation.clone()
        })
    }

    pub(crate) async fn store(self, conversation: Conversation) -> Result<(), StoreError> {
        let loaded = self.reload(&conversation);
        self.write("checkpoint", |facts| facts.checkpoint = Some(loaded)).await
    }

    /// A write takes time on both sides, and can fail before or after it has happened.
    async fn write<T>(
        &self,
        group: &'static str,
        write: impl FnOnce(&mut Facts) -> T,
    ) -> Result<T, StoreError> {
        let fate = self.pick(group, &[("stored", 96), ("failed", 2), ("stored and failed", 2)]);
        tokio::time::sleep(self.moment(200)).await;
        let written = (fate != "failed").then(|| write(&mut self.facts()));
        tokio::time::sleep(self.moment(200)).await;
        Ok(written.filter(|_| fate == "stored").ok_or("the store failed")?)
    }
}

impl ClaimStore for World {
    async fn claim(&self, key: &str) -> Result<bool, StoreError> {
        self.write("claim", |facts| facts.claims.insert(key.into())).await
    }
}
