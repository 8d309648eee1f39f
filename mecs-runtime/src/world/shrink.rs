//! Gives memory back once most of a world has despawned. No result depends on when.

use super::RawWorld;
use crate::index::Indexes;
use crate::mail::Mail;
use crate::storage::{Journal, PAGE_SLOTS};

/// A world that never had this many entities has little to give.
const PEAK_ENTITIES_MIN: usize = 1 << 14;
/// It has emptied when less than one in so many of them is left.
const EMPTIED_RATIO: usize = 4;
/// It then counts as emptied until it has more than one in so many.
const REFILLED_RATIO: usize = 2;
/// A world that fills and empties again and again keeps its memory for this long, and its longest history.
const PAUSE_TICKS: u64 = 256;

#[derive(Default)]
pub(crate) struct Peak {
    /// The most entities that it has had at once.
    entities: usize,
    /// How many pages there were when that was counted.
    pages: usize,
    emptied_at: Option<u64>,
    shrunk_at: Option<u64>,
}

impl RawWorld {
    /// Ends a tick.
    #[inline]
    pub(super) fn shrink_after_tick(&mut self) {
        let (peak, pages) = (&mut self.peak, self.allocator.archetypes.len());
        if pages * PAGE_SLOTS >= PEAK_ENTITIES_MIN {
            // Entities that came and went since the last tick have at least left their pages.
            let added = pages.saturating_sub(std::mem::replace(&mut peak.pages, pages));
            peak.entities = peak.entities.max(added * PAGE_SLOTS);
            self.shrink_if_emptied(self.tick);
        }
    }

    /// Nothing will ask the history about what tick `now` cannot.
    pub(crate) fn shrink_if_emptied(&mut self, now: u64) {
        let (peak, count) = (&mut self.peak, self.store.entities.count);
        peak.entities = peak.entities.max(count);
        let ratio = peak.emptied_at.map_or(EMPTIED_RATIO, |_| REFILLED_RATIO);
        if peak.entities < PEAK_ENTITIES_MIN.max(count * ratio) {
            peak.emptied_at = None;
            return;
        }
        let emptied_at = *peak.emptied_at.get_or_insert(now);
        let is_long_ago = |tick: u64| now.abs_diff(tick) >= PAUSE_TICKS + self.history.longest();
        if peak.shrunk_at.is_none_or(is_long_ago) {
            peak.shrunk_at = Some(now);
            // Histories and reactions hold the dead for a while, so it shrinks once more before it forgets the peak.
            if is_long_ago(emptied_at) {
                (peak.entities, peak.emptied_at) = (count, None);
            }
            self.shrink(now);
        }
    }

    /// A copy has no spare room, so each part is replaced with one.
    #[cold]
    fn shrink(&mut self, now: u64) {
        self.publish_edits();
        self.store
            .columns
            .iter_mut()
            .for_each(|column| *column = column.trimmed());
        self.store.relations.shrink(&self.store.columns);
        let mail = std::mem::replace(&mut self.mail, Mail::new(self.info));
        self.mail.clone_from(&mail);
        (self.indexes, self.journal) = (Indexes::new(self.info), Journal::default());
        self.scheduler.shrink();
        self.history.shrink(now);
    }
}
