//! Numbers for what the library owns, so that a stale or made-up one is only an error.

use super::status::{Failure, Status};
use crate::sync::lock;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

pub(super) struct Handles<T> {
    /// Each has a lock of its own, so that no call waits for another handle's.
    open: Mutex<BTreeMap<u64, Arc<Mutex<T>>>>,
    next: AtomicU64,
}

impl<T> Handles<T> {
    pub(super) const fn new() -> Self {
        Self {
            open: Mutex::new(BTreeMap::new()),
            next: AtomicU64::new(1),
        }
    }

    pub(super) fn insert(&self, item: T) -> u64 {
        let handle = self.next.fetch_add(1, Ordering::Relaxed);
        lock(&self.open).insert(handle, Arc::new(Mutex::new(item)));
        handle
    }

    pub(super) fn with(
        &self,
        handle: u64,
        call: impl FnOnce(&mut T) -> Result<Status, Failure>,
    ) -> Result<Status, Failure> {
        let item = lock(&self.open).get(&handle).cloned();
        let item = item.ok_or_else(|| closed(handle))?;
        let poisoned = "an earlier call panicked, so this client can only be closed";
        let mut item = (item.lock()).map_err(|_| Failure::new(Status::Panicked, poisoned))?;
        call(&mut item)
    }

    pub(super) fn remove(&self, handle: u64) -> Result<(), Failure> {
        let item = lock(&self.open).remove(&handle);
        item.map(drop).ok_or_else(|| closed(handle))
    }
}

fn closed(handle: u64) -> Failure {
    let text = format!("no client or lobby with the handle {handle} is open");
    Failure::new(Status::ClosedHandle, text)
}

#[cfg(test)]
mod tests {
    use super::super::status::{guard, last_error};
    use super::*;

    #[test]
    fn a_panic_leaves_its_own_handle_good_only_for_closing() {
        let handles = Handles::new();
        let (broken, sound) = (handles.insert(()), handles.insert(()));
        let call = |handle| guard(|| handles.with(handle, |()| Ok(Status::Ok)));
        let status = guard(|| handles.with(broken, |()| panic!("half done")));
        assert_eq!(status, Status::Panicked);
        assert_eq!(last_error(), "Rust code panicked: half done");
        assert_eq!([call(broken), call(sound)], [Status::Panicked, Status::Ok]);
        handles.remove(broken).unwrap();
        assert_eq!(call(broken), Status::ClosedHandle);
    }
}
