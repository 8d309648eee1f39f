//! Gives memory back once most of a world has despawned. No result depends on when.

use super::RawWorld;
use crate::index::Indexes;
use crate::mail::Mail;
use crate::storage::{Journal, PAGE_WORDS};

/// A world that never filled this many words of slots has little to give.
const PEAK_WORDS_MIN: usize = 256;
/// It shrinks when its entities are in less than one in so many of the words that they once filled.
const SHRINK_RATIO: usize = 4;
/// A world that fills and empties again and again keeps its memory for this long.
const PAUSE_TICKS: u64 = 256;

#[derive(Default)]
pub(crate) struct Peak {
    /// The most words that have had an entity at once, since it last shrank.
    words: usize,
    /// How many pages there were when that was counted.
    pages: usize,
    pause_ticks: u64,
}

impl RawWorld {
    /// Ends a tick.
    #[inline]
    pub(super) fn shrink_if_emptied(&mut self) {
        let (peak, pages) = (&mut self.peak, self.allocator.archetypes.len());
        peak.pause_ticks = peak.pause_ticks.saturating_sub(1);
        if pages * PAGE_WORDS < PEAK_WORDS_MIN {
            return;
        }
        let words = self.store.entities.alive.word_count();
        // Entities that came and went since the last tick have at least left their pages.
        let added = pages.saturating_sub(std::mem::replace(&mut peak.pages, pages)) * PAGE_WORDS;
        peak.words = peak.words.max(words).max(added);
        if peak.words >= PEAK_WORDS_MIN.max(words * SHRINK_RATIO) && peak.pause_ticks == 0 {
            (peak.words, peak.pause_ticks) = (words, PAUSE_TICKS);
            self.shrink();
        }
    }

    /// A copy has no spare room, so each part is replaced with one. All touches have been published.
    #[cold]
    fn shrink(&mut self) {
        self.store
            .columns
            .iter_mut()
            .for_each(|column| *column = column.clone());
        let mail = std::mem::replace(&mut self.mail, Mail::new(self.info));
        self.mail.clone_from(&mail);
        (self.indexes, self.journal) = (Indexes::new(self.info), Journal::default());
        self.scheduler.shrink();
        self.history.shrink(self.tick);
    }
}
