//! Finds two tools with one name.

use super::{Message, same};

/// A hash set, because comparing all pairs would slow down the check of a large toolset. `SLOTS`
/// is more than the number of names.
pub struct Names<const SLOTS: usize>([Option<&'static str>; SLOTS]);

impl<const SLOTS: usize> Names<SLOTS> {
    pub const EMPTY: Self = Self([None; SLOTS]);

    pub const fn insert(&mut self, name: &'static str) -> Option<Message> {
        let mut slot = 0;
        each!(byte in name.as_bytes() => { slot = (slot * 131 + *byte as usize) % SLOTS });
        while let Some(earlier) = self.0[slot] {
            if same(earlier, name) {
                let fix = "`; remove one, or rename it with `#[tool(name = \"..\")]`";
                return Some(Message::of(&["two tools here are called `", name, fix]));
            }
            slot = (slot + 1) % SLOTS;
        }
        self.0[slot] = Some(name);
        None
    }
}
