//! Counts what a migration has no place for.

use crate::save::budget::Budget;
use crate::save::{LoadError, Loss};
use std::collections::BTreeMap;

/// An entry, its key, and its `first`, beyond their texts.
const ENTRY_BYTES: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct LossId(usize);

impl LossId {
    /// A loss that the schema or the caller has agreed to.
    pub(super) const ACCEPTED: Self = Self(usize::MAX);
}

#[derive(Default)]
pub(super) struct Losses {
    entries: Vec<Loss>,
    /// By subject and cause.
    ids: BTreeMap<(String, String), LossId>,
    /// Entries whose first value is the one being converted.
    unlocated: Vec<LossId>,
    /// Set inside a value that the caller's migration answers for.
    pub(super) excused: bool,
}

impl Losses {
    /// Names a loss that may or may not happen.
    pub(super) fn register(
        &mut self,
        subject: &str,
        cause: &str,
        budget: &mut Budget,
    ) -> Result<LossId, LoadError> {
        let key = (subject.to_owned(), cause.to_owned());
        if let Some(&id) = self.ids.get(&key) {
            return Ok(id);
        }
        budget.pay(1, ENTRY_BYTES + 4 * (subject.len() + cause.len()))?;
        let id = LossId(self.entries.len());
        self.entries.push(Loss {
            subject: key.0.clone(),
            cause: key.1.clone(),
            count: 0,
            first: String::new(),
        });
        self.ids.insert(key, id);
        Ok(id)
    }

    /// `detail` is asked for the first value only.
    pub(super) fn add(&mut self, id: LossId, count: u64, detail: impl FnOnce() -> Option<String>) {
        if id == LossId::ACCEPTED || self.excused {
            return;
        }
        let loss = &mut self.entries[id.0];
        if loss.count == 0 {
            loss.first = detail().map_or(String::new(), |detail| detail + " in ");
            self.unlocated.push(id);
        }
        loss.count += count;
    }

    /// Says where the values added since the last call are.
    #[inline]
    pub(super) fn locate(&mut self, place: impl Fn() -> String) {
        while let Some(id) = self.unlocated.pop() {
            self.entries[id.0].first += &place();
        }
    }

    /// By subject.
    pub(super) fn suffered(&self) -> Vec<Loss> {
        let losses = self.ids.values().map(|id| &self.entries[id.0]);
        losses.filter(|loss| loss.count > 0).cloned().collect()
    }
}
